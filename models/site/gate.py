"""What may be offered, and where a block may go. Training and serving ask the same gate.

A page may carry a block if it is known to be public, or is new and beside pages that are.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from minpath.models.site import objections
from minpath.models.site.catalog import Catalog, Entry, digest_of
from minpath.models.site.objections import (
    ALREADY_LINKED,
    OTHER_LANGUAGE,
    UNDISCOVERED,
    on_this_page,
)
from minpath.models.urls.actions import is_action, is_personal
from minpath.models.urls.hidden import is_hidden
from minpath.models.urls.pages import stems_of
from minpath.models.urls.searches import is_search

_REMEMBERED = 8192  # visitors can ask for any number of URLs
_TAG = r"([a-z]{2})(?:[-_][a-z]{2,4})?(?=[/?&]|$)"
_IN_PATH = re.compile(f"/{_TAG}")
_IN_QUERY = re.compile(rf"[?&](?:\w*lang(?:uage|code)?|locale|lng|hl)={_TAG}")


class _Facts(NamedTuple):
    no_block: str  # why it carries none; empty if it may
    language: str


class _FactsByPage:
    """Judges each page once: by the crawl if it read the page, or else by the pages near it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._known: dict[str, _Facts] = {}
        self._new: dict[str, _Facts] = {}
        # The languages of the public pages at each path, in each folder and below each stem.
        self._at: dict[str, set[str]] = defaultdict(set)
        self._in: dict[str, set[str]] = defaultdict(set)
        self._below: dict[str, set[str]] = defaultdict(set)
        for page, entry in catalog.entries.items():
            if _is_public(entry):
                path, languages = _path(page), {entry.language} - {""}
                self._at[path] |= languages
                if path:  # /de/ is in German, which says nothing of the pages beside it
                    named = _IN_PATH.findall(_last(path).lower())
                    self._in[_folder(path)] |= languages.difference(named)
                for stem in stems_of(page) if languages else ():
                    self._below[stem] |= languages

    def of(self, page: str) -> _Facts:
        cache = self._known if page in self._catalog.entries else self._new
        facts = cache.get(page)
        if facts is None:
            if len(self._new) >= _REMEMBERED:
                self._new.clear()
            facts = cache[page] = self._judge(page)
        return facts

    def _judge(self, page: str) -> _Facts:
        entry = self._catalog.entries.get(page)
        if not self._catalog.is_crawled:
            return _Facts("", entry.language if entry else "")
        if entry is None and is_hidden(page):  # as in a fit; serving judges the URL itself
            return _Facts("", "")
        if entry and objections.bars_a_block(entry.barred):
            return _Facts(entry.barred, entry.language)
        personal = objections.PERSONAL if is_personal(page) else ""
        if entry and entry.barred not in objections.UNREAD:
            return _Facts(personal, entry.language)
        languages = self._languages_near(page)
        not_beside = "" if entry and entry.listed else self._why_not_beside(page)
        if len(languages) > 1:
            return _Facts(personal or not_beside or objections.UNKNOWN_LANGUAGE, "")
        return _Facts(personal or not_beside, next(iter(languages), ""))

    def _why_not_beside(self, page: str) -> str:
        path, entries = _path(page), self._catalog.entries
        if is_action(page):
            return objections.ACTION
        if not self._catalog.unlinked.isdisjoint(map(digest_of, (page, page.partition("?")[0]))):
            return objections.UNDISCOVERED
        for stem in stems_of(page)[:-1]:
            for above in (entries.get(stem), entries.get(f"{stem}/")):
                if above and above.barred in objections.PRIVATE:
                    return objections.UNDER_PRIVATE
        return "" if path in self._at or _folder(path) in self._in else objections.NO_NEIGHBOUR

    def _languages_near(self, page: str) -> set[str]:
        """The one that its URL names, or else those of the nearest pages that give one."""
        path = _path(page)
        asked = set(_IN_QUERY.findall(page.lower()))
        named = self._below.get("", set()).intersection(_IN_PATH.findall(path.lower()))
        folder = _folder(path)
        near = (asked, named, self._at.get(path), self._in.get(folder), self._at.get(folder))
        return next(filter(None, (*near, *map(self._below.get, stems_of(page)))), set())


def _is_public(entry: Entry) -> bool:
    if entry.barred in objections.UNREAD:
        return entry.listed
    return not objections.bars_a_block(entry.barred)


def _path(page: str) -> str:
    return page.partition("?")[0].rstrip("/")


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _last(path: str) -> str:
    return path.removeprefix(_folder(path))


@dataclass(frozen=True)
class Gate:
    catalog: Catalog
    offer_linked: bool = False

    def why_barred(self, page: str) -> str:
        """Empty if the page may be offered at all."""
        entry = self.catalog.entries.get(page)
        return UNDISCOVERED if entry is None else entry.barred

    def why_no_block(self, page: str) -> str:
        """Empty if the page may carry a block."""
        return self._facts.of(page).no_block

    def language_of(self, page: str) -> str:
        """A page that the crawl did not read has its neighbours' language. Empty if unknown."""
        return self._facts.of(page).language

    def why_withheld(self, page: str, shortcut: str) -> str:
        """Empty if `shortcut` may be offered on `page`."""
        no_block, language = self._facts.of(page)
        if reason := self.why_barred(shortcut):
            return reason
        if no_block:
            return on_this_page(no_block)
        there = self.catalog.entries[shortcut]
        if language and there.language and language != there.language:
            return OTHER_LANGUAGE
        return ALREADY_LINKED if self.is_in_plain_sight(page, shortcut) else ""

    def is_in_plain_sight(self, page: str, shortcut: str) -> bool:
        """Whether the crawl found a link that the shortcut would only repeat."""
        return not self.offer_linked and self.catalog.link_taps(page, shortcut) == 1

    def taps(self, page: str, following: str) -> int:
        """What a step of a trail costs. One that no known link explains costs a tap.

        A search result costs another, since it has to be found among the others.
        """
        return self.catalog.link_taps(page, following) or 1 + is_search(page)

    def allows(self, page: str, shortcut: str) -> bool:
        return not self.why_withheld(page, shortcut)

    @cached_property
    def _facts(self) -> _FactsByPage:
        return _FactsByPage(self.catalog)
