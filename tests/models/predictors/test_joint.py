import numpy as np
import pytest

from minpath.models import fit
from minpath.models.predictors import pools
from minpath.models.predictors.corpus import Paths
from minpath.models.predictors.routes import clicks_left
from minpath.models.predictors.settings import FitSettings
from minpath.models.predictors.table import Table
from tests.support.predictors import SPORT, gate_of, offered


def joint(trails, gate=None, **settings):
    return fit(map(list, trails), "joint", settings=FitSettings(**settings), gate=gate)


def test_the_second_shortcut_serves_the_visitors_whom_the_first_does_not():
    trails = ["ABCDE"] * 700 + ["AXY"] * 300
    assert list(offered(fit(map(list, trails), "markov"), "A", count=2)) == ["E", "D"]
    assert offered(joint(trails), "A", count=2) == pytest.approx({"E": 2.1, "Y": 0.3}, abs=0.02)


def test_a_farther_shortcut_is_credited_only_with_what_it_adds():
    """All skip B and C on the way to D. A fifth go on, and skip D as well."""
    savings = offered(joint(["ABCD"] * 800 + ["ABCDE"] * 200), "A", count=2)
    assert savings == pytest.approx({"D": 2, "E": 0.2}, abs=0.02)


@pytest.mark.parametrize(
    ("barred", "expected"),
    [
        ("E", {"D": 1.4, "Y": 0.3}),
        ("ED", {"C": 0.7, "Y": 0.3}),
        ("EDC", {"Y": 0.3}),
        ("D", {"E": 2.1, "Y": 0.3}),
        ("Y", {"E": 2.1}),
    ],
)
def test_a_barred_shortcut_leaves_its_visitors_to_the_page_before_it(barred, expected):
    model = joint(["ABCDE"] * 700 + ["AXY"] * 300)
    best = model.shortcuts("A", 3, barred=barred.__contains__)
    worth_showing = {page: savings for page, savings in best if savings > 0.05}
    assert worth_showing == pytest.approx(expected, abs=0.03)
    assert list(worth_showing) == list(expected)


def test_context_tells_apart_the_visitors_of_a_hub():
    trails = ["SHTU", "KHLM", "HXY"] * 100
    model = joint(trails)
    best = [model.shortcuts(trail, 1)[0] for trail in ("SH", "KH", "H")]
    assert [page for page, _ in best] == ["U", "M", "Y"]
    assert [savings for _, savings in best] == pytest.approx([1, 1, 1], abs=0.05)
    assert offered(joint(trails, context=False), *"SH")["U"] == pytest.approx(1 / 3, abs=0.02)


def test_a_visitor_who_came_by_a_shortcut_has_a_context_too():
    model = joint(["SaHTU"] * 100 + ["KbHLM"] * 200)
    assert list(offered(model, *"SH", count=1)) == ["U"]


def test_look_ahead_prefers_the_jump_that_the_next_page_cannot_make_up_for():
    """B offers E, so few clicks are left that way. X is too busy with others to offer Z."""
    trails = ["ABCDE"] * 100 + ["AXYWZ"] * 90 + ["Xabcd", "Xefgh", "Xijkl"] * 200
    assert list(offered(joint(trails, damping=False, look_ahead=False), "A", count=1)) == ["E"]
    assert list(offered(joint(trails, damping=False), "A", count=1)) == ["Z"]


def test_clicks_left_follow_the_farthest_shortcut_of_each_page():
    offers = np.array([[2, 3], [5, -1], [-1, -1], [-1, -1], [-1, -1], [-1, -1]])
    clicks = clicks_left(Paths.of(np.arange(6), np.array([6])), offers, horizon=5)
    assert clicks.tolist() == [3, 1, 3, 2, 1, 0]


def test_damping_keeps_one_long_ramble_from_outvoting_three_people():
    trails = ["ABC"] * 3 + ["Aabcdefgh"]
    assert list(offered(joint(trails), "A", count=1)) == ["C"]
    assert list(offered(joint(trails, damping=False), "A", count=1)) == ["h"]


def test_an_unseen_page_borrows_from_its_stem():
    shopping = [(f"/item/{item}", "/basket", "/delivery", "/pay") for item in range(30)]
    assert list(offered(joint([SPORT] * 100 + shopping), "/item/new", count=1)) == ["/pay"]


def test_with_a_gate_a_way_back_does_not_crowd_out_what_may_be_served():
    """After A and B, visitors loop back to A, which is in their trail and will not be offered."""
    model = joint(["ABCDA"] * 100, gate_of("ABCDA"))
    assert offered(model, *"AB", count=1) == {"D": pytest.approx(1, abs=0.05)}


def test_working_in_blocks_changes_no_choice(monkeypatch):
    trails = ["SHTU", "KHLM", "KHLM", "HXY"] * 100
    whole = joint(trails)
    monkeypatch.setattr(pools, "JUMPS_AT_ONCE", 100)
    in_blocks = joint(trails)
    for trail in ("S", "K", "SH", "KH", "H", "?"):
        expected = pytest.approx(offered(whole, *trail, count=1), abs=0.02)
        assert offered(in_blocks, *trail, count=1) == expected


def test_a_shortcut_ranked_above_a_better_one_shares_its_savings():
    targets, savings = np.array([[7, 8, 9, 6, -1]]), np.array([[5.0, 1, 3, 0.5, 0]])
    table = Table.in_order(targets, savings, np.full((1, 5), -1), np.zeros((1, 5)))
    ranked = table.ranked(0, None, lambda _: False)
    assert [(one.target, one.savings) for one in ranked] == [(7, 5), (8, 2), (9, 2), (6, 0.5)]
