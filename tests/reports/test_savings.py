import pytest

from minpath.models.scoring.scores import Estimate
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.reports.backtest import Backtest
from minpath.reports.savings import Saving, choose, savings_by_count
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey
from tests.support.report import visit


def test_three_equal_goals_need_three_shortcuts():
    stories = [f"/ /{goal} /{goal}/end" for goal in "abc"] * 50
    traffic = Traffic(Site(), [visit(story, person) for person, story in enumerate(stories)])
    backtest = Backtest.of(Survey(traffic, None), TrainingSettings(kind="markov"), 1000)
    savings = savings_by_count(backtest)
    assert [one.saved.value for one in savings.by_count] == pytest.approx(
        [1 / 3, 2 / 3, 1, 1, 1, 1]
    )
    assert (savings.choice.shortcuts, savings.links_before, savings.choice.links_after) == (3, 2, 1)


def by_count(*shares, margin):
    estimates = (Estimate(share, max(share - margin, 0), share + margin) for share in shares)
    return [Saving(count, saved, saved, 0) for count, saved in enumerate(estimates, start=1)]


def test_a_shortcut_that_adds_little_is_not_worth_its_room():
    assert choose(by_count(0.3, 0.45, 0.48, 0.5, margin=0.05)).shortcuts == 2


def test_savings_that_may_be_luck_choose_no_count():
    assert choose(by_count(0.01, 0.03, 0.04, margin=0.05)) is None
