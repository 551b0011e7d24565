"""Finding every page that has a block, so that the list can be sorted and searched.

The index holds no more than that needs. What the list shows of a page is worked out when it is
asked for, by `possible_on`, with all that the proxy then knows.
"""

import json
from collections.abc import Iterable
from urllib.parse import unquote

from minpath.models.coverage import Approaches, Possible, known_pages, possible_on
from minpath.models.policy import Policy
from minpath.models.site_model import SiteModel
from minpath.proxy.review.ledger import Ledger

_BATCH = 1000


class Indexer:
    def __init__(self, ledger: Ledger, model: SiteModel | None, count: int, policy: Policy) -> None:
        self._ledger, self._model, self._count, self._policy = ledger, model, count, policy
        self._approaches = Approaches(model) if model else None

    def index_site(self, stamp: str) -> None:
        """Replace the index in one step. A first one grows in view, busiest pages first."""
        ledger, model = self._ledger, self._model
        trained_at, indexed = model.trained_at if model else None, ledger.fact("trained_at")
        if indexed is not None and indexed != trained_at:
            ledger.execute("DELETE FROM earlier_offers")
            ledger.execute("INSERT INTO earlier_offers SELECT * FROM offers")
            ledger.note(has_earlier=True)
        ledger.execute("DELETE FROM pages")
        ledger.execute("DELETE FROM offers")
        views = model.views if model else {}
        known = dict.fromkeys(known_pages(model, self._policy))
        pages = sorted(known, key=lambda page: -views.get(page, 0))
        for start in range(0, len(pages), _BATCH):
            self._index((page, views.get(page, 0)) for page in pages[start : start + _BATCH])
            if ledger.fact("stamp") is None:
                ledger.commit()
        ledger.note(stamp=stamp, trained_at=trained_at)
        self.index_viewed()

    def index_viewed(self) -> None:
        """Add the pages that only the journal knows."""
        unseen = "SELECT page, NULL FROM totals WHERE page NOT IN (SELECT page FROM pages)"
        self._index(self._ledger.execute(unseen).fetchall())
        self._ledger.note(
            listed=self._ledger.execute("SELECT count(words) FROM pages").fetchone()[0]
        )
        self._ledger.commit()

    def _index(self, pages: Iterable[tuple[str, int | None]]) -> None:
        ledger, model = self._ledger, self._model
        has_earlier = ledger.fact("has_earlier", False)
        for page, views in pages:
            befores = self._approaches.to(page) if self._approaches else []
            links = possible_on(model, page, befores, self._count, self._policy)
            targets = {offer.page for offer, _ in links if not offer.pinned}
            new = has_earlier and not targets <= earlier_targets(ledger, page)
            needed = json.dumps([*dict.fromkeys(before for _, before in links if before)])
            words = self._words(page, links) if links else None
            ledger.execute(
                "INSERT INTO pages VALUES (?,?,?,?,?)", (page, views, new, needed, words)
            )
            ledger.executemany("INSERT INTO offers VALUES (?, ?)", [(page, to) for to in targets])

    def _words(self, page: str, links: list[Possible]) -> str:
        texts = [page, title_of(self._model, page, self._policy)]
        texts += [text for offer, _ in links for text in (offer.href, offer.label)]
        return searchable(" ".join(texts))


def earlier_targets(ledger: Ledger, page: str) -> set[str]:
    rows = ledger.execute("SELECT target FROM earlier_offers WHERE page = ?", (page,))
    return {target for (target,) in rows}


def title_of(model: SiteModel | None, page: str, policy: Policy) -> str:
    entry = model.catalog.entries.get(page) if model else None
    return policy.choices.under(model).labels.get(page) or (
        entry.label_behind(policy.front_door) if entry else ""
    )


def searchable(text: str) -> str:
    return unquote(text).casefold().encode(errors="replace").decode()
