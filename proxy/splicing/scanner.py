"""Where the block goes in a page, or why the page is left alone.

The verdict depends on the page's bytes alone, never on how they were cut into chunks. The body
starts where the HTML Standard's tree construction (13.2.6.4) starts it, with or without a tag.
"""

import html
import re
from collections import Counter
from contextlib import suppress
from enum import StrEnum, auto
from typing import NamedTuple

from minpath.proxy.splicing.markup import (
    PLAIN_ATTRIBUTES,
    RAW_TEXT,
    SPACE,
    Cursor,
    Step,
    attributes,
)
from minpath.proxy.splicing.settings import Placement

SCAN_LIMIT = 4 * 1024 * 1024
_PRESCAN = 1024  # browsers look this far for <meta charset> (HTML Standard, 13.2.3.2)


class Spot(NamedTuple):
    """The block's place, and what the page has said before it."""

    offset: int
    policies: tuple[str, ...] = ()  # each Content-Security-Policy in a <meta>
    rebased: bool = False  # a <base> may send links to another host
    viewport: bool = True  # without this <meta>, a phone lays the page out wide and shrinks it


class Skip(StrEnum):
    """Why a page is left alone."""

    AMP = auto()
    ENCODING = auto()
    FRAGMENT = auto()
    FRAMESET = auto()
    HAS_BLOCK = auto()
    NO_BODY = auto()
    NO_MARKER = auto()
    SCAN_LIMIT = auto()
    WML = auto()


_COMMENTS = frozenset([b"!--", b"![cdata[", b"!", b"?", b"/"])
_HEAD_ELEMENTS = frozenset(
    b"html head title base basefont bgsound link meta".split()
    + b"noframes noscript script style template".split()
)
_BODY_END_TAGS = frozenset([b"/body", b"/html", b"/br"])  # other stray end tags are ignored
_AMP_ATTRIBUTES = frozenset([b"amp", "⚡".encode(), "⚡\ufe0f".encode()])

_DOCTYPE = re.compile(rb"<!doctype\s*html", re.IGNORECASE)
_MARKER = re.compile(rb"<!--\s*minpath\s*-->")
_LATE_CHARSET = re.compile(rb"<meta[^<>]*charset", re.IGNORECASE)
_OWN_PATH = re.compile(rb"(?!//)[\w./-]*")
_ID_BEFORE = re.compile(rb"""<[a-z][^<>]*\sid\s*=\s*["']?\Z""", re.IGNORECASE)
_SPACES = re.compile(rb"[%b]*+" % SPACE)
_TEXT = re.compile(rb"[^<]*+")

# Two shortcuts, each passing in one call a run of whole tokens that cannot bear on the verdict.
# A byte order mark counts as space: server-side includes leave them all over a head.
_DULL_HEAD = re.compile(
    rb"""(?:[%(space)b]++|\xef\xbb\xbf|<(?:
        link%(rest)b
      | script%(rest)b[^<]*+</script>
      | meta[ ](?:name|property)="(?!(?i:viewport))[^"]*+"[ ]content="[^"]*+"[ ]?/?>
      | title>[^<]*+</title>
      | style>[^<]*+</style>
      | /head>
    ))*"""
    % {b"space": SPACE, b"rest": PLAIN_ATTRIBUTES},
    re.VERBOSE,
)
_DULL_BODY = re.compile(
    rb"(?:[^<]++|</?(?!(?:%b|base|meta|svg|template)\b)[a-z][a-z0-9]*+%b){0,999}"
    % (b"|".join(sorted(RAW_TEXT)), PLAIN_ATTRIBUTES)
)


def has_block(html: bytes) -> bool:
    """Whether these bytes hold a tag with the id `minpath`."""
    at = len(html)
    while (at := html.rfind(b"minpath", 0, at)) >= 0:  # on HTML, several times as fast as find
        whole = html[at + 7 : at + 8] in (b'"', b"'", b">", b" ", b"\t", b"\r", b"\n")
        if whole and _ID_BEFORE.search(html, max(0, at - 512), at):
            return True
    return False


