"""Copying bytes as they come, at the pace of the slower side."""

import asyncio
from contextlib import suppress
from typing import Protocol

from aiohttp import StreamReader, web
from aiohttp.abc import AbstractStreamWriter

from minpath.proxy.forwarding import wire
from minpath.proxy.forwarding.origin import Exchange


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


async def send(request: web.BaseRequest, reply: wire.Reply, body: Body) -> None:
    chunk = await body.read()
    if body.ended() and "Content-Length" in reply.headers:
        await reply.send(request, chunk)
        return
    reply.begin(request)
    while not body.ended():
        await reply.write(chunk)
        chunk = await body.read()
    await reply.write_eof(chunk)


async def tunnel(request: web.BaseRequest, reply: wire.Reply, upstream: Exchange) -> None:
    """Join the two connections after a 101.

    Frames are never parsed, so extensions, subprotocols, close codes and sizes are for the two
    ends to agree on.
    """
    reply.force_close()
    reply.begin(request)
    await reply.write_eof()
    copies = [asyncio.create_task(_copy(*way)) for way in wire.joined(request, upstream.connection)]
    try:
        await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for copy in copies:
            copy.cancel()


async def _copy(source: StreamReader, sink: AbstractStreamWriter) -> None:
    with suppress(ConnectionError):
        async for chunk in source.iter_any():
            await sink.write(chunk)
