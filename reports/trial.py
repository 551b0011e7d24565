"""The two sides of a holdout, compared: in links, and in how they reach each goal.

The measures share one risk, so that with no true effect, the chance that any of them ever shows one
is at most `RISK`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import Floats
from minpath.models.scoring.scores import Estimate
from minpath.reports.confidence import FEWEST_VISITORS, Difference, Mean
from minpath.reports.outcomes import Outcomes

RISK = 0.05
WORTH_FINDING = 0.1  # of the held-out side's figure: nobody is told to wait for a smaller effect
DAY = 86_400


class Direction(StrEnum):
    """How a measure is with shortcuts."""

    TOO_THIN = "too_thin"
    UNCLEAR = "unclear"
    LOWER = "lower"
    HIGHER = "higher"


@dataclass(frozen=True)
class Need:
    """Roughly how much more traffic a result needs, on both sides together."""

    visitors: int
    days: float | None  # at the trial's pace; None until it has run for about a day
    effect: float | None  # that this would show; None if it would only give a first interval


@dataclass(frozen=True)
class Measure:
    with_shortcuts: float
    held_out: float
    difference: Estimate
    finding: Direction
    needs: Need | None  # None if the finding is clear, or if any effect must be small

    @property
    def is_clear(self) -> bool:
        return self.finding in (Direction.LOWER, Direction.HIGHER)


class Headcount(NamedTuple):
    with_shortcuts: int
    held_out: int


@dataclass(frozen=True)
class Goal:
    pattern: str
    visitors: Headcount
    reached: Headcount
    rate: Measure  # the share of visitors who reached it
    taps: Measure | None  # of those who did; None unless each side has some
    seconds: Measure | None

    @property
    def measures(self) -> list[Measure]:
        return [one for one in (self.rate, self.taps, self.seconds) if one]


@dataclass(frozen=True)
class Side:
    visitors: int
    trails: int
    links: Estimate  # per trail


@dataclass(frozen=True)
class HoldoutTrial:
    start: float
    end: float
    with_shortcuts: Side
    held_out: Side
    links: Measure  # per trail
    difference: Estimate  # that of `links`; below 0 if shortcuts save links
    goals: list[Goal]

    @property
    def measures(self) -> list[Measure]:
        return [self.links, *(one for goal in self.goals for one in goal.measures)]


def holdout_trial(served: Outcomes, held: Outcomes, goals: Sequence[str]) -> HoldoutTrial | None:
    """Over the time when both sides ran. None if they never ran on the same day."""
    if not len(served.start) or not len(held.start):
        return None
    start = float(max(served.start.min(), held.start.min()))
    end = float(min(served.start.max(), held.start.max()))
    sides = [side.only((start <= side.start) & (side.start <= end)) for side in (served, held)]
    weights = _day_weights(*(side.start for side in sides))
    sides = [side.only(own > 0) for side, own in zip(sides, weights, strict=True)]
    if not len(sides[0].start):
        return None
    one, other = means = [
        Mean.of(side.length[:, 0], own[own > 0], side.visitor, side.network)
        for side, own in zip(sides, weights, strict=True)
    ]
    test = _Test(RISK / (1 + 3 * len(goals)), one.visitors + other.visitors, end - start)
    links = test.measure(one, other)
    with_shortcuts, held_out = (
        Side(mean.visitors, len(side.start), mean.estimate())
        for side, mean in zip(sides, means, strict=True)
    )
    compared = _goals(sides, goals, test)
    return HoldoutTrial(start, end, with_shortcuts, held_out, links, links.difference, compared)


@dataclass(frozen=True)
class _Test:
    """Compares a measure between the sides, given the size of the whole trial."""

    risk: float  # of each measure
    visitors: int
    seconds: float

    def measure(self, with_shortcuts: Mean, held_out: Mean) -> Measure:
        difference = Difference(with_shortcuts, held_out, self.risk)
        value, low, high = estimate = difference.estimate()
        if low is None or high is None:
            finding, needs = Direction.TOO_THIN, self._need(FEWEST_VISITORS / difference.fewest)
        elif low <= 0 <= high:
            effect = max(abs(value), WORTH_FINDING * held_out.value)
            finding = Direction.UNCLEAR
            needs = self._need(difference.growth_to_show(effect), effect) if effect else None
        else:
            finding, needs = Direction.LOWER if high < 0 else Direction.HIGHER, None
        return Measure(with_shortcuts.value, held_out.value, estimate, finding, needs)

    def _need(self, growth: float, effect: float | None = None) -> Need | None:
        if growth == 1:
            return None
        days = (growth - 1) * self.seconds / DAY if self.seconds >= 0.8 * DAY else None
        return Need(max(round((growth - 1) * self.visitors), 1), days, effect)


def _goals(sides: Sequence[Outcomes], patterns: Sequence[str], test: _Test) -> list[Goal]:
    """A visitor counts once, on the day of their first visit."""
    weights = _day_weights(*(side.start[side.firsts] for side in sides))
    if not weights[0].any():
        return []
    kept = [own[own > 0] for own in weights]
    networks = [one.network[one.firsts][own > 0] for one, own in zip(sides, weights, strict=True)]

    def measure(values: Sequence[Floats]) -> Measure | None:
        means = []
        for column, own, network in zip(values, kept, networks, strict=True):
            known = np.flatnonzero(~np.isnan(column))
            if not len(known):
                return None
            means.append(Mean.of(column[known], own[known], known, network[known]))
        return test.measure(*means)

    goals = []
    for number, pattern in enumerate(patterns):
        ways = [
            side.ways_to(number).compress(own > 0, 0)
            for side, own in zip(sides, weights, strict=True)
        ]
        reached = [np.isfinite(way[:, 0]).astype(float) for way in ways]
        rate = measure(reached)
        assert rate is not None  # every visitor did or did not
        taps, seconds = (measure([way[:, column] for way in ways]) for column in (0, 1))
        counts = Headcount(*map(len, kept)), Headcount(*(int(side.sum()) for side in reached))
        goals.append(Goal(pattern, *counts, rate, taps, seconds))
    return goals


def _day_weights(*times: Floats) -> list[Floats]:
    """For the rows of two sides, so that each day weighs the same on both; 0 if one lacks it.

    The holdout share may have changed, and one day's visitors may differ from another's.
    """
    days = [(side / DAY).astype(np.int64) for side in times]
    last = max(side.max(initial=0) for side in days)
    one, other = (np.bincount(side, minlength=last + 1) for side in days)
    # A day weighs one * other / both, its precision for a difference of two means.
    both = np.maximum(one + other, 1)
    return [(other / both)[days[0]], (one / both)[days[1]]]
