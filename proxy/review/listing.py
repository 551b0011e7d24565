"""The list of blocks, as /shortcuts, /shortcuts.json and `minpath suggest` give it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from minpath.models.coverage import SOME_PAGE, Possible, possible_on
from minpath.models.pages import split_url
from minpath.models.policy import Policy, why_not_offered
from minpath.models.site_model import SiteModel
from minpath.models.veil import digest_in
from minpath.proxy.review.indexing import (
    earlier_targets,
    searchable,
    title_of,
)
from minpath.proxy.review.ledger import Ledger

MOST_WORDS = 10
_MOST_OTHERS = 10


@dataclass(frozen=True)
class Query:
    search: str = ""
    only_new: bool = False
    offset: int = 0
    limit: int = -1  # no limit


@dataclass(frozen=True)
class Shortcut:
    page: str
    href: str
    label: str
    shown: int
    taken: int
    chance: float | None = None
    savings: float | None = None
    pinned: bool = False
    new: bool = False  # the last model did not offer it here
    after: str = ""  # where a visitor must come from to get it, if anywhere; or SOME_PAGE


@dataclass(frozen=True)
class Row:
    page: str
    href: str
    title: str
    views: int  # in the journal
    views_in_logs: int  # that the model learned from
    shortcuts: list[Shortcut]
    also_shown: list[Shortcut]  # in the journal's time, but in none of the blocks above


@dataclass(frozen=True)
class Listing:
    total: int  # pages that match
    new: int  # those of them with a new shortcut
    counted_since: str | None  # the journal's first day
    pages: list[Row]


def listing(
    ledger: Ledger, model: SiteModel | None, count: int, policy: Policy, query: Query
) -> Listing:
    urls = [split_url(word) or ("", word) for word in query.search.split()]
    words = [searchable(target) for _, target in urls]
    matching = "words IS NOT NULL" + " AND instr(words, ?)" * len(words)
    total, new = ledger.execute(
        f"SELECT count(*), total(new) FROM pages WHERE {matching}", words
    ).fetchone()
    found = ledger.execute(
        "SELECT page, coalesce(views, 0), coalesce(views_in_logs, 0), befores "
        f"FROM pages LEFT JOIN totals USING (page) WHERE {matching} AND new >= ? "
        "ORDER BY 2 DESC, 3 DESC, length(page), page LIMIT ? OFFSET ?",
        [*words, query.only_new, query.limit, query.offset],
    ).fetchall()
    rows = list(_rows(ledger, model, count, policy, found))
    total = (int(new) if query.only_new else total) - (len(found) - len(rows))
    since = ledger.execute("SELECT min(day) FROM days").fetchone()[0]
    return Listing(total, int(new), since, rows)


def _rows(
    ledger: Ledger,
    model: SiteModel | None,
    count: int,
    policy: Policy,
    found: list[tuple[str, int, int, str]],
) -> Iterator[Row]:
    """A page may have lost its block since it was indexed."""
    entries, has_earlier = model.catalog.entries if model else {}, ledger.fact("has_earlier")
    counted = "SELECT target, sum(shown), sum(taken) FROM links WHERE page = ? GROUP BY target"
    for page, views, views_in_logs, befores in found:
        links = possible_on(model, page, json.loads(befores), count, policy)
        if not links:
            continue
        counts = {to: (shown, taken) for to, shown, taken in ledger.execute(counted, (page,))}
        earlier = earlier_targets(ledger, page) if has_earlier else None
        shortcuts = [
            _shortcut(link, counts.pop(link.offer.page, (0, 0)), earlier) for link in links
        ]
        others = [
            Shortcut(to, entries[to].href, title_of(model, to, policy), *counts[to])
            for to in sorted(counts, key=counts.__getitem__, reverse=True)
            if to in entries and not entries[to].barred and to not in policy.withdrawn
            if not why_not_offered(model, to, policy)
        ]
        href, title = entries[page].href if page in entries else page, title_of(model, page, policy)
        yield Row(page, href, title, views, views_in_logs, shortcuts, others[:_MOST_OTHERS])


def _shortcut(link: Possible, counts: tuple[int, int], earlier: set[str] | None) -> Shortcut:
    offer, before = link
    return Shortcut(
        *(offer.page, offer.href, offer.label),
        *counts,
        chance=offer.chance and round(offer.chance, 3),
        savings=round(offer.savings, 2) if offer.savings or not offer.pinned else None,
        pinned=offer.pinned,
        new=earlier is not None and not offer.pinned and offer.page not in earlier,
        after=SOME_PAGE if digest_in(before) else before,
    )
