"""One pass over a page's HTML, which notes its links, names and fields."""

import re
from collections import Counter
from collections.abc import Mapping

from lxml import etree

from minpath.training.crawl.layout import Layout
from minpath.training.http.clients import CRAWLER_NAME

_CARD_NAME = re.compile(r"card[_-]?number")
_FRAME_TAGS = frozenset({"header", "nav", "aside", "footer", "dialog"})
_FRAME_ROLES = frozenset({"banner", "navigation", "complementary", "contentinfo", "dialog"})
_WHOLE_PAGE = frozenset({"html", "body", "main"})  # whose class may be "has-breadcrumb"
_RAW_TEXT = frozenset(
    {"script", "style", "title", "textarea", "iframe", "xmp", "noembed", "noframes"}
)
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta"}
    | {"source", "track", "wbr"}
)
_END_IS_OPTIONAL = frozenset({"p", "li", "dd", "dt", "td", "th", "tr"})
# libxml2 does not nest elements as a browser does: it ignores </header> while a <div> is open in
# it, for one. So each end tag is turned into a marked <br>, and the reader does the nesting.
_END_TAG = re.compile(rf"</(?!(?:{'|'.join(_RAW_TEXT)})\b)(?=[a-z])", re.IGNORECASE)
_END_ATTRIBUTE = "data-minpath-end"
_END_MARK = f"<br {_END_ATTRIBUTE}="
_LONGEST_TEXT = 300


class ElementText:
    """The start of an element's text, and the words for the first picture in it."""

    def __init__(self, alt: str | None = None) -> None:
        self.raw, self.alt = "", alt

    @property
    def words(self) -> str:
        return tidy_text(self.raw.replace(_END_MARK, "</"))  # in a title, an end tag is text


