"""Whether a new model does no worse than the one being served, on trails that neither saw.

Of the trails that came after the old model was trained, the later half is the test. The new
model is fitted without them, and so are rivals that forget the older traffic, one of which wins
when visitors' goals have moved.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.models.progress import Progress
from minpath.models.scoring.replay import as_served, score
from minpath.models.scoring.scores import Estimate, Score
from minpath.models.trails.split import improvable
from minpath.models.trails.steps import Trail, Visit
from minpath.training.settings import RetrainSettings
from minpath.training.survey import Survey
from minpath.training.train import build

FEWEST_NEW_TRAILS = 20
MOST_TEST_TRAILS = 3000
TOLERANCE = 0.02  # of the possible savings: a loss that small, and unproven, is taken for noise
RECENT_SHARES = (1 / 4, 1 / 16, 1 / 64)
COUNTS = (1, 3)  # the operator may change the number of shortcuts at any time, so order counts too


@dataclass(frozen=True)
class Contest:
    model: SiteModel  # the best of the new ones, fitted without the test
    visits: list[Visit]  # what to refit it on: its own visits and the test's
    test_trails: int
    old: Score
    new: Score

    @property
    def passed(self) -> bool:
        return no_worse(self.new.gain_over(self.old))


def no_worse(gain: Estimate) -> bool:
    surely_worse = gain.high is not None and gain.high < 0
    return gain.value >= -TOLERANCE and not surely_worse


def try_against(
    old: SiteModel,
    seen_until: float,
    found: Survey,
    trails: Sequence[Trail],
    settings: RetrainSettings,
    progress: Progress,
) -> Contest | None:
    """`trails` are the survey's, credited. None if too few started after `seen_until`."""
    starts = [trail.start for trail in trails if trail.start > seen_until and improvable(trail)]
    if len(starts) < FEWEST_NEW_TRAILS:
        return None
    cut = starts[-min(len(starts) // 2, MOST_TEST_TRAILS)]
    test = [trail for trail in trails if trail.start >= cut]
    earlier = [trail for trail in trails if trail.start < cut]
    training = [visit for visit in found.traffic.visits if visit.start < cut]
    later = found.traffic.visits[len(training) :]
    progress(f"Testing on the latest {len(test):,} trails")

    def scored(model: SiteModel) -> Score:
        return _score(model, test, earlier, settings.policy)

    size, old_score = sum(map(improvable, test)), scored(old)
    best = None
    for visits in _windows(training, settings.trails_needed):
        model = build(found.with_visits(visits), settings, progress)
        contest = Contest(model, visits + later, size, old_score, scored(model))
        if best is None or contest.new.gain_over(best.new).surely_positive:
            best = contest
    return best


def _windows(visits: list[Visit], fewest: int) -> Iterator[list[Visit]]:
    yield visits
    for share in RECENT_SHARES:
        if (size := int(share * len(visits))) >= fewest:
            yield visits[-size:]


def _score(model: SiteModel, test: list[Trail], earlier: list[Trail], policy: Policy) -> Score:
    """The test replayed once for each count. A visit's replays stay one unit of the sample."""
    scores = [score(as_served(model, count, policy), test, earlier) for count in COUNTS]
    return Score(*np.hstack([(one.before, one.after, one.visit) for one in scores]))
