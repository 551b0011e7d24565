"""The way that a visitor would have gone without a shortcut."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from math import log

from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from minpath.models.site.catalog import Catalog
from minpath.models.trails.steps import Step, Visit

LONGEST_WALK = 12  # links
UNUSED_LINK_SHARE = 1e-4  # a link that nobody followed ranks below those that people did

Hop = tuple[str, str]  # the page that a shortcut is on, and the page that it leads to
Route = tuple[str, ...]  # the pages between the two


def walks(
    visit: Visit, hops: Collection[Hop], taps: Collection[Step]
) -> Iterator[tuple[Hop, Route]]:
    """Where a visit went from one end of a hop to the other by the site's own links."""
    for end in visit.steps:
        step = end
        between: Route = ()
        while step.parent is not None and step not in taps and len(between) < LONGEST_WALK:
            step = step.parent
            if step.page == end.page:
                break
            if (step.page, end.page) in hops and step.page not in between:
                yield (step.page, end.page), between
            between = (step.page, *between)


def likeliest_routes(
    hops: Collection[Hop], visits: Sequence[Visit], taps: Collection[Step], catalog: Catalog | None
) -> dict[Hop, Route]:
    """The route that people walked most often, else the likeliest over the site's links."""
    walked: defaultdict[Hop, Counter[Route]] = defaultdict(Counter)
    for visit in visits:
        for hop, route in walks(visit, hops, taps):
            links = pairwise((hop[0], *route, hop[1]))  # a page may have moved since
            if all(_may_link(catalog, link) for link in links):
                walked[hop][route] += 1
    routes = {hop: counts.most_common(1)[0][0] for hop, counts in walked.items()}
    if unwalked := [hop for hop in hops if hop not in routes]:
        routes.update(_likeliest_paths(unwalked, _link_shares(visits, taps, catalog)))
    return routes


def _may_link(catalog: Catalog | None, hop: Hop) -> bool:
    return catalog is None or catalog.links_to(*hop) is not False


def _link_shares(
    visits: Sequence[Visit], taps: Collection[Step], catalog: Catalog | None
) -> dict[Hop, float]:
    """Every known link, with the share of its page's clicks that it got."""
    clicks = Counter(
        (step.parent.page, step.page)
        for visit in visits
        for step in visit.steps
        if step.parent is not None and step not in taps
    )
    totals: Counter[str] = Counter()
    for (page, _), count in clicks.items():
        totals[page] += count
    shares = {
        (page, other): UNUSED_LINK_SHARE
        for page in (catalog.entries if catalog else ())
        for other in (catalog and catalog.links_from(page)) or ()
    }
    for link, count in clicks.items():
        if _may_link(catalog, link):
            shares[link] = max(count / (totals[link[0]] + 1), UNUSED_LINK_SHARE)
    return shares


def _likeliest_paths(
    hops: Sequence[Hop], shares: Mapping[Hop, float]
) -> Iterator[tuple[Hop, Route]]:
    """Shortest paths, where a link is as long as it is unlikely. Some hops may have none."""
    pages = list(dict.fromkeys(page for link in (*shares, *hops) for page in link))
    numbers = {page: number for number, page in enumerate(pages)}
    rows, columns = ([numbers[link[end]] for link in shares] for end in (0, 1))
    lengths = [-log(share) for share in shares.values()]
    graph = csr_array((lengths, (rows, columns)), shape=(len(pages), len(pages)))
    targets = defaultdict(list)
    for page, target in hops:
        targets[page].append(target)
    for page in targets:
        # (pages,) each page's predecessor on the way from `page`, negative where there is none
        before = dijkstra(graph, indices=[numbers[page]], return_predecessors=True)[1][0]
        for target in targets[page]:
            at = before[numbers[target]]
            route: Route = ()
            while at >= 0 and at != numbers[page]:
                at, route = before[at], (pages[at], *route)
            if at >= 0:
                yield (page, target), route
