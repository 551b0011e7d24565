"""A predictor with all that serving needs around it. This is what a model file holds."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from functools import cache, cached_property

from minpath.models.predictors.model import Model
from minpath.models.site.catalog import Catalog, digest_of
from minpath.models.site.gate import Gate
from minpath.models.urls.hidden import hidden_name, known_places
from minpath.models.urls.pages import Site, stems_of
from minpath.models.urls.searches import is_search

_SEARCH = "?q="  # ends the name of a search, so that the gate still knows it for one


def naming_for(catalog: Catalog) -> Callable[[str], str]:
    """What a predictor is to call each page. Model files get copied, and a URL that many viewed
    may still be private. So one that the crawl did not find is only a digest in its folder."""
    public = {stem for page in catalog.entries for stem in stems_of(page)}

    @cache
    def name(page: str) -> str:
        if page in catalog.entries:
            return page
        folder = next((stem for stem in stems_of(page) if stem in public), "")
        return f"{folder}/#{digest_of(page)}{_SEARCH * is_search(page)}"

    return name


@dataclass(frozen=True)
class SiteModel:
    model: Model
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
        return page if page in self.catalog.entries else self._digests.get(digest_of(page), page)

    @cached_property
    def _digests(self) -> dict[str, str]:
        names = (name for name in self.model.pages if "/#" in name)
        return {name.partition("/#")[2].removesuffix(_SEARCH): name for name in names}

    @cached_property
    def public_places(self) -> set[str]:
        return known_places([self.site.path, *self.catalog.entries])

    @cached_property
    def as_public(self) -> "SiteModel":
        """For a client who only claims to be on a page, and must not learn whether it exists."""
        catalog = copy(self.catalog)
        catalog.unlinked = frozenset()
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        values["catalog"] = catalog
        return _PublicModel(**values)


class _PublicModel(SiteModel):
    """It takes each page that the crawl did not find for a new one, whoever has viewed it."""

    def name_of(self, page: str) -> str:
        if page in self.catalog.entries or page.partition("?")[0] in self.catalog.entries:
            return super().name_of(page)
        return hidden_name(page, "", self.public_places.__contains__)
