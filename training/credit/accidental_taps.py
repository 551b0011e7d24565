"""Which taps on shortcuts were slips or idle curiosity. They must not keep a shortcut alive.

A tap that is soon undone with Back is an accident, and one that leads on to further pages is not.
A tap that ends its trail may be either, so those are weighed for each shortcut as a whole: where
people really want to go, some also walk.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import sqrt
from statistics import median

from minpath.models.trails.steps import UNDONE_WITHIN_S, Cohort, Step, Visit
from minpath.training.credit.routes import Hop, walks

SLACK = 3  # shortcuts differ in how many of those who want them notice them


@dataclass
class _Use:
    """The use of one shortcut. Times are those at which visits started, in order."""

    tapped: list[float] = field(default_factory=list)  # the taps that were not undone
    last_steps: list[Step] = field(default_factory=list)  # those of them that ended a trail
    undone: list[Step] = field(default_factory=list)
    walked: list[float] = field(default_factory=list)  # visits that got there without it

    def meanwhile(self, times: Sequence[float]) -> int:
        """How many of `times` fall while it was in use."""
        return bisect_right(times, self.tapped[-1]) - bisect_left(times, self.tapped[0])

    def before(self, times: Sequence[float]) -> int:
        return bisect_left(times, self.tapped[0])


def accidental_taps(
    visits: Sequence[Visit], taps: Mapping[Step, Hop], direct: Collection[Hop]
) -> set[Step]:
    """The taps that earn no credit. A step after one of them is a return to its page.

    A `direct` shortcut repeats a link of the page. Whoever takes that link seems to have tapped the
    shortcut, so its lack of walkers says nothing.
    """
    visits = sorted(visits, key=lambda visit: visit.start)
    uses = _uses(visits, taps)
    accidents = {step for use in uses.values() for step in use.undone}
    doubtful = [use for hop, use in uses.items() if use.last_steps and hop not in direct]
    if not doubtful:
        return accidents
    # The median over taps, since after goals have moved most shortcuts may be useless ones.
    usual = median(
        rate
        for use in doubtful
        for rate in [use.meanwhile(use.walked) / len(use.tapped)] * len(use.tapped)
    )
    everyone = [visit.start for visit in visits]
    holdout = [visit.start for visit in visits if visit.cohort is Cohort.HOLDOUT]
    for use in doubtful:
        exposed = max(use.meanwhile(everyone) - use.meanwhile(holdout), 1)
        meant = _taps_meant(
            use,
            walkers_per_tap=max(usual, use.meanwhile(holdout) / exposed),
            earlier_per_tap=use.before(everyone) / exposed,
        )
        accidents.update(_spread(use.last_steps, len(use.tapped) - meant))
    return accidents


def _uses(visits: Sequence[Visit], taps: Mapping[Step, Hop]) -> dict[Hop, _Use]:
    uses: defaultdict[Hop, _Use] = defaultdict(_Use)
    hops = set(taps.values())
    for visit in visits:
        children = Counter(step.parent for step in visit.steps)
        for step, following in pairwise([*visit.steps, None]):
            if step is None or step not in taps:
                continue
            use = uses[taps[step]]
            if following and _undoes(following, step, children[step]):
                use.undone.append(step)
                continue
            use.tapped.append(visit.start)
            if not children[step]:
                use.last_steps.append(step)
        for hop in {hop for hop, _ in walks(visit, hops, taps)}:
            uses[hop].walked.append(visit.start)
    return uses


def _undoes(following: Step, tap: Step, children: int) -> bool:
    """Back shows as a branch or, if the browser did not keep the page, as that page again."""
    returned = following.parent is tap and tap.parent and following.page == tap.parent.page
    led_on = children > (1 if returned else 0)
    return not led_on and following.time - tap.time < UNDONE_WITHIN_S


def _taps_meant(use: _Use, walkers_per_tap: float, earlier_per_tap: float) -> int:
    """How many taps to believe, by the first group of walkers that is large enough.

    The rates say how many walkers each tap implies if it was meant: among the visitors of the same
    time, and among those who came before the shortcut.
    """
    taps = len(use.tapped)
    for walkers, rate in (
        (use.meanwhile(use.walked), walkers_per_tap),
        (use.before(use.walked), earlier_per_tap),
    ):
        if taps * rate > SLACK * _at_most(walkers):
            return round(walkers / rate)
        if taps * rate > SLACK * _at_most(0):
            return taps
    # With no walker at all, each accident that was seen stands for one that left the site.
    return taps if use.walked else taps - len(use.undone)


def _at_most(count: int) -> float:
    """About the 95% upper limit of a Poisson mean, given one count."""
    return (sqrt(count + 1) + 0.82) ** 2


def _spread(steps: Sequence[Step], count: int) -> list[Step]:
    """Up to `count` steps, evenly over time."""
    count = min(count, len(steps))
    return [steps[place * len(steps) // count] for place in range(count)]
