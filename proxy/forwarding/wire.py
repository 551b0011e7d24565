"""Everything that reaches below aiohttp's public interface, which is why its version is bounded.

A proxy must send what it was given. ClientSession and StreamResponse add headers of their own,
drop header bytes that are not UTF-8, hide interim replies and may send a body twice. So we use
aiohttp's parsers, writers and connector, and leave out the layer above them.

tests/proxy/forwarding/test_wire.py lists the private parts that are used, and names any that moves.
"""

import asyncio
import logging
import socket
import struct
from collections.abc import Awaitable, Callable
from functools import partial
from math import inf
from typing import Any, TypeAlias, cast

import aiohttp
from aiohttp import web
from aiohttp.base_protocol import BaseProtocol
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.helpers import must_be_empty_body, rfc822_formatted_time
from aiohttp.http import HttpProcessingError, RawResponseMessage, StreamWriter
from aiohttp.http_parser import RawRequestMessage
from aiohttp.streams import EMPTY_PAYLOAD
from aiohttp.web_protocol import _ErrInfo
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from minpath.training.http.heads import MAX_HEAD_BYTES, BadHead, HeadMender

MAX_LINE_BYTES = 64 * 1024  # of the request line or one header
MAX_HEAD_S = 30  # from the first byte of a request's head to its last
MAX_REQUEST_HEADERS = 256
MAX_REPLY_HEADERS = 1024
BUFFER_BYTES = 256 * 1024  # reading pauses when twice this much waits for a slow peer
KEEPALIVE_S = 650  # longer than that of any common load balancer, so that it is they who close

Malformed = HttpProcessingError
ReplyHead: TypeAlias = RawResponseMessage

_LINGER_S = 1
_WATCH_S = 0.1
# An idle connection closes before gunicorn's 2 seconds or Apache's 5 are up. Otherwise their close
# could cross a POST, which may not be sent again.
_IDLE_S = 1.5


# A malformed request is answered with a 4xx. It is no fault of ours, and may quote cookies.
_server_log = logging.getLogger(f"{__name__}.http")
_server_log.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)


def head_bytes(start_line: str, headers: MultiMapping[str]) -> bytes:
    """A message head. aiohttp's parser kept stray bytes as surrogates; this restores them."""
    text = "\r\n".join((start_line, *map(": ".join, headers.items()), "\r\n"))
    if not text.count("\r") == text.count("\n") == len(headers) + 2:
        raise ValueError("a header holds a line break")
    return text.encode("utf-8", "surrogateescape")


# The visitor's side


class Server(web.Server):
    """Takes visitors' connections."""

    def __init__(self, handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]) -> None:
        # When the visitor leaves, so does their origin request.
        super().__init__(handle, handler_cancellation=True)

    def __call__(self) -> web.RequestHandler:
        return _VisitorConnection(self)

    def has_unsent_bytes(self) -> bool:
        """A request ends when its reply is written, which is before a slow visitor has taken it."""
        transports = (connection.transport for connection in self.connections)
        return any(transport and transport.get_write_buffer_size() for transport in transports)


class _VisitorConnection(web.RequestHandler):
    """aiohttp bounds each line of a head, but neither their sum nor the time that they take.

    So this counts the bytes that bring neither a request nor any of its body, trailers included.
    The usual request comes in one read, and needs no timer.
    """

    __slots__ = ("_body", "_head_bytes", "_head_timer", "_refused")

    def __init__(self, server: Server) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            auto_decompress=False,
            keepalive_timeout=KEEPALIVE_S,
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            max_headers=MAX_REQUEST_HEADERS,
            read_bufsize=BUFFER_BYTES,
            access_log=None,  # type: ignore[arg-type]
            logger=_server_log,
        )
        self._body: aiohttp.StreamReader = EMPTY_PAYLOAD  # of the latest request
        self._head_bytes = 0
        self._head_timer: asyncio.TimerHandle | None = None
        self._refused = False

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        requests, body = self._request_count, self._body
        body_bytes = None if body.is_eof() else body.total_bytes
        super().data_received(data)
        if self._request_count != requests:
            head, self._body = self._messages[-1]
            if self._head_bytes + len(data) > MAX_HEAD_BYTES and _is_too_large(head):
                self._messages.pop()
                self._refuse_size()
            elif self._head_bytes:
                self._stop_counting()
        elif self._upgraded or (
            body_bytes is not None and (body.is_eof() or body.total_bytes > body_bytes)
        ):
            self._head_bytes = 0
        elif self._head_bytes or data.strip(b"\r\n"):  # a blank line may follow a request
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse_size()
            elif self._head_timer is None and body_bytes is None:
                late = f"The request's head took more than {MAX_HEAD_S} seconds."
                self._head_timer = self._loop.call_later(MAX_HEAD_S, self._refuse, 408, late)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._stop_counting()
        self._body = EMPTY_PAYLOAD  # it points back here
        super().connection_lost(exc)

    def _stop_counting(self) -> None:
        self._head_bytes = 0
        if self._head_timer is not None:
            self._head_timer.cancel()
            self._head_timer = None

    def _refuse_size(self) -> None:
        if self._head_bytes > MAX_HEAD_BYTES and not self._body.is_eof():
            self.force_close()  # these are trailers, and a reply may be under way
        self._refuse(431, f"The request's head is larger than {MAX_HEAD_BYTES // 1024} KiB.")

    def _refuse(self, status: int, text: str) -> None:
        """Answer after any earlier request, and close."""
        self._stop_counting()
        self._refused = True
        # A close with bytes unread is a reset, which may overtake the answer. So aiohttp is given
        # a body that never ends, and waits a moment for it.
        self._lingering_time = _LINGER_S
        unread = aiohttp.StreamReader(self, BUFFER_BYTES, loop=self._loop)
        error = _ErrInfo(status=status, exc=HttpProcessingError(), message=f"{text}\n")
        self._messages.append((error, unread))
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)


