"""Stepping over markup as it arrives, with token boundaries where a browser puts them.

The rules are those of the HTML Standard, 13.2.5 (Tokenization). A step is a generator that yields
when it runs out of bytes and resumes where it stopped, so the work is linear however the page is
cut. Nothing is decoded: in UTF-8, Shift_JIS, GBK and the like, no character hides a delimiter.
"""

import html
import re
from collections.abc import Generator
from functools import lru_cache
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Reading = Generator[None, None, T]

# Markup that no pattern passes in bulk is read in Python, while every other visitor waits.
MAX_STEPS = 5_000

SPACE = rb"\t\n\f\r "  # for character classes; \s would take the vertical tab too

# The attributes and the end of a tag as most people write them. Odd ones are read piece by piece.
# No group is possessive, here or in the reader: Python before 3.11.5 gets those wrong (gh-106052).
PLAIN_ATTRIBUTES = (
    rb"""(?:[%b]++[\w:-]++(?:="[^"]*+"|='[^']*+'|=[\w/.#][^%b>]*+)?){0,99}[%b]*+/?>"""
    % (SPACE, SPACE, SPACE)
)

_PLAIN_ATTRIBUTES = re.compile(PLAIN_ATTRIBUTES)
_ATTRIBUTE = re.compile(
    rb"""([^%b/>][^%b/>=]*+)(?:[%b]*+=[%b]*+(?:"([^"]*+)"|'([^']*+)'|([^%b>]*+)))?"""
    % (5 * (SPACE,))
)
_OPENING = re.compile(rb"<(/?[a-zA-Z][^%b/>]{0,15}|!--|!\[CDATA\[|[!?/])" % SPACE)
_CUT_SHORT = re.compile(
    rb"(?:</?(?:[a-zA-Z][^%b/>]{0,15})?|<!-?|<!\[[CDAT]{0,5}|\xef\xbb?)?\Z" % SPACE
)

_SPACES = re.compile(rb"[%b]*" % SPACE)
_GAP = re.compile(rb"[%b/]*" % SPACE)
_TAG_NAME = re.compile(rb"[^%b/>]*" % SPACE)
_ATTRIBUTE_NAME = re.compile(rb"[^%b/>=]*" % SPACE)
_BARE_VALUE = re.compile(rb"[^%b>]*" % SPACE)
_DECLARATION = re.compile(rb"""[^>\["']*""")

_LONGEST_END = 16  # of the patterns given to `_find`
_QUOTES = {b'"': re.compile(b'"'), b"'": re.compile(b"'")}
_CLOSE = re.compile(rb">")
_COMMENT_END = re.compile(rb"--!?>")
_XML_ENDS = {
    b"!--": re.compile(rb"-->"),
    b"![cdata[": re.compile(rb"]]>"),
    b"?": re.compile(rb"\?>"),
}
_SCRIPT_EVENT = re.compile(rb"<(?:!(?=--)|/?script(?=[%b/>]))" % SPACE, re.IGNORECASE)
_ESCAPED_SCRIPT_EVENT = re.compile(rb"-->|</?script(?=[%b/>])" % SPACE, re.IGNORECASE)
# <noscript> is among them as it is for a browser that runs scripts.
_RAW_TEXT_ENDS = {
    name: re.compile(rb"</%b(?=[%b/>])" % (name, SPACE), re.IGNORECASE)
    for name in b"title style noscript noframes noembed textarea iframe xmp".split()
}
RAW_TEXT = frozenset([b"script", *_RAW_TEXT_ENDS])


def attributes(text: bytes) -> dict[bytes, bytes]:
    """What `Cursor.tag` read, by lower-case name. The first of two with one name counts."""
    found = reversed(_ATTRIBUTE.findall(text))
    return {name.lower(): double or single or bare for name, double, single, bare in found}


class Declared(NamedTuple):
    """What a page has said of itself, before the place for something of ours."""

    policies: tuple[str, ...] = ()  # each Content-Security-Policy in a <meta>
    rebased: bool = False  # a <base> may send links to another host
    responsive: bool = False  # else a phone lays the page out about 980 pixels wide
    fixed_scale: bool = False  # else a phone zooms out until all of the page's width shows

    def with_viewport(self, content: bytes) -> "Declared":
        fixed_scale = b"initial-scale" in content.lower()
        responsive = fixed_scale or b"device-width" in content.lower()
        return self._replace(responsive=responsive, fixed_scale=fixed_scale)


NOTHING_DECLARED = Declared()
_with_usual_viewport = lru_cache(16)(Declared.with_viewport)


class TooManySteps(Exception):
    """Reading the page has taken MAX_STEPS."""


