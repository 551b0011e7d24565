"""Everything that reaches below aiohttp's public interface, which is why its version is bounded.

A proxy must send what it was given. ClientSession and StreamResponse add headers of their own,
drop header bytes that are not UTF-8, hide interim replies and may send a body twice. So we use
aiohttp's parsers, writers and connection pool, and leave out the layer above them.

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
from aiohttp.http import HttpProcessingError, HttpResponseParser, RawResponseMessage, StreamWriter
from aiohttp.http_parser import RawRequestMessage
from aiohttp.streams import EMPTY_PAYLOAD
from aiohttp.web_protocol import _ErrInfo
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from minpath.training.framing import BLANK_LINE, MAX_HEAD_BYTES, mended

MAX_LINE_BYTES = 64 * 1024  # of the request line or one header
MAX_HEAD_S = 30  # from the first byte of a request's head to its last
MAX_REQUEST_HEADERS = 256
MAX_REPLY_HEADERS = 1024
BUFFER_BYTES = 256 * 1024  # reading pauses when twice this much waits for a slow peer
KEEPALIVE_S = 650  # longer than that of any common load balancer, so that it is they who close

Malformed = HttpProcessingError
ReplyHead: TypeAlias = RawResponseMessage

_LINGER_S = 1
_AT_HAND_S = 0.05

_Replies = list[tuple[RawResponseMessage, aiohttp.StreamReader]]
_Parsed = tuple[_Replies, bool, bytes]  # and whether it has upgraded, with the bytes after that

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

    def __init__(self, status: int, reason: str | None, headers: CIMultiDict[str]) -> None:
        super().__init__(status=status, reason=reason, _real_headers=headers)
        self.body_bytes = 0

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


def break_connection(request: web.BaseRequest) -> None:
    """End with a reset. After an orderly close, an HTTP/1.0 peer takes a cut body for whole."""
    if request.transport is not None and not request.transport.is_closing():
        peer = request.transport.get_extra_info("socket")
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        request.transport.abort()


# The origin's side


class Pool:
    """aiohttp's pool of connections, without its session.

    Its bookkeeping costs more than a busy proxy can spare, so a connection that has served is kept
    at hand for a moment, and goes back only if no request has wanted it by then.
    """

    def __init__(self, connector: aiohttp.BaseConnector, url: URL, connect_s: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._connector = connector
        connector._factory = cast(Any, partial(_OriginProtocol, self._loop))
        self._address = aiohttp.ClientRequest("GET", url, loop=self._loop)
        self._timeout = aiohttp.ClientTimeout(connect=connect_s)
        self._at_hand: list[OriginConnection] = []  # the latest last
        self._unwanted = 0  # so many of the first have been there since the last tidying
        self._tidying: asyncio.TimerHandle | None = None

    async def connect(self) -> "OriginConnection":
        while True:
            if self._at_hand:
                connection = self._at_hand.pop()
                connection.reused = True
                self._unwanted = min(self._unwanted, len(self._at_hand))
            else:
                pooled = await self._connector.connect(self._address, [], self._timeout)
                connection = OriginConnection(pooled)
            protocol = connection._protocol
            if not connection.reused or (protocol.is_connected() and not protocol.should_close):
                return connection
            connection.discard()  # it has closed, or spoke while idle, which is no reply to us

    def release(self, connection: "OriginConnection") -> None:
        """Closes it unless the reply was read to its end."""
        if connection._protocol.should_close:
            connection._pooled.release()
            return
        self._at_hand.append(connection)
        if self._tidying is None:
            self._tidying = self._loop.call_later(_AT_HAND_S, self._tidy)

    def _tidy(self) -> None:
        for connection in self._at_hand[: self._unwanted]:
            connection._pooled.release()
        del self._at_hand[: self._unwanted]
        self._unwanted = len(self._at_hand)
        self._tidying = self._loop.call_later(_AT_HAND_S, self._tidy) if self._at_hand else None

    async def close(self) -> None:
        self._unwanted = len(self._at_hand)
        self._tidy()
        await self._connector.close()


class _OriginProtocol(ResponseHandler):
    """aiohttp sets a new timer for each read. This moves a deadline, which one timer watches."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self._deadline = inf
        self._watch: asyncio.TimerHandle | None = None

    def _reschedule_timeout(self) -> None:
        timeout_s = self._read_timeout
        self._deadline = self._loop.time() + timeout_s if timeout_s else inf
        if timeout_s and self._watch is None and self.transport is not None:
            self._watch = self._loop.call_later(timeout_s, self._check_deadline)

    def _drop_timeout(self) -> None:
        self._deadline = inf

    def _check_deadline(self) -> None:
        self._watch = None
        if self._deadline <= self._loop.time():
            self._on_read_timeout()
        elif self._deadline < inf:
            self._watch = self._loop.call_at(self._deadline, self._check_deadline)

    def resume_reading(self, resume_parser: bool = True) -> None:
        if self._reading_paused:  # a body's reader asks after each chunk
            super().resume_reading(resume_parser)

    def connection_lost(self, exc: BaseException | None) -> None:
        if self._watch is not None:
            self._watch.cancel()
        super().connection_lost(exc)


