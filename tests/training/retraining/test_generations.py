"""Each model shapes the traffic that the next one learns from. All visitors are simulated."""

from statistics import fmean

import pytest

from minpath.models.site.gate import Gate
from minpath.models.trails.steps import Cohort
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.training.crawl.interest import with_traffic_verdicts
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey
from minpath.training.train import build
from tests.support.learning import CATALOG, Crowd, as_visits, offered_by

GOALS = {"/aaaa": 8, "/abca": 5, "/bbbb": 4, "/cabc": 2, "/ccab": 1}
MOVED = {"/cccc": 5, "/baab": 3}
PEOPLE = 400


def train(browsed, unmarked_as=None):
    """Nothing older than `browsed` is kept, as when the journal has been pruned.

    Without their marks, taps are inferred for the observed cohort, and pass for links in others.
    """
    visits = as_visits(browsed)
    for visit in visits if unmarked_as else ():
        visit.cohort = unmarked_as
        for step in visit.steps:
            step.taken, step.offered = False, ()
    traffic = Traffic(Site(), visits)
    survey = Survey(traffic, Gate(with_traffic_verdicts(CATALOG, traffic, min_people=3)))
    return build(survey, TrainingSettings(), lambda stage: None)


def links_saved(model, goals=GOALS):
    """By a visitor who takes every shortcut that helps. Each goal is four links away."""
    visits = [Crowd().browse({goal: 1}, 1, model)[0] for goal in goals]
    return fmean([5 - len(events) for _, events in visits], goals.values())


def generations(crowd, goals=GOALS, **options):
    models = [train(crowd.browse(GOALS, PEOPLE))]
    for _ in range(5):
        models.append(train(crowd.browse(goals, PEOPLE, models[-1]), **options))
    return models


@pytest.mark.parametrize(
    "habits", [{}, {"blind": 0.4}, {"holdout": 0.1}, {"blind": 0.3, "undo": 0.1, "bounce": 0.05}]
)
def test_savings_do_not_decay(habits):
    first, *later = map(links_saved, generations(Crowd(**habits)))
    assert first > 2.5
    assert min(later) > 0.95 * first


def test_savings_do_not_decay_when_trained_on_an_access_log():
    first, *later = map(links_saved, generations(Crowd(), unmarked_as=Cohort.OBSERVED))
    assert min(later) > 0.95 * first


def test_without_credit_the_best_shortcut_is_gone_after_one_generation():
    first, second, *_ = generations(Crowd(), unmarked_as=Cohort.SHORTCUTS)
    assert "/aaaa" in offered_by(first, ["/"])
    assert "/aaaa" not in offered_by(second, ["/"])
    assert links_saved(second) < 0.5 * links_saved(first)


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"undo": 0.3},
        {"holdout": 0.3, "bounce": 0.3},
        {"blind": 0.4, "undo": 0.1, "bounce": 0.3},
    ],
)
def test_shortcuts_follow_the_goals_and_stray_taps_keep_no_old_one_alive(habits):
    models = generations(Crowd(count=5, **habits), MOVED)
    assert set(offered_by(models[1], ["/"], 5)) >= set(MOVED)
    assert not set(GOALS) & set(offered_by(models[-1], ["/"], 10))
    assert links_saved(models[-1], MOVED) == 3
