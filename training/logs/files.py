"""Files, folders and standard input as bytes and lines. Content decides, never a file's name."""

import lzma
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from io import BufferedReader, BytesIO, FileIO
from itertools import chain
from pathlib import Path
from typing import cast

import polars as pl
from isal.igzip_lib import IsalError
from xopen import xopen

from minpath.models.errors import MinPathError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 8 << 20  # also the longest line
_READ_BYTES = 8192  # a stream that breaks off takes its last read with it
_READS_A_PIECE = 128
_STDIN = Path("-")
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")  # as from `docker compose logs`
_PZSTD = b"\x50\x2a\x4d\x18"  # a frame that zstd skips, and that xopen does not know


class NotALogError(MinPathError):
    """Fatal for a file that the operator named, but not for one that lay in a folder."""


class UnreadableLogError(NotALogError):
    """A log that is damaged, ambiguous or packed up. Even in a folder, the operator is told why."""


@dataclass
class Block:
    """Whole lines, as one text or as a column. Either is made from the other only when needed."""

    content: bytes | pl.Series

    @cached_property
    def lines(self) -> pl.Series:
        """Less the blank ones."""
        if isinstance(self.content, pl.Series):
            return self.content
        lines = pl.read_lines(self.content, name="line").to_series()
        if not (lines < "!").any():  # none is empty, or starts with white space
            return lines
        lines = lines.str.strip_chars_start()
        return lines.filter(lines != "")

    @property
    def json(self) -> bytes:
        """The lines as one text, with an empty object for a null."""
        if isinstance(self.content, bytes):
            return self.content
        text, table = BytesIO(), self.content.to_frame()
        table.write_csv(text, include_header=False, quote_style="never", null_value="{}")
        return text.getvalue()

    def with_lines(self, lines: pl.Series) -> "Block":
        return self if lines is self.lines else Block(lines)


@dataclass
class LogFile:
    path: Path
    named: bool = True  # False when it was found in a folder
    plain: bool = False  # not compressed, as is known once it is open
    cut: bool = False  # its compressed stream breaks off

    @property
    def name(self) -> str:
        return "standard input" if self.path == _STDIN else str(self.path)

    def pieces(self) -> Iterator[bytes]:
        """Its content, decompressed, about a megabyte at a time."""
        try:
            with ExitStack() as stack:
                yield from iter(partial(self._read, self._open(stack)), b"")
        except (OSError, IsalError, lzma.LZMAError, zstd.ZstdError) as error:  # type: ignore[misc]
            if not isinstance(error, OSError) or error.errno is None:
                raise self.damaged() from None
            # A running proxy or logrotate may remove a file after its folder was listed.
            raise (NotALogError if isinstance(error, FileNotFoundError) else MinPathError)(
                f"Cannot read {self.name} ({error.strerror}): check the path and its permissions."
            ) from None

    def damaged(self) -> UnreadableLogError:
        return UnreadableLogError(f"{self.name} is damaged: restore it or leave it out.")

    def blocks(self, pieces: Iterable[bytes]) -> Iterator[Block]:
        """The lines in its pieces, some thousands at a time."""
        pending = bytearray()
        for piece in chain(pieces, [b""]):
            # logrotate's copytruncate leaves a run of NULs where the old lines were.
            pending += piece.replace(b"\0", b"").replace(b"\r", b"\n")
            if piece and len(pending) < BLOCK_BYTES:
                continue
            end = pending.rfind(b"\n") + 1 if piece else len(pending)
            if piece and not end:
                raise self.endless()
            text = _cleaned(bytes(memoryview(pending)[:end]))
            del pending[:end]
            if text and not text.isspace():
                yield Block(text)

    def _open(self, stack: ExitStack) -> BufferedReader:
        file = (
            sys.stdin.buffer if self.path == _STDIN else stack.enter_context(self.path.open("rb"))
        )
        # xopen would go by a name, and a browser unpacks a download without renaming it.
        nameless = stack.enter_context(open(file.fileno(), "rb", closefd=False))  # noqa: SIM115
        known = "zst" if nameless.peek(4).startswith(_PZSTD) else None
        stream = stack.enter_context(xopen(nameless, "rb", threads=0, format=known))
        self.plain = isinstance(getattr(stream, "raw", None), FileIO)
        return cast(BufferedReader, stream)

    def _read(self, stream: BufferedReader) -> bytes:
        if self.plain:
            return stream.read(_READ_BYTES * _READS_A_PIECE)
        reads: list[bytes] = []
        try:
            while not self.cut and len(reads) < _READS_A_PIECE:
                reads.append(stream.read1(_READ_BYTES))
                if not reads[-1]:
                    break
        except EOFError:
            self.cut = True
        return b"".join(reads)

    def endless(self) -> NotALogError:
        return NotALogError(
            f"{self.name} has a line of over {BLOCK_BYTES >> 20} MB: give a log with one request "
            "a line."
        )


def _cleaned(text: bytes) -> bytes:
    if not text.isascii():
        text = text.decode(errors="backslashreplace").replace("\ufeff", "").encode()
    return _COLOUR.sub(b"", text) if b"\x1b" in text else text
