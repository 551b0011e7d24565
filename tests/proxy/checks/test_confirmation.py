"""Retracing a crawl that went round the front door."""

import pytest

from minpath.models import fit
from minpath.models.offers.model_file import save_model
from minpath.models.offers.selection import select
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.models.site.catalog import ORIGIN, Catalog, Entry
from minpath.proxy.checks import table
from minpath.proxy.settings import Settings
from tests.support.admin import problems
from tests.support.crawling import Answer, page, serving
from tests.support.peers import eventually

LINKS = {"/": ["/way", "/dead-end"], "/way": ["/plan"], "/plan": [], "/dead-end": ["/"]}


def model_with(way_barred=""):
    barred = {"/way": way_barred, "/dead-end": objections.NOINDEX}
    entries = {name: Entry(name, barred=barred.get(name, "")) for name in LINKS}
    return SiteModel(fit([["/", "/way", "/plan"]] * 30), Catalog(entries, LINKS, {}, ORIGIN))


@pytest.fixture
def door():
    with serving({name: page(name, *links) for name, links in LINKS.items()}) as door:
        yield door


@pytest.fixture
def behind_door(door, serve, tmp_path):
    def start(model, **settings):
        save_model(model, tmp_path / "model.npz")
        return serve(origin=door.url, site=door.url, model=tmp_path / "model.npz", **settings)

    return start


@pytest.mark.parametrize("barred", ["", objections.UNPROVEN, objections.too_few_people(3)])
async def test_a_page_is_held_until_a_stranger_gets_one_that_links_to_it(
    door, behind_door, monkeypatch, barred
):
    monkeypatch.setattr(table, "RECHECK_FAILED_S", 0)
    way, door.pages["/way"] = door.pages["/way"], Answer(status=403)
    served = await behind_door(model_with(barred))
    await eventually(lambda: door.fetched.count("/way") > 1)
    assert set(door.fetched) == {"/robots.txt", "/", "/way"}
    assert await served.phone().shortcuts_on("/") == []
    door.pages["/way"] = way  # as after maintenance
    assert await eventually(lambda: served.phone().shortcuts_on("/")) == ["/plan"]


async def test_an_excluded_page_is_no_way_to_others(door, behind_door):
    served = await behind_door(model_with(), exclude="/way")
    await eventually(lambda: "/" in door.fetched)

    async def settled():
        return not await problems(served)

    await eventually(settled)
    assert set(door.fetched) == {"/robots.txt", "/"}
    assert await served.phone().shortcuts_on("/") == []


def test_an_older_model_offers_nothing_outside_the_folder_of_the_site():
    policy = Settings(site="shop.localhost/way/").policy
    assert select(model_with(), ["/"], 3, policy).left_out["/plan"] == objections.OUTSIDE
