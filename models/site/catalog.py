"""What an anonymous crawl knows of the site: its pages, their labels and their links."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from copy import copy
from hashlib import blake2b
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minpath.models.site.objections import REPLACED, bars_a_block

ORIGIN = "origin"  # the door of a crawl that went round whatever stands in front of the origin
NO_DOOR = "none"  # of a catalog that is too old to vouch for any page, as after a rollback


class Entry(NamedTuple):
    href: str  # the target as the site spells it, starting with /
    label: str = ""
    language: str = ""  # the primary subtag, such as "en"; empty when the page does not say
    barred: str = ""  # why it may not be offered, in plain words; empty when it may
    timed: bool = False  # it reloads itself on a timer
    html: bool = True  # False when it answered with something else, such as an image
    menu_taps: int = 0  # what its link usually costs, if nearly every page has one
    listed: bool = False  # a sitemap or start_urls names it
    viewed: bool = False  # by somebody in the logs
    own_label: str = ""  # from the page alone, if a crawl of the origin took `label` from a link
    title: str = ""  # whole, so that a check can tell that it has changed

    def label_behind(self, front_door: str) -> str:
        """A front door may guard the page whose link gave the label."""
        return (front_door and self.own_label) or self.label


class LinkGraph(NamedTuple):
    """All links as a model file has them: those of each page that was read, in turn."""

    counts: dict[str, int]
    targets: NDArray[np.uint32]  # places in `entries`, rising within a page
    taps: NDArray[np.uint8]


class Catalog:
    """Every URL that the crawl discovered. `links` has a key for each page that it read.

    `taps` gives what each of those links costs on a phone, in their order. By default it is 1.
    """

    def __init__(
        self,
        entries: Mapping[str, Entry],
        links: Mapping[str, Iterable[str]],
        aliases: Mapping[str, str],
        door: str = "",
        unlinked: Iterable[str] = (),
        inline_door: str = "",
        taps: Mapping[str, Iterable[int]] | None = None,
    ) -> None:
        # The public URL that the crawl went through, ORIGIN or NO_DOOR. Empty with no crawl.
        self.door = door
        # Digests of pages that several people viewed although no public link leads there.
        self.unlinked = frozenset(unlinked)
        # Where it went, if the Content-Security-Policy of every page there allowed a <style>.
        self.inline_door = inline_door
        self.entries = entries
        self.aliases = aliases
        self._aliased = frozenset(aliases.values())
        # Menus repeat on every page, so links are kept as sorted numbers: 4 bytes each.
        self._pages = list(entries)
        self._numbers = {page: number for number, page in enumerate(self._pages)}
        self._links: dict[str, array[int]] = {}
        self._taps: dict[str, bytes] = {}
        for page, others in links.items():
            numbers = map(self._numbers.__getitem__, others)
            costs = zip(numbers, taps[page] if taps else repeat(1), strict=False)
            cheapest = dict(sorted(costs, reverse=True))  # of several links to one page
            self._links[page] = array("I", reversed(cheapest))
            self._taps[page] = bytes(reversed(cheapest.values()))

    @classmethod
    def of_pages(cls, pages: Iterable[str]) -> "Catalog":
        """Stands in where there was no crawl: nothing is barred, and no link is known."""
        return cls({page: Entry(page) for page in pages}, {}, {})

    @property
    def is_crawled(self) -> bool:
        return bool(self._links)

    def canonical(self, page: str) -> str:
        return self.aliases.get(page, page)

    def was_read(self, page: str) -> bool:
        return page in self._links

    def is_other_page(self, page: str, other: str) -> bool:
        """Whether `other` was there beside `page`, so that a redirect to it is no move."""
        here, there = self.entries.get(page), self.entries.get(self.canonical(other))
        if here is None or there is None or here is there or bars_a_block(there.barred):
            return False
        return self.was_read(page) or here.barred == REPLACED

    def links_from(self, page: str) -> list[str] | None:
        """None when the crawl did not read the page."""
        numbers = self._links.get(page)
        return None if numbers is None else [self._pages[number] for number in numbers]

    def link_graph(self) -> LinkGraph:
        counts = {page: len(numbers) for page, numbers in self._links.items()}
        targets = np.frombuffer(b"".join(self._links.values()), np.uint32)
        return LinkGraph(counts, targets, np.frombuffer(b"".join(self._taps.values()), np.uint8))

    def with_link_graph(self, graph: LinkGraph) -> "Catalog":
        """A copy. Raises ValueError if the graph, which comes from a file, does not fit."""
        counts, targets, taps = graph
        pages = len(self._pages)
        sources = np.repeat(np.arange(len(counts)), list(counts.values()) or 0)
        fits = counts.keys() <= self.entries.keys() and len(sources) == len(targets) == len(taps)
        if not (
            fits and (targets < pages).all() and (np.diff(sources * pages + targets) > 0).all()
        ):
            raise ValueError("the links do not fit the pages, or are out of order")
        catalog, start = copy(self), 0
        catalog._links, catalog._taps = {}, {}
        for page, count in counts.items():
            catalog._links[page] = array("I", targets[start : start + count].tobytes())
            catalog._taps[page] = taps[start : start + count].tobytes()
            start += count
        return catalog

    def reachable_from(self, start: str) -> set[str]:
        found, ahead = {start}, [start]
        while ahead:
            new = set(self.links_from(ahead.pop()) or ()) - found
            found |= new
            ahead += new
        return found

    def pages_in_use(self) -> list[str]:
        """Those that the crawl read, and that people viewed or may be offered."""
        read = ((page, self.entries[page]) for page in self._links)
        return [page for page, entry in read if entry.viewed or not entry.barred]

    def links_to(self, page: str, other: str) -> bool | None:
        """None when either page is unknown."""
        is_known = page in self._links and other in self._numbers
        return self.link_taps(page, other) > 0 if is_known else None

    def link_taps(self, page: str, other: str) -> int:
        """What the cheapest link from one page to the other costs, or 0 if none is known."""
        numbers, wanted = self._links.get(page), self._numbers.get(other)
        if wanted is None:
            return 0
        if numbers is None:  # a page that the crawl has not read still has the site's menu
            return self.entries[other].menu_taps
        at = bisect_left(numbers, wanted)
        return self._taps[page][at] if at < len(numbers) and numbers[at] == wanted else 0

    def reloads_itself(self, page: str) -> bool:
        return page in self.entries and self.entries[page].timed

    def has_aliases(self, page: str) -> bool:
        return page in self._aliased

    def barring(self, reasons: Mapping[str, str]) -> "Catalog":
        """A copy in which these pages are barred too. An earlier reason stands, unless only
        the new one keeps blocks off the page."""
        catalog = copy(self)
        catalog.entries = {
            page: entry._replace(barred=_stricter(entry.barred, reasons.get(page, "")))
            for page, entry in self.entries.items()
        }
        return catalog


def digest_of(page: str) -> str:
    """As `unlinked` names a page."""
    return blake2b(page.encode(), digest_size=8).hexdigest()


def _stricter(earlier: str, later: str) -> str:
    return later if bars_a_block(later) and not bars_a_block(earlier) else earlier or later
