"""Trending: the few pages that the latest visitors want far more than the model's visitors did.

Nothing here does I/O or reads a clock. docs/methods/trending.md has the method and its figures.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from minpath.models.errors import MinPathError
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.models.site.gate import Gate
from minpath.models.trails.networks import FEWEST_NETWORKS, SEVERAL, quota
from minpath.models.trails.steps import UNDONE_WITHIN_S, Step, Visit
from minpath.models.urls.hidden import is_hidden
from minpath.models.urls.pages import stems_of

WINDOW_S = 50 * 60
FEWEST_VISITORS = 12  # to start a trend
LEAST_SHARE = 0.1  # of a page's visitors
MOST_TRENDS = 5
_LEAST_USUAL = 0.025  # the share that any page is taken to have, even a new one
_RISE = 2  # a rise in a share by this factor is no surprise
# Log-likelihood ratios: to start a trend, to offer it on a page, and to go on with either.
_TO_START, _TO_OFFER, _TO_STAY = 18, 6, 2
_STRETCHES = [round(16 * 1.5**power) for power in range(15)]  # of a page's latest visitors
_FEW = 20  # visitors: too few to show that a page's visitors no longer go there
_MOST_GO_ON = 2 / 3  # from a page that is only on the way to another
_FARTHEST = 8  # links
_MOST_ROUTES = 3

Route = tuple[str, ...]


class Trend(NamedTuple):
    page: str
    since: float
    until: float  # when it ends unless it is published again
    source: str  # the page whose visitors show it best
    went: int  # of those visitors, how many went on to it
    of: int
    networks: int  # from which they came
    usual: float  # the largest share of them that the model's traffic allows for
    on: tuple[str, ...]  # the pages that offer it
    routes: tuple[Route, ...]  # by links, from a crawled page. A stranger must be able to walk one.


Trends = tuple[Trend, ...]
TRENDS = TypeAdapter(Trends)


def parse_trends(data: bytes, where: str) -> Trends:
    try:
        return TRENDS.validate_json(data)
    except ValidationError:
        raise MinPathError(f"The trending pages in {where} cannot be read.") from None


def trends_by_page(trends: Iterable[Trend]) -> dict[str, list[str]]:
    """The trending pages that each page may offer, best first."""
    offered = defaultdict(list)
    for trend in trends:
        for page in trend.on:
            offered[page].append(trend.page)
    return dict(offered)


class _Stay(NamedTuple):
    """One visitor on one page."""

    time: float
    network: int | None
    went: dict[str, Route]  # the pages to which a shortcut was or would have been of use


class _Count(NamedTuple):
    """Of a stretch of a page's latest visitors, those who went on to one other page."""

    went: float
    of: float
    networks: int

    def surprise(self, usual: float) -> float:
        """The log-likelihood ratio of this share to one that would be no surprise."""
        share, bar = self.went / self.of, _RISE * max(usual, _LEAST_USUAL)
        if share <= bar:
            return 0
        stayed = (self.of - self.went) * log((1 - share) / (1 - bar)) if share < 1 else 0
        return self.went * log(share / bar) + stayed


