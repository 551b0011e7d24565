"""Simulated holdout trials, looked at every day. Tests and `benchmarks.verdict` share them."""

from dataclasses import dataclass

import numpy as np

from minpath.models.trails.rule import MAX_STEPS
from minpath.reports.outcomes import Outcomes
from minpath.reports.trial import DAY, holdout_trial


@dataclass(frozen=True)
class Trial:
    """Trails are skewed: most have a link or none, a few have dozens, and some people return."""

    daily: int = 100  # new visitors
    days: int = 60
    holdout: float = 0.1
    goal_rates: tuple[float, ...] = (0.1,)  # for each visit
    kept_days: int = 60  # of the journal
    # With shortcuts, as a multiple of what it is without.
    links: float = 1
    reaching: float = 1

    def sides(self, seed):
        rng = np.random.default_rng(seed)
        visitors = self.daily * self.days
        held = rng.binomial(visitors, self.holdout)
        served = self._side(rng, visitors - held, self.links, self.reaching)
        return served, self._side(rng, held, 1, 1)

    def looks(self, seed):
        """The comparison at the end of each day, once there is one."""
        sides, goals = self.sides(seed), [f"/{rate}" for rate in self.goal_rates]
        for day in range(1, self.days + 1):
            since, until = (day - self.kept_days) * DAY, day * DAY
            kept = [side.only((since <= side.start) & (side.start < until)) for side in sides]
            if found := holdout_trial(*kept, goals):
                yield day, found

    def _side(self, rng, visitors, longer, reaching):
        visitor = np.repeat(np.arange(visitors), rng.geometric(0.75, visitors))
        visits = len(visitor)
        returns = np.diff(visitor, prepend=-1) == 0
        waited = np.cumsum(returns * rng.exponential(2 * DAY, visits))
        start = rng.uniform(0, self.days * DAY, visitors)[visitor]
        start += waited - waited[~returns][visitor]
        appetite = rng.lognormal(0, 1.2, visitors)[visitor] * rng.exponential(1, visits)
        links = np.minimum(rng.poisson(longer * appetite), MAX_STEPS - 1)
        length = np.column_stack([links, links * np.minimum(rng.lognormal(3, 1, visits), 600)])
        rates = reaching * np.array(self.goal_rates).reshape(-1, 1, 1)
        reached = rng.random((len(rates), visits, 1)) < rates
        return Outcomes(visitor, start, length, np.where(reached, length, np.nan), visitor)


def claims(comparison):
    """Whether any measure shows an effect."""
    return any(one.is_clear for one in comparison.measures)
