"""The one editor, for whole and streamed bodies alike. The origin's bytes all go out, in order."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

from minpath.proxy.editing.codings import IDENTITY, BrokenCoding, Decoder, encoder
from minpath.proxy.editing.replies import asks_secret
from minpath.proxy.editing.scanner import Scanner, Spot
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
        block: Callable[[Spot, bool], bytes] | None,
        tag: Callable[[Spot], bytes] | None,
        placement: Placement,
        xhtml: bool = False,
        received: str = IDENTITY,
        sent: str = IDENTITY,
        unread: bool = False,
    ) -> None:
        """`block` is also told whether the page has got the tag."""
        self.verdict: Spot | Reason | None = None  # the block's place, or why it has none
        self.reason: Reason | None = None  # the verdict, if it is a reason
        self.ended = False
        self.tag_bytes = 0  # that the page has got
        self._held, self._released = b"", 0  # the page's bytes from that offset on
        self._block, self._tag = block, tag
        self._scanner = Scanner(placement if block else Placement.TOP, xhtml=xhtml)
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
        html = chunk
        if self._decoder is not None:
            html = b""
            for piece in self._decoder.feed(chunk):
                if len(html) > WHOLE_BYTES:
                    yield self._encode(self._splice(html), False)
                    html = b""
                html += piece
            if last:
                self._decoder.close()
        self.ended = last
        html = self._splice(html)
        yield self._encode(html, last) if html or last else b""

    def _splice(self, html: bytes) -> bytes:
        if self.verdict is not None:
            return html
        held, start = memoryview(self._held + html), self._released
        pieces: list[bytes | memoryview] = []
        taken = 0
        try:
            for offset, addition in self._additions(html):
                pieces += held[taken : offset - start], addition
                taken = offset - start
        except Exception:  # part of the page may have gone out, and the rest must follow
            log.exception("Editing a page failed.")
            self.verdict = Reason.ERROR
        if self.verdict is None:
            self._released = self._scanner.settled
            held, self._held = held[: self._released - start], bytes(held[self._released - start :])
        elif isinstance(self.verdict, Reason):
            self.reason = self.verdict
        return b"".join((*pieces, held[taken:]))

    def _additions(self, html: bytes) -> Iterator[tuple[int, bytes]]:
        """Those whose place these bytes settle, each with its offset in the origin's page."""
        if self._kept is not None and len(self._kept) <= WHOLE_BYTES:
            self._kept += html
        verdict = self._scanner.feed(html)
        if verdict is None and self.ended:
            verdict = self._scanner.close()
        if self._tag and verdict is not Reason.HAS_BLOCK and (head := self._scanner.head):
            # A misplaced <meta> or <base> after the head applies to the script too.
            tag = self._tag(verdict if isinstance(verdict, Spot) else head)
            self._tag, self.tag_bytes = None, len(tag)
            yield head.offset, tag
        if self._block and isinstance(verdict, Spot):
            if self._kept is not None and self._may_ask_secret(self._kept):
                verdict = Reason.NOT_PUBLIC
            elif block := self._block(verdict, self.tag_bytes > 0):
                yield verdict.offset, block
            else:
                verdict = Reason.ERROR
        self.verdict = verdict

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