class OriginConnection:
    """A connection from the pool, until it is released or discarded."""

    __slots__ = ("_pooled", "_protocol", "read_head", "reused", "start_timeout")

    def __init__(self, pooled: Connection) -> None:
        assert pooled.protocol is not None
        self._pooled, self._protocol = pooled, pooled.protocol
        self.reused = self._protocol._parser is not None
        self.read_head = self._protocol.read  # gives the next head, and its body
        self.start_timeout = self._protocol.start_timeout

    def send_head(
        self, method: str, target: str, headers: MultiMapping[str], timeout_s: float
    ) -> None:
        """Begins as `set_response_params` does, but with our parser."""
        protocol = self._protocol
        protocol.read_timeout = timeout_s
        protocol._parser = _ReplyParser(protocol, method)
        if protocol._tail:
            protocol._drain_tail()
        if protocol.transport is None or protocol.transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        protocol.transport.write(head_bytes(f"{method} {target} HTTP/1.1", headers))
        if headers.get("Connection") == "close":
            protocol.force_close()

    def body_writer(self, chunked: bool) -> StreamWriter:
        writer = _writer_for(self._protocol)
        if chunked:
            writer.enable_chunking()
        return writer

    def never_time_out(self) -> None:
        self._protocol.read_timeout = None
        self._protocol.start_timeout()

    def fail(self, error: Exception) -> None:
        """Raise `error` in whoever waits for a head."""
        self._protocol.set_exception(error)

    def reset_by_peer(self) -> aiohttp.ClientOSError | None:
        error = self._protocol.exception()
        return error if isinstance(error, aiohttp.ClientOSError) else None

    def abort(self) -> None:
        self._protocol.abort()

    def discard(self) -> None:
        self._protocol.abort()
        self._protocol._buffer.clear()  # an unread reply would form a cycle with it
        self._pooled.close()


class _ReplyParser(HttpResponseParser):
    """aiohttp's parser leaves a body that breaks waiting for ever, with no timeout. And it drops a
    whole reply for faults that browsers ignore: a sloppy head, or a body after a 304.
    """

    def __init__(self, protocol: ResponseHandler, method: str) -> None:
        super().__init__(
            protocol,
            protocol._loop,
            BUFFER_BYTES,
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            max_headers=MAX_REPLY_HEADERS,
            payload_exception=aiohttp.ClientPayloadError,
            response_with_body=method != "HEAD",
            read_until_eof=True,
            auto_decompress=False,
        )
        self._connection, self._method = protocol, method
        self._opening: bytes | None = b""  # what has come of the head; None once that is out

    def feed_data(self, data: bytes, *_: Any, **__: Any) -> _Parsed:
        try:
            parsed = super().feed_data(data)
            # It lets a space pass after Content-Length and its kin, and keeps it in the name.
            if parsed[0] and " " in "".join(parsed[0][-1][0].headers):
                raise HttpProcessingError(message="a header's name holds a space")
        except HttpProcessingError as error:
            if self._opening is not None:
                self._connection.force_close()  # where its next reply would start is in doubt
                self._connection._parser = second = _MendingParser(self._connection, self._method)
                return second.feed_data(self._opening + data)
            body = self._connection._payload
            if body is not None and not body.is_eof():
                body.set_exception(error)
            raise
        if self._opening is not None:
            if not (replies := parsed[0]):
                self._opening += data
            elif replies[-1][0].code >= 200:
                self._opening = None
            else:
                self._opening = BLANK_LINE.split(self._opening + data, len(replies))[-1]
        return parsed


class _MendingParser(_ReplyParser):
    """The second try. Each head is mended, and parsed alone so that it is out before any error."""

    def __init__(self, protocol: ResponseHandler, method: str) -> None:
        super().__init__(protocol, method)
        self._opening = None
        self._unparsed: bytes | None = b""  # None once the last head is out

    def feed_data(self, data: bytes, *_: Any, **__: Any) -> _Parsed:
        if self._unparsed is None:
            return super().feed_data(data)
        replies: _Replies = []
        rest = self._unparsed + data
        while not replies or (replies[-1][0].code < 200 and replies[-1][0].code != 101):
            head, *after = BLANK_LINE.split(rest.lstrip(b"\r\n"), 1)
            if not b"HTTP/".startswith(head[:5]) or len(head) > MAX_HEAD_BYTES:
                raise HttpProcessingError(message="its reply has no head that can be read")
            if not after:
                self._unparsed = rest
                return replies, False, b""
            parsed, upgraded, _tail = super().feed_data(mended(head))
            replies, rest = [*replies, *parsed], after[0]
        self._unparsed = None
        if upgraded:
            return replies, True, rest
        try:
            HttpResponseParser.feed_data(self, rest)
        except HttpProcessingError:
            if not replies[-1][1].is_eof():
                raise
        return replies, False, b""


# Both sides, after a 101


def joined(
    request: web.BaseRequest, origin: OriginConnection
) -> list[tuple[aiohttp.StreamReader, StreamWriter]]:
    """Each direction's source and sink."""
    ends = request.protocol, origin._protocol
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
