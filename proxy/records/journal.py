"""The journal: what tracked phones asked for and were offered, one JSON line each, a file a day.

It is private to its owner and holds no address, user agent or cookie.
"""

import asyncio
import errno
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from minpath.models.trails.journal import RECORD, Record
from minpath.proxy.records.appender import Appender, append
from minpath.proxy.tasks import in_background

MAX_DAY_BYTES = 4 * 2**30  # some 16 million views; a flood cannot fill the disk beyond this a day

_DAY_S = 86400
_PRUNE_EVERY_S = 3600
_LEAP_DAYS = 2  # a longer pause in the journal may be a leap of the clock
_WAIT_AFTER_PAUSE_S = _DAY_S
_DAY_FILES = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].jsonl*"  # compressed copies too

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        self._appender = Appender("journal", write)

    @property
    def problem(self) -> str:
        return self._appender.problem

    def add(self, record: Record) -> None:
        self._appender.add(RECORD.serializer.to_json(record) + b"\n")

    async def aclose(self) -> None:
        await self._appender.close()


def todays_file(folder: Path) -> Path:
    """Raises OSError if it is full."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"{_day(time.time())}.jsonl"
    if path.exists() and path.stat().st_size > MAX_DAY_BYTES:
        raise OSError(errno.EFBIG, "today's file has reached its limit", str(path))
    return path


class Retention:
    """Deletes the days that are more than `keep_days` old, and all of them if that is 0.

    A clock that has leapt ahead looks like a long pause in the journal. Deleting cannot be undone,
    so after such a pause it waits for a day of running time, in which the clock may be put right.
    """

    def __init__(self, folder: Path, keep_days: int) -> None:
        self._folder = folder
        self._keep_days = keep_days
        self._waiting_since: float | None = None

    def prune(self, now: float, running_s: float) -> None:
        """`running_s` is from a clock that cannot be set."""
        try:
            days = sorted(self._folder.glob(_DAY_FILES))
            if self._keep_days:
                oldest = _day(now - self._keep_days * _DAY_S)
                if self._must_wait(self._follows_a_pause(days, oldest, now), running_s):
                    return
                days = [path for path in days if path.name < oldest]
            for path in days:
                path.unlink(missing_ok=True)
        except FileNotFoundError:
            pass  # another worker is at it
        except OSError as error:
            log.warning("Cannot delete the journal's old days: %s.", error)

    @staticmethod
    def _follows_a_pause(days: list[Path], oldest: str, now: float) -> bool:
        """Ignore today's file: the clock that named it may be wrong."""
        last = max((path for path in days if path.name < _day(now)), default=None)
        recently = now - _LEAP_DAYS * _DAY_S
        if last is None or last.name >= _day(recently):
            return False
        return last.name < oldest or last.stat().st_mtime < recently

    def _must_wait(self, after_a_pause: bool, running_s: float) -> bool:
        if self._waiting_since is None:
            if not after_a_pause:
                return False
            self._waiting_since = running_s
        waiting = running_s - self._waiting_since < _WAIT_AFTER_PAUSE_S
        if not (waiting or after_a_pause):
            self._waiting_since = None
        return waiting


@asynccontextmanager
async def keeping_journal(folder: Path, keep_days: int) -> AsyncIterator[Journal | None]:
    """The journal, if one is kept. Its old days are deleted either way."""
    retention = Retention(folder, keep_days)

    async def prune() -> None:
        await asyncio.to_thread(retention.prune, time.time(), time.monotonic())

    async def write(lines: bytes) -> None:
        await asyncio.to_thread(lambda: append(todays_file(folder), lines, 0o600))

    async with in_background(prune, _PRUNE_EVERY_S):
        journal = Journal(write) if keep_days else None
        try:
            yield journal
        finally:
            if journal:
                await journal.aclose()


def _day(moment: float) -> str:
    return str(datetime.fromtimestamp(moment, UTC).date())
