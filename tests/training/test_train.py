"""Logs and a real origin in, offers out."""

import zipfile

import pytest

from minpath.models.offers.model_file import save_model
from minpath.models.site import objections
from minpath.training.logs.read import read_logs
from minpath.training.settings import TrainingSettings
from minpath.training.survey import survey
from minpath.training.train import build
from tests.support.crawling import corridor, page, serving, write_log
from tests.support.predictors import offers_of

SECRET = "/reports/9f2c41d07be3"


@pytest.fixture
def train(tmp_path):
    def run(site, trails, **options):
        with serving(site) as origin:
            settings = TrainingSettings(origin=origin.url, **options)
            found = survey(
                read_logs([write_log(tmp_path / "access.log", trails)], settings), settings, print
            )
        return build(found, settings, print), origin.fetched

    return run


def ever_offered(model, *more):
    pages = [*model.catalog.entries, *more]
    return {offer.page for here in pages for offer in offers_of(model, [here], 99)}


def test_a_well_worn_path_earns_a_labelled_link_as_the_site_spells_it(train):
    canonical = '<link rel="canonical" href="/end?z=1&amp;a=2">'
    site = corridor("/end?z=1&amp;a=2") | {"/end?z=1&a=2": page("The end", head=canonical)}
    model, _ = train(site, [["/", "/a", "/b", "/end?a=2&z=1&utm_source=x"]] * 100)
    best = offers_of(model, ["/"], 3)[0]
    assert best[:3] == ("/end?a=2&z=1", "/end?z=1&a=2", "The end · B")
    assert best.savings == pytest.approx(2, abs=0.2)  # three clicks become one


def test_a_secret_url_that_many_visit_is_not_fetched_offered_or_stored(train, tmp_path):
    site = corridor("/end") | {"/end": page("End"), SECRET: page("Takeover plans", "/a")}
    trails = [["/", "/a", SECRET]] * 60 + [[SECRET, "/a", "/b", "/end"]] * 60
    model, fetched = train(site, trails)
    assert SECRET not in fetched
    assert SECRET not in ever_offered(model, SECRET)
    assert offers_of(model, [SECRET], 3) == []

    save_model(model, tmp_path / "model.npz")
    with zipfile.ZipFile(tmp_path / "model.npz") as archive:
        stored = b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")
    assert b"/end" in stored
    assert SECRET.encode() not in stored


def test_a_title_that_takes_a_log_in_to_see_is_never_a_label(train):
    def account(request):
        if "Cookie" in request.headers:
            return page("Orders of account 4711", "/orders/4711")
        return page("Your orders")

    site = corridor("/orders") | {"/orders": account}
    site["/"] = page("Home", "/a", headers={"Set-Cookie": "session=4711"})
    model, fetched = train(site, [["/", "/a", "/b", "/orders", "/orders/4711"]] * 50)
    assert offers_of(model, ["/"], 1)[0].label == "Your orders · B"
    assert "/orders/4711" not in {*fetched, *ever_offered(model)}


def test_a_log_out_link_that_everyone_takes_is_not_fetched_or_offered(train):
    site = corridor("/logout") | {"/logout": page("Goodbye")}
    model, fetched = train(site, [["/", "/a", "/b", "/logout"]] * 50)
    assert "/logout" not in fetched
    assert ever_offered(model) == {"/b"}
    assert model.withheld["/"] == ["/logout"]


def test_a_page_that_people_are_often_refused_is_not_offered(train):
    site = corridor("/staff") | {"/staff": page("Staff")}
    trails = [["/", "/a", "/b", "/staff"], ["/", "/a", "/b", ("/staff", 403)]] * 25
    model, _ = train(site, trails)
    assert model.gate.why_barred("/staff") == objections.GUARDED
    assert ever_offered(model) == {"/b"}


@pytest.mark.parametrize(("offer_linked", "offered"), [(False, "/b"), (True, "/end")])
def test_a_page_in_the_menu_wastes_no_slot_unless_asked_for(train, offer_linked, offered):
    site = corridor("/end") | {"/": page("Home", "/a", "/end"), "/end": page("End")}
    model, _ = train(site, [["/", "/a", "/b", "/end"]] * 50, offer_linked=offer_linked)
    assert [offer.page for offer in offers_of(model, ["/"], 1)] == [offered]


def test_without_an_origin_nothing_is_crawled(tmp_path):
    with serving(corridor()) as public:
        log = tmp_path / "trails.txt"
        log.write_text("/ /a /b\n" * 3)
        found = survey(
            read_logs([log], TrainingSettings()), TrainingSettings(site=public.url), print
        )
    assert (found.gate, public.fetched, len(found.traffic.trails)) == (None, [], 3)
