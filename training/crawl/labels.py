"""The words on a shortcut. They come from the anonymous crawl alone, never from a visitor.

A label is the page's name. If that is short or shared, " · " and its section's name follow.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from minpath.training.crawl.document import Document
from minpath.training.crawl.findings import PAGING
from minpath.training.crawl.titles import Numbering, clean, own_part, parts_of, without_site_name

JOIN = " · "
# Widths, in Latin letters.
SHORT = 16  # it takes one line of a link's two, and often says little
ROOMY = 36  # two lines in a third of a phone's width
LONGEST = 60

_MOST = 0.75  # a title that this share of the pages have names none of them
_MOST_NAMESAKES = 3  # a link text that leads to more pages names none of them: "Up", "Back"
_MOST_SECTIONS = 4  # above a page. Parents by URL and by link may form a circle

_PAGE_NUMBER = re.compile(rf"(?:[?&]{PAGING}=|/page/)(\d{{1,6}})(?=[/?&]|$)", re.IGNORECASE)
_PAGE_WORDS = {"en": "Page", "fr": "Page", "de": "Seite", "es": "Página", "pt": "Página"}
_PAGE_WORDS |= {"it": "Pagina", "nl": "Pagina"}  # in other languages the number stands alone
_DANGLING = re.compile(r"(?: (?:an?|and|for|in|of|on|the|to|with))+$")  # at the end of a cut
_NO_NAME = re.compile(r"^\d+$|^\w+ \d+(?:\.\d+)+$|\.\.\.$|…$")  # "2", "Section 9.21", "The first…"
_ASIDE = re.compile(r" ?[(\uff08][^()\uff08\uff09]*[)\uff09]$")


class Names(NamedTuple):
    """All that a page is called. One that the crawl did not read has only its link texts."""

    link_texts: Counter[str]
    title: str = ""
    heading: str = ""
    language: str = ""
    crumb: str = ""  # the section that its breadcrumb names
    parent: str = ""  # the page that it belongs under


def labels_of(pages: Mapping[str, Names], unread: Mapping[str, Names]) -> dict[str, str]:
    """`unread` pages get no label, but may name a section or share a name."""
    site = _Site(pages, unread)
    labels = {page: site.with_section(page) for page in pages}
    for group in _alike(labels, pages):
        # The nearest section did not tell these apart, so try those above it, then other words.
        choices = [[*site.other_labels(page)] for page in group]
        uses = Counter(label for own in choices for label in set(own))
        for page, own in zip(group, choices, strict=True):
            labels[page] = next((label for label in own if uses[label] == 1), labels[page])
    return labels


def label_alone(document: Document, home: Document | None, old: str = "") -> str:
    """For a page that is new or renamed since the crawl. It keeps the section of an `old` label."""
    own = own_part(document.title, home.title if home else "")
    names = own, clean(document.heading), *parts_of(document.title)
    if not (name := next(filter(_has_words, names), "")):
        return old
    name = _fitted(Numbering(()).strip(name, document.language), [])
    section = old.rpartition(JOIN)[2] if JOIN in old else ""
    return _joined(name, section) if _width(name) <= SHORT or old == name + JOIN + section else name


def still_names(label: str, document: Document) -> bool:
    """Whether a label that was made for one URL suits the page at another."""
    called = f"{document.title} {document.heading}".casefold()
    return all(word in called for word in _words(label.partition(JOIN)[0]))


class _Site:
    """What the pages are called, and how many go by each name."""

    def __init__(self, pages: Mapping[str, Names], unread: Mapping[str, Names]) -> None:
        self._pages = everything = {**unread, **pages}
        titles = without_site_name(
            {page: names.title for page, names in pages.items()},
            {page: names.language for page, names in pages.items()},
        )
        texts = Counter(text for names in everything.values() for text in names.link_texts)
        self._numbering = Numbering([*titles.values(), *map(clean, texts)])
        self._titles = {page: self._tidy(page, title) for page, title in titles.items()}
        self._site_names = {
            part
            for page in pages
            for part in parts_of(pages[page].title)
            if part not in titles[page]
        }
        self._text_uses = texts
        firsts = [page for page in pages if not _page_number(page)]
        self._title_uses = Counter((pages[page].language, self._titles[page]) for page in firsts)
        self._heading_uses = Counter(pages[page].heading for page in firsts)
        self._language_sizes = Counter(pages[page].language for page in firsts)
        self._unread_texts = {text for names in unread.values() for text in names.link_texts}
        self._first_parts = Counter(parts_of(title)[0] for title in self._titles.values())
        self.names = {page: self._name(page) for page in pages}
        self._name_uses = Counter((pages[page].language, self.names[page]) for page in firsts)

    def with_section(self, page: str) -> str:
        if not (name := self.names[page]):
            return ""
        if number := _page_number(page):
            word = _PAGE_WORDS.get(self._pages[page].language, "")
            return name if number in _words(name) else name + JOIN + f"{word} {number}".strip()
        shared = self._name_uses[self._pages[page].language, name] > 1 or name in self._unread_texts
        section = next(self._sections(page), "")
        if shared or (_width(name) <= SHORT and _adds_to(name, section)):
            return _joined(name, section)
        return name

    def other_labels(self, page: str) -> Iterator[str]:
        yield from (_joined(self.names[page], section) for section in self._sections(page))
        yield from (_cut(other) for other in self._other_names(page))
        if _width(title := self._titles[page]) > LONGEST:
            yield title[: 2 * LONGEST]

    def _name(self, page: str) -> str:
        """Empty for a page that has no words, and that no link names."""
        others = self._other_names(page)
        if page not in self._titles:
            return _fitted(others[0], []) if others else ""
        title, names = self._titles[page], self._pages[page]
        heading, is_shared = self._tidy(page, names.heading), self._uses(page) > 1
        # An archive's title is "admin", and its heading "Author: admin".
        says_more = _width(title) <= SHORT and _words(title) < _words(heading)
        if heading in others and (is_shared or (says_more and _width(heading) <= ROOMY)):
            return _fitted(heading, others)
        on_most_pages = self._uses(page) > _MOST * self._language_sizes[names.language]
        if not _has_words(title) or (is_shared and (on_most_pages or title in self._site_names)):
            texts = (self._tidy(page, text) for text, _ in names.link_texts.most_common())
            choices = filter(_has_words, (*others, *texts, title, heading))
            return _fitted(next(choices, ""), others)
        first = parts_of(title)[0]
        return _fitted(title, others, first if self._first_parts[first] == 1 else "")

    def _uses(self, page: str) -> int:
        return self._title_uses[self._pages[page].language, self._titles[page]]

    def _other_names(self, page: str) -> list[str]:
        """Its heading and its links' texts, less those that other pages have too: "Read more"."""
        names = self._pages[page]
        texts = [text for text, _ in names.link_texts.most_common() if self._text_uses[text] == 1]
        heading = [names.heading] if self._heading_uses[names.heading] == 1 else []
        tidy = (self._tidy(page, text) for text in (*heading, *texts))
        return [one for one in tidy if _has_words(one) and not _NO_NAME.search(one)]

    def _sections(self, page: str) -> Iterator[str]:
        """The nearest first."""
        crumb = self._pages[page].crumb
        if _has_words(crumb) and self._text_uses[crumb] <= _MOST_NAMESAKES:
            yield _fitted(self._tidy(page, crumb), [])
        for _ in range(_MOST_SECTIONS):
            page = self._pages[page].parent
            if not (name := page and (self.names.get(page) or self._name(page))):
                return
            yield name

    def _tidy(self, page: str, text: str) -> str:
        return self._numbering.strip(clean(text), self._pages[page].language)


