"""A predictor with all that serving needs around it. This is what a model file holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from minpath.models.predictors.model import Model
from minpath.models.site.catalog import Catalog
from minpath.models.site.gate import Gate
from minpath.models.site.veil import digest_in, digest_of
from minpath.models.urls.pages import Site


@dataclass(frozen=True)
class SiteModel:
    model: Model  # fitted on veiled pages
    catalog: Catalog  # its `barred` holds the verdicts of the crawl and of the traffic
    site: Site = field(default_factory=Site)
    trained_at: float = 0.0  # seconds since the epoch
    trails: int = 0
    offer_linked: bool = False
    # For each page, where its visitors most often go on to although that is not offered there.
    withheld: Mapping[str, Sequence[str]] = field(default_factory=dict)
    views: Mapping[str, int] = field(default_factory=dict)  # of the catalog's pages, in the logs

    @classmethod
    def behind(cls, gate: Gate | None, model: Model) -> "SiteModel":
        """With no crawl to say otherwise, every page that the model knows may be offered."""
        if gate is None:
            return cls(model, Catalog.of_pages(model.pages))
        return cls(model, gate.catalog, offer_linked=gate.offer_linked)

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.catalog, self.offer_linked)

    def name_of(self, page: str) -> str:
        """What the predictor calls a page. A new one keeps its URL, and gets its folder's row."""
        return page if page in self.catalog.entries else self._veiled.get(digest_of(page), page)

    @cached_property
    def _veiled(self) -> dict[str, str]:
        return {digest: name for name in self.model.pages if (digest := digest_in(name))}
