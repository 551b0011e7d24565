"""A model with all that serving needs around it. This is what a model file holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from minpath.models.catalog import Catalog
from minpath.models.crawl.gate import Gate
from minpath.models.pages import Site
from minpath.models.predictors.model import Model

VEIL = "/#"  # no page starts so


class Offer(NamedTuple):
    page: str
    href: str
    label: str
    savings: float


def veiled(page: str, catalog: Catalog) -> str:
    """The name that a model knows a page by.

    A URL that the crawl did not find may hold a secret, so a model keeps only its digest. That is
    enough to offer shortcuts on the page.
    """
    if page in catalog.entries:
        return page
    return VEIL + blake2b(page.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class SiteModel:
    model: Model  # fitted on veiled pages
    catalog: Catalog  # its `barred` holds the verdicts of the crawl and of the traffic
    site: Site
    trained_at: float  # seconds since the epoch
    trails: int
    offer_linked: bool = False
    # For each page, where its visitors most often go on to although that is not offered there.
    withheld: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.catalog, self.offer_linked)

    def offers(
        self,
        trail: Sequence[str],
        count: int,
        *,
        history: Sequence[Sequence[str]] = (),
        min_savings: float = 0.0,
        barred: Callable[[str], bool] | None = None,
    ) -> list[Offer]:
        """The best shortcuts after a trail of canonical pages. A barred page wastes no slot."""
        if not trail:
            return []
        here, gate, entries = trail[-1], self.gate, self.catalog.entries

        def unwanted(page: str) -> bool:
            return page in trail or not gate.allows(here, page) or bool(barred and barred(page))

        past = [self._veiled(pages) for pages in history]
        best = self.model.shortcuts(self._veiled(trail), count, history=past, barred=unwanted)
        return [
            Offer(page, entries[page].href, entries[page].label, savings)
            for page, savings in best
            if savings >= min_savings
        ]

    def _veiled(self, trail: Sequence[str]) -> list[str]:
        return [veiled(page, self.catalog) for page in trail]