class Cursor:
    """The bytes of a page so far, and a place in them."""

    data: bytes | bytearray = b""
    at = _steps = 0

    def add(self, chunk: bytes) -> None:
        """Most pages come in one piece, which needs no copy."""
        if not self.data:
            self.data = chunk
        elif isinstance(self.data, bytes):
            self.data = bytearray(self.data + chunk)
        else:
            self.data += chunk

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooManySteps

    def skip(self, run: re.Pattern[bytes]) -> None:
        """Pass what `run` matches here, without waiting for more."""
        if match := run.match(self.data, self.at):
            self.at = match.end()

    def opening(self) -> bytes | None:
        """Pass the start of the next token and name it; None if more bytes must tell.

        A tag gives its lower-case name (`p`, `/p`), other markup its mark (`!--`, `![cdata[`,
        `!`, `?`, `/`), and text nothing.
        """
        if _CUT_SHORT.match(self.data, self.at):
            return None
        match = _OPENING.match(self.data, self.at)
        if match is None:
            return b""
        self.at = match.end()
        return bytes(match[1]).lower()

    def tag(self) -> Reading[bytes]:
        """Pass the rest of a tag, and give it."""
        start = self.at
        if plain := _PLAIN_ATTRIBUTES.match(self.data, start):
            self.at = plain.end()
        else:
            yield from self._run(_TAG_NAME)
            while (yield from self._run(_GAP)) != b">":
                yield from self._attribute()
            self.at += 1
        return bytes(self.data[start : self.at])

    def raw_text(self, name: bytes) -> Reading[None]:
        """Pass the content and the end tag of one of RAW_TEXT."""
        yield from self._script() if name == b"script" else self._find(_RAW_TEXT_ENDS[name])
        yield from self.tag()

    def comment(self, mark: bytes) -> Reading[None]:
        """Pass the rest of an HTML comment or doctype, or of what a browser takes for a comment."""
        if mark != b"!--":
            yield from self._find(_CLOSE)
            return
        while bytes(self.data[self.at : self.at + 2]) in (b"", b"-"):
            yield
        empty = self.data.startswith((b">", b"->"), self.at)
        yield from self._find(_CLOSE if empty else _COMMENT_END)

    def xml_comment(self, mark: bytes) -> Reading[None]:
        """Pass the rest of an XML comment, CDATA section, instruction or declaration."""
        if mark in _XML_ENDS:
            yield from self._find(_XML_ENDS[mark])
            return
        # A doctype is left at the [ of its internal subset, whose declarations are tokens too.
        while (stop := (yield from self._run(_DECLARATION))) in _QUOTES:
            self.at += 1
            yield from self._find(_QUOTES[stop])
        self.at += 1

    def _attribute(self) -> Reading[None]:
        self.spend()
        self.at += 1  # even = can start a name
        yield from self._run(_ATTRIBUTE_NAME)
        if (yield from self._run(_SPACES)) != b"=":
            return
        self.at += 1
        if quote := _QUOTES.get((yield from self._run(_SPACES))):
            self.at += 1
            yield from self._find(quote)
        else:
            yield from self._run(_BARE_VALUE)

    def _script(self) -> Reading[None]:
        """After `<!--`, a `<script>` inside a script takes the next `</script>` for its own."""
        escaped = nested = False
        while True:
            event = yield from self._find(_ESCAPED_SCRIPT_EVENT if escaped else _SCRIPT_EVENT)
            if event == b"</script" and not nested:
                return
            nested = escaped and event == b"<script"
            escaped = event == b"<!" or (escaped and event != b"-->")

    def _run(self, characters: re.Pattern[bytes]) -> Reading[bytes]:
        """Pass a run of characters, and give the byte that ends it."""
        self.skip(characters)
        while self.at == len(self.data):
            yield
            self.skip(characters)
        return bytes(self.data[self.at : self.at + 1])

    def _find(self, end: re.Pattern[bytes]) -> Reading[bytes]:
        """Pass the next match of `end`, and give it in lower case."""
        self.spend()
        while (match := end.search(self.data, self.at)) is None:
            self.at = max(self.at, len(self.data) - _LONGEST_END)
            yield
        self.at = match.end()
        return bytes(match[0]).lower()


COMMENTS = frozenset([b"!--", b"![cdata[", b"!", b"?", b"/"])

