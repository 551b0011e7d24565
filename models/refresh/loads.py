"""What a page costs to pass through, in page loads: all its loads over those that were kept.

A page that stalls with chance p costs 1 / (1 - p), whether its visitors retry or give up.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from minpath.models.trails.steps import Step, Visit

MAX_LOADS = 5.0  # a page that never arrives would otherwise cost without limit
MAX_WASTED = 10  # in one stay; more is a key held down
PRIOR_PEOPLE = 2  # imagined visitors who met no stall, which outweigh thin evidence


def expected_loads(visits: Iterable[Visit]) -> dict[str, float]:
    """The cost of each page that costs more than one load."""
    visits = list(visits)
    stalled = {step.page for visit in visits for step in visit.steps if _wasted(step)}
    stays: dict[str, dict[Hashable, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for visit in visits:
        person = visit.steps[0] if visit.visitor is None else visit.visitor
        for step in visit.steps:
            if step.page in stalled:
                stays[step.page][person].append(step)
    costs = {page: _cost(list(people.values())) for page, people in stays.items()}
    return {page: cost for page, cost in costs.items() if cost > 1}


def _cost(people: Sequence[Sequence[Step]]) -> float:
    """Each person counts once, and the one with most wasted loads only as much as the next."""
    wasted = sorted([0.0, *(fmean(map(_wasted, stays)) for stays in people)])
    wasted[-1] = wasted[-2]
    kept = sum(fmean(not step.failing for step in stays) for stays in people)
    return min(MAX_LOADS, 1 + sum(wasted) / (kept + PRIOR_PEOPLE))


def _wasted(step: Step) -> int:
    """Loads that failed or were refreshed away. A failure and its refresh waste only one."""
    return min(MAX_WASTED, max(step.failures, step.refreshes + step.failing))
