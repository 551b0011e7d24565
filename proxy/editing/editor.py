"""The one editor, for whole and streamed bodies alike. The origin's bytes all go out, in order."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

from minpath.proxy.editing.codings import IDENTITY, BrokenCoding, Decoder, encoder
from minpath.proxy.editing.markup import Declared
from minpath.proxy.editing.replies import asks_secret
from minpath.proxy.editing.scanner import Scanner
from minpath.proxy.editing.settings import Placement
from minpath.proxy.forwarding.relay import Body, WholeBody
from minpath.proxy.reasons import Reason

WHOLE_BYTES = 2**20  # a larger page, decoded or not, is streamed
# A page that has no place for the block for one of these reasons still takes the script.
_STILL_TAKES_SCRIPT = frozenset(
    {Reason.NO_MARKER, Reason.CUT_SHORT, Reason.SCAN_LIMIT, Reason.NOT_PUBLIC, Reason.ERROR}
)

log = logging.getLogger(__name__)


class Editor:
    """Decodes a body, puts the script's tag and the block into it, and encodes it. No I/O.

    It holds back only the bytes that the tag or the block may yet have to precede. A page that is
    `unread` by the crawl gets its block only if all of it is seen to ask for no secret.
    """

    def __init__(
        self,
        block: Callable[[Declared, bool], bytes] | None,
        tag: Callable[[Declared], bytes] | None,
        placement: Placement,
        xhtml: bool = False,
        received: str = IDENTITY,
        sent: str = IDENTITY,
        unread: bool = False,
    ) -> None:
        """`block` is also told whether the page has got the tag."""
        self.verdict: int | Reason | None = None  # the block's offset, or why it has none
        self.reason: Reason | None = None  # the verdict, if it is a reason
        self.ended = False
        self.tag_bytes = 0  # that the page has got
        self._held, self._released = b"", 0  # the page's bytes from that offset on
        self._block, self._tag = block, tag
        self.scanner = Scanner(placement if block else Placement.TOP, xhtml)
        self._decoder = None if received == IDENTITY else Decoder(received)
        self._encode = encoder(sent)
        self._kept = bytearray() if block and unread else None

    @property
    def declines(self) -> bool:
        """Whether the page is better left as it is, if none of it has gone out yet."""
        reason = self.reason
        return reason is not None and not (self.tag_bytes and reason in _STILL_TAKES_SCRIPT)

    def feed(self, chunk: bytes, last: bool) -> Iterator[bytes]:
        """All that can go out now, in one piece or more of bounded cost. Raises BrokenCoding."""
        if self._decoder is None:
            return iter([self._edited(chunk, last)])
        return self._decoded_and_edited(self._decoder, chunk, last)

    def _decoded_and_edited(self, decoder: Decoder, chunk: bytes, last: bool) -> Iterator[bytes]:
        html = b""
        for piece in decoder.feed(chunk):
            if len(html) > WHOLE_BYTES:
                yield self._edited(html, False)
                html = b""
            html += piece
        if last:
            decoder.close()
        yield self._edited(html, last)

    def _edited(self, html: bytes, last: bool) -> bytes:
        self.ended = last
        if self.verdict is None:
            html = self._spliced(html)
        return self._encode(html, last) if html or last else b""

    def _spliced(self, html: bytes) -> bytes:
        scanner, page, start = self.scanner, self.scanner.page, self._released
        held, tag, tag_at, block = memoryview(self._held + html), b"", 0, b""
        if self._kept is not None and len(self._kept) <= WHOLE_BYTES:
            self._kept += html
        try:
            verdict = scanner.feed(html, self.ended)
            if self._tag and page.head_end is not None and verdict is not Reason.HAS_BLOCK:
                tag, tag_at = self._tag(page.declared), page.head_end - start
                self._tag, self.tag_bytes = None, len(tag)
            if self._block and isinstance(verdict, int):
                if self._kept is not None and self._may_ask_secret(self._kept):
                    verdict = Reason.NOT_PUBLIC
                elif not (block := self._block(page.declared, self.tag_bytes > 0)):
                    verdict = Reason.ERROR
        except Exception:  # part of the page may have gone out, and the rest must follow
            log.exception("Editing a page failed.")
            verdict = Reason.ERROR
        self.verdict, block_at = verdict, len(held)
        if verdict is None:
            self._released = scanner.settled
            held, self._held = held[: self._released - start], bytes(held[self._released - start :])
        elif isinstance(verdict, int):
            block_at = verdict - start
        else:
            self.reason = verdict
        return b"".join((held[:tag_at], tag, held[tag_at:block_at], block, held[block_at:]))

    def _may_ask_secret(self, page: bytearray) -> bool:
        return not self.ended or len(page) > WHOLE_BYTES or asks_secret(bytes(page))


class Edited(NamedTuple):
    """How an edit stands after the opening of a body, and so before any header is sent."""

    body: Body | None  # None if the page is better left as it is
    reason: Reason | None  # why it has no place for the block, if that is known
    length: int | None = None  # None if the body is streamed


def start_editing(editor: Editor, source: Body, opening: bytes) -> Edited:
    pieces = editor.feed(opening, source.ended())
    try:
        first = next(pieces)
    except BrokenCoding:
        return Edited(None, Reason.CODING)
    if editor.reason and editor.declines:
        return Edited(None, editor.reason)
    if editor.ended:
        return Edited(WholeBody(first), editor.reason, len(first))
    return Edited(_Stream(source, editor, first, pieces), editor.reason)


class _Stream:
    """A body as it comes out of an editor. Raises BrokenCoding."""

    def __init__(self, source: Body, editor: Editor, first: bytes, pieces: Iterator[bytes]) -> None:
        self._source, self._editor, self._pieces = source, editor, pieces
        self._first: bytes | None = first

    def ended(self) -> bool:
        return self._editor.ended

    async def read(self) -> bytes:
        if (piece := self._first) is not None:
            self._first = None
            await self._source.read()  # the opening, which the editor has had
            return piece
        await asyncio.sleep(0)  # a few kilobytes may inflate for seconds, and others must go on
        if (piece := next(self._pieces, None)) is None:
            self._pieces = self._editor.feed(await self._source.read(), self._source.ended())
            piece = next(self._pieces)
        return piece
