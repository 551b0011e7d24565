"""The list of blocks, as /shortcuts, /shortcuts.json and `minpath suggest` give it."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from minpath.models.offers.coverage import SOME_PAGE, possible_on
from minpath.models.offers.policy import Policy, why_not_offered
from minpath.models.offers.selection import Offer
from minpath.models.offers.site_model import SiteModel
from minpath.models.urls.hidden import is_hidden
from minpath.models.urls.pages import split_url
from minpath.proxy.upkeep.index import IndexLine, searchable, title_of

MOST_WORDS = 10
_MOST_OTHERS = 10


@dataclass(frozen=True)
class Query:
    search: str = ""
    only_new: bool = False
    offset: int = 0
    limit: int = sys.maxsize


@dataclass(frozen=True)
class ListedShortcut:
    page: str
    href: str
    label: str
    shown: int
    taken: int
    chance: float | None = None
    savings: float | None = None
    pinned: bool = False
    trending: bool = False
    new: bool = False  # the last model did not offer it here
    after: str = ""  # where a visitor must come from to get it, if anywhere; or SOME_PAGE


@dataclass(frozen=True)
class Row:
    page: str
    href: str
    title: str
    views: int  # in the journal
    views_in_logs: int  # that the model learned from
    shortcuts: list[ListedShortcut]
    also_shown: list[ListedShortcut]  # in the journal's time, but in none of the blocks above


@dataclass(frozen=True)
class Listing:
    total: int  # pages that match
    new: int  # those of them with a new shortcut
    counted_since: str | None  # the journal's first day
    pages: list[Row]


def listing(
    lines: Iterable[str],
    since: str | None,
    model: SiteModel | None,
    count: int,
    policy: Policy,
    query: Query,
) -> Listing:
    """`lines` are an index's. A page may have lost its block since it was indexed."""
    urls = [split_url(word) or ("", word) for word in query.search.split()]
    wanted = [searchable(target) for _, target in urls]
    total, new, rows = 0, 0, []
    for line in lines:
        mark, words, rest = line.split("\t")
        if not all(word in words for word in wanted):
            continue
        new += mark == "1"
        if mark == "1" or not query.only_new:
            if query.offset <= total < query.offset + query.limit:
                rows.append(_row(IndexLine(*json.loads(rest)), model, count, policy))
            total += 1
    listed = [row for row in rows if row.shortcuts]
    return Listing(total - len(rows) + len(listed), new, since, listed)


def _row(line: IndexLine, model: SiteModel | None, count: int, policy: Policy) -> Row:
    entries, page, counts = model.catalog.entries if model else {}, line.page, line.counts
    shortcuts = [
        ListedShortcut(
            *(offer.page, offer.href, offer.label),
            *counts.pop(offer.page, (0, 0)),
            chance=offer.chance and round(offer.chance, 3),
            savings=_savings_of(offer),
            pinned=offer.pinned,
            trending=offer.trending,
            new=offer.page in line.new,
            after=SOME_PAGE if is_hidden(before) else before,
        )
        for offer, before in possible_on(model, page, line.befores, count, policy)
    ]
    others = [
        ListedShortcut(to, entries[to].href, title_of(model, to, policy), *counts[to])
        for to in sorted(counts, key=counts.__getitem__, reverse=True)
        if to in entries and not entries[to].barred and not policy.why_withdrawn(to)
        if not why_not_offered(model, to, policy)
    ]
    href, title = entries[page].href if page in entries else page, title_of(model, page, policy)
    return Row(page, href, title, line.views, line.views_in_logs, shortcuts, others[:_MOST_OTHERS])


def _savings_of(offer: Offer) -> float | None:
    """None for a pin or a trending page for which the model has no figure."""
    is_learned = offer.savings or not (offer.pinned or offer.trending)
    return round(offer.savings, 2) if is_learned else None