class Demand:
    """Where the visitors of the last WINDOW_S went. Only pages with news are counted again."""

    def __init__(self) -> None:
        self._stays: dict[str, dict[Hashable, _Stay]] = defaultdict(dict)  # by page and visitor
        self._ages: deque[tuple[float, str, Hashable]] = deque()
        self._changed: set[str] = set()
        self._counts: dict[str, dict[str, list[_Count]]] = {}  # by page and target

    def note(self, visit: Visit, gate: Gate) -> None:
        """A visit may be noted again as it grows. A visitor counts once on a page."""
        for page, stay in _stays_in(visit, gate).items():
            before = self._stays[page].get(visit.visitor)
            if before and before.time > stay.time:
                continue
            if before != stay:
                self._stays[page][visit.visitor] = stay
                self._changed.add(page)
            if before is None or before.time != stay.time:
                self._ages.append((stay.time, page, visit.visitor))

    def trends(self, earlier: Trends, model: SiteModel, fewest: int, now: float) -> Trends:
        """The most wanted first. `earlier` ones need less evidence to go on than to start."""
        self._count(now)
        old, fewest = {trend.page: trend for trend in earlier}, max(fewest, FEWEST_VISITORS)
        best: dict[str, tuple[float, str, _Count]] = {}
        for source, targets in self._counts.items() if model.views else ():
            for page, counts in targets.items():
                usual = _usual(model, source, page)
                for count in counts:
                    surprise = count.surprise(usual)
                    starts = surprise >= _TO_START and count.went >= fewest
                    if starts or (page in old and surprise >= _TO_STAY):
                        found = surprise, source, count
                        best[page] = max(found, best.get(page, found))
        trends = [
            self._trend(page, source, count, old.get(page), model, now)
            for page, (_, source, count) in sorted(best.items(), key=lambda one: -one[1][2].went)
            if _may_trend(model.gate, page) and not self._is_on_the_way(source, page, model.gate)
        ]
        return tuple(trends[:MOST_TRENDS])

    def _count(self, now: float) -> None:
        while self._ages and abs(now - self._ages[0][0]) > WINDOW_S:  # a clock may be set back
            time, page, visitor = self._ages.popleft()
            if (stay := self._stays[page].get(visitor)) and stay.time == time:
                del self._stays[page][visitor]
            self._changed.add(page)
        for page in self._changed:
            stays = [stay for stay in self._stays[page].values() if stay.time > now - WINDOW_S]
            self._counts[page] = _wanted(sorted(stays, key=lambda stay: -stay.time))
            if not self._counts[page]:
                del self._counts[page]
            if not self._stays[page]:
                del self._stays[page]
        self._changed.clear()

    def _went(self, source: str, page: str) -> list[_Stay]:
        return [stay for stay in self._stays[source].values() if page in stay.went]

    def _is_on_the_way(self, source: str, page: str, gate: Gate) -> bool:
        """Whether most of those who went there went on to one and the same page."""
        stays = self._went(source, page)
        beyond = Counter(
            later for stay in stays for later, route in stay.went.items() if page in route[:-1]
        )
        most = _MOST_GO_ON * len(stays)
        return any(count >= most and _may_trend(gate, later) for later, count in beyond.items())

    def _trend(
        self, page: str, source: str, count: _Count, old: Trend | None, model: SiteModel, now: float
    ) -> Trend:
        def offers(here: str) -> bool:
            counts = self._counts.get(here, {}).get(page, ())
            surprise = max((count.surprise(0) for count in counts), default=0)
            if old is None or here not in old.on:
                return surprise >= _TO_OFFER
            # The shortcut itself takes the visitors away from the pages on the way.
            return surprise >= _TO_STAY or len(self._stays.get(here, ())) < _FEW

        pages = [here for here, targets in self._counts.items() if page in targets]
        # Once there is a shortcut, few still walk, so the first routes are kept.
        routes = [
            *(old.routes[:_MOST_ROUTES] if old else ()),
            *self._routes(pages, page, model.gate),
        ]
        return Trend(
            page=page,
            since=old.since if old else now,
            until=max(stay.time for stay in self._went(source, page)) + WINDOW_S,
            source=source,
            went=round(count.went),
            of=round(count.of),
            networks=count.networks,
            usual=_usual(model, source, page),
            on=tuple(filter(offers, sorted({*pages, *(old.on if old else ())}))),
            routes=tuple(dict.fromkeys(routes)),
        )

    def _routes(self, sources: list[str], page: str, gate: Gate) -> list[Route]:
        """Those that most visitors took. In case they searched, also one link from each folder."""
        taken = Counter(stay.went[page] for here in sources for stay in self._went(here, page))
        walked: Counter[Route] = Counter()
        for route, count in taken.items():
            walked[_from_crawled(route, gate)] += count
        del walked[()]
        folders = [name for stem in stems_of(page)[1:] for name in (stem, f"{stem}/")]
        guessed = [*filter(None, (_from_crawled((folder, page), gate) for folder in folders))]
        return [route for route, _ in walked.most_common(_MOST_ROUTES)] + guessed[:_MOST_ROUTES]


