"""The visitor's side: taking connections, reading their requests in turn, and writing replies."""

import asyncio
import logging
import re
import socket
import struct
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from typing import cast

from aiohttp import HttpVersion11, StreamReader
from multidict import CIMultiDict

from minpath.proxy.forwarding import wire
from minpath.training.http.heads import MAX_HEAD_BYTES

MAX_HEAD_S = 30  # from the first byte of a request's head to its last
KEEPALIVE_S = 650  # longer than that of any common load balancer, so that it is they who close

_LINGER_S = 10  # for which a closing connection still reads what the visitor sends
_REQUEST_START = re.compile(rb"[\r\n]*[A-Z_-]+ ")  # with any method that nginx takes

log = logging.getLogger(__name__)


class Reply:
    """The given headers, plus only framing and a missing Date (RFC 9110, 6.6.1)."""

    def __init__(self, connection: "VisitorConnection", request: wire.Request) -> None:
        self.connection, self._request = connection, request
        self.status = 0  # until the head is set
        self.body_bytes = 0
        self.keeps_alive = self.ended = self._chunked = False
        self._head = b""

    def set_head(self, status: int, reason: str, headers: CIMultiDict[str]) -> None:
        """It leaves with the first `write`."""
        request, connection = self._request, self.connection
        is_1_0, has_length = request.version < HttpVersion11, "content-length" in headers
        if not (has_length or is_1_0 or wire.has_no_body(request.method, status)):
            headers["Transfer-Encoding"], self._chunked = "chunked", True
        self.keeps_alive = (
            request.keep_alive
            # HTTP/1.0 has no chunks, so only a length says where a body ends (RFC 9112, 6.1).
            and (not is_1_0 or (has_length and "transfer-encoding" not in request.headers))
            and request.content.is_eof()
            and connection.takes_more()
        )
        if self.keeps_alive == is_1_0:  # each version's default goes without saying
            headers.setdefault("Connection", "keep-alive" if is_1_0 else "close")
        if "date" not in headers:
            headers["Date"] = wire.http_date()
        self._head, self.status = wire.head_bytes(f"HTTP/1.1 {status} {reason}", headers), status

    def write(self, data: bytes, last: bool) -> Awaitable[None]:
        head, self._head, self.ended = self._head, b"", last
        self.body_bytes += len(data)
        return self.connection.write(head + (wire.chunked(data, last) if self._chunked else data))

    async def send(self, status: int, headers: CIMultiDict[str], body: bytes) -> None:
        """A whole reply of our own."""
        headers["Content-Length"] = str(len(body))
        self.set_head(status, HTTPStatus(status).phrase, headers)
        await self.write(b"" if self._request.method == "HEAD" else body, True)

    def send_interim(self, head: wire.ReplyHead) -> None:
        """Pass on a 100 Continue or 103 Early Hints, which HTTP/1.0 lacks."""
        if self._request.version >= HttpVersion11 and self.connection.is_open():
            start_line = f"HTTP/1.1 {head.code} {head.reason}"
            self.connection.send(wire.head_bytes(start_line, head.headers))


Handler = Callable[[wire.Request, Reply], Awaitable[None]]


class Server:
    def __init__(self, handle: Handler) -> None:
        self.handle = handle
        self.connections: dict[VisitorConnection, asyncio.Task[None]] = {}
        self.draining = False
        self._listener: asyncio.Server | None = None

    async def listen(self, sock: socket.socket, backlog: int) -> None:
        loop = asyncio.get_running_loop()
        self._listener = await loop.create_server(
            lambda: VisitorConnection(self, loop), sock=sock, backlog=backlog
        )

    def drain(self) -> None:
        """Take no new connection, and close each open one after its next reply."""
        self.draining = True
        if self._listener is not None:
            self._listener.close()

    def is_busy(self) -> bool:
        return any(connection.is_busy() for connection in self.connections)

    async def close(self) -> None:
        self.drain()
        tasks = list(self.connections.values())
        for connection in list(self.connections):
            connection.cut()
        await asyncio.gather(*tasks, return_exceptions=True)


