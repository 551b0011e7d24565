"""Means, and an interval for the difference of two that holds however often it is looked at.

The interval is the asymptotic confidence sequence of Waudby-Smith et al., "Time-uniform central
limit theory and asymptotic confidence sequences" (arXiv:2103.06476), tuned as GrowthBook does.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from minpath.models.predictors.arrays import Floats, Ints
from minpath.models.scoring.scores import Estimate

FEWEST_VISITORS = 30  # on each side, before there is any interval
TIGHTEST_AT = 500  # about the visitors on the smaller side; fixed, as the guarantee requires
_FOUR_IN_FIVE = 0.84  # standard errors, by which an effect must clear the margin to show that often


class Mean(NamedTuple):
    value: float
    spread: float  # the variance of one visitor's part in it
    visitors: int

    @classmethod
    def of(
        cls, values: Floats, weights: Floats, visitor: Ints, network: Ints | None = None
    ) -> "Mean":
        """Arrays are (observations,). Visitors were drawn by lot, so each is one draw.

        One network's visitors may all be one client, so the spread is at least the networks'.
        """
        shares = weights / weights.sum()
        value = float(np.average(values, weights=weights))
        draws = (visitor,) if network is None else (visitor, network)
        sums = (np.bincount(draw, shares * (values - value)) for draw in draws)
        variance = max(float(residuals @ residuals) for residuals in sums)
        count = int(np.count_nonzero(np.bincount(visitor)))
        return cls(value, variance * count**2 / max(count - 1, 1), count)

    def estimate(self, most: float = np.inf) -> Estimate:
        """With an ordinary interval, which describes the mean and decides nothing."""
        if self.visitors < FEWEST_VISITORS:
            return Estimate(self.value, None, None)
        margin = float(stdtrit(self.visitors - 1, 0.975)) * sqrt(self.spread / self.visitors)
        return Estimate(self.value, max(self.value - margin, 0), min(self.value + margin, most))


class Difference(NamedTuple):
    """`one` less `other`. `risk` is the chance that its interval ever misses the truth."""

    one: Mean
    other: Mean
    risk: float

    @property
    def fewest(self) -> int:
        return min(self.one.visitors, self.other.visitors)

    def estimate(self) -> Estimate:
        value = self.one.value - self.other.value
        if self.fewest < FEWEST_VISITORS:
            return Estimate(value, None, None)
        margin = standard_errors(self._size, self.risk) * sqrt(self._spread / self._size)
        return Estimate(value, value - margin, value + margin)

    def growth_to_show(self, effect: float) -> float:
        """How many times the visitors would show a true effect of this size, four times in five."""
        growth = 1.0
        while True:
            size = growth * self._size
            errors = standard_errors(size, self.risk) + _FOUR_IN_FIVE
            if errors * sqrt(self._spread / size) <= effect:
                return growth
            growth *= 1.05

    @property
    def _size(self) -> float:
        """The visitors whose one mean would be as precise as this difference of two."""
        return 1 / (1 / self.one.visitors + 1 / self.other.visitors)

    @property
    def _spread(self) -> float:
        """The larger of the two, and at least that of one visitor who differs by 1.

        A small side that has not yet met a long trail has both a low mean and a low spread. Judged
        by that spread, it would often pass for an effect.
        """
        return max(self.one.spread, self.other.spread, 1 / self.fewest)


def standard_errors(size: float, risk: float) -> float:
    """The half-width of the sequence after `size` draws. For a single look it would be 1.96."""
    rho_squared = (-2 * log(risk) + log(1 - 2 * log(risk))) / TIGHTEST_AT
    time = size * rho_squared
    return sqrt(2 * (time + 1) / time * log(sqrt(time + 1) / risk))