def _stays_in(visit: Visit, gate: Gate) -> dict[str, _Stay]:
    stays = {step.page: _Stay(step.time, visit.network, {}) for step in visit.steps}
    undone = {
        step
        for step, after in pairwise(visit.steps)
        if step.taken and after.parent is not step and after.time - step.time < UNDONE_WITHIN_S
    }
    for end in visit.steps:
        if end in undone or (end.parent and end.page in end.parent.path()):
            continue
        for route in _routes_to(end):
            here = route[0]
            # Those who follow one link need a shortcut only if the crawl found it hard to reach.
            linked = gate.catalog.link_taps(here, end.page)
            if (len(route) > 2 or linked) and not gate.is_in_plain_sight(here, end.page):
                stays[here].went.setdefault(end.page, route)
    return stays


def _routes_to(end: Step) -> Iterator[Route]:
    """From each earlier step of its trail. An empty name stands for what a tap skipped."""
    route: Route = (end.page,)
    step = end
    while step.parent and len(route) <= _FARTHEST:
        route = (step.parent.page, *[""] * step.taken, *route)
        step = step.parent
        yield route


def _wanted(stays: Sequence[_Stay]) -> dict[str, list[_Count]]:
    """The pages to which a large share went, in each stretch of `stays`, which are latest first."""
    wanted = defaultdict(list)
    sent: Counter[int | None] = Counter()  # visitors, by network
    went: dict[str, Counter[int | None]] = defaultdict(Counter)
    for start, stop in pairwise([0, *_STRETCHES]):
        if start >= len(stays) or len(stays) < SEVERAL:
            break
        for stay in stays[start:stop]:
            sent[stay.network] += 1
            for page in stay.went:
                went[page][stay.network] += 1
        # The visitors of a network that is over its quota count for that quota in all.
        allowed = quota([*sent.values(), *[1] * (FEWEST_NETWORKS - len(sent))])
        excess = {
            network: 1 - allowed / count for network, count in sent.items() if count > allowed
        }
        total = _less(sent, excess)
        for page, networks in went.items():
            if len(networks) >= SEVERAL and _less(networks, excess) >= LEAST_SHARE * total:
                wanted[page].append(_Count(_less(networks, excess), total, len(networks)))
    return dict(wanted)


def _less(visitors: Counter[int | None], excess: Mapping[int | None, float]) -> float:
    return visitors.total() - sum(visitors[network] * share for network, share in excess.items())


def _usual(model: SiteModel, source: str, page: str) -> float:
    """An upper bound: it takes every view of the page to have come by way of the source."""
    return min(1, model.views.get(page, 0) / (model.views.get(source, 0) + 1))


def _may_trend(gate: Gate, page: str) -> bool:
    """As far as the crawl can tell. A page check has the last word."""
    barred = gate.why_barred(page)
    needs_a_pin = barred in (objections.UNPROVEN, objections.NAMELESS)
    if objections.bars_a_pin(barred) or needs_a_pin or is_hidden(page):
        return False
    return gate.why_no_block(page) in ("", objections.NO_NEIGHBOUR, objections.UNKNOWN_LANGUAGE)


def _from_crawled(route: Route, gate: Gate) -> Route:
    """Its end, from the last page that the crawl was given. Empty if that is not all links."""
    for at in reversed(range(len(route) - 1)):
        if not route[at] or is_hidden(route[at]):
            break
        if objections.was_given(gate.why_barred(route[at])):
            return route[at:]
    return ()
