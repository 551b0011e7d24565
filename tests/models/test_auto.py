import numpy as np

from minpath.models import fit
from minpath.models.fitting import rehearse, used_as_often_as_first, winner
from minpath.models.predictors.settings import FitSettings
from minpath.models.scoring.scores import Score, ShownBlocks
from minpath.models.trails.split import as_trails
from tests.support.predictors import SPORT, gate_of, offered


def through_a_corridor():
    """The entrance decides the exit, but the exit may be offered only from /b on.

    By then the entrance is two pages back, out of the sight of a context.
    """
    trails = [(f"/in{way}", "/a", "/b", "/c", f"/to{way}", f"/out{way}") for way in range(8)]
    linked = [(page, trail[-1]) for trail in trails for page in trail[:2]]
    corridor = {page for trail in trails for page in trail[:-1]}
    return trails, gate_of(*trails, *linked, barred=corridor)


def test_joint_stays_unless_another_kind_is_surely_better():
    said = []
    assert fit([SPORT] * 500, progress=said.append).kind == "joint"
    assert said[-1] == "Chose joint: 100% of possible savings on later trails"


def test_a_mixture_is_chosen_where_the_start_of_a_trail_tells_its_end_as_served():
    trails, gate = through_a_corridor()
    assert fit(trails * 50, gate=gate).kind == "markov-mixture"
    assert fit(trails * 50).kind == "joint"  # with no gate, the first page has the answer


def test_a_kind_does_not_win_by_showing_more_idle_blocks():
    def blocks(tapped):
        return ShownBlocks(100, np.full(100, np.nan), (np.arange(100) < tapped) * 1.0, np.ones(100))

    replayed = {"boosted": blocks(20), "as useful": blocks(20), "idle": blocks(3)}
    assert used_as_often_as_first(replayed) == ["boosted", "as useful"]


def test_the_first_candidate_stays_unless_another_clears_the_margin():
    before, visits = np.full(50, 3), np.arange(50)
    scores = {"first": Score(before, before, visits), "other": Score(before, before - 1, visits)}
    assert winner(scores, margin=0.4) == "other"  # it saves one of the two links that can be saved
    assert winner(scores, margin=0.6) == "first"


def test_a_small_log_gets_the_default_without_a_contest():
    trails, gate = through_a_corridor()
    said = []
    chosen = rehearse(as_trails(trails * 10), FitSettings(), gate, None, said.append)
    assert (chosen.settings.kind, said) == ("boosted", [])


def test_the_winner_is_refitted_on_the_latest_trails_too():
    model = fit([SPORT] * 400 + [("/new", "/a", "/b")] * 50)
    assert list(offered(model, "/new", count=1)) == ["/b"]


def test_the_kind_may_come_from_the_settings():
    settings = FitSettings(kind="markov")
    assert fit([SPORT], settings=settings).kind == "markov"
    assert fit([SPORT], "positional", settings=settings).kind == "positional"
