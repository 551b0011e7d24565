"""The journal: what tracked phones asked for and were offered, one JSON line each, a file a day.

It is private to its owner and holds no address, user agent or cookie.
"""

import errno
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from minpath.models.trails.journal import RECORD, Record
from minpath.proxy.appender import Appender, append

MAX_DAY_BYTES = 4 * 2**30  # some 16 million views; a flood cannot fill the disk beyond this a day


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._appender = Appender("journal", self._write)

    @property
    def problem(self) -> str:
        return self._appender.problem

    def add(self, record: Record) -> None:
        self._appender.add(RECORD.dump_json(record).decode() + "\n")

    def prune(self, keep_days: int) -> None:
        """Delete the days that are more than `keep_days` old, compressed copies too."""
        oldest = str(_today() - timedelta(days=keep_days))
        for path in self._folder.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].jsonl*"):
            if path.name < oldest:
                path.unlink(missing_ok=True)

    async def close(self) -> None:
        await self._appender.close()

    def _write(self, data: bytes) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._folder / f"{_today()}.jsonl"
        if path.exists() and path.stat().st_size > MAX_DAY_BYTES:
            raise OSError(errno.EFBIG, "today's file has reached its limit", str(path))
        append(path, data, 0o600)


def _today() -> date:
    return datetime.now(UTC).date()
