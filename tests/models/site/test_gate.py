from minpath.models.site import objections
from minpath.models.site.gate import Gate
from tests.support.crawling import crawled, page

SITE = {
    "/": page("Home", "/", "/a", lang="en-GB"),
    "/a": page("A", "/", "/b", "/de", "/plain", lang="en"),
    "/b": page("B", "/", lang="EN"),
    "/de": page("D", "/", lang="de"),
    "/plain": page("P", "/"),
}


async def test_a_shortcut_is_news_in_the_visitors_language():
    gate = Gate((await crawled(SITE))[0])
    assert gate.allows("/", "/b")
    assert gate.allows("/", "/plain")
    assert gate.why_withheld("/", "/a") == objections.ALREADY_LINKED
    assert gate.why_withheld("/", "/de") == objections.OTHER_LANGUAGE
    assert gate.why_withheld("/", "/secret") == objections.UNDISCOVERED


async def test_linked_pages_can_be_allowed():
    assert Gate((await crawled(SITE))[0], offer_linked=True).allows("/", "/a")


async def test_a_page_that_the_crawl_never_saw_is_taken_to_have_the_menu():
    gate = Gate((await crawled(SITE))[0])
    assert gate.why_withheld("/a?new", "/") == objections.ALREADY_LINKED
    assert gate.allows("/a?new", "/b")
