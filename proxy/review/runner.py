"""Starting one kind of job in a process of low priority. One runs at a time, across all workers."""

import asyncio
import fcntl
import logging
import os
import time
from collections.abc import Callable
from typing import NamedTuple

from minpath.proxy.review.jobs import Job, JobKind
from minpath.proxy.tasks import run_aside

_REST = 4  # times as long as a job took, before the next one that nobody waits for
_REST_AFTER_FAILURE_S = 30
_POLL_S = 0.1

log = logging.getLogger(__name__)


class Freshness(NamedTuple):
    """How a job's result stands."""

    time: float  # when it was made; 0 if there is none
    same_rules: bool
    same_journal: bool

    @property
    def current(self) -> bool:
        return self.same_rules and self.same_journal

    def is_stale(self, after_s: float) -> bool:
        """Whether it is behind, and was made at least that long ago."""
        return not self.current and not 0 <= time.time() - self.time < after_s


class JobRunner:
    def __init__(
        self,
        kind: JobKind,
        job: Callable[[JobKind], Job],
        freshness: Callable[[], Freshness],
    ) -> None:
        self.problem = ""
        self.freshness = freshness
        self._kind, self._job = kind, job
        self._task: asyncio.Task[None] | None = None
        self._took_s = 0.0
        self._rests_until = 0.0

    async def start(self, eagerly: bool = False) -> None:
        """`eagerly` is for when somebody waits: it skips the rest, unless the last job failed."""
        rested = time.monotonic() >= self._rests_until or (eagerly and not self.problem)
        if rested and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._run())

    async def nudge(self, older_than_s: float = 0) -> None:
        if (await asyncio.to_thread(self.freshness)).is_stale(older_than_s):
            await self.start()

    async def catch_up(self, patience_s: float) -> None:
        """Wait until the result has all that was there when asked, unless the job is a slow one."""
        asked, until = time.time(), time.monotonic() + patience_s
        while True:
            now = await asyncio.to_thread(self.freshness)
            if now.current or (now.same_rules and now.time >= asked):
                return
            slow = self._took_s > patience_s
            await self.start(eagerly=not (slow and now.same_rules))
            if slow or self.problem or time.monotonic() > until:
                return
            await asyncio.sleep(_POLL_S)

    async def close(self) -> None:
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        started = time.monotonic()
        try:
            job = await asyncio.to_thread(self._job, self._kind)
            lock = os.open(job.folder / f"{self._kind}.lock", os.O_RDONLY | os.O_CREAT, 0o600)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                failure = await run_aside("minpath.proxy.review", job.model_dump_json(), lock)
            finally:
                os.close(lock)
        except BlockingIOError:  # another worker is at it
            return
        except OSError as error:
            failure = str(error)
        self._took_s = time.monotonic() - started
        rest_s = max(_REST * self._took_s, _REST_AFTER_FAILURE_S if failure else 0)
        self._rests_until = time.monotonic() + rest_s
        what = "list of shortcuts" if self._kind == "ledger" else "report"
        problem = failure and f"The {what} cannot be brought up to date: {failure}"
        if problem and problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem
