"""Lines appended to a file without a request ever waiting for the disk."""

import asyncio
import errno
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

FLUSH_EVERY_S = 0.25
MAX_WAITING_BYTES = 8 * 2**20  # while the disk stalls, later lines are lost

log = logging.getLogger(__name__)


class Appender:
    """Gathers lines, and hands them to `write` a few times a second."""

    def __init__(self, name: str, write: Callable[[bytes], Awaitable[None]]) -> None:
        self.problem = ""
        self._name = name
        self._write = write
        self._lines: list[bytes] = []
        self._waiting_bytes = 0
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._keep_flushing())

    def add(self, line: bytes) -> None:
        if self._waiting_bytes < MAX_WAITING_BYTES:
            self._waiting_bytes += len(line)
            self._lines.append(line)
        else:
            self.problem = f"The disk is too slow for the {self._name}, and lines are being lost."

    async def close(self) -> None:
        self._closing.set()
        await self._task

    async def _keep_flushing(self) -> None:
        while not self._closing.is_set() or self._lines:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), FLUSH_EVERY_S)
            if self._lines:
                await self._flush()

    async def _flush(self) -> None:
        lines, self._lines, self._waiting_bytes = self._lines, [], 0
        try:
            await self._write(b"".join(lines))
        except OSError as error:
            if not self.problem:
                log.warning("Cannot write the %s: %s. Pages are not affected.", self._name, error)
            self.problem = f"Cannot write the {self._name}: {error}"
        else:
            self.problem = ""


def append(path: Path, data: bytes, mode: int) -> None:
    """One write, so workers' lines never mix. Opened each time, so rotation needs no signal."""
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, mode)
    with open(descriptor, "ab", buffering=0) as file:
        size = os.fstat(descriptor).st_size
        # A crash or a full disk may have cut the last line. It must not take ours with it.
        if size and os.pread(descriptor, 1, size - 1) != b"\n":
            data = b"\n" + data
        if file.write(data) != len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
