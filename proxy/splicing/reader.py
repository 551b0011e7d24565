"""Reading a page token by token, and noting what its tags say that bears on the block."""

import html
import re

from minpath.proxy.splicing.markup import (
    PLAIN_ATTRIBUTES,
    RAW_TEXT,
    SPACE,
    Cursor,
    Reading,
    attributes,
)

COMMENTS = frozenset([b"!--", b"![cdata[", b"!", b"?", b"/"])

# Each of these passes, in one call, a run of whole tokens that say nothing. They are for speed.
SPACES = re.compile(rb"[%b]*+" % SPACE)
TEXT = re.compile(rb"[^<]*+")
# A byte order mark counts as space: server-side includes leave them all over a head.
DULL_HEAD = re.compile(
    rb"""(?:[%(space)b]++|\xef\xbb\xbf|<(?:
        link%(rest)b
      | script%(rest)b[^<]*+</script>
      | meta[ ](?:name|property)="(?!(?i:viewport))[^"]*+"[ ]content="[^"]*+"[ ]?/?>
      | title>[^<]*+</title>
      | !--[^<>-]*+-->
      | style>[^<]*+</style>
    ))*"""
    % {b"space": SPACE, b"rest": PLAIN_ATTRIBUTES},
    re.VERBOSE,
)
DULL_BODY = re.compile(
    rb"(?:[^<]++|<!--(?!\s*minpath)[^<>-]*+-->"
    rb"|</?(?!(?:%b|base|meta|svg|template)\b)[a-z][a-z0-9]*+%b){0,999}"
    % (b"|".join(sorted(RAW_TEXT)), PLAIN_ATTRIBUTES)
)

_OWN_PATH = re.compile(rb"(?!//)[\w./-]*")


class Reader(Cursor):
    """Call `next_token`, then `finish` with the name that it gave."""

    def __init__(self, xhtml: bool) -> None:
        super().__init__()
        self.xhtml = xhtml
        self.hold: int | None = None  # the start of a token that the block may yet precede
        self.depth = {b"template": 0, b"svg": 0}
        self.policies: list[str] = []
        self.viewport = b""
        self.charset = self.rebased = False

    def next_token(self, dull: re.Pattern[bytes]) -> Reading[tuple[int, bytes]]:
        """The offset and the name of the next token that is not dull."""
        self.spend()
        while True:
            self.skip(dull)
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
            self.rebased |= not _OWN_PATH.fullmatch(attributes(rest).get(b"href", b""))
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
            self.policies.append(html.unescape(content.decode("latin-1")))
        if meta.get(b"name", b"").lower() == b"viewport":
            self.viewport = content.lower()
        self.charset |= b"charset" in meta
