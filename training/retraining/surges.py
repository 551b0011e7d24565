"""Leaving short surges out of a training. Trending serves them, and lets go when they end.

A model that had learned one would offer its page for weeks, and take the demand for usual.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

from minpath.models.offers.trends import FEWEST_VISITORS, LEAST_SHARE, WINDOW_S
from minpath.models.site.gate import Gate
from minpath.models.trails.steps import Visit

LONGEST_SURGE_S = 2 * 86400
_TIMES_THE_REST = 2


def without_surges(visits: Sequence[Visit], gate: Gate) -> list[Visit]:
    """`visits` are oldest first."""
    seekers: dict[str, list[int]] = defaultdict(list)  # places in `visits`
    for place, visit in enumerate(visits):
        for page in _goals(visit, gate):
            seekers[page].append(place)
    starts = [visit.start for visit in visits]
    dropped = {place for places in seekers.values() for place in _surge(places, starts)}
    return [visit for place, visit in enumerate(visits) if place not in dropped]


def _goals(visit: Visit, gate: Gate) -> set[str]:
    """The pages that were tapped or ended a trail, unless the first page plainly links there."""
    first, *later = visit.steps
    passed = {step.parent for step in later}
    goals = {step.page for step in later if step.taken or step not in passed}
    return {page for page in goals if not gate.is_in_plain_sight(first.page, page)}


def _surge(places: list[int], starts: list[float]) -> list[int]:
    """Those of one page's seekers who came in its busiest days, if these dwarf all its others."""
    if not any(
        starts[last] - starts[first] <= WINDOW_S and LEAST_SHARE * (last - first) < FEWEST_VISITORS
        for first, last in zip(places, places[FEWEST_VISITORS - 1 :], strict=False)
    ):
        return []  # they never came fast enough to start a trend
    times = [starts[place] for place in places]
    days = (range(at, bisect(times, time + LONGEST_SURGE_S)) for at, time in enumerate(times))
    surge = [places[at] for at in max(days, key=len)]
    if len(surge) <= _TIMES_THE_REST * (len(places) - len(surge)):
        return []
    # A young journal cannot tell a surge from what is usual.
    first, last = surge[0], surge[-1]
    others_before, others_during = first - places.index(first), last - first + 1 - len(surge)
    is_young = starts[first] - starts[0] < LONGEST_SURGE_S or others_before < others_during
    return [] if is_young else surge
