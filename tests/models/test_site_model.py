from minpath.models import fit
from minpath.models.catalog import Catalog, Entry
from minpath.models.pages import Site
from minpath.models.site_model import SiteModel

PATH = ("/", "/a", "/b", "/c", "/d", "/e")
ENTRIES = {page: Entry(page) for page in PATH} | {"/e": Entry("/e", barred="private")}
MODEL = SiteModel(fit([PATH] * 200, "markov"), Catalog(ENTRIES, {}, {}), Site(), 0, 200)


def offered(trail, count, **options):
    return [offer.page for offer in MODEL.offers(trail, count, **options)]


def test_the_catalog_bars_a_page_even_if_the_predictor_does_not():
    assert offered(["/"], 2) == ["/d", "/c"]


def test_pages_of_the_trail_and_pages_barred_by_the_caller_waste_no_slot():
    assert offered(["/d", "/"], 2) == ["/c", "/b"]
    assert offered(["/"], 2, barred="/c".__eq__) == ["/d", "/b"]


def test_small_savings_are_left_out():
    assert offered(["/"], 3, min_savings=1.5) == ["/d", "/c"]


def test_no_trail_and_no_slots_give_nothing():
    assert offered([], 3) == offered(["/"], 0) == []
