"""Mending the head of a reply that browsers accept and a strict parser does not.

The reply's framing is written anew for the visitor, so no later hop can read it another way.
The crawl mends heads by the same rule, so that it can read whatever the proxy can serve.
"""

import asyncio
import re
from typing import Any, cast

import aiohttp

_BLANK_LINE = re.compile(rb"\n\r?\n")
MAX_HEAD_BYTES = 128 * 1024  # of a request's head or a reply's

_INTERIM = re.compile(rb"HTTP/\S+ +1(?!01)")
_CLEAN = re.compile(rb"[^\r\n]*+(?:\r\n[\w-]++:[^\r\n]*+)*\r\n\r\n")
_LENGTH = re.compile(rb"\ncontent-length:[^,\r]*+(,?)|\ntransfer-encoding:")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")


def mended(head: bytes) -> bytes:
    """`head` is without its blank line, and the result has one. Lengths that conflict stay."""
    status_line, *lines = re.split(rb"\r?\n", _FOLD.sub(b" ", head))  # RFC 9112, 5.2
    fields: list[tuple[bytes, bytes]] = []
    lengths: dict[bytes, None] = {}
    for line in lines:
        name, colon, value = line.partition(b":")
        name = name.rstrip(b" \t")  # RFC 9112, 5.1
        if name.lower() == b"content-length":  # repeats of one value are one (RFC 9110, 8.6)
            lengths |= dict.fromkeys(length.strip() for length in value.split(b","))
        elif colon and _NAME.fullmatch(name):  # browsers pass over any other line
            fields.append((name, value))
    if not any(name.lower() == b"transfer-encoding" for name, _ in fields):  # RFC 9112, 6.3
        fields += [(b"Content-Length", length) for length in lengths]
    return b"\r\n".join((status_line, *map(b":".join, fields), b"\r\n"))


class BadHead(Exception):
    pass


class HeadMender:
    """Cuts the bytes of one reply into its heads, each mended if need be, and what follows them."""

    def __init__(self) -> None:
        self.done = False  # the last head is out
        self.mended = False
        self._opening, self._room = b"", MAX_HEAD_BYTES

    def feed(self, data: bytes) -> list[bytes]:
        """Raises BadHead. Interim heads count towards the limit, so they cannot be endless."""
        pieces: list[bytes] = []
        while not self.done:
            data, self._opening = (self._opening + data).lstrip(b"\r\n"), b""
            clean = _CLEAN.match(data, 0, self._room)
            end = clean or _BLANK_LINE.search(data, 0, self._room)
            if not b"HTTP/".startswith(data[:5]) or (end is None and len(data) > self._room):
                raise BadHead(f"its reply has no HTTP head within {MAX_HEAD_BYTES // 1024} KiB")
            if end is None:
                self._opening = data
                return pieces
            head, data = data[: end.end()], data[end.end() :]
            self._room -= len(head)
            self.done = not _INTERIM.match(head)
            if not clean or _LENGTH.findall(head.lower()) not in ([], [b""]):
                self.mended, head = True, mended(head.rstrip(b"\r\n"))
            pieces.append(head)
        return [*pieces, data]


class MendedResponse(aiohttp.ClientResponse):
    """As a session's `response_class`, it mends each head before aiohttp parses it."""

    async def start(self, connection: Any) -> aiohttp.ClientResponse:
        if (transport := connection.transport) is not None:
            reader = transport.get_protocol()
            transport.set_protocol(
                _MendingProtocol(reader.parser if isinstance(reader, _MendingProtocol) else reader)
            )
        return await super().start(connection)


class _MendingProtocol(asyncio.Protocol):
    """Stands between a connection and its `parser`, for one reply."""

    def __init__(self, parser: asyncio.BaseProtocol) -> None:
        self.parser = cast(asyncio.Protocol, parser)
        self._heads = HeadMender()

    def data_received(self, data: bytes) -> None:
        try:
            for piece in self._heads.feed(data):
                self.parser.data_received(piece)
        except BadHead:
            self.parser.data_received(b"not HTTP\r\n\r\n")  # so that it fails in its own way

    def eof_received(self) -> bool | None:
        return self.parser.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self.parser.connection_lost(exc)
