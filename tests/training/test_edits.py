"""Editors delete, move and rename pages, and the shortcuts follow."""

from itertools import pairwise

import pytest

from minpath.models.offers.model_file import load_model
from minpath.models.site import objections
from minpath.models.trails.rule import Event, Journey
from minpath.models.trails.steps import Cohort
from minpath.reports.figures import figures
from minpath.reports.inputs import gather
from minpath.reports.settings import ReportSettings
from minpath.training.logs.read import read_logs
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings, TrainingSettings
from minpath.training.survey import survey
from minpath.training.train import build
from tests.support.crawling import page, redirect, serving, write_log
from tests.support.learning import append_to_journal, offered_by

SCHOOL = ("/", "/schools/", "/schools/primary/", "/schools/primary/apply/")
DISCOUNT = ("/", "/tax/", "/tax/discount/", "/tax/discount/apply/")
PAY = ("/", "/tax/", "/tax/bill/", "/tax/bill/pay/")
BANDS = (*PAY[:-1], "/tax/bill/bands/")


def site_of(*routes):
    links = {name: set() for route in routes for name in route}
    for name, onward in (pair for route in routes for pair in pairwise(route)):
        links[name].add(onward)
    return {name: page(name.split("/")[-2] or "Home", *sorted(to)) for name, to in links.items()}


class Town:
    def __init__(self, origin, path):
        self.pages, self.folder = origin.pages, DataFolder(path)
        self.settings = RetrainSettings(origin=origin.url, data_dir=path, kind="markov")
        self._clock = 1_700_000_000

    def visit(self, route, people, offered=(), cohort=Cohort.SHORTCUTS):
        """`offered` are the shortcuts on the first page."""
        for _ in range(people):
            self._clock += 60
            events = [
                Event(self._clock + 5 * place, name, before, offered=() if before else offered)
                for place, (before, name) in enumerate(pairwise(("", *route)))
            ]
            append_to_journal(self.folder, [(cohort, events)])

    def retrain(self, force=False):
        run_once(self.settings, lambda stage: None, force=force)
        return load_model(self.folder.model)


@pytest.fixture
def town(tmp_path):
    with serving(site_of(SCHOOL, DISCOUNT, PAY, BANDS)) as origin:
        yield Town(origin, tmp_path / "data")


@pytest.mark.parametrize("discount_seekers", [0, 3])
@pytest.mark.parametrize("link_stays", [True, False])
def test_a_guessed_redirect_does_not_hand_on_a_deleted_pages_shortcuts(
    town, discount_seekers, link_stays
):
    town.visit(DISCOUNT[:-1], 3)
    town.visit(DISCOUNT, discount_seekers)
    town.visit(SCHOOL, 40)
    assert SCHOOL[-1] in offered_by(town.retrain(), ["/schools/"])
    town.pages[SCHOOL[-1]] = redirect(DISCOUNT[-1], 301)
    if not link_stays:
        town.pages[SCHOOL[-2]] = page("primary", "/")
    for _ in range(2):
        town.visit(DISCOUNT, 3)
        model = town.retrain(force=True)
        assert model.catalog.aliases == {}
        assert {SCHOOL[-1], DISCOUNT[-1]}.isdisjoint(offered_by(model, ["/schools/"]))


def test_a_moved_page_keeps_the_taps_that_it_got_at_its_former_url(town):
    town.visit(PAY, 10)
    town.visit(BANDS, 12)
    town.retrain()
    town.visit(("/", PAY[-1]), 100, offered=(PAY[-1],))
    town.pages |= site_of(SCHOOL, BANDS, ("/", "/tax/", "/tax/pay/"))
    town.pages[PAY[-1]] = redirect("/tax/pay/", 301)
    for _ in range(2):
        assert offered_by(town.retrain(force=True), ["/"])[0] == "/tax/pay/"


def first_survey(tmp_path, pages, trails, kind="markov"):
    with serving(pages) as origin:
        settings = TrainingSettings(origin=origin.url, kind=kind)
        log = read_logs([write_log(tmp_path / "access.log", trails)], settings)
        return survey(log, settings, lambda stage: None), settings


