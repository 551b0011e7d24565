"""Copying bytes as they come, at the pace of the slower side."""

import asyncio
from contextlib import suppress
from typing import Protocol

from minpath.proxy.forwarding.wire import Connection


class Body(Protocol):
    """A reply's body, as it arrives."""

    async def read(self) -> bytes:
        """The next bytes. The first call gives what is there already, and never waits."""

    def ended(self) -> bool:
        """Whether nothing follows the bytes that `read` or `opening` has given."""


class Source(Body, Protocol):
    async def opening(self) -> bytes:
        """The first bytes, and all that follow them promptly. The first `read` gives them again."""


class WholeBody:
    def __init__(self, body: bytes) -> None:
        self._body = body

    async def read(self) -> bytes:
        return self._body

    opening = read

    def ended(self) -> bool:
        return True


async def tunnel(visitor: Connection, origin: Connection) -> None:
    """Join the two connections after a 101.

    Frames are never parsed, so extensions, subprotocols, close codes and sizes are for the two
    ends to agree on.
    """
    upstream = asyncio.create_task(_copy(visitor, origin))
    upstream.add_done_callback(lambda _: origin.close())  # which ends the other way too
    try:
        await _copy(origin, visitor)
    finally:
        upstream.cancel()


async def _copy(source: Connection, sink: Connection) -> None:
    with suppress(ConnectionError):
        async for data in source.upgrade().iter_any():
            await sink.write(data)
