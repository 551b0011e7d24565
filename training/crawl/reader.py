"""One pass over a page's HTML, which notes its links, names and fields."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from lxml import etree

from minpath.training.http.clients import CRAWLER_NAME

_CARD_NAME = re.compile(r"card[_-]?number")
_FRAME_TAGS = frozenset({"header", "nav", "aside", "footer", "dialog"})
_FRAME_ROLES = frozenset({"banner", "navigation", "complementary", "contentinfo", "dialog"})
# libxml2 ignores these end tags while a <div> or a table is open inside them, and a browser obeys
# them. So each gets a mark before it, which the parser does report.
_BLOCK_END = re.compile(rb"(?i)</(header|nav|aside|footer|dialog|section|article|main|ul)(?=[\s>])")
_END_MARK = "data-minpath-end"
_NEAR = 64  # the open elements that are searched, so that deep nesting costs no more
_LONGEST_TEXT = 300


class ElementText:
    """The start of an element's text, and the words for the first picture in it."""

    def __init__(self, alt: str | None = None) -> None:
        self.raw, self.alt = "", alt

    @property
    def words(self) -> str:
        return tidy_text(self.raw)


class PageReader:
    """A target for lxml's parser. It notes what matters as the tags pass, and builds no tree."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}  # the base, canonical, refresh and language
        self.names: dict[str, ElementText] = {}  # the first title and h1
        self.robots: list[str] = []
        self.links: list[tuple[Mapping[str, str], ElementText]] = []
        self.sources: set[str] = set()
        self.passwords: list[tuple[set[str], bool]] = []  # as in PasswordForm
        self.asks_user_name = self.asks_payment = False
        self._open: list[str] = []
        # The rest go by the depth of the open element that they are about.
        self._unseen: int | None = None  # our own block, or a template
        self._frames: list[int] = []
        self._texts: dict[str, tuple[int, ElementText]] = {}  # by tag, as a new link ends the last
        self._form: tuple[int, set[str]] | None = None

    def start(self, tag: str, said: Mapping[str, str]) -> None:
        depth = len(self._open)
        self._open.append(tag)
        if self._unseen is not None:
            return
        if tag == "template" or said.get("id") == "minpath":
            self._unseen = depth
        elif _END_MARK in said:
            self._end_frames(said[_END_MARK].lower())
        else:
            if tag in _FRAME_TAGS or said.get("role") in _FRAME_ROLES:
                self._frames.append(depth)
            self._note(tag, said, depth)

    def end(self, tag: str) -> None:
        self._open.pop()
        depth = len(self._open)
        if self._unseen == depth:
            self._unseen = None
        if self._frames and self._frames[-1] == depth:
            self._frames.pop()
        if tag in self._texts and self._texts[tag][0] == depth:
            del self._texts[tag]
        if self._form and self._form[0] == depth:
            self._form = None

    def data(self, data: str) -> None:
        for _, text in self._texts.values() if self._unseen is None else ():
            if len(text.raw) < 2 * _LONGEST_TEXT and not (data.isspace() and text.raw[-1:] == " "):
                text.raw += " " if data.isspace() else data

    def close(self) -> None:
        pass

    def _is_inside(self, tag: str) -> bool:
        return tag in self._open[-_NEAR:]

    def _end_frames(self, tag: str) -> None:
        """If unsure, end them all: a password field is then taken for the page's own."""
        near = self._open[-_NEAR:][::-1]
        if tag in near or len(near) == _NEAR:
            depth = len(self._open) - 1 - near.index(tag) if tag in near else 0
            del self._frames[bisect_left(self._frames, depth) :]

    def _note(self, tag: str, said: Mapping[str, str], depth: int) -> None:
        if tag in ("a", "area", "frame") and ("src" if tag == "frame" else "href") in said:
            self.links.append((said, text := ElementText(said.get("alt"))))
            self._texts[tag] = depth, text
        elif tag in ("title", "h1") and tag not in self.names and not self._is_inside("svg"):
            self._texts[tag] = depth, self.names.setdefault(tag, ElementText())
        elif tag in ("img", "script", "iframe", "source") and "src" in said:
            self.sources.add(said["src"].strip())
        elif tag == "form":
            self._form = self._form or (depth, set())
        elif tag == "input":
            self._note_field(said)
        elif tag == "meta" and not self._is_inside("noscript"):
            if said.get("name", "").lower() in ("robots", CRAWLER_NAME):
                self.robots.append(said.get("content", "").lower())
            if said.get("http-equiv", "").lower() == "refresh" and "content" in said:
                self.first.setdefault("refresh", said["content"].strip())
        elif tag == "html":
            self.first.setdefault("language", said.get("lang") or said.get("xml:lang", ""))
        elif tag == "base" and "href" in said:
            self.first.setdefault("base", said["href"].strip())
        elif (
            tag == "link" and "href" in said and "canonical" in said.get("rel", "").lower().split()
        ):
            self.first.setdefault("canonical", said["href"].strip())
        if "alt" in said and "a" in self._texts and self._texts["a"][1].alt is None:
            self._texts["a"][1].alt = said["alt"]

    def _note_field(self, said: Mapping[str, str]) -> None:
        kind, name, fills = (said.get(key, "").lower() for key in ("type", "name", "autocomplete"))
        fields = self._form[1] if self._form else set()
        if kind not in ("hidden", "submit"):
            fields.add(name or kind)
        if kind == "password" or "one-time-code" in fills:
            self.passwords.append((fields, bool(self._frames)))
        self.asks_user_name |= kind == "email" or "username" in fills or name == "username"
        self.asks_payment |= "cc-number" in fills or _CARD_NAME.search(name) is not None


def read_page(text: str) -> PageReader:
    page = PageReader()
    marked = _BLOCK_END.sub(rb"<br %b=\1>\g<0>" % _END_MARK.encode(), text.encode(errors="replace"))
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
    etree.fromstring(marked or b" ", parser)
    return page


def tidy_text(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_TEXT]
