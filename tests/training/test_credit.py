from collections import Counter

from minpath.models.site.catalog import Catalog, Entry
from minpath.models.trails.networks import people_by_page
from minpath.models.trails.rule import Event, Journey
from minpath.models.trails.steps import Cohort
from minpath.training.credit.trails import credited_trails

# Two ways lead from / to /goal: by /short, and by /long and /longer.
LINKS = {
    "/": ["/short", "/long", "/other"],
    "/short": ["/goal"],
    "/long": ["/longer"],
    "/longer": ["/goal"],
    "/goal": ["/beyond"],
    "/other": ["/more"],
    "/more": [],
    "/beyond": [],
}
CATALOG = Catalog({page: Entry(page) for page in LINKS}, LINKS, {})


def visits(*stories, gap=5):
    """A story is pages in turn: `*` marks a tap, `<` is Back, and `held` starts a holdout's."""
    found = []
    for person, story in enumerate(stories):
        words = story.removeprefix("held").split()
        offered = tuple(word[1:] for word in words if word[0] == "*")
        events, trail = [], [""]
        for word in words:
            if word == "<":
                trail.pop()
                continue
            time, page = 1000 * (person + 1) + gap * len(events), word.lstrip("*")
            events.append(Event(time, page, trail[-1], offered=offered))
            trail.append(page)
        [visit] = Journey(events, 600).visits
        visit.visitor = person
        if offered or story.startswith("held"):
            visit.cohort = Cohort.SHORTCUTS if offered else Cohort.HOLDOUT
        found.append(visit)
    return found


def credited(*stories, catalog=CATALOG, gap=5):
    trails = credited_trails(visits(*stories, gap=gap), catalog)
    return Counter(" ".join(trail.pages) for trail in trails)


def test_a_tap_is_credited_with_the_route_that_most_people_walked():
    walkers = ["/ /long /longer /goal"] * 2 + ["/ /short /goal"]
    assert credited(*walkers, "/ */goal") == {"/ /long /longer /goal": 3, "/ /short /goal": 1}


def test_when_nobody_walks_any_more_the_link_graph_gives_the_route():
    assert credited("/ */goal /beyond") == {"/ /short /goal /beyond": 1}


def test_links_that_people_follow_are_likelier_than_a_shorter_way_that_nobody_does():
    assert "/ /long /longer /goal" in credited("/ /long /longer", "/longer /goal", "/ */goal")


def test_with_no_route_known_the_tap_stays_as_it_was():
    assert credited("/ */goal", catalog=None) == {"/ /goal": 1}


def test_branches_after_a_tap_share_its_route():
    trails = credited_trails(visits("/ */goal /beyond < /"), CATALOG)
    assert [(trail.pages, trail.shared) for trail in trails] == [
        (("/", "/short", "/goal", "/beyond"), 0),
        (("/", "/short", "/goal", "/"), 3),
    ]


def test_nobody_is_said_to_have_viewed_the_credited_pages():
    tapped = visits(*["/ */goal"] * 3)
    credited_trails(tapped, CATALOG)
    assert people_by_page(tapped) == {"/": 3, "/goal": 3}


def test_a_tap_that_is_undone_at_once_never_happened():
    assert credited("/ */goal < /other") == {"/ /other": 1}
    assert credited("/ */goal / /other") == {"/ /other": 1}


def test_back_after_reading_the_page_is_no_undoing():
    assert credited("/ */goal < /other", gap=90) == {"/ /short /goal": 1, "/ /other": 1}


def test_bounces_earn_nothing_where_the_holdout_never_goes():
    assert credited(*["/ */goal", "held / /other"] * 30) == {"/": 30, "/ /other": 30}


def test_the_same_taps_earn_credit_where_the_holdout_goes_too():
    assert credited(*["/ */goal", "held / /short /goal"] * 30) == {"/ /short /goal": 60}


def test_bounces_earn_nothing_where_nobody_went_before_the_shortcut():
    assert credited(*["/ /other"] * 30, *["/ */goal"] * 30) == {"/ /other": 30, "/": 30}


def test_a_goal_that_has_grown_popular_is_believed_when_the_holdout_agrees():
    stories = ["/ /other"] * 100 + ["/ */goal", "held / /short /goal"] * 30
    assert credited(*stories)["/ /short /goal"] == 60


def test_bounces_earn_nothing_where_nobody_walks_although_other_shortcuts_have_walkers():
    stories = ["/ */goal", "/ */more", "/ /other /more", "/ */longer", "/ /long /longer"] * 30
    assert credited(*stories) == {"/": 30, "/ /other /more": 60, "/ /long /longer": 60}


def test_a_shortcut_to_the_next_page_needs_no_walkers_as_they_look_like_its_taps():
    stories = ["/ */short", "/ */more", "/ /other /more", "/ */longer", "/ /long /longer"] * 30
    assert credited(*stories)["/ /short"] == 30


def test_with_no_witness_each_undone_tap_cancels_a_bounce():
    stories = ["/ */goal", "/ */goal", "/ */goal < /other"] * 5
    assert credited(*stories) == {"/ /short /goal": 5, "/": 5, "/ /other": 5}


def test_in_an_access_log_a_hop_that_no_link_explains_is_a_tap():
    assert credited(*["/ /goal"] * 3) == {"/ /short /goal": 3}


def test_a_hop_that_is_rare_or_has_ceased_is_no_tap():
    assert credited(*["/ /goal"] * 2) == {"/ /goal": 2}
    assert credited(*["/ /goal"] * 5, *["/ /other"] * 5) == {"/ /goal": 5, "/ /other": 5}


def test_a_hop_to_a_page_that_is_never_offered_is_no_tap():
    assert credited(*["/ /goal"] * 3, catalog=CATALOG.barring({"/goal": "noindex"})) == {
        "/ /goal": 3
    }
