"""The origin's side: connections that carry one request after another."""

import asyncio
from collections.abc import Callable
from math import inf
from typing import Any, cast

import aiohttp
from aiohttp import StreamReader
from multidict import MultiMapping
from yarl import URL

from minpath.proxy.forwarding import wire
from minpath.training.http.heads import BadHead, HeadMender

_WATCH_S = 0.1
# An idle connection closes before gunicorn's 2 seconds or Apache's 5 are up. Otherwise their close
# could cross a POST, which may not be sent again.
_IDLE_S = 1.5

OnInterim = Callable[[wire.ReplyHead], None]


class OriginConnection(wire.Connection):
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self.reused = False
        self.reusable = True  # once its reply has ended
        self.deadline = inf  # for the next bytes, or for lying idle
        self.head: wire.ReplyHead | None = None
        self.body: StreamReader = aiohttp.EMPTY_PAYLOAD
        self.error: BaseException | None = None  # why no head came
        self._timeout_s = inf
        self._mender: HeadMender | None = None  # None while it is idle
        self._on_interim: OnInterim | None = None
        self._answered: asyncio.Future[None] | None = None

    def ask(
        self, method: str, target: str, headers: MultiMapping[str], on_interim: OnInterim | None
    ) -> asyncio.Future[None]:
        """Send a request's head. The future is done when `head` or `error` is there."""
        self.send(wire.head_bytes(f"{method} {target} HTTP/1.1", headers))
        self.expect_reply(with_body=method != "HEAD")
        self._mender, self._on_interim = HeadMender(), on_interim
        self.reusable = headers.get("connection") != "close"
        self._answered = self.loop.create_future()
        return self._answered

    def set_timeout(self, seconds: float) -> None:
        """For each silence from now on."""
        self._timeout_s, self.deadline = seconds, self.loop.time() + seconds

    def resume_reading(self, resume_parser: bool = True) -> None:
        if self.reading_paused:
            self.set_timeout(self._timeout_s)
            super().resume_reading(resume_parser)

    def data_received(self, data: bytes) -> None:
        """A head is parsed apart from what follows it, so stray bytes cannot cost the reply."""
        mender = self._mender
        if mender is None:
            self.abort()  # what it says while idle is no reply to us
            return
        self.deadline = self.loop.time() + self._timeout_s
        try:
            for piece in mender.feed(data):
                if self.head is not None and self.body.is_eof() and self.raw is None:
                    self.reusable = self.reusable and not piece
                    return
                for head, body in self.parse(piece):
                    self._receive(head, body, mender.mended)
        except (BadHead, wire.Malformed) as error:
            self.fail(aiohttp.ClientPayloadError(getattr(error, "message", error)))

    def _receive(self, head: wire.ReplyHead, body: StreamReader, mended: bool) -> None:
        if self.head is not None:
            self.reusable = False  # a second reply to one request
        elif head.code < 200 and head.code != 101:
            if self._on_interim is not None:
                self._on_interim(head)
        else:
            self.head, self.body = head, body
            if head.code == 101:
                self.upgrade()
            # After a mended head, where the next reply would start is in doubt.
            if head.should_close or mended or head.code == 101:
                self.reusable = False
            self._wake_up()

    def fail(self, error: BaseException) -> None:
        """Whoever waits for the head or the body gets the error."""
        self.reusable = False
        if self.head is None:
            self.error = self.error or error
            self._wake_up()
        elif not (self.body.is_eof() or self.body.exception()):
            self.body.set_exception(error)
        self.abort()

    def connection_lost(self, exc: BaseException | None) -> None:
        """A body that only the close delimits is whole after a clean close, and not a reset."""
        try:
            if exc is None and self.head is not None and self.raw is None:
                self.parse_end()
        except wire.Malformed:
            exc = aiohttp.ClientPayloadError("its reply is cut short")
        self.fail(exc or ConnectionResetError("it closed the connection"))
        super().connection_lost(exc)

    def rest(self) -> None:
        self.head = self._mender = self._on_interim = None
        self.body = aiohttp.EMPTY_PAYLOAD  # the last one points back here
        self._timeout_s, self.deadline = inf, self.loop.time() + _IDLE_S

    def _wake_up(self) -> None:
        if self._answered is not None and not self._answered.done():
            self._answered.set_result(None)


class Pool:
    """aiohttp's connector opens the connections, and never gets them back.

    Its own pool and its timer for each read cost more than a busy proxy can spare. Here each
    connection has a deadline, and one timer watches them all.
    """

    def __init__(self, connector: aiohttp.BaseConnector, url: URL, connect_s: float) -> None:
        self._loop = loop = asyncio.get_running_loop()
        self._connector = connector
        wire.open_with(connector, lambda: OriginConnection(loop))
        self._address = aiohttp.ClientRequest("GET", url, loop=loop)
        self._timeout = aiohttp.ClientTimeout(connect=connect_s)
        self._open: dict[OriginConnection, Any] = {}  # each with the connector's record of it
        self._idle: dict[OriginConnection, None] = {}  # the latest last
        self._timer: asyncio.TimerHandle | None = None

    def reuse(self) -> OriginConnection | None:
        while self._idle:
            connection, _ = self._idle.popitem()
            if connection.is_open():
                connection.reused, connection.deadline = True, inf
                return connection
            self.discard(connection)
        return None

    async def connect(self) -> OriginConnection:
        opened = await self._connector.connect(self._address, [], self._timeout)
        connection = cast(OriginConnection, opened.protocol)
        self._open[connection] = opened
        self._timer = self._timer or self._loop.call_later(_WATCH_S, self._watch)
        return connection

    def release(self, connection: OriginConnection) -> None:
        """Closes it unless the reply has come to its end."""
        if connection.reusable and connection.head is not None and connection.body.is_eof():
            connection.rest()
            self._idle[connection] = None
        else:
            self.discard(connection)

    def discard(self, connection: OriginConnection) -> None:
        connection.rest()
        connection.abort()
        self._idle.pop(connection, None)
        if opened := self._open.pop(connection, None):
            opened.close()

    async def close(self) -> None:
        for connection in list(self._open):
            connection.fail(ConnectionAbortedError("the proxy is stopping"))
            self.discard(connection)
        await self._connector.close()

    def _watch(self) -> None:
        now = self._loop.time()
        for connection in [one for one in self._open if one.deadline <= now]:
            if connection in self._idle:
                self.discard(connection)
            elif not connection.reading_paused:  # else it is the visitor who is slow
                connection.fail(TimeoutError())
        self._timer = self._loop.call_later(_WATCH_S, self._watch) if self._open else None