def _is_too_large(head: RawRequestMessage | _ErrInfo) -> bool:
    if isinstance(head, _ErrInfo):
        return False
    lines = (len(name) + len(value) + len(": \r\n") for name, value in head.raw_headers)
    return len(head.path) + sum(lines) > MAX_HEAD_BYTES


class Reply(web.StreamResponse):
    """A response with the given headers, plus only framing and a missing Date (RFC 9110, 6.6.1).

    After `begin`, the head leaves with the first `write`, even an empty one, or with `write_eof`.
    """

    body_bytes = 0

    def set_head(
        self, status: int, reason: str | None, headers: CIMultiDict[str], last: bool
    ) -> None:
        """After the `last` reply, the connection is closed."""
        self._set_status(status, reason)
        self._headers = headers
        if last:
            self.force_close()

    def break_off(self, request: web.BaseRequest) -> None:
        """End with a reset. After an orderly close, an HTTP/1.0 peer takes a cut body for whole."""
        self._status = 502  # for the records
        if request.transport is not None and not request.transport.is_closing():
            peer = request.transport.get_extra_info("socket")
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            request.transport.abort()

    def begin(self, request: web.BaseRequest) -> None:
        """In place of `prepare`."""
        writer = self._payload_writer = cast(StreamWriter, request.writer)
        if self._is_chunked(request):
            writer.enable_chunking()
            self._headers["Transfer-Encoding"] = "chunked"
        writer._headers_buf = self._head(request)

    async def send(self, request: web.BaseRequest, body: bytes) -> None:
        """All of a reply, in one write. Its headers give its length."""
        self._eof_sent, self.body_bytes = True, len(body)
        writer = cast(StreamWriter, request.writer)
        writer._write(self._head(request) + body)
        if request.protocol.writing_paused:
            await writer.drain()

    def _is_chunked(self, request: web.BaseRequest) -> bool:
        return not (
            "Content-Length" in self._headers
            or request.version < aiohttp.HttpVersion11
            or must_be_empty_body(request.method, self._status)
        )

    def _head(self, request: web.BaseRequest) -> bytes:
        headers, old = self._headers, request.version < aiohttp.HttpVersion11
        self._keep_alive = (
            self._keep_alive is None
            and request.keep_alive
            and request.content.is_eof()
            and not (old and "Content-Length" not in headers)  # only the close can end its body
        )
        if "Date" not in headers:
            headers["Date"] = rfc822_formatted_time()
        if self._keep_alive == old:  # each version's default goes without saying
            headers.setdefault("Connection", "keep-alive" if old else "close")
        return head_bytes(f"HTTP/1.1 {self._status} {self._reason}", headers)

    async def write(self, data: bytes | bytearray | memoryview) -> None:
        self.body_bytes += len(data)
        await super().write(data)

    async def write_eof(self, data: bytes = b"") -> None:
        if not self._eof_sent:
            self.body_bytes += len(data)
            await super().write_eof(data)


def send_interim(request: web.BaseRequest, message: ReplyHead) -> None:
    """Pass on a 100 Continue or 103 Early Hints, which HTTP/1.0 lacks."""
    if request.transport is not None and request.version >= aiohttp.HttpVersion11:
        start_line = f"HTTP/1.1 {message.code} {message.reason}"
        request.transport.write(head_bytes(start_line, message.headers))


# The origin's side


