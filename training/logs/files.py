"""A file or standard input as bytes and lines. Content decides, never a file's name."""

import lzma
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from functools import cached_property, partial
from io import BufferedReader, FileIO
from itertools import chain, islice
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

LONGEST_LINE = 8 << 20
_READ_BYTES = 8192  # a stream that breaks off takes its last read with it
_READS_A_PIECE = 128
_PIECES_A_BLOCK = 8
_STDIN = Path("-")
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")  # as from `docker compose logs`
_PZSTD = b"\x50\x2a\x4d\x18"  # a frame that zstd skips, and that xopen does not know


class NotALogError(MinPathError):
    """Fatal for a file that the operator named, but not for one that lay in a folder."""


class UnreadableLogError(NotALogError):
    """A log that is damaged, ambiguous or packed up. Even in a folder, the operator is told why."""


class LogFile:
    """It can be read once, as `pieces` or as `blocks`."""

    def __init__(self, path: Path, named: bool = True) -> None:
        self.path = path
        self.name = "standard input" if path == _STDIN else str(path)
        self.named = named  # False when it was found in a folder
        self.plain = False  # not compressed, as is known once it is open
        self.cut = False  # its compressed stream breaks off
        self._reads = self._read()

    @cached_property
    def start(self) -> bytes:
        return self._piece()

    def close(self) -> None:
        self._reads.close()
        self.start = b""

    def pieces(self) -> Iterator[bytes]:
        """Its content, decompressed, about a megabyte at a time."""
        return chain([self.start], iter(self._piece, b""))

    def blocks(self) -> Iterator[pl.Series]:
        """Its lines, less the blank ones, some thousands at a time. A last field may be empty."""
        parts = map(_lines_in, self._whole_lines())
        while block := list(islice(parts, _PIECES_A_BLOCK)):
            lines = pl.concat(block, rechunk=True).str.strip_chars_start()
            if len(lines := lines.filter(lines != "")):
                yield lines

    def refusal(self, fault: str) -> UnreadableLogError:
        return UnreadableLogError(f"{self.name} {fault}.")

    def damaged(self) -> UnreadableLogError:
        return self.refusal("is damaged: restore it or leave it out")

    def endless(self) -> NotALogError:
        return NotALogError(
            f"{self.name} has a line of over {LONGEST_LINE >> 20} MB: give a log with one request "
            "a line."
        )

    def _whole_lines(self) -> Iterator[bytes]:
        rest = b""
        for piece in self.pieces():
            # logrotate's copytruncate leaves a run of NULs where the old lines were.
            pending = rest + piece.replace(b"\0", b"").replace(b"\r", b"\n")
            text, _, rest = pending.rpartition(b"\n")
            if len(rest) > LONGEST_LINE:
                raise self.endless()
            yield text
        if not self.cut:
            yield rest

    def _piece(self) -> bytes:
        return b"".join(islice(self._reads, _READS_A_PIECE))

    def _read(self) -> Generator[bytes]:
        try:
            with (
                nullcontext(sys.stdin) if self.path == _STDIN else self.path.open("rb") as file,
                # xopen would go by a name, and a browser unpacks a download without renaming it.
                open(file.fileno(), "rb", closefd=False) as nameless,
            ):
                known = "zst" if nameless.peek(4).startswith(_PZSTD) else None
                with xopen(nameless, "rb", threads=0, format=known) as stream:
                    self.plain = isinstance(getattr(stream, "raw", None), FileIO)
                    yield from iter(partial(cast(BufferedReader, stream).read1, _READ_BYTES), b"")
        except EOFError:
            self.cut = True
        except (OSError, IsalError, lzma.LZMAError, zstd.ZstdError) as error:  # type: ignore[misc]
            if not isinstance(error, OSError) or error.errno is None:
                raise self.damaged() from None
            # A running proxy or logrotate may remove a file after its folder was listed.
            raise (NotALogError if isinstance(error, FileNotFoundError) else MinPathError)(
                f"Cannot read {self.name} ({error.strerror}): check the path and its permissions."
            ) from None


def _lines_in(text: bytes) -> pl.Series:
    if not text.isascii():
        text = text.decode(errors="backslashreplace").replace("\ufeff", "").encode()
    return pl.read_lines(_COLOUR.sub(b"", text) if b"\x1b" in text else text).to_series()
