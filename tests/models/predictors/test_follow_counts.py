import pytest

from minpath.models import fit
from tests.support.predictors import gate_of, offered

TRAILS = [list(trail) for trail in ["ABC"] * 5 + ["AB"] + ["AXYZ"] * 4]


def test_counts_choose_the_pages_and_savings_put_them_in_order():
    """B, C and Z follow A most often. B is the next page, which saves nothing."""
    model = fit(TRAILS, "follow-counts")
    assert offered(model, "A", count=2) == pytest.approx({"C": 0.5})
    assert model.shortcuts("A", 3) == [("Z", pytest.approx(0.8)), ("C", 0.5)]


def test_a_gate_keeps_the_next_page_from_taking_a_slot():
    model = fit(TRAILS, "follow-counts", gate=gate_of(*TRAILS))
    assert offered(model, "A", count=1) == {"C": 0.5}


def test_an_unseen_page_gets_nothing():
    assert offered(fit(TRAILS, "follow-counts"), "?") == {}
