"""The visitor of the paper's section 4, who knows the way.

They take the shortcut that leads farthest along their trail, or else its next link. The model
sees only the pages that they then view. They also take a shortcut to the very next page, if its
link costs more than one tap.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minpath.models.offers.policy import Policy
from minpath.models.offers.selection import select
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.model import Model
from minpath.models.scoring.scores import Score, ShownBlocks
from minpath.models.site.gate import Gate
from minpath.models.trails.rule import MAX_STEPS
from minpath.models.trails.split import improvable
from minpath.models.trails.steps import Trail

PAST_TRAILS = 5

History = Sequence[Sequence[str]]


class Moment(NamedTuple):
    """What is known of a visitor who comes to a page. The fields are those of `select`."""

    trail: Sequence[str]
    history: History = ()
    visited: Collection[str] = ()
    shown: Collection[str] = ()


# The pages that are offered, each with the chance that it is tapped if that is known.
Offering = Callable[[Moment], Mapping[str, float | None]]


class Stop(NamedTuple):
    """A page that the replayed visitor viewed."""

    offered: Mapping[str, float | None]
    tapped: bool
    taps: int  # that it took to leave it


class Replay(NamedTuple):
    links: Score  # of the trails of two links or more
    taps: Score  # of the trails of one link or more
    blocks: ShownBlocks


def as_in_paper(model: Model, count: int) -> Offering:
    """Every slot is filled, with any page but the current one."""

    def offered(moment: Moment) -> dict[str, None]:
        shortcuts = model.shortcuts(moment.trail, count, history=moment.history)
        return dict.fromkeys(page for page, _ in shortcuts)

    return offered


def as_served(model: SiteModel, count: int, policy: Policy) -> Offering:
    """What the proxy would offer."""

    def offered(moment: Moment) -> dict[str, float | None]:
        trail, history, visited, shown = moment
        recent = trail[-MAX_STEPS:]  # the trail rule ends a longer one
        found = select(model, recent, count, policy, history=history, visited=visited, shown=shown)
        return {offer.page: offer.chance for offer in found.offers}

    return offered


def _step_taps(trail: Trail, gate: Gate | None) -> list[int]:
    """What each link of a trail costs. Without a gate, one tap."""
    return [gate.taps(*step) if gate else 1 for step in pairwise(trail.pages)]


def costs_several_taps(trail: Trail, gate: Gate | None) -> bool:
    """Whether a shortcut could save any."""
    return sum(_step_taps(trail, gate)) > 1


def replay(
    offering: Offering,
    trails: Iterable[Trail],
    earlier: Iterable[Trail] = (),
    gate: Gate | None = None,
) -> Replay:
    """`earlier` trails tell visitors' pasts, and the `gate` what each link costs."""
    links, taps, blocks, views = [], [], [], 0
    visited: set[str] = set()
    for trail, visit, history in _with_history(trails, earlier):
        if not trail.shared:
            visited = set()
        costs = _step_taps(trail, gate)
        stops = _walk(trail, costs, offering, history, visited)
        views += len(stops)
        for pages, (offered, tapped, _) in enumerate(stops, start=1):
            if offered:
                chances = [np.nan if chance is None else chance for chance in offered.values()]
                blocks.append((sum(chances), tapped, pages))
        if improvable(trail):
            links.append((len(costs), len(stops) - 1, visit))
        if costs:
            taps.append((sum(costs), sum(stop.taps for stop in stops), visit))
    return Replay(
        Score(*np.array(links, dtype=np.int64).reshape(-1, 3).T),
        Score(*np.array(taps, dtype=np.int64).reshape(-1, 3).T),
        ShownBlocks(views, *np.array(blocks, dtype=np.float64).reshape(-1, 3).T),
    )


def _walk(
    trail: Trail, costs: Sequence[int], offering: Offering, history: History, visited: set[str]
) -> list[Stop]:
    """`visited` has what the visit's earlier branches viewed, and gains this one's pages."""
    pages = trail.pages
    farthest = {page: at for at, page in enumerate(pages)}
    stops: list[Stop] = []
    viewed: list[str] = []
    shown: set[str] = set()
    at = 0
    while at < len(pages):
        viewed.append(pages[at])
        branched = at + 1 >= trail.shared
        offered = offering(Moment(viewed, history, visited if branched else (), shown))
        onto = max([at + 1, *(farthest.get(page, 0) for page in offered)])
        cost = costs[at] if at < len(costs) else 0
        tapped = onto > at + 1 or (cost > 1 and pages[onto] in offered)
        stops.append(Stop(offered, tapped, 1 if tapped else cost))
        shown.update(offered)
        if len(viewed) % MAX_STEPS == 0:  # the trail rule starts a new visit
            shown.clear()
        at = onto
    visited.update(viewed)
    return stops


def _with_history(
    trails: Iterable[Trail], earlier: Iterable[Trail]
) -> Iterator[tuple[Trail, int, History]]:
    """Each trail, a number for its visit, and the trails of its visitor's previous visits."""
    past: defaultdict[Hashable, list[Sequence[str]]] = defaultdict(list)
    for trail in earlier:
        past[trail.visitor].append(trail.pages)
    visit = 0
    history: History = ()
    for trail in trails:
        if not trail.shared:
            visit += 1
            history = () if trail.visitor is None else past[trail.visitor][-PAST_TRAILS:]
        past[trail.visitor].append(trail.pages)
        yield trail, visit, history
