"""Whether a new model does no worse than the one being served, on trails that neither saw.

Of the trails that came after the old model was trained, the later half is the test. The new
model is fitted without them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minpath.models.offers.site_model import SiteModel
from minpath.models.progress import Progress
from minpath.models.scoring.replay import as_served, costs_several_taps, replay
from minpath.models.scoring.scores import Estimate, Score
from minpath.models.trails.steps import Trail
from minpath.training.settings import RetrainSettings
from minpath.training.survey import Survey
from minpath.training.train import build

FEWEST_NEW_TRAILS = 20
MOST_TEST_TRAILS = 3000
TOLERANCE = 0.02  # of the possible savings: a loss that small, and unproven, is taken for noise
COUNTS = (1, 3)  # the operator may change the number of shortcuts at any time, so order counts too


@dataclass(frozen=True)
class ModelComparison:
    model: SiteModel  # the new one, fitted without the test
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
) -> ModelComparison | None:
    """`trails` are the survey's, credited. None if too few started after `seen_until`."""
    unseen = (trail for trail in trails if trail.start > seen_until)
    starts = [trail.start for trail in unseen if costs_several_taps(trail, found.gate)]
    if len(starts) < FEWEST_NEW_TRAILS:
        return None
    cut = starts[-min(len(starts) // 2, MOST_TEST_TRAILS)]
    test = [trail for trail in trails if trail.start >= cut]
    earlier = [trail for trail in trails if trail.start < cut]
    training = [visit for visit in found.traffic.visits if visit.start < cut]
    progress(f"Testing on the latest {len(test):,} trails")

    def scored(model: SiteModel) -> Score:
        """The test replayed once for each count. A visit's replays stay one unit of the sample."""
        offerings = (as_served(model, count, settings.policy) for count in COUNTS)
        scores = [replay(offering, test, earlier, found.gate).taps for offering in offerings]
        return Score(*np.hstack([(one.before, one.after, one.visit) for one in scores]))

    model = build(found.with_visits(training), settings, progress)
    return ModelComparison(model, sum(start >= cut for start in starts), scored(old), scored(model))
