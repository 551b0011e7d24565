"""A worker's side of the upkeep. Whichever worker holds the lock runs it, and sends it orders."""

import asyncio
import fcntl
import logging
import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from subprocess import PIPE

from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.upkeep.published import RETRY_S, Orders, Published
from minpath.reports.settings import ReportSettings
from minpath.training.retraining.folder import DataFolder

_DELAY_S = 3  # after the start, which has better uses for the processor

log = logging.getLogger(__name__)


class Launcher:
    def __init__(self, live: LiveRules, data: DataFolder) -> None:
        self._problem, self._problem_until = "", 0.0
        self._live, self._data = live, data
        self._scratch: Path | None = None
        self._orders: tuple[Rules, Orders] | None = None
        self._start_at = time.monotonic() + (_DELAY_S if live.rules.settings.model else 0)

    @property
    def problem(self) -> str:
        """The latest, until the next try has had the time to fail too."""
        return self._problem if time.monotonic() < self._problem_until else ""

    @cached_property
    def published(self) -> Published:
        """In the data folder or, where there is none to write to, a temporary one."""
        settings, kept = self._live.rules.settings, self._data.review
        if settings.model and not settings.journal_days:
            shutil.rmtree(kept, ignore_errors=True)
        elif not self._data.problem():
            with suppress(OSError):
                kept.mkdir(mode=0o700, exist_ok=True)
                return Published(kept)
        for place in (None, "/dev/shm"):
            with suppress(OSError):
                self._scratch = Path(tempfile.mkdtemp(prefix="minpath-review-", dir=place))
                return Published(self._scratch)
        return Published(kept)  # so that the failure to start names it

    @property
    def orders(self) -> Orders:
        """Their stamp is the same in every worker, and after a restart."""
        rules, version = self._live.rules, self._live.model_version
        if self._orders is None or self._orders[0] is not rules:
            settings = rules.settings
            text = settings.model_dump_json(include={*ReportSettings.model_fields, "shortcuts"})
            stamp = blake2b(f"{text}{version}{rules.editors}".encode(), digest_size=8).hexdigest()
            model = (settings.model or self._data.model) if rules.model else None
            orders = Orders(
                settings=settings,
                model=model,
                model_version=version,
                stamp=stamp,
                editors=rules.editors,
            )
            self._orders = rules, orders
        return self._orders[1]

    def hurry(self) -> None:
        """Somebody is waiting for what the upkeep publishes."""
        self._start_at = self._start_at if self.problem else 0

    async def run_if_free(self) -> None:
        """The kernel frees the lock when its holder dies, and another worker then takes over."""
        if time.monotonic() < self._start_at:
            return
        try:
            folder = await asyncio.to_thread(self._folder)
            with (folder / "upkeep.lock").open("ab") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                failure = await self._run(folder, lock.fileno())
        except BlockingIOError:
            self._start_at = time.monotonic() + 1
            return
        except OSError as error:
            failure = str(error)
        self._note(failure)
        self._start_at = time.monotonic() + RETRY_S

    def close(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _note(self, failure: str) -> None:
        problem = f"Background work failed, and will be tried again: {failure}"
        if problem != self.problem:
            log.warning("%s", problem)
        self._problem, self._problem_until = problem, time.monotonic() + RETRY_S + _DELAY_S

    def _folder(self) -> Path:
        """It may have been deleted since."""
        self.published.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.published.path

    async def _run(self, folder: Path, lock: int) -> str:
        """Gives why it ended."""
        command = (sys.executable, "-P", "-m", "minpath.proxy.upkeep.job", str(folder))
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, pass_fds=[lock], start_new_session=True
        )
        assert process.stdin is not None
        assert process.stdout is not None
        sent = None
        try:
            while process.returncode is None:
                if sent is not self.orders and not process.stdin.is_closing():
                    sent = self.orders
                    process.stdin.write(f"{sent.model_dump_json()}\n".encode())
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.2):  # wait_for could swallow our cancellation
                        line = await process.stdout.readline()
                    if line:
                        self._note(line.decode(errors="replace").strip())
                    else:
                        await process.wait()
        finally:
            # With its training and its report, which hold the pipe and the lock too. All are safe
            # to stop anywhere.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        return f"it ended with status {process.returncode}."