class PageReader:
    """A target for lxml's parser. It notes what matters as the tags pass, and builds no tree."""

    def __init__(self, layout: Layout) -> None:
        self.first: dict[str, str] = {}  # the base, canonical, refresh and language
        self.names: dict[str, ElementText] = {}  # the first title and h1
        self.robots: list[str] = []
        self.links: list[tuple[Mapping[str, str], ElementText]] = []
        self.layout = layout  # is told of each of `links`
        self.crumbs: list[tuple[str, ElementText]] = []  # the links of the first breadcrumb
        self.sources: set[str] = set()
        self.passwords: list[tuple[set[str], bool]] = []  # as in PasswordForm
        self.asks_user_name = self.asks_payment = False
        self._open: list[str] = []
        self._inside: Counter[str] = Counter()  # the open elements, by name
        # The rest go by the depth of the open element that they are about.
        self._unseen: int | None = None  # our own block, or a template
        self._breadcrumb: int | None = None
        self._frames: list[int] = []
        self._texts: dict[str, tuple[int, ElementText]] = {}  # by tag, as a new link ends the last
        self._form: tuple[int, set[str]] | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        attributes = attributes or {}  # lxml's empty mapping is slow
        if _END_ATTRIBUTE in attributes:
            self._close(attributes[_END_ATTRIBUTE].lower())
            return
        depth = len(self._open)
        if self._unseen is None and (tag == "template" or attributes.get("id") == "minpath"):
            self._unseen = depth
        if self._unseen is None:
            has_role = attributes.get("role") in _FRAME_ROLES and tag not in _END_IS_OPTIONAL
            if tag in _FRAME_TAGS or has_role:
                self._frames.append(depth)
            self.layout.open(tag, attributes, depth)
            if not self.crumbs and tag != "a" and _is_breadcrumb(attributes):
                self._breadcrumb = None if tag in _WHOLE_PAGE else self._breadcrumb or depth
            self._note(tag, attributes, depth)
        self._open.append(tag)
        self._inside[tag] += 1
        if tag in _VOID:
            self._close(tag)

    def end(self, tag: str) -> None:
        if tag in _RAW_TEXT:
            self._close(tag)

    def _close(self, tag: str) -> None:
        """The innermost open element of this name, and all that is open inside it."""
        closed = ""
        while self._inside[tag] and closed != tag:
            closed = self._open.pop()
            self._inside[closed] -= 1
            depth = len(self._open)
            if self._unseen is None:
                self.layout.close(closed, depth)
            elif self._unseen == depth:
                self._unseen = None
            if self._breadcrumb == depth:
                self._breadcrumb = None
            if self._frames and self._frames[-1] == depth:
                self._frames.pop()
            if closed in self._texts and self._texts[closed][0] == depth:
                del self._texts[closed]
            if self._form and self._form[0] == depth:
                self._form = None

    def data(self, data: str) -> None:
        if self._unseen is not None:
            return
        self.layout.text(data)
        for _, text in self._texts.values():
            if len(text.raw) < 2 * _LONGEST_TEXT and not (data.isspace() and text.raw[-1:] == " "):
                text.raw += " " if data.isspace() else data

    def close(self) -> None:
        pass

    def _note(self, tag: str, attributes: Mapping[str, str], depth: int) -> None:
        if tag in ("a", "area", "frame") and ("src" if tag == "frame" else "href") in attributes:
            self.links.append((attributes, text := ElementText(attributes.get("alt"))))
            self._texts[tag] = depth, text
            if self._breadcrumb:
                self.crumbs.append((attributes.get("href", ""), text))
            else:
                self._note_up(attributes, text)
            self.layout.link()
        elif tag in ("title", "h1") and tag not in self.names and not self._inside["svg"]:
            self._texts[tag] = depth, self.names.setdefault(tag, ElementText())
        elif tag in ("img", "script", "iframe", "source") and "src" in attributes:
            self.sources.add(attributes["src"].strip())
        elif tag == "form":
            self._form = self._form or (depth, set())
        elif tag == "input":
            self._note_field(attributes)
        elif tag == "meta" and not self._inside["noscript"]:
            if attributes.get("name", "").lower() in ("robots", CRAWLER_NAME):
                self.robots.append(attributes.get("content", "").lower())
            if attributes.get("http-equiv", "").lower() == "refresh" and "content" in attributes:
                self.first.setdefault("refresh", attributes["content"].strip())
        elif tag == "html":
            self.first.setdefault(
                "language", attributes.get("lang") or attributes.get("xml:lang", "")
            )
        elif tag == "base" and "href" in attributes:
            self.first.setdefault("base", attributes["href"].strip())
        elif tag == "link" and "href" in attributes:
            if "canonical" in attributes.get("rel", "").lower().split():
                self.first.setdefault("canonical", attributes["href"].strip())
            else:
                self._note_up(attributes, ElementText())
        if "alt" in attributes and "a" in self._texts and self._texts["a"][1].alt is None:
            self._texts["a"][1].alt = attributes["alt"]

    def _note_up(self, attributes: Mapping[str, str], text: ElementText) -> None:
        """DocBook, Texinfo and Sphinx mark the link to a page's chapter, its only crumb."""
        is_up = attributes.get("rel") == "up" or attributes.get("accesskey") in ("u", "U")
        if is_up and not self.crumbs:
            if "title" in attributes:  # the link itself may say only "Up"
                text = ElementText()
                text.raw = attributes["title"]
            self.crumbs.append((attributes.get("href", ""), text))

    def _note_field(self, attributes: Mapping[str, str]) -> None:
        kind, name, fills = (
            attributes.get(key, "").lower() for key in ("type", "name", "autocomplete")
        )
        fields = self._form[1] if self._form else set()
        if kind not in ("hidden", "submit"):
            fields.add(name or kind)
        if kind == "password" or "one-time-code" in fills:
            self.passwords.append((fields, bool(self._frames)))
        self.asks_user_name |= kind == "email" or "username" in fills or name == "username"
        self.asks_payment |= "cc-number" in fills or _CARD_NAME.search(name) is not None


def _is_breadcrumb(attributes: Mapping[str, str]) -> bool:
    if "breadcrumb" not in "".join(attributes.values()).lower():  # quick, and nearly always so
        return False
    marks = ("class", "id", "aria-label", "itemtype", "typeof")
    return any("breadcrumb" in attributes[mark].lower() for mark in marks if mark in attributes)


def read_page(text: str) -> PageReader:
    page = PageReader(Layout(text))
    marked = _END_TAG.sub(_END_MARK, text).encode(errors="replace")
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
    etree.fromstring(marked or b" ", parser)
    return page


def tidy_text(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_TEXT]