def _fitted(name: str, others: list[str], first_part: str = "") -> str:
    """The name, or a shorter way to say it. `first_part` is given if it is this page's alone."""
    words, parts = _words(name), parts_of(name)
    if len(parts) > 1 and _words(parts[-1]) == words:  # "logging.handlers — Logging handlers"
        name = parts[-1]
    if _width(name) <= ROOMY:
        return name
    # A link text that starts in lower case is a piece of a sentence.
    short = (one for one in others if _width(one) <= ROOMY and not one[0].islower())
    own_words = [one for one in short if _words(one) <= words]
    plain = _ASIDE.sub("", name) or name
    if own_words or _width(plain) <= LONGEST:
        return next(iter(own_words), plain)
    return _cut(_ASIDE.sub("", first_part) or plain)


def _adds_to(name: str, section: str) -> bool:
    """Not "Births and deaths" to "Register a birth"."""
    own, its = ({word[:5] for word in _words(text) if len(word) > 4} for text in (name, section))
    return _width(section) <= ROOMY and own.isdisjoint(its)


def _joined(name: str, section: str) -> str:
    if _width(section) > ROOMY:
        section = _cut(parts_of(section)[0], ROOMY)
    return name if _words(section) <= _words(name) else name + JOIN + section


def _alike(labels: Mapping[str, str], pages: Mapping[str, Names]) -> list[list[str]]:
    groups = defaultdict(list)
    for page, label in labels.items():
        groups[pages[page].language, label.casefold()].append(page)
    return [group for (_, label), group in groups.items() if label and len(group) > 1]


def _page_number(page: str) -> str:
    match = _PAGE_NUMBER.search(page)
    return match[1] if match and int(match[1]) > 1 else ""


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _cut(text: str, width: int = LONGEST) -> str:
    """At the end of a word, unless that wastes half of the room."""
    if _width(text) <= width:
        return text
    kept = text[: width - 1]
    while _width(kept) >= width:
        kept = kept[:-1]
    words = text[: len(kept) + 1].rpartition(" ")[0]
    words = _DANGLING.sub("", words)
    return (words if 2 * len(words) > len(kept) else kept).rstrip(" ,;:·-|\u2013\u2014") + "…"
