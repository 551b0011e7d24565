import pytest

from minpath.models import fit
from tests.support.predictors import offered


def test_the_page_that_follows_most_often_comes_first_however_little_it_saves():
    model = fit(map(list, ["ABC"] * 6 + ["AXYZW"] * 4), "follow-counts")
    shortcuts = offered(model, "A")
    assert list(shortcuts) == ["C", "W", "Z", "Y"]
    assert sum(shortcuts.values()) == pytest.approx(0.6 * 1 + 0.4 * (3 + 2 + 1))


def test_an_unseen_page_gets_nothing():
    assert offered(fit([list("ABC")] * 5, "follow-counts"), "?") == {}
