"""Content codings, in pieces of bounded size whatever a body inflates to."""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import brotli
from isal import igzip_lib, isal_zlib
from multidict import CIMultiDict

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

IDENTITY = "identity"
PIECE_BYTES = 256 * 1024
ISAL_LEVEL = 1  # smaller than zlib's level 1, which is nginx's default, in a quarter of the time

_COMPRESSED = ("gzip", "zstd", "br", "deflate")  # in order of preference
_BROKEN: Any = (isal_zlib.error, zstd.ZstdError, brotli.error)  # isal's stubs mistype its error
_BROTLI_QUALITY = 4
_ZSTD_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 23}  # 8 MB: RFC 9659


class BrokenCoding(Exception):
    """The body is not what its Content-Encoding says."""


def coding_of(content_encodings: list[str]) -> str | None:
    """The one coding that these header values name, or None if we cannot undo it."""
    coding = ",".join(content_encodings).lower().removeprefix("x-") or IDENTITY
    return coding if coding == IDENTITY or coding in _COMPRESSED else None


@lru_cache(maxsize=64)
def coding_for(accept_encoding: str, received: str, compress_plain: bool) -> str:
    """The origin's own choice if the visitor accepts it, or else the best one that they do."""
    if received == IDENTITY and not compress_plain:
        return IDENTITY
    accepted = dict(map(_acceptance, accept_encoding.lower().split(",")))
    choices = _COMPRESSED if received == IDENTITY else (received, *_COMPRESSED)
    return next((name for name in choices if accepted.get(name, accepted.get("*"))), IDENTITY)


def _acceptance(item: str) -> tuple[str, bool]:
    name, weighted, weight = item.replace(" ", "").partition(";q=")
    return name.strip().removeprefix("x-"), not weighted or bool(weight.strip("0.\t"))


class Decoder:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: Any = None  # each library has a class of its own

    def close(self) -> None:
        if not self._finished():
            raise BrokenCoding(f"the {self._coding} stream is cut short")

    def _finished(self) -> bool:
        if self._stream is None:
            return self._coding == IDENTITY
        return bool(self._stream.is_finished() if self._coding == "br" else self._stream.eof)

    def feed(self, data: bytes) -> Iterator[bytes]:
        """What `data` decodes to, in pieces of about PIECE_BYTES at most."""
        if not data:
            return
        try:
            if self._coding == IDENTITY:
                yield data
            else:
                yield from self._brotli(data) if self._coding == "br" else self._members(data)
        except _BROKEN as error:
            raise BrokenCoding(f"broken {self._coding}: {error}") from error

    def _brotli(self, data: bytes) -> Iterator[bytes]:
        stream = self._stream = self._stream or brotli.Decompressor()
        while piece := stream.process(data, output_buffer_limit=PIECE_BYTES):
            yield piece
            if stream.is_finished():
                return
            data = b""

    def _members(self, data: bytes) -> Iterator[bytes]:
        """gzip and zstd bodies may be several streams, one after another."""
        while data:
            if self._finished() and self._coding != "zstd" and not data.startswith(b"\x1f"):
                return  # stray bytes after the end, which browsers ignore too
            if self._stream is None or self._stream.eof:
                self._stream = self._new_member()
            yield self._stream.decompress(data, PIECE_BYTES)
            while not (self._stream.eof or self._stream.needs_input):
                yield self._stream.decompress(b"", PIECE_BYTES)
            data = self._stream.unused_data if self._stream.eof else b""

    def _new_member(self) -> object:
        if self._coding == "zstd":
            return zstd.ZstdDecompressor(options=_ZSTD_WINDOW)
        gzip = self._coding == "gzip"
        return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP if gzip else igzip_lib.DECOMP_ZLIB)


def encoder(coding: str) -> Callable[[bytes, bool], bytes]:
    """It is given each piece, and whether that is the last. Its bytes decode to all of the piece at
    once, so that a browser can start on them."""
    if coding == IDENTITY:
        return lambda data, last: data
    if coding == "br":
        br = brotli.Compressor(brotli.MODE_TEXT, _BROTLI_QUALITY, lgwin=18)
        return lambda data, last: br.process(data) + (br.finish() if last else br.flush())
    if coding == "zstd":
        z = zstd.ZstdCompressor()
        return lambda data, last: z.compress(data, z.FLUSH_FRAME if last else z.FLUSH_BLOCK)
    deflate = isal_zlib.compressobj(ISAL_LEVEL, wbits=31 if coding == "gzip" else 15)
    return lambda data, last: (
        deflate.compress(data)
        + deflate.flush(isal_zlib.Z_FINISH if last else isal_zlib.Z_SYNC_FLUSH)
    )


def describe_body(headers: CIMultiDict[str], coding: str, length: int | None) -> None:
    headers.popall("content-length", None)
    headers.popall("content-encoding", None)
    if length is not None:
        headers["Content-Length"] = str(length)
    if coding != IDENTITY:
        headers["Content-Encoding"] = coding
