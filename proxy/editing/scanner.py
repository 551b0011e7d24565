"""Where the script's tag and the block go in a page, or why the page is left alone.

The places depend on the page's bytes alone, never on how they were cut into chunks. The body
starts where the HTML Standard's tree construction (13.2.6.4) starts it, with or without a tag.
Only the head is read, unless a marker is sought, and one pattern passes all that is usual in it.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from minpath.proxy.editing.markup import (
    COMMENTS,
    DULL_BODY,
    HEAD_SPACES,
    SPACES,
    TEXT,
    Reader,
    Reading,
    TooIntricate,
    attributes,
)
from minpath.proxy.editing.settings import Placement
from minpath.proxy.reasons import Reason

SCAN_LIMIT = 4 * 1024 * 1024
_PRESCAN = 1024  # browsers look this far for <meta charset> (HTML Standard, 13.2.3.2)

_BEFORE_CONTENT = COMMENTS.union(
    (b"html", b"head", b"body", b"title", b"base", b"basefont", b"bgsound", b"link", b"meta"),
    (b"noframes", b"noscript", b"script", b"style", b"template"),
)
_BODY_END_TAGS = frozenset([b"/body", b"/html", b"/br"])  # other stray end tags are ignored
_AMP_ATTRIBUTES = frozenset([b"amp", "⚡".encode(), "⚡\ufe0f".encode()])

_DOCTYPE = re.compile(rb"<!doctype\s*html", re.IGNORECASE)
_MARKER = re.compile(rb"<!--\s*minpath\s*-->")
_NAV_START = re.compile(rb"[^>]{0,511}>|[^>]{512}")
_LATE_CHARSET = re.compile(rb"<meta[^<>]*charset", re.IGNORECASE)
_LATE_FRAMESET = re.compile(rb"<frameset", re.IGNORECASE)
_BLOCK = re.compile(rb"""<[a-z][^<>]*?\sid\s*+=\s*+["']?(?-i:minpath)["'>\s]""", re.IGNORECASE)


WINDOW = 2048  # the bytes that are looked at, and so the most that are held back
_CLOSING = rb"</body\s*+>(?:\s|</html\s*+>|<!--[^<>]*-->)*"
_TRAILER = re.compile(_CLOSING + rb"\Z", re.IGNORECASE)
_TRAILER_SO_FAR = re.compile(
    _CLOSING + rb"(?:<[^<>]*+)?\Z|<(?:/(?:b(?:o(?:d(?:y\s*+)?)?)?)?)?\Z", re.IGNORECASE
)
_TEXT_EDGE = re.compile(
    rb"(<!--|<(?:script|style|textarea|title|noscript|iframe|xmp|plaintext)[\s>])"
    rb"|-->|</(?:script|style|textarea|title|noscript|iframe|xmp)",
    re.IGNORECASE,
)
_OPEN_TAG = re.compile(rb"<[^<>]*+\Z")


class Spot(NamedTuple):
    """A place for something of ours, and what the page has said before it."""

    offset: int
    policies: tuple[str, ...] = ()  # each Content-Security-Policy in a <meta>
    rebased: bool = False  # a <base> may send links to another host
    responsive: bool = True  # else a phone lays the page out about 980 pixels wide
    fixed_scale: bool = True  # else a phone zooms out until all of the page's width shows


def has_block(html: bytes | bytearray) -> bool:
    """Whether these bytes hold a tag with the id `minpath`."""
    # On HTML, rfind is several times as fast as find.
    return html.rfind(b"minpath") >= 0 and _BLOCK.search(html) is not None


class Ending:
    """Finds the end of a body that starts at `offset`, from its last bytes alone.

    The block goes before a `</body>` that only `</html>`, spaces and simple comments follow. Such a
    tag cannot stand in a script or an attribute. In any other page the block goes last of all,
    since a browser adds all that follows `</body>` to the body (HTML Standard, 13.2.6.4.19).
    """

    def __init__(self, offset: int, xhtml: bool) -> None:
        self.recent = b""
        self._end = offset
        self._xhtml = xhtml

    def feed(self, chunk: bytes | memoryview) -> None:
        self._end += len(chunk)
        self.recent = (self.recent + chunk[-WINDOW:])[-WINDOW:]

    @property
    def settled(self) -> int:
        """The block will not go before this offset."""
        return self._start_of(_TRAILER_SO_FAR.search(self.recent))

    def close(self) -> int | Reason:
        """The block's place, now that the page has ended."""
        trailer = _TRAILER.search(self.recent)
        if trailer is None and (self._xhtml or _is_cut_short(self.recent)):
            return Reason.CUT_SHORT
        return self._start_of(trailer)

    def _start_of(self, match: re.Match[bytes] | None) -> int:
        return self._end - len(match[0]) if match else self._end


class Scanner:
    """Reads one page up to the block's place."""

    def __init__(self, placement: Placement, *, xhtml: bool = False) -> None:
        self.head: Spot | None = None  # the end of the head, once it has been reached
        self._verdict: Spot | Reason | None = None
        self._ending: Ending | None = None
        self._page = Reader(xhtml)
        self._placement = placement
        self._steps = self._scan()

    @property
    def settled(self) -> int:
        """While there is no verdict: nothing more will go before this offset."""
        if self._ending is not None:
            return self._ending.settled
        return len(self._page.data) if self._page.hold is None else self._page.hold

    def feed(self, chunk: bytes) -> Spot | Reason | None:
        """The verdict, or None if the bytes so far do not decide it."""
        if self._verdict is None and self._ending is None:
            page = self._page
            # Only on its way to the bottom does the scanner pass the whole page.
            if not page.data and self._placement is not Placement.BOTTOM and has_block(chunk):
                self._verdict = Reason.HAS_BLOCK
                return self._verdict
            room = SCAN_LIMIT - len(page.data)
            page.add(chunk[:room])
            chunk = chunk[room:]
            self._resume(ended=False)
            if chunk and self._verdict is None and self._ending is None:
                self._verdict = Reason.SCAN_LIMIT
        if chunk and self._verdict is None and self._ending is not None:
            if has_block(self._ending.recent + chunk):
                self._verdict = Reason.HAS_BLOCK
            self._ending.feed(chunk)
        return self._verdict

    def close(self) -> Spot | Reason:
        """The verdict, now that the page has ended."""
        while self._verdict is None and self._ending is None:
            self._resume(ended=True)  # a step that was only looking ahead hands over to the next
        if self._verdict is None:
            assert self._ending is not None
            end = self._ending.close()
            self._verdict = end if isinstance(end, Reason) else self._spot(end)
        return self._verdict

    def _resume(self, ended: bool) -> None:
        try:
            self._steps.throw(EOFError) if ended else next(self._steps)
        except StopIteration as end:
            self._arrive(end.value)
        except EOFError:
            self._arrive(Reason.NO_BODY)
        except TooIntricate:
            self._arrive(Reason.SCAN_LIMIT)

    def _scan(self) -> Reading[int | Reason]:
        """Yields for more bytes. When there are no more, EOFError is raised at that yield."""
        page = self._page
        if refusal := (yield from (_xhtml_head if page.xhtml else _head)(page, self._end_head)):
            return refusal
        marked = self._placement is Placement.MARKER
        return (yield from _marker(page) if marked else _first_content(page))

    def _end_head(self, offset: int) -> None:
        if self.head is None and not self._is_misread(offset):
            self.head = self._spot(offset)

    def _arrive(self, outcome: int | Reason) -> None:
        """Reading token by token is over."""
        page = self._page
        if self._is_misread(0 if isinstance(outcome, Reason) else outcome):
            self._verdict = Reason.ENCODING
        elif isinstance(outcome, Reason):
            self._verdict = outcome
        elif self._placement is not Placement.BOTTOM:
            self._verdict = self._spot(outcome)
        elif has_block(page.data):
            self._verdict = Reason.HAS_BLOCK
        else:
            self._ending = Ending(outcome, page.xhtml)
            self._ending.feed(memoryview(page.data)[outcome:])
        page.data = b""

    def _is_misread(self, offset: int) -> bool:
        """UTF-16 has these byte order marks, and ISO-2022-JP spells kana with < > and quotes."""
        data = self._page.data
        return data.startswith((b"\xff", b"\xfe")) or data.find(b"\x1b$", 0, offset) >= 0

    def _spot(self, offset: int) -> Spot:
        page = self._page
        return Spot(offset, page.policies, page.rebased, page.responsive, page.fixed_scale)


def _head(page: Reader, end_head: Callable[[int], None]) -> Reading[Reason | None]:
    """Pass all that comes before the content of the body."""
    document = False
    while True:
        usual = page.pass_usual_head()
        document = document or usual["document"] is not None
        if usual["body"] is not None:
            end_head(usual.start("end" if document else "body"))
            return None
        start, name = yield from page.next_token(HEAD_SPACES)
        if name == b"frameset":
            return Reason.FRAMESET
        if name == b"wml":
            return Reason.WML
        if name == b"body" or (name == b"/head" and document):
            end_head(start)
        if name in _BODY_END_TAGS or not (name in _BEFORE_CONTENT or name.startswith(b"/")):
            refusal = (yield from _implied_body(page, start)) if document else Reason.FRAGMENT
            if refusal is None:
                end_head(start)
            return refusal
        rest = yield from page.finish(name)
        if name == b"body":
            return None
        if name == b"html" and not _AMP_ATTRIBUTES.isdisjoint(attributes(rest)):
            return Reason.AMP
        document = document or name in (b"html", b"head") or bool(_DOCTYPE.match(page.data, start))
        while page.depth[b"template"]:
            _, name = yield from page.next_token(DULL_BODY)
            yield from page.finish(name)


def _implied_body(page: Reader, start: int) -> Reading[Reason | None]:
    page.at = page.hold = start
    if page.charset:
        return None
    # On an older page, a stray element may have ended the head early. The block's text would
    # cancel a <frameset> after it, or push a <meta> with the charset out of the browser's sight.
    with suppress(EOFError):
        while len(page.data) < _PRESCAN:
            yield
    if _LATE_FRAMESET.search(page.data, start, _PRESCAN):
        return Reason.FRAMESET
    return Reason.ENCODING if _LATE_CHARSET.search(page.data, start, _PRESCAN) else None


def _xhtml_head(page: Reader, end_head: Callable[[int], None]) -> Reading[Reason | None]:
    """The same for XML, where nothing is implied."""
    root = b""
    while True:
        start, name = yield from page.next_token(TEXT)
        if name in (b"/head", b"body") and root == b"html" and not page.depth[b"template"]:
            end_head(start)
        rest = yield from page.finish(name)
        if not root and name not in COMMENTS:
            root = name
        if root and root != b"html":
            return Reason.WML if root == b"wml" else Reason.FRAGMENT
        if name == b"frameset":
            return Reason.FRAMESET
        if name == b"body" and not page.depth[b"template"]:
            return Reason.NO_BODY if rest.endswith(b"/>") else None


def _first_content(page: Reader) -> Reading[int | Reason]:
    """The start of the body's content, unless that is the block of a proxy further back."""
    with suppress(EOFError):
        start, name = yield from page.next_token(SPACES)
        while name in (b"meta", b"base"):  # misplaced, but browsers obey them
            yield from page.finish(name)
            start, name = yield from page.next_token(SPACES)
        page.hold = start
        while name == b"nav" and not (tag := _NAV_START.match(page.data, start)):
            yield
        if name == b"nav" and tag and has_block(tag[0]):
            return Reason.HAS_BLOCK
    return Reason.NO_BODY if page.hold is None else page.hold


def _marker(page: Reader) -> Reading[int | Reason]:
    """The end of the first marker comment that stands where an element would be shown."""
    with suppress(EOFError):
        while True:
            start, name = yield from page.next_token(DULL_BODY)
            yield from page.finish(name)
            if _MARKER.match(page.data, start) and not any(page.depth.values()):
                return page.at
    return Reason.NO_MARKER


def _is_cut_short(end: bytes) -> bool:
    """Whether a browser would take more bytes for part of a tag, a comment or raw text."""
    *_, opened = b"", *_TEXT_EDGE.findall(end)
    return bool(opened or _OPEN_TAG.search(end))
