import pytest

from minpath.models import fit
from minpath.models.policy import Policy
from minpath.models.scoring.scores import Estimate
from minpath.models.site_model import SiteModel
from minpath.models.trails.split import as_trails
from minpath.reports.savings import Saving, choose, savings_by_count


def test_three_equal_goals_need_three_shortcuts():
    trails = as_trails([("/", f"/{goal}", f"/{goal}/end") for goal in "abc"] * 50)
    savings = savings_by_count(
        SiteModel.behind(None, fit(trails, "markov")), trails, [], Policy(0.02)
    )
    assert [one.saved.value for one in savings.by_count] == pytest.approx(
        [1 / 3, 2 / 3, 1, 1, 1, 1]
    )
    assert (savings.choice.shortcuts, savings.links_before, savings.choice.links_after) == (3, 2, 1)


def by_count(*shares, margin):
    estimates = (Estimate(share, max(share - margin, 0), share + margin) for share in shares)
    return [Saving(count, saved, 0) for count, saved in enumerate(estimates, start=1)]


def test_a_shortcut_that_adds_little_is_not_worth_its_room():
    assert choose(by_count(0.3, 0.45, 0.48, 0.5, margin=0.05)).shortcuts == 2


def test_savings_that_may_be_luck_choose_no_count():
    assert choose(by_count(0.01, 0.03, 0.04, margin=0.05)) is None
