"""What the traffic and the last crawl add: which URLs are worth a request, and which are barred."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from minpath.models.errors import MinPathError
from minpath.models.site import objections
from minpath.models.site.catalog import Catalog, digest_of
from minpath.models.trails.networks import SEVERAL, people_by_page
from minpath.models.trails.steps import Visit
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.actions import Acts, acts, is_personal
from minpath.models.urls.hidden import digest_in, is_hidden, keyed_digest, looks_secret
from minpath.models.urls.searches import is_search
from minpath.training.crawl.aliases import bare


def with_traffic_verdicts(catalog: Catalog, traffic: Traffic, min_people: int) -> Catalog:
    """The catalog with the traffic's verdicts added to the crawl's."""
    people, too_few = people_by_page(traffic.visits), objections.too_few_people(min_people)
    verdicts = {page: too_few for page in catalog.entries if people[page] < min_people}
    verdicts.update((catalog.canonical(page), objections.GUARDED) for page in traffic.guarded)
    barred = catalog.barring(verdicts)
    # People reach these by a form, or by a link that strangers do not get: a checkout, say.
    # A search is reached by a form too, but it is a way to a page and no task under way.
    searches = {name for page in filter(is_search, people) for name in (page, _path(page))}
    unlinked = (
        page for page in people.keys() - {*catalog.entries, *searches} if not is_hidden(page)
    )
    barred.unlinked = frozenset(digest_of(page) for page in unlinked if people[page] >= min_people)
    return barred


def _path(page: str) -> str:
    return page.partition("?")[0]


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


class Times(NamedTuple):
    """When people were shown a page."""

    first: float
    mean: float


def _times_shown(visits: Iterable[Visit]) -> dict[str, Times]:
    firsts: dict[str, float] = {}
    totals: dict[str, float] = {}
    counts: Counter[str] = Counter()
    for step in (step for visit in visits for step in visit.steps if step.requested):
        firsts.setdefault(step.page, step.time)
        totals[step.page] = totals.get(step.page, 0) + step.time
        counts[step.page] += 1
    return {page: Times(first, totals[page] / counts[page]) for page, first in firsts.items()}


@dataclass(frozen=True)
class Interest:
    """What the logs and the last crawl tell this one."""

    views: Mapping[str, int]  # people, by page
    guarded: Set[str] = frozenset()
    moved: Set[str] = frozenset()  # they answered people with a permanent redirect
    known: Mapping[str, str] = field(default_factory=dict)  # the last crawl's targets, by page
    rare: Set[str] = frozenset()  # too few people viewed them to show that they are no actions
    claimed: Set[str] = frozenset()  # those of them for which there is only a client's word
    keys: Set[str] = frozenset()  # of the hidden names in `views`
    times: Mapping[str, Times] = field(default_factory=dict)
    previous: Catalog | None = None
    goals: tuple[str, ...] = ()  # the operator's patterns

    @classmethod
    def of(
        cls, traffic: Traffic, previous: Catalog | None, min_people: int, keys: Set[str]
    ) -> "Interest":
        views = people_by_page(traffic.visits)
        known = {}
        if previous is not None:
            known = {page: page for page in previous.aliases if page in views or "?" not in page}
            known |= {url: url for url, page in previous.aliases.items() if is_hidden(page)}
            known |= {page: previous.entries[page].href for page in previous.pages_in_use()}
        common = [page for page, people in views.items() if people >= min_people]
        rare = set(map(bare, views)).difference(map(bare, (*common, *known, *traffic.moved)))
        claimed = rare.difference(map(bare, views.keys() - traffic.claimed))
        times = _times_shown(traffic.visits)
        return cls(
            views, traffic.guarded, traffic.moved, known, rare, claimed, keys, times, previous
        )

    def former_pages(self) -> list[str]:
        """URLs that may have moved: goals, and those that showed a page and then redirected."""
        shown = (page for page in self.moved if self.views.get(page, 0) >= SEVERAL)
        named = (goal.removesuffix("$") for goal in self.goals if "*" not in goal)
        safe = (page for page in named if acts(page) is Acts.NO and not is_personal(page))
        pages = {*shown, *safe}
        return sorted(page for page in pages if not (is_hidden(page) or looks_secret(page)))

    def were_apart(self, page: str, other: str) -> bool:
        """Whether two URLs were different pages at one time, so that neither is the other moved."""
        if bare(page) == bare(other):
            return False
        if previous := self.previous:
            if previous.canonical(page) == previous.canonical(other):
                return False
            if previous.is_other_page(page, other):
                return True
        # A cache may show a page for a while after it has moved, so its last view proves nothing.
        times = self.times
        return page in times and other in times and times[other].first < times[page].mean

    def wants(self, page: str) -> bool:
        return page in self.known or page in self.moved or self.name_of(page) in self._viewed

    def name_of(self, page: str) -> str:
        """As the sets above have it. A link to /docs may be how people came to view /docs/."""
        if self._hidden and bare(page) not in self._viewed:
            names = (self._hidden.get(keyed_digest(key, page)) for key in self.keys)
            page = next(filter(None, names), page)
        return bare(page)

    @cached_property
    def _viewed(self) -> frozenset[str]:
        return frozenset(map(bare, self.views))

    @cached_property
    def _hidden(self) -> dict[str, str]:
        return {digest_in(name): name for name in self.views if is_hidden(name)}
