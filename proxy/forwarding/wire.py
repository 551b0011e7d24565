"""Everything that reaches below aiohttp's public interface, which is why its version is bounded.

A proxy must send what it was given. ClientSession and StreamResponse add headers of their own,
drop header bytes that are not UTF-8, hide interim replies and may send a body twice. So we use
aiohttp's parsers, writers and connection pool, and leave out the layer above them.
"""

import asyncio
import socket
import struct
from contextlib import suppress
from typing import Any, cast

import aiohttp
from aiohttp import web
from aiohttp.base_protocol import BaseProtocol
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError, HttpResponseParser, RawResponseMessage, StreamWriter
from multidict import CIMultiDict, MultiMapping

MAX_LINE_BYTES = 64 * 1024  # of the request line or one header
MAX_REQUEST_HEADERS = 256
MAX_REPLY_HEADERS = 1024
BUFFER_BYTES = 256 * 1024  # reading pauses when twice this much waits for a slow peer

_ADDED_BY_AIOHTTP = ("Server", "Content-Type")

_Replies = list[tuple[RawResponseMessage, aiohttp.StreamReader]]
_Parsed = tuple[_Replies, bool, bytes]  # and whether it has upgraded, with the bytes after that


def head_bytes(start_line: str, headers: MultiMapping[str]) -> bytes:
    """A message head. aiohttp's parser kept stray bytes as surrogates; this restores them."""
    text = "\r\n".join((start_line, *map(": ".join, headers.items()), "\r\n"))
    if not text.count("\r") == text.count("\n") == len(headers) + 2:
        raise ValueError("a header holds a line break")
    return text.encode("utf-8", "surrogateescape")


class Reply(web.StreamResponse):
    """A response with the given headers, plus only framing and a missing Date (RFC 9110, 6.6.1).

    The head leaves with the first `write`, even an empty one, or with `write_eof`.
    """

    def __init__(self, status: int, reason: str | None, headers: CIMultiDict[str]) -> None:
        super().__init__(status=status, reason=reason, _real_headers=headers)
        self.body_bytes = 0

    async def _prepare_headers(self) -> None:
        assert self._req is not None
        headers = self._headers
        absent = [name for name in _ADDED_BY_AIOHTTP if name not in headers]
        length = headers.get("Content-Length")
        ends_by_closing = length is None and self._req.version < aiohttp.HttpVersion11
        if ends_by_closing or not self._req.content.is_eof():
            self.force_close()
        await super()._prepare_headers()
        for name in absent:
            headers.pop(name, None)
        if length is not None:
            headers.setdefault("Content-Length", length)  # aiohttp takes it off a 304

    async def _write_headers(self) -> None:
        head = head_bytes(f"HTTP/1.1 {self.status} {self.reason}", self._headers)
        cast(StreamWriter, self._payload_writer)._headers_buf = head

    async def write(self, data: bytes | bytearray | memoryview) -> None:
        self.body_bytes += len(data)
        await super().write(data)

    async def write_eof(self, data: bytes = b"") -> None:
        self.body_bytes += len(data)
        await super().write_eof(data)


def send_interim(request: web.BaseRequest, message: RawResponseMessage) -> None:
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


def was_used(protocol: ResponseHandler) -> bool:
    """Whether a connection from the pool has carried a request before."""
    return protocol._parser is not None


def discard(protocol: ResponseHandler) -> None:
    """End a connection. An unread reply would form a cycle with it, and wait for the collector."""
    protocol.abort()
    protocol._buffer.clear()


def expect_reply(protocol: ResponseHandler, method: str, timeout_s: float) -> None:
    """As `set_response_params`, with our parser."""
    protocol.read_timeout = timeout_s
    protocol._parser = _ReplyParser(protocol, method)
    protocol._drain_tail()


class _ReplyParser(HttpResponseParser):
    """aiohttp's parser leaves a body that breaks waiting for ever, with no timeout. And it drops a
    whole reply for stray bytes behind it, such as a body after a 304, which browsers ignore.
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

    def feed_data(self, data: bytes, *_: Any, **__: Any) -> _Parsed:
        try:
            return super().feed_data(data)
        except HttpProcessingError as error:
            body = self._connection._payload
            if body is not None and not body.is_eof():
                body.set_exception(error)
            elif replies := self._whole_reply_in(data):
                self._connection.force_close()
                return replies, False, b""
            raise

    def _whole_reply_in(self, data: bytes) -> _Replies:
        """Parse again, and the head by itself, so that it is out before the error comes."""
        parser = _ReplyParser(self._connection, self._method)
        head, blank_line, rest = data.partition(b"\r\n\r\n")
        replies: _Replies = []
        with suppress(HttpProcessingError):
            replies = HttpResponseParser.feed_data(parser, head + blank_line)[0]
            HttpResponseParser.feed_data(parser, rest)
        return [(reply, body) for reply, body in replies if reply.code >= 200 and body.is_eof()]


def writer_for(protocol: BaseProtocol) -> StreamWriter:
    """Writes to a connection, and waits when its peer falls behind."""
    return StreamWriter(protocol, asyncio.get_running_loop())


class RawBytes(aiohttp.StreamReader):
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
