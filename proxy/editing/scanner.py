"""Where the script's tag and the block go in a page, or why the page is left alone.

The places depend on the page's bytes alone, never on how they were cut into chunks. The body
starts where the HTML Standard's tree construction (13.2.6.4) starts it, with or without a tag.
Only the head is read, unless a marker is sought, and one pattern passes all that is usual in it.
"""

import ctypes
import re
from contextlib import suppress

from minpath.proxy.editing.markup import (
    COMMENTS,
    HEAD_SPACES,
    PLAIN_BODY,
    SPACE,
    SPACES,
    TEXT,
    Reader,
    Reading,
    TooManySteps,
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
_USUAL_CONTENT = re.compile(rb"[%b]*+(?=<(?!meta|base|nav)[a-z]{1,15}+[ >])" % SPACE)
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

# The C library searches a page five times as fast as bytes.find, but stops at a NUL.
_strstr = ctypes.PyDLL(None).strstr
_strstr.restype = ctypes.c_void_p


def has_block(html: bytes) -> bool:
    """Whether these bytes hold a tag with the id `minpath`."""
    return bool((0 in html or _strstr(html, b"minpath")) and _BLOCK.search(html))


class Scanner:
    """Reads one page up to the block's place."""

    def __init__(self, placement: Placement, xhtml: bool = False) -> None:
        self.page = Reader(xhtml)
        self._at_bottom = placement is Placement.BOTTOM
        self._steps: Reading[int | Reason] | None = _scan(self.page, placement)  # until it ends
        self._size = 0  # of the page so far
        self._recent = b""  # the last bytes of its body

    @property
    def settled(self) -> int:
        """While there is no verdict: nothing more will go before this offset."""
        if self._steps is None:
            trailer = _TRAILER_SO_FAR.search(self._recent)
            return self._size - len(trailer[0]) if trailer else self._size
        return self._size if self.page.hold is None else self.page.hold

    def feed(self, chunk: bytes, last: bool) -> int | Reason | None:
        """The verdict: the block's offset, or why it has none. None if more bytes must tell."""
        before, self._size = self._size, self._size + len(chunk)
        if self._steps is None:
            return self._pass_body(self._recent + chunk, 0, last)
        # Only on its way to the bottom does the scanner pass the whole page.
        if not (self._at_bottom or before) and has_block(chunk):
            return Reason.HAS_BLOCK
        page, room = self.page, SCAN_LIMIT - before
        page.add(chunk[:room])
        if (place := _resume(self._steps, last, len(chunk) > room)) is None:
            return None
        if page.is_misread(place if isinstance(place, int) else 0):
            place = Reason.ENCODING
        read, page.data, self._steps = page.data, b"", None
        if self._at_bottom and isinstance(place, int):
            return self._pass_body(bytes(read) + chunk[room:], place, last)
        return place

    def _pass_body(self, html: bytes, body_start: int, last: bool) -> int | Reason | None:
        """The end of a body is found from its last bytes alone.

        The block goes before a `</body>` that only `</html>`, spaces and simple comments follow.
        Such a tag cannot stand in a script or an attribute. In any other page the block goes last,
        since a browser adds all that follows `</body>` to the body (HTML Standard, 13.2.6.4.19).
        """
        if has_block(html):
            return Reason.HAS_BLOCK
        self._recent = recent = html[max(body_start, len(html) - WINDOW) :]
        if not last:
            return None
        if trailer := _TRAILER.match(recent, recent.lower().rfind(b"</body")):
            return self._size - len(trailer[0])
        return Reason.CUT_SHORT if self.page.xhtml or _is_cut_short(recent) else self._size


def _resume(steps: Reading[int | Reason], last: bool, at_limit: bool) -> int | Reason | None:
    try:
        next(steps)
        while last and not at_limit:  # a step that was only looking ahead hands over to the next
            steps.throw(EOFError)
    except StopIteration as end:
        place: int | Reason = end.value
        return place
    except EOFError:
        return Reason.NO_BODY
    except TooManySteps:
        return Reason.SCAN_LIMIT
    return Reason.SCAN_LIMIT if at_limit else None


def _scan(page: Reader, placement: Placement) -> Reading[int | Reason]:
    """Yields for more bytes. When there are no more, EOFError is raised at that yield."""
    if refusal := (yield from _xhtml_head(page) if page.xhtml else _head(page)):
        return refusal
    if placement is Placement.MARKER:
        return (yield from _marker(page))
    usual = _USUAL_CONTENT.match(page.data, page.at)
    return usual.end() if usual else (yield from _first_content(page))


def _head(page: Reader) -> Reading[Reason | None]:
    """Pass all that comes before the content of the body."""
    document = False
    while True:
        usual = page.pass_usual_head()
        document = document or usual["document"] is not None
        if usual["body"] is not None:
            page.end_head(usual.start("end" if document else "body"))
            return None
        start, name = yield from page.next_token(HEAD_SPACES)
        if name == b"frameset":
            return Reason.FRAMESET
        if name == b"wml":
            return Reason.WML
        if name == b"body" or (name == b"/head" and document):
            page.end_head(start)
        if name in _BODY_END_TAGS or not (name in _BEFORE_CONTENT or name.startswith(b"/")):
            refusal = (yield from _implied_body(page, start)) if document else Reason.FRAGMENT
            if refusal is None:
                page.end_head(start)
            return refusal
        rest = yield from page.finish(name)
        if name == b"body":
            return None
        if name == b"html" and not _AMP_ATTRIBUTES.isdisjoint(attributes(rest)):
            return Reason.AMP
        document = document or name in (b"html", b"head") or bool(_DOCTYPE.match(page.data, start))
        while page.depth[b"template"]:
            _, name = yield from page.next_token(PLAIN_BODY)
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


def _xhtml_head(page: Reader) -> Reading[Reason | None]:
    """The same for XML, where nothing is implied."""
    root = b""
    while True:
        start, name = yield from page.next_token(TEXT)
        if name in (b"/head", b"body") and root == b"html" and not page.depth[b"template"]:
            page.end_head(start)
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
        if name == b"nav" and tag and has_block(bytes(tag[0])):
            return Reason.HAS_BLOCK
    return Reason.NO_BODY if page.hold is None else page.hold


def _marker(page: Reader) -> Reading[int | Reason]:
    """The end of the first marker comment that stands where an element would be shown."""
    with suppress(EOFError):
        while True:
            start, name = yield from page.next_token(PLAIN_BODY)
            yield from page.finish(name)
            if _MARKER.match(page.data, start) and not any(page.depth.values()):
                return page.at
    return Reason.NO_MARKER


def _is_cut_short(end: bytes) -> bool:
    """Whether a browser would take more bytes for part of a tag, a comment or raw text."""
    *_, opened = b"", *_TEXT_EDGE.findall(end)
    return bool(opened or _OPEN_TAG.search(end))
