"""What the visitor's side and the origin's side share: a connection with aiohttp's HTTP parser.

A proxy must send what it was given. ClientSession and StreamResponse add headers of their own,
drop header bytes that are not UTF-8, hide interim replies and may send a body twice. So we use
aiohttp's parsers, streams and connector, and leave out the layer above them.

Only this file reaches below aiohttp's public interface, which is why its version is bounded.
tests/proxy/forwarding/test_wire.py lists the private parts that are used, and names any that moves.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, cast

import aiohttp
from aiohttp import EMPTY_PAYLOAD, StreamReader, web
from aiohttp.base_protocol import BaseProtocol
from aiohttp.helpers import must_be_empty_body, rfc822_formatted_time
from aiohttp.http_exceptions import BadHttpMethod, HttpProcessingError
from aiohttp.http_parser import (
    HttpRequestParser,
    HttpRequestParserPy,
    HttpResponseParser,
    RawRequestMessage,
    RawResponseMessage,
)
from multidict import MultiMapping

MAX_LINE_BYTES = 64 * 1024  # of the request line or one header
MAX_REQUEST_HEADERS = 256
MAX_REPLY_HEADERS = 1024
MAX_PIPELINED = 32  # requests that are parsed ahead of their turn
BUFFER_BYTES = 256 * 1024  # reading pauses when twice this much waits for a slow peer

Malformed = HttpProcessingError
UnknownMethod = BadHttpMethod
RequestHead: TypeAlias = RawRequestMessage
ReplyHead: TypeAlias = RawResponseMessage
has_no_body, http_date = must_be_empty_body, rfc822_formatted_time


def head_bytes(start_line: str, headers: MultiMapping[str]) -> bytes:
    """A message head. aiohttp's parser kept stray bytes as surrogates; this restores them."""
    lines = [start_line, *map(": ".join, headers.items()), "", ""]
    text = "".join(lines)
    if "\n" in text or "\r" in text:
        raise ValueError("a header holds a line break")
    return "\r\n".join(lines).encode("utf-8", "surrogateescape")


def chunked(data: bytes, last: bool) -> bytes:
    """A piece of a body in the chunked coding (RFC 9112, 7.1)."""
    end = b"0\r\n\r\n" if last else b""
    return b"%x\r\n%b\r\n%b" % (len(data), data, end) if data else end


class Connection(BaseProtocol):
    """A body's reader pauses it when bytes pile up, and `write` waits when the peer is slow."""

    closed = None  # aiohttp's connector asks for this, and for `close` and `abort`

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self.loop = loop
        self.raw: StreamReader | None = None  # all that arrives after an upgrade

    @property
    def reading_paused(self) -> bool:
        return self._reading_paused

    def expect_requests(self, any_method: bool = False) -> None:
        """The fast parser knows a fixed list of methods. The other one takes any."""
        self._parser = (HttpRequestParserPy if any_method else HttpRequestParser)(
            self,
            self.loop,
            BUFFER_BYTES,
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            max_headers=MAX_REQUEST_HEADERS,
            payload_exception=web.RequestPayloadError,
            auto_decompress=False,
            max_msg_queue_size=MAX_PIPELINED,
        )

    def expect_reply(self, with_body: bool) -> None:
        """With a new parser, so that no stray byte after one reply becomes part of the next."""
        self._parser = HttpResponseParser(
            self,
            self.loop,
            BUFFER_BYTES,
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            max_headers=MAX_REPLY_HEADERS,
            payload_exception=aiohttp.ClientPayloadError,
            response_with_body=with_body,
            read_until_eof=True,
            auto_decompress=False,
        )

    def parse(self, data: bytes) -> Sequence[tuple[Any, StreamReader]]:
        """The heads that `data` completes, each with its body to come. Raises Malformed."""
        if self.raw is not None:
            self.raw.feed_data(data)
            return ()
        assert self._parser is not None
        messages, upgraded, rest = self._parser.feed_data(data)
        if upgraded:
            self.upgrade().feed_data(rest)
        return messages

    def parse_end(self) -> None:
        """The peer has closed. Raises Malformed if that cuts a body short."""
        assert self._parser is not None
        while self._reading_paused:  # the parser holds bytes back
            self._reading_paused = False
            self.parse(b"")
        self._parser.feed_eof()

    def upgrade(self) -> StreamReader:
        if self.raw is None:
            self.raw, self._upgraded = StreamReader(self, BUFFER_BYTES, loop=self.loop), True
        return self.raw

    def hold_requests(self) -> None:
        self._pause_reading_for_buffer()

    def request_done(self, waiting: int) -> None:
        """Reading resumes ahead of the last request that waits, whose body may be incomplete."""
        assert self._parser is not None
        self._parser.message_consumed()
        if waiting <= 1 and self._buffer_paused:
            self._resume_reading_for_buffer()
            self.data_received(b"")

    def resume_reading(self, resume_parser: bool = True) -> None:
        if self._reading_paused:  # a body's reader asks after each chunk
            super().resume_reading(resume_parser)

    def is_open(self) -> bool:
        return self.transport is not None and not self.transport.is_closing()

    def send(self, data: bytes) -> None:
        """Without waiting, for heads."""
        if self.transport is None or self.transport.is_closing():
            raise ConnectionResetError("the connection is closed")
        self.transport.write(data)

    async def write(self, data: bytes) -> None:
        self.send(data)
        if self._paused:
            await self._drain_helper()

    def close(self) -> None:
        """Once all that was written has left."""
        if self.transport is not None:
            self.transport.close()

    def abort(self) -> None:
        if self.transport is not None:
            self.transport.abort()

    def connection_lost(self, exc: BaseException | None) -> None:
        if self.raw is not None:
            self.raw.feed_eof()
        super().connection_lost(exc)
        self._parser = None  # it points back here


def whole_body(body: StreamReader) -> bytes:
    """All that is unread of a body that has ended, without flow control for each chunk."""
    whole = b"".join(body._buffer)
    body._buffer.clear()
    return whole


class Request:
    """What the proxy reads of a `web.BaseRequest`, which takes several times as long to make."""

    scheme = "http"

    def __init__(self, head: RequestHead, content: StreamReader, remote: str) -> None:
        self._message = head
        self.method, self.raw_path, self.version = head.method, head.path, head.version
        self.headers, self.remote = head.headers, remote
        # The parser drops the bytes that arrive behind an upgrade that it ignores, such as h2c.
        self.keep_alive = not (head.should_close or head.upgrade)
        self.content, self.body_exists = content, content is not EMPTY_PAYLOAD

    @property
    def forwarded(self) -> tuple[Mapping[str, str], ...]:
        """By aiohttp's parser of that header, which reads `_message` alone."""
        parse: Any = web.BaseRequest.forwarded
        return tuple(parse.wrapped(self))


AnyRequest = Request | web.BaseRequest


def open_with(connector: aiohttp.BaseConnector, new_connection: Callable[[], Connection]) -> None:
    connector._factory = cast(Any, new_connection)