def test_a_first_training_tells_a_move_from_a_deletion_by_the_logs(tmp_path):
    moved = ("/", "/tax/", "/tax/pay/")
    pages = site_of(SCHOOL[:-1], DISCOUNT, PAY[:-1], moved) | {"/plans": page("Unlisted")}
    former = {SCHOOL[-1]: DISCOUNT[-1], PAY[-1]: "/tax/pay/", "/draft": "/plans"}
    pages |= {name: redirect(to, 301) for name, to in former.items()}
    after = [[(name, 301), to] for name, to in former.items()]
    trails = [SCHOOL, DISCOUNT, PAY, ["/draft"]] * 5 + after
    catalog = first_survey(tmp_path, pages, trails)[0].gate.catalog
    assert catalog.aliases == {PAY[-1]: "/tax/pay/"}
    assert catalog.entries[SCHOOL[-1]].barred == objections.REPLACED
    assert "/plans" not in catalog.entries


@pytest.mark.parametrize("before_the_move", [0, 4])
def test_the_report_counts_a_goal_at_its_new_url(town, before_the_move):
    moved = ("/", "/tax/", "/tax/bands/")
    for route, people in ((BANDS, before_the_move), (moved, 3), (SCHOOL, 3)):
        for _ in range(people):
            town.visit(route, 1)
            town.visit(route, 1, cohort=Cohort.HOLDOUT)
    town.pages |= site_of(SCHOOL, PAY, moved) | {BANDS[-1]: redirect(moved[-1], 301)}
    settings = ReportSettings(origin=town.settings.origin, goals=(BANDS[-1],), kind="markov")
    inputs = gather([town.folder.journal], settings, lambda stage: None)
    report = figures(inputs, settings, lambda stage: None)
    assert report.overview.goals == {BANDS[-1]: True}
    assert report.effect.comparison.goals[0].reached.with_shortcuts >= before_the_move + 2


def test_a_site_where_everyone_takes_one_link_of_a_folded_menu_learns_and_keeps_learning(town):
    town.settings = town.settings.model_copy(update={"kind": "auto"})
    town.pages["/"] = page("Home", body="<nav hidden><a href=/tax/>Tax</a><a href=/schools/>S</a>")
    town.visit(("/", "/tax/"), 100)
    assert offered_by(town.retrain(), ["/"]) == ("/tax/",)
    town.visit(("/", "/tax/"), 20, offered=("/tax/",))
    town.visit(("/", "/schools/"), 60)
    assert set(offered_by(town.retrain(), ["/"])) == {"/tax/", "/schools/"}


def test_a_tap_that_was_redirected_is_a_tap():
    events = [Event(0, "/", offered=("/old",)), Event(5, "/old", "/", 301), Event(5, "/new", "/")]
    (visit,) = Journey([*events, Event(9, "/other", "/")], 600).visits
    assert [step.page for step in visit.steps if step.taken] == ["/new"]


@pytest.mark.parametrize("search", ["/?s=bin+day", "/search?q=bin+day"])
def test_a_common_search_leads_to_where_its_searchers_ended_up(tmp_path, search):
    trails = [("/", search, PAY[-1]), SCHOOL, ("/", "/?step=2", *PAY[2:]), PAY] * 10
    found, settings = first_survey(tmp_path, site_of(SCHOOL, PAY), trails, "boosted")
    model = build(found, settings, lambda stage: None)
    assert offered_by(model, [model.site.page(search)])[0] == PAY[-1]
    assert offered_by(model, ["/?step=2"]) == ()


@pytest.mark.parametrize("linked", [["/tea"], ["/tea", "/tea/"]])
@pytest.mark.parametrize(("title", "aliases"), [("Tea", {"/tea/": "/tea"}), ("Your tea", {})])
def test_with_or_without_its_slash_a_url_is_one_page_if_it_says_the_same(
    tmp_path, linked, title, aliases
):
    pages = {"/": page("Home", *linked), "/tea": page("Tea"), "/tea/": page(title)}
    found, _ = first_survey(tmp_path, pages, [("/", "/tea"), ("/", "/tea/")] * 5)
    assert found.gate.catalog.aliases == aliases