class Pool:
    """The connections to the origin. aiohttp's connector opens them, and never gets them back.

    Its own pool and its timer for each read cost more than a busy proxy can spare. Here each
    connection has a deadline, for a read or for lying idle, and one timer watches them all.
    """

    def __init__(self, connector: aiohttp.BaseConnector, url: URL, connect_s: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._connector = connector
        connector._factory = cast(Any, partial(OriginConnection, self._loop))
        self._address = aiohttp.ClientRequest("GET", url, loop=self._loop)
        self._timeout = aiohttp.ClientTimeout(connect=connect_s)
        self._open: dict[OriginConnection, Connection] = {}
        self._idle: dict[OriginConnection, None] = {}  # the latest last
        self._timer: asyncio.TimerHandle | None = None

    async def connect(self) -> "OriginConnection":
        while self._idle:
            connection, _ = self._idle.popitem()
            if connection.is_connected() and not connection.should_close:
                connection.reused, connection.deadline = True, inf
                return connection
            self.discard(connection)  # it has closed, or spoke while idle, which is no reply to us
        opened = await self._connector.connect(self._address, [], self._timeout)
        connection = cast(OriginConnection, opened.protocol)
        self._open[connection] = opened
        self._timer = self._timer or self._loop.call_later(_WATCH_S, self._watch)
        return connection

    def release(self, connection: "OriginConnection") -> None:
        """Closes it unless the reply was read to its end."""
        if connection.should_close:
            self.discard(connection)
        else:
            connection.deadline = self._loop.time() + _IDLE_S
            self._idle[connection] = None

    def discard(self, connection: "OriginConnection") -> None:
        connection.abort()
        connection._buffer.clear()  # an unread reply would form a cycle with it
        self._idle.pop(connection, None)
        if opened := self._open.pop(connection, None):
            opened.close()

    async def close(self) -> None:
        for connection in list(self._open):
            self.discard(connection)
        await self._connector.close()

    def _watch(self) -> None:
        now = self._loop.time()
        for connection in [one for one in self._idle if one.deadline <= now or one.should_close]:
            self.discard(connection)
        for connection in [one for one in self._open if one.deadline <= now]:
            connection._on_read_timeout()
        self._timer = self._loop.call_later(_WATCH_S, self._watch) if self._open else None


class OriginConnection(ResponseHandler):
    """`read` gives the next reply's head, and its body."""

    reused = False
    deadline = inf
    _mender: HeadMender | None = None

    def send_head(
        self, method: str, target: str, headers: MultiMapping[str], timeout_s: float
    ) -> None:
        if self.transport is None or self.transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        self._mender = HeadMender()
        self.set_response_params(
            skip_payload=method == "HEAD",
            read_until_eof=True,
            auto_decompress=False,
            read_timeout=timeout_s,
            read_bufsize=BUFFER_BYTES,
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            max_headers=MAX_REPLY_HEADERS,
        )
        self.transport.write(head_bytes(f"{method} {target} HTTP/1.1", headers))
        if headers.get("Connection") == "close":
            self.force_close()

    def data_received(self, data: bytes) -> None:
        """A head is parsed apart from what follows it, so stray bytes cannot cost the reply."""
        mender = self._mender
        if mender is None or mender.done:
            super().data_received(data)
            return
        self._reschedule_timeout()
        try:
            for piece in mender.feed(data):
                super().data_received(piece)
        except BadHead as error:
            self.abort()
            self.set_exception(HttpProcessingError(message=str(error)))
        if mender.mended:
            self.force_close()  # where its next reply would start is in doubt

    def set_exception(self, exc: BaseException, *cause: Any, **named: Any) -> None:
        """aiohttp leaves a body that cannot be parsed waiting for ever."""
        super().set_exception(exc, *cause, **named)
        if isinstance(exc, HttpProcessingError) and self._payload and not self._payload.is_eof():
            self._payload.set_exception(exc)

    def body_writer(self, chunked: bool) -> StreamWriter:
        writer = _writer_for(self)
        if chunked:
            writer.enable_chunking()
        return writer

    def never_time_out(self) -> None:
        self.read_timeout = None
        self.start_timeout()

    def resume_reading(self, resume_parser: bool = True) -> None:
        if self._reading_paused:  # a body's reader asks after each chunk
            super().resume_reading(resume_parser)

    def _reschedule_timeout(self) -> None:
        self.deadline = self._loop.time() + self._read_timeout if self._read_timeout else inf

    def _drop_timeout(self) -> None:
        self.deadline = inf


# Both sides, after a 101


def joined(
    request: web.BaseRequest, origin: OriginConnection
) -> list[tuple[aiohttp.StreamReader, StreamWriter]]:
    """Each direction's source and sink."""
    ends = request.protocol, origin
    return [(_RawBytes(source), _writer_for(sink)) for source, sink in (ends, ends[::-1])]


def _writer_for(protocol: BaseProtocol) -> StreamWriter:
    """Writes to a connection, and waits when its peer falls behind."""
    return StreamWriter(protocol, asyncio.get_running_loop())


class _RawBytes(aiohttp.StreamReader):
    """All that arrives on a connection after a 101, in place of aiohttp's WebSocket parser."""

    def __init__(self, protocol: web.RequestHandler | ResponseHandler) -> None:
        super().__init__(protocol, BUFFER_BYTES, loop=asyncio.get_running_loop())
        if isinstance(protocol, ResponseHandler):
            protocol.set_parser(self, self)
        else:
            protocol.set_parser(cast(Any, self))
        if not protocol.connected:
            self.feed_eof()

    def feed_data(self, data: bytes, size: int = 0) -> Any:
        super().feed_data(data)
        return False, b""  # what a parser says when it is not done and has no bytes left over
