"""Links or taps with and without shortcuts, how sure we can be of them, and the calibration.

The trails of one visit are alike, so intervals take the visit as the unit that was sampled.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, stdtrit

from minpath.models.predictors.arrays import Floats, Ints
from minpath.models.predictors.calibration import Calibration, terms


class Estimate(NamedTuple):
    """A value and its 95% interval. One visit gives no interval."""

    value: float
    low: float | None
    high: float | None

    @property
    def surely_positive(self) -> bool:
        return self.low is not None and self.low > 0


@dataclass(frozen=True)
class Score:
    """One model on some trails. With no trails, every estimate is 0 and has no interval."""

    before: Ints  # (trails,) links or taps, without shortcuts
    after: Ints  # (trails,) with them
    visit: Ints  # (trails,) equal for the branches of one visit

    def __len__(self) -> int:
        return len(self.before)

    @property
    def mean_before(self) -> Estimate:
        return self._ratio(self.before, np.ones_like(self.before))

    @property
    def mean_after(self) -> Estimate:
        return self._ratio(self.after, np.ones_like(self.after))

    @property
    def saved(self) -> Estimate:
        """The share of possible savings, 0 to 1. An oracle would leave one of each trail."""
        return self._ratio(self.before - self.after, self.before - 1, least=0.0)

    @property
    def reduction(self) -> Estimate:
        """The share of all links or taps that was saved."""
        return self._ratio(self.before - self.after, self.before, least=0.0)

    def gain_over(self, other: "Score") -> Estimate:
        """`saved` less that of another model on the same trails, paired trail by trail."""
        if not np.array_equal(self.before, other.before):
            raise ValueError("a paired difference needs scores of the same trails")
        return self._ratio(other.after - self.after, self.before - 1, least=-1.0)

    def _ratio(self, above: Ints, below: Ints, least: float | None = None) -> Estimate:
        """The ratio estimator for a sample of clusters. A share lies between `least` and 1."""
        if not below.sum():
            return Estimate(0.0, None, None)
        value = float(above.sum() / below.sum())
        visit = np.unique(self.visit, return_inverse=True)[1]
        residuals = np.bincount(visit, above - value * below)  # (visits,)
        visits = len(residuals)
        if visits < 2:
            return Estimate(value, None, None)
        error = np.sqrt(visits / (visits - 1) * (residuals**2).sum()) / below.sum()
        margin = float(stdtrit(visits - 1, 0.975) * error)
        if least is None:
            return Estimate(value, value - margin, value + margin)
        return Estimate(value, max(value - margin, least), min(value + margin, 1.0))


@dataclass(frozen=True)
class ShownBlocks:
    """The blocks that a replay showed. Each array is (blocks,)."""

    views: int  # with a block or without
    chance: Floats  # that the model gave it, or NaN
    tapped: Floats  # 1 if it held a shortcut along the trail, or else 0
    pages: Floats  # that the visitor had viewed, with this one

    @property
    def shown(self) -> float:
        """The share of views that had a block."""
        return len(self.tapped) / max(self.views, 1)

    @property
    def used(self) -> float:
        """The share of blocks that were tapped."""
        return float(self.tapped.sum()) / max(len(self.tapped), 1)


# How far each weight is expected to lie from the one that changes nothing.
SPREAD = np.array(Calibration(level=0.4, slope=0.15, depth=0.25))
# If visitors' goals moved just where the replay starts, all its blocks fail. That says little of
# the final model, which has seen the move, so it must not silence it.
LOWEST = Calibration(level=-1.0, slope=0.8, depth=-0.7)
HIGHEST = Calibration(level=0.5, slope=1.4, depth=0.3)


def calibration_for(blocks: ShownBlocks) -> Calibration:
    """The MAP logistic regression on blocks that were given the table's own chances."""
    inputs = np.array([*map(terms, blocks.chance, blocks.pages)]).reshape(-1, len(SPREAD))
    neutral = np.array(Calibration())

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = inputs @ weights, (weights - neutral) / SPREAD
        value = np.logaddexp(0, odds).sum() - odds @ blocks.tapped + away @ away / 2
        return value, (expit(odds) - blocks.tapped) @ inputs + away / SPREAD

    best = minimize(loss, neutral, jac=True, bounds=list(zip(LOWEST, HIGHEST, strict=True)))
    return Calibration(*best.x.tolist())