# Each of these passes, in one call, a run of whole tokens that say nothing. They are for speed.
SPACES = re.compile(rb"[%b]*+" % SPACE)
TEXT = re.compile(rb"[^<]*+")
# A byte order mark counts as space: server-side includes leave them all over a head.
HEAD_SPACES = re.compile(rb"(?:[%b]++|\xef\xbb\xbf){0,999}" % SPACE)
# The rest of a tag. Most have one kind of quote and end with it. That quote closes a value, since
# no = comes before it, so the attributes need not be read one by one.
_QUOTED_REST = rb"""[ ][^>']*+(?:(?<=[^=\s]")|(?<=[^=\s]"[ ]/)|(?<=[^=\s]"/))>"""
_SWAP_QUOTES = bytes.maketrans(b"'\"", b"\"'")
_REST = b"(?:%b|%b|%b)" % (_QUOTED_REST, _QUOTED_REST.translate(_SWAP_QUOTES), PLAIN_ATTRIBUTES)
# The usual tokens of a head, and then its usual end. The groups hold what they say.
_USUAL_HEAD = re.compile(
    rb"""(?:[%(space)b]*+<(?:
        link%(rest)b
      | script%(rest)b[^<]*+(?:<(?!/[sS]|!)[^<]*+){0,99}</script>
      | meta[ ](?:name|property)="(?!(?i:viewport))[^"]*+"[ ]content="[^"]*+"[ ]?/?>
      | meta[ ]name='(?!(?i:viewport))[^']*+'[ ]content='[^']*+'[ ]?/?>
      | meta[ ]name="viewport"[ ]content="(?P<viewport>[^"]{0,200}+"[ ]?/?>)
      | meta[ ]charset="(?P<charset>[^"]*+"[ ]?/?>)
      | style%(rest)b[^<]*+</style>
      | title>[^<]*+</title>
      | !--(?![>-])[^>]*+(?<=--)>
      | (?P<document>!(?i:doctype)[ ]html>|html(?:[ ](?:lang|dir|class)="[^"]*+"){0,9}>|head>)
    )){0,999}
    (?:[%(space)b]*+(?P<end></head>)[%(space)b]*+(?P<body><body%(rest)b))?"""
    % {b"space": SPACE, b"rest": _REST},
    re.VERBOSE,
)
PLAIN_BODY = re.compile(
    rb"(?:[^<]++|<!--(?!\s*minpath)[^<>-]*+-->"
    rb"|</?(?!(?:%b|base|meta|svg|template)\b)[a-z][a-z0-9]*+%b){0,999}"
    % (b"|".join(sorted(RAW_TEXT)), PLAIN_ATTRIBUTES)
)

_OWN_PATH = re.compile(rb"(?!//)[\w./-]*")


class Reader(Cursor):
    """Call `next_token`, then `finish` with the name that it gave."""

    def __init__(self, xhtml: bool) -> None:
        self.xhtml = xhtml
        self.hold: int | None = None  # the start of a token that the block may yet precede
        self.head_end: int | None = None
        self.declared, self.charset = NOTHING_DECLARED, False
        self.depth = {b"template": 0, b"svg": 0}

    def pass_usual_head(self) -> re.Match[bytes]:
        usual = _USUAL_HEAD.match(self.data, self.at)
        assert usual is not None
        self.at = usual.end()
        if (viewport := usual["viewport"]) is not None:
            self.declared = _with_usual_viewport(self.declared, viewport)
        self.charset = self.charset or usual["charset"] is not None
        return usual

    def end_head(self, offset: int) -> None:
        if self.head_end is None and not self.is_misread(offset):
            self.head_end = offset

    def is_misread(self, offset: int) -> bool:
        """UTF-16 has these byte order marks, and ISO-2022-JP spells kana with < > and quotes."""
        escape = self.data.find(0x1B, 0, offset)  # one byte is found far faster than two
        is_iso_2022 = escape >= 0 and self.data.find(b"\x1b$", escape, offset) >= 0
        return is_iso_2022 or self.data.startswith((b"\xff", b"\xfe"))

    def next_token(self, skipped: re.Pattern[bytes]) -> Reading[tuple[int, bytes]]:
        """The offset and the name of the next token after those that are `skipped`."""
        self.spend()
        while True:
            self.skip(skipped)
            self.hold = start = self.at
            if (name := self.opening()) is not None:
                self.hold = None
                return start, name
            yield

    def finish(self, name: bytes) -> Reading[bytes]:
        """Pass the rest of a token, raw text included. Gives what follows a tag's name."""
        if not name:
            self.at += 1
            return b""
        if name in COMMENTS:
            yield from self.xml_comment(name) if self.xhtml else self.comment(name)
            return b""
        rest = yield from self.tag()
        if name in (b"meta", b"base"):
            self.spend(len(rest) // 32)  # their attributes are taken apart, and policies too
        if name == b"meta":
            self._note_meta(attributes(rest))
        elif name == b"base":
            if not _OWN_PATH.fullmatch(attributes(rest).get(b"href", b"")):
                self.declared = self.declared._replace(rebased=True)
        elif rest.endswith(b"/>") and (self.xhtml or name == b"svg" or self.depth[b"svg"]):
            pass  # only in XML and SVG does the slash close an element
        elif name in RAW_TEXT and not self.xhtml:
            yield from self.raw_text(name)
        elif name in self.depth:
            self.depth[name] += 1
        elif name.startswith(b"/") and self.depth.get(name[1:]):
            self.depth[name[1:]] -= 1
        return rest

    def _note_meta(self, meta: dict[bytes, bytes]) -> None:
        content = meta.get(b"content", b"")
        if meta.get(b"http-equiv", b"").lower() == b"content-security-policy":
            policy = html.unescape(content.decode("latin-1"))
            self.declared = self.declared._replace(policies=(*self.declared.policies, policy))
        if meta.get(b"name", b"").lower() == b"viewport":
            self.declared = self.declared.with_viewport(content)
        self.charset |= b"charset" in meta
