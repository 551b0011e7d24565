"""Finding every page that has a block, so that the list can be sorted and searched.

The index holds no more than that needs. What the list shows of a page is worked out when it is
asked for, with all that the worker then knows.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from minpath.models.offers.coverage import Approaches, known_pages, possible_on
from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.proxy.upkeep.counts import Key, views_in
from minpath.reports.wording import readable

_FEWEST_LOST = 3
_LOST_NAMED = 5

Targets = Mapping[str, Sequence[str]]  # the learned shortcuts on each page


class IndexLine(NamedTuple):
    """One page of the list. In the file it follows a mark for `new`, and the words to search."""

    page: str
    views: int  # in the journal
    views_in_logs: int
    befores: list[str]  # the pages from which a visitor gets other shortcuts here
    new: list[str]  # the shortcuts that the previous model did not offer here
    counts: dict[str, tuple[int, int]]  # how often each was shown, and taken


class _Found(NamedTuple):
    befores: list[str]
    targets: list[str]  # learned
    pinned: list[str]
    words: str


class Index:
    """Of one model and policy. `earlier` is what the previous model offered, if that is known."""

    def __init__(
        self, model: SiteModel | None, count: int, policy: Policy, earlier: Targets | None = None
    ) -> None:
        self.earlier = earlier
        self._model, self._count, self._policy = model, count, policy
        self._approaches = Approaches(model) if model else None
        self._views = model.views if model else {}
        self._found: dict[str, _Found | None] = {}  # None for a page without a block
        self._known = set(known_pages(model, policy))
        self._waiting = sorted(self._known, key=lambda page: self._views.get(page, 0))

    @property
    def complete(self) -> bool:
        return not self._waiting

    def grow(self, pages: int | None = None) -> "Index":
        """By so many of the model's pages, busiest first, or by all."""
        for _ in range(min(pages or len(self._waiting), len(self._waiting))):
            page = self._waiting.pop()
            self._found[page] = self._look_at(page)
        return self

    def targets(self) -> Targets:
        return {page: found.targets for page, found in self._found.items() if found}

    def offers(self) -> Iterator[tuple[str, list[str]]]:
        """Each page with all of its shortcuts, the busiest in the logs first."""
        for page in sorted(self._found, key=lambda page: -self._views.get(page, 0)):
            if found := self._found[page]:
                yield page, found.pinned + found.targets

    def new_targets(self) -> set[str]:
        """Those that the previous model offered nowhere."""
        if self.earlier is None:
            return set()
        return {*chain(*self.targets().values())} - {*chain(*self.earlier.values())}

    def lost_blocks(self) -> str:
        """In words, if most of the pages that had a block under the previous model have none."""
        had = [page for page, targets in (self.earlier or {}).items() if targets]
        lost = [page for page in had if not self._found.get(page)]
        if not self.complete or len(lost) < _FEWEST_LOST or 2 * len(lost) <= len(had):
            return ""
        lost.sort(key=lambda page: -self._views.get(page, 0))
        return (
            f"Since the latest training, {len(lost):,} of the {len(had):,} pages that had "
            f"shortcuts have none, such as {', '.join(map(readable, lost[:_LOST_NAMED]))}. Check "
            "one of them below: a new theme or menu is a common cause. minpath rollback brings "
            "back the previous model."
        )

    def lines(self, counts: Mapping[Key, int]) -> list[str]:
        """Busiest first. Pages that only the journal knows are in it while the journal has them."""
        views = views_in(counts)
        for page in self._found.keys() - self._known - views.keys():
            del self._found[page]
        for page in views.keys() - self._known - self._found.keys():
            self._found[page] = self._look_at(page)
        links: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        for (what, page, target), count in counts.items():
            if what == "shown" and count > 0:
                links[page][target] = count, counts.get(("taken", page, target), 0)

        def rank(page: str) -> tuple[int, int, int, str]:
            return -views.get(page, 0), -self._views.get(page, 0), len(page), page

        lines = []
        for page in sorted(self._found, key=rank):
            if found := self._found[page]:
                old = found.targets if self.earlier is None else self.earlier.get(page, ())
                new = [target for target in found.targets if target not in old]
                figures = views.get(page, 0), self._views.get(page, 0)
                line = IndexLine(page, *figures, found.befores, new, links.get(page, {}))
                lines.append(f"{bool(new):d}\t{found.words}\t{json.dumps(line)}\n")
        return lines

    def _look_at(self, page: str) -> _Found | None:
        befores = self._approaches.to(page) if self._approaches else []
        links = possible_on(self._model, page, befores, self._count, self._policy)
        if not links:
            return None
        texts = [page, title_of(self._model, page, self._policy)]
        texts += [text for offer, _ in links for text in (offer.href, offer.label)]
        return _Found(
            [*dict.fromkeys(before for _, before in links if before)],
            [offer.page for offer, _ in links if not offer.pinned],
            [offer.page for offer, _ in links if offer.pinned],
            searchable(" ".join(texts)),
        )


def title_of(model: SiteModel | None, page: str, policy: Policy) -> str:
    entry = model.catalog.entries.get(page) if model else None
    crawled = entry.label_behind(policy.front_door) if entry else ""
    return policy.choices.under(model).labels.get(page) or crawled


def searchable(text: str) -> str:
    return " ".join(unquote(text).casefold().encode(errors="replace").decode().split())
