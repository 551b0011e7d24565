"""Chances, and the line that they are held to. All visitors are simulated."""

import subprocess
import sys
from random import Random

import numpy as np
import pytest

from minpath.models import fit
from minpath.models.offers.policy import Policy
from minpath.models.offers.selection import select, shown_before
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.boosted.counts import JumpHistory, Members
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.routes import Routes
from minpath.models.scoring.replay import as_served, replay
from minpath.models.trails.split import as_trails
from minpath.models.trails.steps import Trail
from minpath.training.settings import TrainingSettings
from tests.support.predictors import SPORT, gate_of, withdrawing

POLICY = TrainingSettings().policy


def trained(trails, gate=None):
    trails = [one if isinstance(one, Trail) else Trail(tuple(one)) for one in trails]
    gate = gate or gate_of(*(trail.pages for trail in trails))
    return SiteModel.behind(gate, fit(trails, "boosted", gate=gate))


def chances(model, trail, count=3, policy=POLICY, **known):
    return {one.page: one.chance for one in select(model, trail, count, policy, **known).offers}


@pytest.fixture(scope="module")
def three_goals():
    """Of the visitors to A, 40% go to D, 20% to Y and 10% to Q."""
    return trained((["ABCD"] * 4 + ["AXY"] * 2 + ["APQ"] + ["A"] * 3) * 40)


@pytest.mark.parametrize(
    ("routes", "barred", "expected"),
    [
        ("ABCX ABCY ABCZ", "C", dict.fromkeys("XYZ", 1 / 3)),
        ("ABCDX ABCDY ABCDZ", "CD", dict.fromkeys("XYZ", 1 / 3)),
        ("ABCPX ABCPY ABCQZ ABCQW", "CPQ", dict.fromkeys("XYZW", 1 / 4)),
    ],
)
def test_goals_beyond_a_fork_keep_their_chances_when_it_is_barred(routes, barred, expected):
    model, policy = trained(routes.split() * 35), POLICY._replace(checks=withdrawing(barred))
    assert next(iter(chances(model, "A"))) in barred
    assert chances(model, "A", 4, policy) == pytest.approx(expected, abs=0.03)


def test_twenty_trails_to_one_goal_earn_it_a_shortcut_and_the_goal_gets_no_block():
    model = trained([SPORT] * 20)
    assert chances(model, ["/"])["/scores"] > 0.8
    assert chances(model, SPORT) == chances(model, ["/", "/scores"]) == {}
    assert chances(model, ["/scores"]) == {}


def test_a_second_goal_does_not_outrank_the_first_for_lying_beyond_it():
    model = trained((["ABP"] * 2 + ["ABPBC"] * 2 + ["ABC"]) * 20)
    assert [*chances(model, "A", 1)] == ["P"]


def test_each_shortcut_has_its_chance_and_the_block_has_their_sum(three_goals):
    assert chances(three_goals, "A") == pytest.approx({"D": 0.4, "Y": 0.2, "Q": 0.1}, abs=0.03)
    assert select(three_goals, "A", 2, POLICY).chance == pytest.approx(0.6, abs=0.03)


def test_the_line_is_for_the_whole_block_and_says_what_it_withheld(three_goals):
    policy = Policy(min_savings=0.03, min_chance=0.5)
    assert len(chances(three_goals, "A", 3, policy)) == 3
    offers, left_out = select(three_goals, "A", 1, policy)
    assert not offers
    assert left_out["D"].endswith("%, and min_chance is 0.5")


def test_min_savings_still_cuts_the_block(three_goals):
    assert list(chances(three_goals, "A", policy=POLICY._replace(min_savings=0.15))) == ["D", "Y"]


def test_a_model_without_chances_is_held_to_no_line():
    model = SiteModel.behind(None, fit([SPORT] * 5, "markov"))
    assert chances(model, ["/"], 1, Policy(min_chance=1)) == {"/scores": None}


