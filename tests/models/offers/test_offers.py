from minpath.models import fit
from minpath.models.offers.policy import Policy
from minpath.models.offers.selection import select
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.urls.pages import Site
from tests.support.predictors import offers_of, withdrawing

PATH = ("/", "/a", "/b", "/c", "/d", "/e")
ENTRIES = {page: Entry(page) for page in PATH} | {"/e": Entry("/e", barred="private")}
MODEL = SiteModel(fit([PATH] * 200, "markov"), Catalog(ENTRIES, {}, {}), Site(), 0, 200)


def offered(trail, count, **options):
    return [offer.page for offer in offers_of(MODEL, trail, count, **options)]


def test_the_catalog_bars_a_page_even_if_the_predictor_does_not():
    assert offered(["/"], 2) == ["/d", "/c"]


def test_pages_of_the_trail_and_pages_barred_by_the_caller_waste_no_slot():
    assert offered(["/d", "/"], 2) == ["/c", "/b"]
    assert offered(["/"], 2, withdrawn={"/c"}) == ["/d", "/b"]


def test_small_savings_are_left_out():
    assert offered(["/"], 3, min_savings=1.5) == ["/d", "/c"]


def test_no_trail_and_no_slots_give_nothing():
    assert offered([], 3) == offered(["/"], 0) == []


def test_each_page_that_is_asked_about_is_offered_or_has_its_objection():
    policy = Policy(excluded=("/c",), checks=withdrawing({"/d"}))
    offers, left_out = select(MODEL, ["/x", "/"], 0, policy, asked=[*PATH, "/x"])
    assert not offers
    assert left_out == {
        "/": objections.ON_TRAIL,
        "/a": objections.UNLIKELY,
        "/b": objections.saves_too_little(1),
        "/c": objections.EXCLUDED,
        "/d": objections.WITHDRAWN,
        "/e": "private",
        "/x": objections.UNDISCOVERED,
    }
