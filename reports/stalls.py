"""Pages by their stalls, and the attempt curves of the worst. `Step` decides what a stall is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

from minpath.models.refresh.chain import Chances, RefreshChain
from minpath.models.refresh.first_arrivals import FirstArrivals, first_arrivals
from minpath.models.trails.steps import Patience, Visit
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.hidden import without_label

LAST_ATTEMPT = 8
_CLEAN_VIEWS = 10  # added for the ranking, since 1 failure in 1 view says little


@dataclass(slots=True)
class PageCounts:
    views: int = 0
    refreshes: int = 0
    failures: int = 0  # requests
    failed_views: int = 0  # views that met a stall, with a failure among their requests
    # Views that met a stall, by how the visitor took it.
    faithful: int = 0
    partially_impatient: int = 0
    completely_impatient: int = 0

    @property
    def stalls(self) -> int:
        return self.faithful + self.partially_impatient + self.completely_impatient


@dataclass(frozen=True)
class Stalls:
    """Of known pages. A file that is fetched twice looks like a refresh, and is no stall."""

    totals: PageCounts
    worst: list[str]
    unlisted: int  # pages that stalled, and are not among the worst
    unproven: PageCounts  # of the URLs that nothing shows to be pages


@dataclass(frozen=True)
class Attempts:
    page: str
    chances: Chances
    curves: dict[Patience, list[float]]  # the chance of being on the page, from attempt 0
    first_arrivals: dict[Patience, FirstArrivals]


def page_counts(traffic: Traffic, journal: Iterable[Visit]) -> dict[str, PageCounts]:
    """Every URL that was requested. Known pages come first: by failures, stalls, then views."""
    pages: dict[str, PageCounts] = defaultdict(PageCounts)
    for visit in traffic.visits:
        for step in filter(attrgetter("requested"), visit.steps):
            # A folder's hidden pages count as one, as when each visitor has their own checkout.
            counts = pages[without_label(step.page) if traffic.is_page(step.page) else step.page]
            counts.views += 1
            counts.refreshes += step.refreshes
            counts.failures += step.failures
            kind = step.patience
            counts.failed_views += kind is not None and step.failures > 0
            counts.faithful += kind is Patience.FAITHFUL
            counts.partially_impatient += kind is Patience.PARTIALLY_IMPATIENT
            counts.completely_impatient += kind is Patience.COMPLETELY_IMPATIENT
    for page in _clean_bounces(traffic.visits, journal):
        pages[page].views += 1

    def rank(page: str) -> tuple[bool, float, int, int, str]:
        counts = pages[page]
        # Their number times their share: a broken page outranks a busy one's odd failures.
        failing = counts.failed_views**2 / (counts.views + _CLEAN_VIEWS)
        return not traffic.is_page(page), -failing, -counts.stalls, -counts.views, page

    return {page: pages[page] for page in sorted(pages, key=rank)}


def _clean_bounces(visits: Sequence[Visit], journal: Iterable[Visit]) -> Iterator[str]:
    """The pages of one-page visits that went well, where those that failed have been counted.

    Such a visitor never returns the cookie, and is left out unless their page failed. A landing
    page that fails now and then would seem to fail always.
    """
    lone = (visit.steps[0] for visit in visits if len(visit.steps) == 1)
    failed = {step.page for step in lone if step.failures}
    counted = {visit.visitor for visit in visits} if failed else set()
    for visit in journal:
        first, *others = visit.steps
        if first.page in failed and not (others or first.patience or visit.visitor in counted):
            yield first.page


def stalls(pages: Mapping[str, PageCounts], traffic: Traffic, listed: int) -> Stalls:
    known = {page: counts for page, counts in pages.items() if traffic.is_page(page)}
    others = {page: counts for page, counts in pages.items() if page not in known}
    stalled = [page for page, counts in known.items() if counts.stalls]
    return Stalls(total(known), stalled[:listed], len(stalled[listed:]), total(others))


def total(pages: Mapping[str, PageCounts]) -> PageCounts:
    names = (field.name for field in fields(PageCounts))
    return PageCounts(*(sum(map(attrgetter(name), pages.values())) for name in names))


def attempt_curves(visits: Iterable[Visit], pages: Sequence[str]) -> list[Attempts]:
    chain = RefreshChain.estimate(visits)
    curves = {kind: chain.attempts(kind, LAST_ATTEMPT) for kind in Patience}
    return [
        Attempts(
            page,
            chain.chances(page),
            {kind: curves[kind][:, chain.states[page]].tolist() for kind in Patience},
            {kind: first_arrivals(chain, page, kind, LAST_ATTEMPT) for kind in Patience},
        )
        for page in pages
        if page in chain.states
    ]