def test_two_pages_of_one_route_share_their_visitors():
    """All who reach D pass C, so C adds only those who stop there."""
    model = trained((["ABCD"] * 4 + ["ABC"] + ["A"] * 5) * 40)
    assert chances(model, "A") == pytest.approx({"D": 0.4, "C": 0.1}, abs=0.03)


def test_a_barred_shortcut_leaves_its_chance_to_the_page_before_it(three_goals):
    without = chances(three_goals, "A", policy=POLICY._replace(checks=withdrawing("D")))
    assert without == pytest.approx({"C": 0.4, "Y": 0.2, "Q": 0.1}, abs=0.03)


def test_a_shortcut_that_was_passed_over_drops_back_unless_it_is_all_but_certain():
    model = trained((["ABCD"] * 3 + ["ABXY"] * 2 + ["AB"] * 5) * 40)
    assert list(chances(model, "AB")) == ["D", "Y"]
    assert shown_before(model, "AB", 1, POLICY) == {"D"}
    assert list(chances(model, "AB", shown={"D"})) == ["Y", "D"]
    assert chances(trained([SPORT] * 20), SPORT[:2], shown={"/scores"})["/scores"] > 0.7


def test_visitors_who_tapped_their_way_to_a_page_are_told_from_those_who_start_there():
    model = trained(["ABC", "CDE"] * 100)
    assert list(chances(model, "C")) == ["E"]
    assert chances(model, "AC") == {}


def test_one_person_puts_no_link_on_the_site():
    landed = [Trail((page,), visitor=person) for person in range(5) for page in SPORT]
    model = trained([*landed, *[Trail(SPORT, visitor="keen")] * 500])
    assert chances(model, ["/"], policy=Policy()) == {}


def test_goals_that_moved_just_as_the_rehearsal_began_are_still_offered():
    model = trained(["ABC"] * 400 + ["AXY"] * 100)
    assert set(chances(model, "A")) == {"C", "Y"}


def test_counts_see_nothing_from_their_cut_on():
    corpus = Corpus.of(as_trails(map(list, ["ABC"] * 4)), gate_of("ABC"))
    routes = Routes.of(corpus, corpus.paths, np.arange(0, 12, 3), horizon=5)
    history = JumpHistory(corpus, routes, Members(corpus.paths.page, np.arange(12)), corpus.size)
    counts = [history.counts(corpus.shares, cut).count.tolist() for cut in (3, 6, 12)]
    assert counts == [[], [2], [4]]


def wanderers(count, draw):
    """Each page has four links, some far more appealing than others, and its own rate of exit."""
    site = Random(0)
    links = {page: site.sample(range(60), 4) for page in range(60)}
    stay = [site.uniform(0.3, 0.9) for _ in range(60)]
    for _ in range(count):
        pages = [int(60 ** draw.random()) - 1]
        while draw.random() < stay[pages[-1]]:
            pages += draw.choices(links[pages[-1]], [12, 4, 2, 1])
        yield Trail(tuple(f"/{page}" for page in pages))


@pytest.mark.slow
def test_of_the_blocks_given_a_chance_near_p_about_p_are_used():
    trails = list(wanderers(6000, Random(1)))
    model = trained(trails[:3000], gate_of(*(trail.pages for trail in trails)))
    blocks = replay(as_served(model, 3, POLICY), trails[3000:]).blocks
    assert len(blocks.chance) > 3000
    for band in np.array_split(np.argsort(blocks.chance), 4):
        assert blocks.tapped[band].mean() == pytest.approx(blocks.chance[band].mean(), abs=0.04)


def test_serving_chances_loads_no_learning_library(three_goals, tmp_path):
    np.savez(tmp_path / "model.npz", **three_goals.model.to_arrays())
    code = """if True:
        import sys, numpy
        from minpath.models.offers.selection import Policy, SiteModel, select
        from minpath.models.predictors.model import Model
        model = SiteModel.behind(None, Model.from_arrays(numpy.load("model.npz")))
        print(select(model, "A", 3, Policy()).chance, {"scipy", "sklearn"} & set(sys.modules))
    """
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert said == f"{select(three_goals, 'A', 3, Policy()).chance} set()\n"
