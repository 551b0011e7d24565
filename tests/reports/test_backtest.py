from minpath.models.site import objections
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.reports.backtest import Backtest, catalog_from_steps
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey
from tests.support.report import LONG_WAY, visit


def traffic_of(*visits, **known):
    return Traffic(Site(), list(visits), **known)


def test_a_step_is_a_link_once_a_second_person_takes_it():
    habit = [visit("/ /bookmark", visitor=1)] * 5
    traffic = traffic_of(*habit, visit("/ /a", visitor=1), visit("/ /a", visitor=2))
    assert catalog_from_steps(traffic, traffic.trails).links_from("/") == ["/a"]


def test_the_branches_of_one_visit_are_one_person():
    traffic = traffic_of(visit("/ /a /b /c</a"))
    assert catalog_from_steps(traffic, traffic.trails).links_from("/") == []


def test_actions_and_what_may_be_no_page_are_barred_without_a_crawl():
    traffic = traffic_of(visit("/ /logout /feed"), unproven=frozenset({"/feed"}))
    entries = catalog_from_steps(traffic, traffic.trails).entries
    assert [entry.barred for entry in entries.values()] == [
        "",
        objections.ACTION,
        objections.UNPROVEN,
    ]


def test_people_who_come_later_do_not_make_a_page_offerable():
    stories = [LONG_WAY] * 14 + ["/ /new"] * 5 + [LONG_WAY]
    traffic = traffic_of(*(visit(story, person) for person, story in enumerate(stories)))
    backtest = Backtest.of(Survey(traffic, None), TrainingSettings(), 100)
    assert (len(backtest.training), len(backtest.test)) == (16, 4)
    assert backtest.gate.why_barred("/new") == objections.too_few_people(3)
    assert not backtest.gate.why_barred("/scores")
