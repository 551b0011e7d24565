from itertools import count
from random import Random

import pytest

from minpath.models.fitting import fit
from minpath.models.offers.site_model import SiteModel
from minpath.models.offers.trends import WINDOW_S, Demand
from minpath.models.trails.steps import Step, Visit
from tests.support.learning import CATALOG

VIEWS = {"/": 1000, "/a": 500, "/aa": 500, "/aaa": 500, "/c": 100, "/ca": 20, "/caa": 20}
MODEL = SiteModel(fit([]), CATALOG, views=VIEWS)
USUAL, SNOW = "/ /a /aa /aaa", "/ /c /ca /cad"


class Site:
    """In a walk, a page that starts with ! is reached by a shortcut, and < goes back."""

    def __init__(self):
        self.now, self.trends = 0.0, ()
        self._demand, self._people = Demand(), count()

    def visit(self, walks, apart_s=10, network=None):
        for walk in walks:
            self.now += apart_s
            steps, here = [], None
            for page in walk.split():
                if page == "<":
                    here = here.parent
                else:
                    steps.append(here := Step(page.lstrip("!"), self.now, here, page[0] == "!"))
            person = next(self._people)
            own = network(person) if network else person
            self._demand.note(Visit(steps, person, network=own), MODEL.gate)
            self.trends = self._demand.trends(self.trends, MODEL, 3, self.now)
        return {trend.page: trend.on for trend in self.trends}


@pytest.fixture
def site():
    site = Site()
    site.visit([USUAL, "/"] * 100, apart_s=1)
    return site


def test_only_the_end_of_the_way_trends_and_only_where_a_tap_is_saved(site):
    assert site.visit([SNOW, USUAL] * 11) == {}
    assert site.visit([SNOW, USUAL] * 2) == {"/cad": ("/", "/c")}
    assert site.trends[0].routes == (("/ca", "/cad"), ("/", "/cad"))


def test_the_route_starts_on_a_crawled_page_although_new_ones_show_the_trend_best(site):
    assert site.visit(["/ /d /dd /ddd", USUAL] * 15) == {"/ddd": ("/", "/d")}
    assert site.trends[0].source == "/d"
    assert site.trends[0].routes[0] == ("/", "/d", "/dd", "/ddd")


def test_the_folder_of_a_page_that_visitors_search_for_may_link_to_it(site):
    site.visit(f"/ /?s=snow{n} /ca/snow" for n in range(30))
    assert ("/ca", "/ca/snow") in site.trends[0].routes


def test_a_page_that_leads_to_many_trends_itself(site):
    assert [*site.visit(f"{SNOW} /cad{n % 9}" for n in range(30))] == ["/cad"]


def test_a_page_that_the_home_page_links_to_needs_no_shortcut(site):
    assert site.visit(["/ /d"] * 30) == {}


def test_a_page_that_was_always_wanted_is_no_news(site):
    assert site.visit([USUAL] * 100) == {}


def test_one_network_starts_no_trend_even_for_a_page_that_a_few_others_want(site):
    site.visit(["/ /c /ca /caa"] * 3)
    assert site.visit(["/ /c /ca /caa"] * 300, apart_s=0.1, network=lambda person: -1) == {}


def test_three_networks_are_several(site):
    assert "/cad" in site.visit([SNOW] * 30, network=lambda person: -1 - person % 3)


def test_taps_keep_a_trend_for_hours_and_it_ends_within_an_hour_of_them(site):
    site.visit([SNOW, USUAL] * 15)
    assert site.visit(["/ !/cad", USUAL, "/", "/"] * 50, apart_s=60) == {"/cad": ("/", "/c")}
    assert site.visit(["/"], apart_s=WINDOW_S) == {}


def test_taps_that_are_undone_keep_no_trend(site):
    site.visit([SNOW, USUAL] * 15)
    assert site.visit(["/ !/cad < /a /aa /aaa"] * 60, apart_s=60) == {}


def test_steady_traffic_starts_no_trend(site):
    walks = Random(1).choices([USUAL, "/", "/ /c /ca /caa"], [50, 48, 2], k=1500)
    assert not any(site.visit([walk], apart_s=30) for walk in walks)
