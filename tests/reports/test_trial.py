"""The verdict under daily looks, in simulation. `benchmarks.verdict` runs many more trials."""

from math import sqrt

import pytest

from minpath.reports.confidence import TIGHTEST_AT, standard_errors
from minpath.reports.trial import Direction, holdout_trial
from tests.support.trials import Trial, claims


def test_the_sequence_is_the_published_one():
    # By hand, from the formula in GrowthBook's manual: at its tuning point, N rho^2 is 7.9362.
    margin = sqrt(2 * 8.9362 / 7.9362 * 4.0908)
    assert standard_errors(TIGHTEST_AT, 0.05) == pytest.approx(margin, abs=1e-4)


def test_with_no_effect_at_most_one_run_in_twenty_ever_claims_one():
    runs = [[found for _, found in Trial(daily=40).looks(seed)] for seed in range(40)]
    assert all(looks[-1].links.finding is Direction.UNCLEAR for looks in runs)
    assert sum(any(map(claims, looks)) for looks in runs) <= 2


@pytest.mark.parametrize("held_out", [35, 100, 300])
def test_a_small_holdout_of_skewed_trails_keeps_the_promised_rate(held_out):
    trial = Trial(daily=10 * held_out, days=1, goal_rates=())
    found = [look.links.finding for seed in range(400) for _, look in trial.looks(seed)]
    assert found.count(Direction.UNCLEAR) > 300
    assert max(found.count(Direction.HIGHER), found.count(Direction.LOWER)) <= 0.025 * 400


def test_real_effects_on_links_and_on_a_goal_are_found():
    sides = Trial(daily=500, links=0.7, reaching=1.4).sides(seed=0)
    found = holdout_trial(*sides, ["/goal"])
    assert (found.links.finding, found.goals[0].rate.finding) == (Direction.LOWER, Direction.HIGHER)


def test_the_traffic_said_to_be_needed_shows_an_effect_of_that_size_most_times():
    *_, (_, thin) = Trial(daily=200, days=10, reaching=1.3).looks(seed=0)
    rate, visitors = thin.goals[0].rate, sum(thin.goals[0].visitors)
    assert rate.finding is Direction.UNCLEAR
    assert rate.needs.days == pytest.approx(rate.needs.visitors / 200, rel=0.05)

    def shown(daily):
        trial = Trial(daily, days=10, reaching=1 + rate.needs.effect / rate.held_out)
        found = [list(trial.looks(seed))[-1][1] for seed in range(20)]
        return sum(one.goals[0].rate.finding is Direction.HIGHER for one in found)

    enough = (visitors + rate.needs.visitors) // 10
    assert shown(enough // 3) < 10 < shown(enough)
