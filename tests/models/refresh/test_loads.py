import pytest

from minpath.models import fit
from minpath.models.refresh.loads import MAX_LOADS, expected_loads
from tests.support.report import visit


def people(count, story):
    return [visit(story) for _ in range(count)]


def test_with_no_stalls_every_page_costs_one_load():
    assert expected_loads(people(50, "/ /a /b")) == {}


@pytest.mark.parametrize(
    "visits",
    [
        people(500, "/ /a /a /b"),
        people(500, "/ /a! /a /b"),
        people(500, "/ /a /b") + people(500, "/ /a!"),
    ],
    ids=["refreshed", "failed and refreshed", "failed and given up"],
)
def test_a_page_that_wastes_every_other_load_costs_two(visits):
    assert expected_loads(visits) == {"/a": pytest.approx(2, abs=0.01)}


def test_one_visitor_cannot_inflate_a_page_however_often_they_come():
    restless = [visit("/ /a /a /a /a /a", visitor="restless") for _ in range(100)]
    assert expected_loads(restless + people(2, "/ /a")) == {}


def test_two_visitors_are_thin_evidence():
    # The one who refreshed five times counts as the one who did once: 2 wasted of 2 + 2 kept.
    assert expected_loads([visit("/a /a"), visit("/a /a /a /a /a /a")]) == {"/a": 1.5}


def test_a_page_that_never_arrives_has_a_bounded_cost():
    assert expected_loads(people(100, "/ /a! /a!")) == {"/a": MAX_LOADS}


def test_a_timer_costs_nothing():
    visits = people(20, "/live")
    for (step,) in (one.steps for one in visits):
        step.repeats = [step.time + 60, step.time + 120, step.time + 180]
    assert expected_loads(visits) == {}


@pytest.mark.parametrize(("stalling", "best"), [("/a", "/a/end"), ("/b", "/b/end")])
def test_of_two_equally_popular_routes_the_stalling_one_gets_the_shortcut(stalling, best):
    routes = ["/ /a /a/end", "/ /b /b/end"] * 100
    visits = [visit(route.replace(f"{stalling} ", f"{stalling}! {stalling} ")) for route in routes]
    trails = [trail for one in visits for trail in one.trails()]
    (shortcut,) = fit(trails, loads=expected_loads(visits)).shortcuts(["/"], 1)
    assert shortcut.page == best
