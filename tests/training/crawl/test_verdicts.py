import pytest

from minpath.models.errors import MinPathError
from minpath.models.site import objections
from minpath.models.site.gate import Gate
from minpath.models.trails.steps import Step, Visit
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.training.crawl.interest import check_not_lost, with_traffic_verdicts
from tests.support.crawling import Answer, crawled, file, offerable, page, redirect

PAGES = ["/a", "/b", "/c", "/d", "/e"]
SITE = {"/": page("Home", *PAGES)} | {name: page(name, "/") for name in PAGES}


async def test_a_page_needs_three_different_people_and_no_guard():
    seen = [("/a", 1), ("/a", 2), ("/a", 3), ("/b", 1), ("/b", 1), ("/b", 2)]
    seen += [("/c", None), ("/d", None)] * 3
    visits = [Visit([Step(name, 0)], visitor) for name, visitor in seen]
    catalog, _ = await crawled(SITE)
    catalog = with_traffic_verdicts(
        catalog, Traffic(Site(), visits, guarded=frozenset({"/d"})), min_people=3
    )
    assert offerable(catalog) == {"/a", "/c"}
    assert catalog.entries["/b"].barred == "fewer than 3 people viewed it"
    assert catalog.entries["/d"].barred == objections.GUARDED


@pytest.mark.parametrize(
    "outage",
    [
        {"*": page("Back soon")},
        {"/": SITE["/"], "*": Answer(status=403)},
        {"/": SITE["/"], "/notice": page("Back soon", "/"), "*": redirect("/notice", 301)},
        {
            "/sitemap.xml": file(f"<a>{''.join(f'<url><loc>{n}</loc></url>' for n in PAGES)}</a>"),
            "*": page("Back soon"),
        },
    ],
)
async def test_a_crawl_that_lost_most_pages_is_refused(outage):
    (before, _), (now, _) = await crawled(SITE), await crawled(outage)
    with pytest.raises(MinPathError, match="of the 6 pages"):
        check_not_lost(now, before)


async def test_moving_pages_or_lowering_the_budget_loses_nothing():
    moved = {"/": SITE["/"], "*": page("New", "/")}
    moved |= {name: redirect(f"/new{name}", 301) for name in PAGES}
    before, _ = await crawled(SITE)
    for now, _ in (await crawled(moved), await crawled(SITE, crawl_pages=1)):
        assert now.links_from("/a") is None
        check_not_lost(now, before)


async def test_a_page_that_people_reach_by_no_public_link_carries_no_block():
    visits = [Visit([Step("/pokladna", 0)], person) for person in range(3)]
    catalog, _ = await crawled(SITE)
    gate = Gate(with_traffic_verdicts(catalog, Traffic(Site(), visits), min_people=3))
    assert gate.why_no_block("/pokladna") == objections.UNDISCOVERED
    assert gate.why_no_block("/new") == ""
