import random
from itertools import pairwise

import numpy as np
import pytest

from minpath.models import fit
from minpath.models.predictors.chains import StepCounts
from minpath.models.predictors.clusters import trail_clusters
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.em import cluster, rounds
from minpath.models.predictors.settings import FitSettings
from minpath.models.trails.split import as_trails
from tests.support.predictors import offered

# Fans and cooks both pass the hub H.
FAN, COOK = list("SHTU"), list("KHLM")
both_models = pytest.mark.parametrize("sequential", [False, True], ids=["naive Bayes", "Markov"])
both_kinds = pytest.mark.parametrize("kind", ["naive-bayes-mixture", "markov-mixture"])


def planted(count=600, strays=0.15):
    """Trails of three tastes in turn, each for four pages of its own."""
    draw = random.Random(0)
    return [
        [
            str(draw.randrange(12) if draw.random() < strays else trail % 3 * 4 + draw.randrange(4))
            for _ in range(8)
        ]
        for trail in range(count)
    ]


def bags_of(trails, sequential):
    return StepCounts(Corpus.of(as_trails(trails)), sequential, stem_usage=0).bags


@both_models
@pytest.mark.parametrize("seed", range(5))
def test_the_objective_never_falls(sequential, seed):
    estimates = rounds(bags_of(planted(strays=0.6), sequential), 4, np.random.default_rng(seed))
    objectives = [estimate.objective for estimate in estimates]
    assert len(objectives) > 5
    assert all(later >= earlier - 1e-7 for earlier, later in pairwise(objectives))


@both_models
def test_planted_clusters_and_their_number_are_recovered(sequential):
    found = cluster(bags_of(planted(), sequential), clusters=0)
    assert found.shares == pytest.approx([1 / 3] * 3, abs=0.02)
    labels = found.memberships.argmax(axis=1).reshape(-1, 3)
    usual = np.median(labels, axis=0)
    assert sorted(usual) == [0, 1, 2]
    assert (labels == usual).mean() > 0.97


def mixture(kind, **settings):
    return fit([FAN, FAN, FAN, COOK] * 100, kind, settings=FitSettings(clusters=2, **settings))


@both_kinds
@pytest.mark.parametrize(
    ("evidence", "trail", "past", "chance_of_a_cook"),
    [
        ("nothing", "KH", [COOK], 1 / 2),
        ("current", "KH", [FAN], 1),
        ("current", "?H", [COOK], 1 / 4),
        ("past", "SH", [COOK], 1),
        ("past", "KH", [], 1 / 4),
        ("past", "?H", [COOK, COOK, FAN], 2 / 3),
        ("both", "?H", [COOK], 1),
        ("both", "KH", [COOK, FAN], 1),
    ],
)
def test_soft_assignment_uses_the_evidence_asked_for(kind, evidence, trail, past, chance_of_a_cook):
    savings = offered(mixture(kind, condition_on=evidence), *trail, history=past)
    assert savings["M"] == pytest.approx(chance_of_a_cook, abs=0.03)


@both_kinds
def test_hard_assignment_follows_the_likeliest_cluster_alone(kind):
    model = mixture(kind, assignment="hard")
    assert offered(model, *"?H")["U"] == pytest.approx(1, abs=0.03)
    assert offered(model, *"KH")["M"] == pytest.approx(1, abs=0.03)


def test_hard_assignment_on_no_evidence_draws_either_cluster():
    model = mixture("markov-mixture", assignment="hard", condition_on="nothing")
    drawn = {model.shortcuts(["?"] * length + ["H"], 1)[0].page for length in range(20)}
    assert drawn == {"U", "M"}


def test_clusters_are_described_largest_first_by_the_pages_that_tell_them_apart():
    fans, cooks = trail_clusters([FAN, FAN, FAN, COOK, ["S"]] * 50)
    assert fans == (0.75, list("STUH"), [tuple(FAN)])
    assert cooks == (0.25, list("KLMH"), [tuple(COOK)])
    assert trail_clusters([["S"]]) == []
