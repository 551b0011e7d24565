"""Editing one body that is in memory, and keeping what can serve its next visitor."""

from functools import lru_cache
from typing import NamedTuple

from minpath.proxy.editing.codings import IDENTITY, BrokenCoding, Decoder, encoder
from minpath.proxy.editing.edit import WHOLE_BYTES, Edit
from minpath.proxy.editing.forms import asks_secret
from minpath.proxy.editing.gzip_parts import Part, gzip_of, part_of
from minpath.proxy.reasons import Reason
from minpath.proxy.splicing.ending import WINDOW
from minpath.proxy.splicing.scanner import Spot, has_block
from minpath.proxy.splicing.settings import Placement

_MADE_BYTES = 2 * 2**20  # the most that is kept of what was made from one body
_BYTES_PER_ENTRY = 4096  # its key, which holds a URL, its scans and the cache's records
_BYTES_PER_RESULT = 512
_CACHED_PARTS = 1024


class _Scan(NamedTuple):
    verdict: Spot | Reason | None
    head: Spot | None = None
    whole: bool = False  # all of the page was read


class Work:
    """What has been worked out from one body, and may serve again."""

    def __init__(self, body: bytes, coding: str, ended: bool) -> None:
        self.body = body
        self.size = len(body) + _BYTES_PER_ENTRY
        self._coding, self._ended = coding, ended
        self._html: bytes | None = None
        self._asks_secret: bool | None = None
        self._scans: dict[Placement, _Scan] = {}
        self._around: dict[object, tuple[Part, Part]] = {}  # the block's place, in gzip
        self._results: dict[object, bytes] = {}

    def edited(self, edit: Edit) -> bytes | Reason | None:
        try:
            return self._edited(edit)
        finally:
            self._html = None  # it is cheaper to decode again than to keep

    def _edited(self, edit: Edit) -> bytes | Reason | None:
        spot, head, whole = self._scans.get(edit.placement) or self._scan(edit)
        if isinstance(spot, Reason):
            return spot
        if not whole or spot is None or head is None:
            return None
        if edit.block and edit.unread and self._has_secret_form():
            return Reason.NOT_PUBLIC
        tag = edit.tag(spot) if edit.tag else b""
        block = edit.block(spot) if edit.block else b""
        if edit.block and not block:
            return Reason.ERROR
        if block and edit.sent == "gzip":
            before, after = self._parts(head.offset, tag, spot.offset)
            return gzip_of(before, _recurring_part(block), after)
        key = (edit.placement, tag, block, edit.sent)
        if (result := self._results.get(key)) is None:
            html, at = memoryview(self._decoded()), spot.offset
            result = b"".join((html[: head.offset], tag, html[head.offset : at], block, html[at:]))
            if edit.sent != IDENTITY:
                result = encoder(edit.sent)(result, True)
                self._make_room(len(tag) + len(block) + len(result))
                self._results[key] = result
        return result

    def _parts(self, head: int, tag: bytes, at: int) -> tuple[Part, Part]:
        """All that comes before the block and all that follows it, whatever the block."""
        if (parts := self._around.get((tag, at))) is None:
            html = memoryview(self._decoded())
            before, after = b"".join((html[:head], tag, html[head:at])), html[at:]
            short = len(after) <= WINDOW  # and so the same on most of the site's pages
            parts = part_of(before), _recurring_part(bytes(after)) if short else part_of(after)
            self._make_room(len(tag) + len(parts[0].deflated) + len(parts[1].deflated))
            self._around[tag, at] = parts
        return parts

    def _make_room(self, size: int) -> None:
        bare = len(self.body) + _BYTES_PER_ENTRY
        if self.size + size > bare + _MADE_BYTES:
            self._around.clear()
            self._results.clear()
            self.size = bare
        self.size += size + _BYTES_PER_RESULT

    def _scan(self, edit: Edit) -> _Scan:
        try:
            html = self._decoded()
        except BrokenCoding:
            return _Scan(Reason.CODING)
        whole, scanner = self._ended and len(html) <= WHOLE_BYTES, edit.scanner()
        # Only on its way to the bottom does the scanner pass the whole page.
        repeated = edit.placement is not Placement.BOTTOM and has_block(html)
        verdict = Reason.HAS_BLOCK if repeated else scanner.feed(html)
        if whole and verdict is None:
            verdict = scanner.close()
        scan = self._scans[edit.placement] = _Scan(verdict, scanner.head, whole)
        return scan

    def _has_secret_form(self) -> bool:
        if self._asks_secret is None:
            self._asks_secret = asks_secret(self._decoded())
        return self._asks_secret

    def _decoded(self) -> bytes:
        """The page, or its start if it is longer than WHOLE_BYTES. Raises BrokenCoding."""
        if self._html is None:
            decoder, pieces, size = Decoder(self._coding), [], 0
            for piece in decoder.feed(self.body):
                pieces.append(piece)
                if (size := size + len(piece)) > WHOLE_BYTES:
                    break
            if self._ended and size <= WHOLE_BYTES:
                decoder.close()
            self._html = b"".join(pieces)
        return self._html


_recurring_part = lru_cache(_CACHED_PARTS)(part_of)
