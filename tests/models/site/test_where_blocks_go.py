"""Which pages may carry a block."""

import pytest

from minpath.models.site import objections
from minpath.models.site.catalog import Catalog, Entry, digest_of
from minpath.models.site.gate import Gate

ENGLISH = ["/", "/about", "/shop/", "/shop/1", "/search/", "/basket/", "/wiki/Payment", "/m/help"]
ENTRIES = {
    **{page: Entry(page, language="en") for page in [*ENGLISH, "/index.php?title=Tea"]},
    **{page: Entry(page, language="de") for page in ("/de/start", "/de/tee")},
    "/shop/rare": Entry("/shop/rare", barred=objections.too_few_people(3)),
    "/shop/shy": Entry("/shop/shy", barred=objections.NOINDEX),
    "/shop/unviewed": Entry("/shop/unviewed", barred=objections.UNVIEWED),
    "/old/listed": Entry("/old/listed", barred=objections.UNVIEWED, listed=True),
    "/m/": Entry("/m/", barred=objections.LOG_IN),
    "/shop/locked": Entry("/shop/locked", barred=objections.LOG_IN),
}
ENTRIES["/old/"] = Entry("/old/", language="en")
GATE = Gate(Catalog(ENTRIES, {"/": []}, {}, unlinked=[digest_of("/shop/platba")]))


@pytest.mark.parametrize(
    "page",
    [
        *("/", "/shop/rare", "/shop/shy", "/shop/unviewed", "/old/listed", "/wiki/Payment"),
        *("/shop/999", "/shop/new-tea/", "/new-post", "/search/?q=x", "/index.php?title=Milk"),
    ],
)
def test_a_public_page_or_a_new_one_beside_it_may_carry_a_block(page):
    assert GATE.why_no_block(page) == ""
    assert GATE.allows(page, "/about")


@pytest.mark.parametrize(
    "page",
    [
        *("/basket/", "/checkout/", "/my-account/", "/en-gb/checkout/preview/", "/wp-login.php"),
        *("/admin/pages/7/edit/", "/index.php?title=Tea&action=edit", "/wiki/Special:Preferences"),
        *("/index.php?title=Special:UserLogin", "/index.php?route=checkout/confirm", "/m/inbox"),
        *("/shop/locked", "/shop/platba", "/shop/platba?step=2", "/intranet/plans", "/shop/logout"),
    ],
)
def test_a_guarded_personal_or_strange_page_carries_none(page):
    assert GATE.why_no_block(page)
    assert not GATE.allows(page, "/about")


@pytest.mark.parametrize("page", ["/de/search/?q=neu", "/de/neu", "/search/?lang=de&q=neu"])
def test_an_unread_page_has_the_language_of_its_neighbours_or_its_url(page):
    assert GATE.allows(page, "/de/tee")
    assert GATE.why_withheld(page, "/about") == objections.OTHER_LANGUAGE


def test_a_page_among_several_languages_carries_none():
    entries = {"/tea": Entry("/tea", language="en"), "/tee": Entry("/tee", language="de")}
    gate = Gate(Catalog(entries, {"/tea": []}, {}))
    assert gate.why_no_block("/neu") == objections.UNKNOWN_LANGUAGE


def test_a_guard_outranks_a_harmless_objection():
    guarded = Gate(GATE.catalog.barring({"/shop/shy": objections.GUARDED}))
    assert guarded.why_no_block("/shop/shy") == objections.GUARDED


@pytest.mark.parametrize(
    ("page", "language"),
    [
        ("/search?q=de", "en"),
        ("/de/suche?q=en", "de"),
        ("/search?lang=de", "de"),
        ("/?hl=ja-JP", "ja"),  # which the crawl never met, so nothing is offered there
    ],
)
def test_a_new_page_has_the_language_of_its_own_part_of_the_site(page, language):
    spoken = {"/": "en", "/de/": "de", "/de/a": "de"}
    entries = {name: Entry(name, language=tag) for name, tag in spoken.items()}
    gate = Gate(Catalog(entries, dict.fromkeys(entries, ()), {}))
    assert (gate.why_no_block(page), gate.language_of(page)) == ("", language)