class VisitorConnection(wire.Connection):
    """One task answers its requests in turn, and is cancelled when the visitor leaves.

    The parser bounds each line of a head, but neither their sum nor the time that they take. So
    `_unfinished` gathers what has arrived of an incomplete head, or of a body's trailers.
    """

    def __init__(self, server: Server, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self.expect_requests()
        self._server = server
        self._queue: deque[wire.Request] = deque()  # the first is being answered
        self._reply: Reply | None = None  # to that one
        self._body: StreamReader | None = None  # of the latest request
        self._unfinished = bytearray()
        self._reads = True  # False once no further request can come
        self._refusal = b""  # goes out after the replies that are due
        self._wake: asyncio.Future[None] | None = None
        self._idle_since = loop.time()
        self._idle_timer = loop.call_later(KEEPALIVE_S, self._close_if_idle)
        self._head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        peer = transport.get_extra_info("peername")  # a path, on a Unix socket
        self._remote: str = peer[0] if isinstance(peer, tuple) else peer or ""
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._server.connections[self] = self.loop.create_task(self._serve())

    def connection_lost(self, exc: BaseException | None) -> None:
        self._idle_timer.cancel()
        self._end_head()
        self._queue.clear()
        self._reply = self._body = None  # each points back here
        super().connection_lost(exc)
        self._server.connections.pop(self).cancel()

    def eof_received(self) -> bool:
        """This is how a visitor leaves, but a client may also half-close after a whole POST."""
        self._reads = False
        if self.raw is not None and self._reply and self._reply.status == 101:
            self.raw.feed_eof()  # the tunnel still has their last bytes to pass on
            self._close_soon()
            return True
        if not self._queue or (self._reply and self._reply.status):
            return False
        return self._queue[0].method not in ("GET", "HEAD") and self._queue[0].content.is_eof()

    def data_received(self, data: bytes) -> None:
        try:
            if self._reads:
                self._take(data)
        except wire.Malformed as error:
            self._fail_to_parse(error, data)

    def _take(self, data: bytes) -> None:
        body = None if self._body is None or self._body.is_eof() else self._body
        body_bytes = body.total_bytes if body else 0
        messages = self.parse(data)
        for head, self._body in messages:
            if len(self._unfinished) + len(data) > MAX_HEAD_BYTES and _is_too_large(head):
                self._refuse_size()
                return
            self._queue.append(wire.Request(head, self._body, self._remote))
        if messages:
            self._end_head()
            self._wake_up()
            if len(self._queue) > wire.MAX_PIPELINED // 2:
                self.hold_requests()
        elif self.raw or (body and (body.is_eof() or body.total_bytes > body_bytes)):
            self._end_head()
        elif self._unfinished or data.strip(b"\r\n"):  # a blank line may follow a request
            self._unfinished += data
            if len(self._unfinished) > MAX_HEAD_BYTES:
                self._refuse_size()
            elif self._head_timer is None and body is None:
                late = f"The request's head took more than {MAX_HEAD_S} seconds."
                self._head_timer = self.loop.call_later(MAX_HEAD_S, self._refuse, 408, late)

    def takes_more(self) -> bool:
        """Whether anything follows the reply that is being written."""
        more = (self._reads and self.raw is None) or len(self._queue) > 1 or bool(self._refusal)
        return more and not self._server.draining

    def is_busy(self) -> bool:
        """A request ends when its reply is written, before a slow visitor has taken that."""
        return bool(self._queue or (self.transport and self.transport.get_write_buffer_size()))

    def cut(self) -> None:
        """After an orderly close, an HTTP/1.0 peer would take a cut body for whole. So reset."""
        if self.transport is not None and self.is_busy():
            peer = self.transport.get_extra_info("socket")
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.abort()

    async def _serve(self) -> None:
        queue = self._queue
        while queue or (self._reads and not self._refusal):
            if not queue:
                self._idle_since, self._wake = self.loop.time(), self.loop.create_future()
                await self._wake
                continue
            reply = self._reply = Reply(self, queue[0])
            try:
                await self._server.handle(queue[0], reply)
            except Exception:
                log.exception("Handling a request failed.")
            if not (reply.ended and self.is_open()):
                self.cut()
                return
            if not reply.keeps_alive:
                self._refusal = b""
                break
            queue.popleft()
            self._reply = None
            self.request_done(len(queue))
        self._finish()

    def _finish(self) -> None:
        """Closing with bytes unread sends a reset, which may overtake the reply. So read on."""
        may_send_more = self._refusal or (self._body and not self._body.is_eof())
        self._reads = False
        self._queue.clear()
        if self.is_open() and may_send_more:
            transport = cast(asyncio.Transport, self.transport)
            transport.write(self._refusal)
            transport.write_eof()
            transport.resume_reading()
            self._close_soon()
        else:
            self.close()

    def _close_soon(self) -> None:
        self._idle_timer.cancel()
        self._idle_timer = self.loop.call_later(_LINGER_S, self.close)

    def _fail_to_parse(self, error: wire.Malformed, data: bytes) -> None:
        head = bytes(self._unfinished + data)
        if isinstance(error, wire.UnknownMethod) and not self._queue and _REQUEST_START.match(head):
            self.expect_requests(any_method=True)
            self._unfinished.clear()
            with suppress(wire.Malformed):
                self._take(head)
                return
        self._refuse(400, error.message)

    def _refuse_size(self) -> None:
        self._refuse(431, f"The request's head is larger than {MAX_HEAD_BYTES // 1024} KiB.")

    def _refuse(self, status: int, text: str) -> None:
        """Answer after any earlier request, and close. A body that is under way ends at once."""
        self._end_head()
        self._reads, body = False, f"{text}\n".encode(errors="replace")
        fields = {"Content-Type": "text/plain", "Content-Length": str(len(body))}
        headers = CIMultiDict(fields, Connection="close", Date=wire.http_date())
        start_line = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}"
        self._refusal = wire.head_bytes(start_line, headers) + body
        if not self._queue or self._queue[-1].content.is_eof():
            self._wake_up()
        elif len(self._queue) > 1 or (self._reply and self._reply.status):
            self.cut()
        else:
            self._server.connections[self].cancel()
            self._finish()

    def _wake_up(self) -> None:
        if self._wake is not None and not self._wake.done():
            self._wake.set_result(None)

    def _end_head(self) -> None:
        if self._unfinished:
            self._unfinished.clear()
        if self._head_timer is not None:
            self._head_timer.cancel()
            self._head_timer = None

    def _close_if_idle(self) -> None:
        left_s = KEEPALIVE_S - (0 if self._queue else self.loop.time() - self._idle_since)
        if left_s <= 0:
            self.abort()
        else:
            self._idle_timer = self.loop.call_later(max(left_s, 1), self._close_if_idle)


def _is_too_large(head: wire.RequestHead) -> bool:
    lines = (len(name) + len(value) + len(": \r\n") for name, value in head.raw_headers)
    return len(head.path) + sum(lines) > MAX_HEAD_BYTES