class Scanner:
    """Reads one page up to the block's place."""

    def __init__(self, placement: Placement, *, xhtml: bool = False) -> None:
        self._xhtml = xhtml
        self._page = Cursor()
        self._verdict: Spot | Skip | None = None
        self._candidate: int | None = None  # the block may yet go here
        self._open: Counter[bytes] = Counter()  # of <template> and <svg>
        self._policies: list[str] = []
        self._document = self._charset = self._rebased = self._viewport = False
        self._steps = self._scan(placement)

    @property
    def settled(self) -> int:
        """While there is no verdict: the block will not go before this offset."""
        return len(self._page.data) if self._candidate is None else self._candidate

    def feed(self, chunk: bytes) -> Spot | Skip | None:
        """The verdict, or None if the bytes so far do not decide it."""
        if self._verdict is None:
            room = SCAN_LIMIT - len(self._page.data)
            self._page.data += chunk[:room]
            try:
                next(self._steps)
            except StopIteration as end:
                return self._decide(end.value)
            if len(chunk) > room:
                return self._decide(Skip.SCAN_LIMIT)
        return self._verdict

    def close(self) -> Spot | Skip:
        """The verdict, now that the page has ended."""
        if self._verdict is not None:
            return self._verdict
        try:
            self._steps.throw(EOFError)
        except StopIteration as end:
            return self._decide(end.value)
        except EOFError:
            pass
        return self._decide(Skip.NO_BODY)

    def _decide(self, outcome: int | Skip) -> Spot | Skip:
        data = self._page.data
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16
            self._verdict = Skip.ENCODING
        elif isinstance(outcome, Skip):
            self._verdict = outcome
        elif data.find(b"\x1b$", 0, outcome) >= 0:  # ISO-2022-JP spells kanji with < > and "
            self._verdict = Skip.ENCODING
        else:
            self._verdict = Spot(outcome, tuple(self._policies), self._rebased, self._viewport)
        self._steps.close()
        data.clear()
        return self._verdict

    def _scan(self, placement: Placement) -> Step[int | Skip]:
        skip = yield from (self._xhtml_head() if self._xhtml else self._head())
        if skip:
            return skip
        return (
            yield from self._marker() if placement is Placement.MARKER else self._first_content()
        )

    def _head(self) -> Step[Skip | None]:
        """Pass all that comes before the content of the body."""
        while True:
            start, name = yield from self._next(_DULL_HEAD)
            if name == b"frameset":
                return Skip.FRAMESET
            if name == b"wml":
                return Skip.WML
            stray_end_tag = name.startswith(b"/") and name not in _BODY_END_TAGS
            if not (
                name in _HEAD_ELEMENTS or name in _COMMENTS or name == b"body" or stray_end_tag
            ):
                return (yield from self._implied_body(start))
            rest = yield from self._pass(name)
            if name == b"body":
                return None
            if name == b"html" and _AMP_ATTRIBUTES & attributes(rest).keys():
                return Skip.AMP
            if name in (b"html", b"head") or _DOCTYPE.match(self._page.data, start):
                self._document = True
            while self._open[b"template"]:
                _, name = yield from self._next(_DULL_BODY)
                yield from self._pass(name)

    def _implied_body(self, start: int) -> Step[Skip | None]:
        if not self._document:
            return Skip.FRAGMENT
        self._page.at = self._candidate = start
        if not self._charset:
            # A stray element may have ended the head early. The block must not push the head's
            # <meta charset> out of the browser's sight.
            with suppress(EOFError):
                while len(self._page.data) < _PRESCAN:
                    yield
            if _LATE_CHARSET.search(self._page.data, start, _PRESCAN):
                return Skip.ENCODING
        return None

    def _xhtml_head(self) -> Step[Skip | None]:
        """The same for XML, where nothing is implied."""
        while True:
            _, name = yield from self._next(_TEXT)
            rest = yield from self._pass(name)
            if not self._document and name and name not in _COMMENTS:
                if name != b"html":
                    return Skip.WML if name == b"wml" else Skip.FRAGMENT
                self._document = True
            if name == b"frameset":
                return Skip.FRAMESET
            if name == b"body" and not self._open[b"template"]:
                return Skip.NO_BODY if rest.endswith(b"/>") else None

    def _first_content(self) -> Step[int | Skip]:
        """The start of the body's content, unless that is the block of a proxy further back."""
        with suppress(EOFError):
            start, name = yield from self._next(_SPACES)
            while name in (b"meta", b"base"):  # misplaced, but browsers obey them
                yield from self._pass(name)
                start, name = yield from self._next(_SPACES)
            self._candidate = start
            if name == b"nav" and has_block(b"<nav" + (yield from self._page.tag())):
                return Skip.HAS_BLOCK
        return Skip.NO_BODY if self._candidate is None else self._candidate

    def _marker(self) -> Step[int | Skip]:
        """The end of the first marker comment that stands where an element would be shown."""
        with suppress(EOFError):
            while True:
                start, name = yield from self._next(_DULL_BODY)
                yield from self._pass(name)
                if _MARKER.match(self._page.data, start) and not self._open.total():
                    return self._page.at
        return Skip.NO_MARKER

    def _next(self, dull: re.Pattern[bytes]) -> Step[tuple[int, bytes]]:
        """The offset and the name of the next token that is not dull."""
        page = self._page
        while True:
            page.skip(dull)
            start = page.at
            if (name := page.opening()) is not None:
                self._candidate = None
                return start, name
            self._candidate = start
            yield

    def _pass(self, name: bytes) -> Step[bytes]:
        """Pass the rest of a token, noting what it says. Gives a tag's attributes."""
        page = self._page
        if not name:
            page.at += 1
            return b""
        if name in _COMMENTS:
            yield from page.xml_comment(name) if self._xhtml else page.comment(name)
            return b""
        rest = yield from page.tag()
        foreign = self._xhtml or name == b"svg" or self._open[b"svg"]
        if foreign and rest.endswith(b"/>") and name not in (b"meta", b"base"):
            return rest
        if name in RAW_TEXT and not self._xhtml:
            yield from page.raw_text(name)
        elif name in (b"template", b"svg"):
            self._open[name] += 1
        elif name in (b"/template", b"/svg"):
            self._open[name[1:]] = max(0, self._open[name[1:]] - 1)
        elif name == b"meta":
            self._note_meta(attributes(rest))
        elif name == b"base":
            self._rebased |= not _OWN_PATH.fullmatch(attributes(rest).get(b"href", b""))
        return rest

    def _note_meta(self, meta: dict[bytes, bytes]) -> None:
        header = meta.get(b"http-equiv", b"").lower()
        if header == b"content-security-policy":
            self._policies.append(html.unescape(meta.get(b"content", b"").decode("latin-1")))
        self._charset |= header == b"content-type" or b"charset" in meta
        self._viewport |= meta.get(b"name", b"").lower() == b"viewport"
