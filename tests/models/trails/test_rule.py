from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from minpath.models.site.catalog import Catalog, Entry
from minpath.models.trails.rule import MAX_STEPS, Event, Journey
from minpath.models.urls.pages import ELSEWHERE


def walk(*events, site_map=None):
    """Events are (page, referer, status, post) at uneven times, or whole Events."""
    timed = (
        event if isinstance(event, Event) else Event(float(n * n), *event)
        for n, event in enumerate(events)
    )
    return Journey(timed, 600, site_map)


def trails(*events, site_map=None):
    visits = walk(*events, site_map=site_map).visits
    return ["".join(trail.pages) for visit in visits for trail in visit.trails()]


def test_a_reload_is_a_refresh_although_it_repeats_the_old_referer():
    events = ("X", ELSEWHERE), ("X", ELSEWHERE), ("A", "X"), ("A", "X"), ("A", "X")
    assert trails(*events) == ["XA"]
    assert [step.refreshes for step in walk(*events).visits[0].steps] == [1, 2]


def test_the_same_page_after_a_post_is_neither_refresh_nor_step():
    (visit,) = walk(("A",), ("A", "A", 303, "post"), ("A", "A")).visits
    assert [(step.page, step.refreshes) for step in visit.steps] == [("A", 0)]


def test_back_starts_a_branch_whose_shared_steps_count_once():
    (visit,) = walk(("X",), ("A", "X"), ("B", "A"), ("C", "A")).visits
    assert [("".join(t.pages), t.shared) for t in visit.trails()] == [("XAB", 0), ("XAC", 2)]


def test_back_gives_the_same_trails_when_the_browser_asks_again():
    assert trails(("X",), ("A", "X"), ("B", "A"), ("A", "X"), ("C", "A")) == ["XAB", "XAC"]


def test_a_link_to_an_earlier_page_is_a_step():
    assert trails(("X",), ("A", "X"), ("X", "A"), ("B", "X")) == ["XAXB"]


def test_an_unseen_referer_is_a_step_that_was_missed():
    assert trails(("X",), ("B", "A")) == ["XAB"]


def test_redirects_and_error_pages_are_no_steps():
    assert trails(("X",), ("R", "X", 302), ("A", "X"), ("E", "A", 404), ("B", "E")) == ["XAB"]
    assert trails(("E", ELSEWHERE, 404), ("X", "E")) == ["X"]


def test_a_trail_ends_on_arrival_from_elsewhere_or_after_the_idle_time():
    assert trails(("X",), ("A", ELSEWHERE)) == ["X", "A"]
    assert trails(Event(0, "X"), Event(600, "A"), Event(1201, "B")) == ["XA", "B"]


def test_a_late_reload_does_not_repeat_the_click_that_led_there():
    assert trails(Event(0, "X"), Event(9, "A", "X"), Event(5000, "A", "X")) == ["XA", "A"]


def test_without_a_referer_the_links_decide():
    links = {"X": "AB", "A": "", "B": "", "Z": ""}
    site_map = Catalog({page: Entry(page) for page in links}, links, {})
    assert trails(("X",), ("A",), ("B",), ("Z",), site_map=site_map) == ["XA", "XB", "Z"]
    shortcut = walk(Event(0, "X", offered=("Z",)), Event(5, "Z"), site_map=site_map).here
    assert (shortcut.path(), shortcut.taken) == (("X", "Z"), True)


def test_a_page_with_a_timer_is_refreshed_only_while_it_fails():
    site_map = Catalog({"A": Entry("A", timed=True)}, {}, {})
    assert walk(("A",), ("A",), ("A", "", 503), ("A",), site_map=site_map).here.refreshes == 1


def test_a_click_to_another_url_of_the_same_page_is_no_refresh():
    site_map = Catalog({"A": Entry("A")}, {}, {"A?page=2": "A"})
    assert walk(("A", "X"), ("A", "X"), ("A", "A"), site_map=site_map).here.refreshes == 1


def test_coming_back_later_does_not_erase_a_stall():
    (visit,) = walk(("X",), ("A", "X", 503), ("B", "X"), ("A", "X")).visits
    assert [step.patience for step in visit.steps] == [None, "completely_impatient", None, None]


def test_an_endless_visit_is_cut_into_bounded_ones():
    events = (Event(n, f"/{n}", f"/{n - 1}" if n else "") for n in range(2 * MAX_STEPS + 1))
    assert [len(visit.steps) for visit in walk(*events).visits] == [MAX_STEPS, MAX_STEPS, 1]


PAGES = st.sampled_from("ABCD")
REFERERS = PAGES | st.sampled_from(["", ELSEWHERE])


@given(st.lists(st.tuples(PAGES, REFERERS, st.sampled_from([200, 302, 404, 503]), st.booleans())))
def test_every_step_counts_once_and_none_repeats_its_parent(events):
    for visit in walk(*events).visits:
        found = visit.trails()
        assert sum(len(trail.pages) - trail.shared for trail in found) == len(visit.steps)
        assert all(a != b for trail in found for a, b in pairwise(trail.pages))


def test_back_returns_to_the_step_and_is_no_view():
    there_and_back = (Event(0, "X"), Event(1, "A", "X"), Event(2, "B", "A"))
    journey = walk(*there_and_back, Event(3, "X", kind="back"), Event(4, "X", kind="back"))
    assert (journey.here.path(), journey.here.refreshes) == (("X",), 0)
    assert trails(*there_and_back, Event(3, "A", kind="back"), Event(4, "C")) == ["XAB", "XAC"]


def test_back_after_a_long_pause_starts_a_visit():
    assert trails(Event(0, "X"), Event(1, "A", "X"), Event(5000, "X", kind="back")) == ["XA", "X"]


def test_hiding_the_block_marks_its_step_and_moves_nobody():
    journey = walk(Event(0, "X"), Event(1, "A", "X"), Event(2, "X", kind="hide"))
    assert [(step.page, step.hid) for step in journey.visits[0].steps] == [("X", 1), ("A", 0)]
    assert (journey.here.page, journey.here.refreshes) == ("A", 0)
