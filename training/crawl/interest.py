"""What the traffic and the last crawl add: which URLs are worth a request, and which are barred."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from minpath.models.errors import MinPathError
from minpath.models.site import objections
from minpath.models.site.catalog import Catalog
from minpath.models.site.veil import digest_of
from minpath.models.trails.influence import FEWEST_NETWORKS
from minpath.models.trails.steps import Visit
from minpath.models.trails.traffic import Traffic
from minpath.training.crawl.aliases import bare


def people_by_page(visits: Iterable[Visit]) -> Counter[str]:
    """How many people viewed each page. A visit by nobody known is a person of its own.

    Those who came by a pin are left out: they did not look for the page.
    """
    seen: dict[Hashable, set[str]] = defaultdict(set)
    for visit in visits:
        person = visit.steps[0] if visit.visitor is None else visit.visitor
        seen[person].update(step.page for step in visit.steps if not step.by_pin)
    return Counter(page for pages in seen.values() for page in pages)


def judged(catalog: Catalog, traffic: Traffic, min_people: int) -> Catalog:
    """The catalog with the traffic's verdicts added to the crawl's."""
    people, too_few = people_by_page(traffic.visits), objections.too_few_people(min_people)
    verdicts = {page: too_few for page in catalog.entries if people[page] < min_people}
    verdicts.update((catalog.canonical(page), objections.GUARDED) for page in traffic.guarded)
    judged = catalog.barring(verdicts)
    # People reach these by a form, or by a link that strangers do not get: a checkout, say.
    unlinked = (page for page in people if page not in catalog.entries)
    judged.unlinked = frozenset(digest_of(page) for page in unlinked if people[page] >= min_people)
    return judged


def check_not_lost(catalog: Catalog, previous: Catalog) -> None:
    """Refuse a crawl that lost most pages of the one before, as it does during maintenance."""
    before = previous.pages_in_use()
    kept = {catalog.canonical(page) for page in before if _survives(page, catalog, previous)}
    if 2 * len(kept) < len(before):
        raise MinPathError(
            f"The crawl found only {len(kept):,} of the {len(before):,} pages that the current "
            "model knows, so that model stays: check for a maintenance page or a firewall, or "
            "remove the model file if the site has really changed."
        )


def _survives(page: str, catalog: Catalog, previous: Catalog) -> bool:
    now = catalog.canonical(page)
    links = catalog.links_from(now)
    if links is None:
        entry = catalog.entries.get(now)
        return entry is not None and entry.barred in (objections.OVER_BUDGET, objections.EXCLUDED)
    # A notice served in place of every page answers 200, but leads nowhere.
    return bool(links) or not previous.links_from(page)


@dataclass(frozen=True)
class Interest:
    """What the logs and the last crawl tell this one. Logs alone never make it fetch a URL."""

    views: Mapping[str, int]  # people, by page
    guarded: Set[str] = frozenset()
    moved: Set[str] = frozenset()  # they answered people with a permanent redirect
    known: Mapping[str, str] = field(default_factory=dict)  # the last crawl's targets, by page
    # Pages whose views one client may have made up, by a Referer or by the script's endpoint.
    unverified: Set[str] = frozenset()

    @classmethod
    def of(cls, traffic: Traffic, previous: Catalog | None, min_people: int) -> "Interest":
        views = people_by_page(traffic.visits)
        known = {}
        if previous is not None:
            known = {page: page for page in previous.aliases if page in views}
            known |= {page: previous.entries[page].href for page in previous.pages_in_use()}
        verified = _widely_viewed(traffic.visits, views, min_people)
        unverified = set(map(bare, views)).difference(
            map(bare, (*verified, *known, *traffic.moved))
        )
        return cls(views, traffic.guarded, traffic.moved, known, unverified)

    def wants(self, page: str) -> bool:
        """A link to /docs or /docs/index.html may be how people came to view /docs/."""
        return page in self.known or page in self.moved or bare(page) in self._viewed

    def doubts(self, page: str) -> bool:
        return bare(page) in self.unverified

    @cached_property
    def _viewed(self) -> frozenset[str]:
        return frozenset(map(bare, self.views))


def _widely_viewed(visits: Sequence[Visit], views: Mapping[str, int], min_people: int) -> set[str]:
    """The pages that enough people viewed, from more than one network if networks tell."""
    enough = {page for page, people in views.items() if people >= min_people}
    if len({visit.network for visit in visits}) < FEWEST_NETWORKS:
        return enough
    networks: dict[str, set[int | None]] = defaultdict(set)
    for visit in visits:
        for step in visit.steps:
            if len(seen := networks[step.page]) < 2:
                seen.add(visit.network)
    return {page for page in enough if len(networks[page]) > 1 or None in networks[page]}
