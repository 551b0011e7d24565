"""Which pages ask for a password or a payment, and which queries are pages."""

import pytest

from minpath.models.site import objections
from tests.support.crawling import crawled, file, offerable, page

LOCK = '<form method=post><input type=hidden name=csrf><input type="password" name=password></form>'
BOX = "<form><input name=user><input type=PASSWORD name=pass></form>"


async def barred(answer, home=""):
    catalog, _ = await crawled({"/": page("Home", "/x", body=home), "/x": answer})
    assert catalog.entries["/"].barred == ""
    return catalog.entries["/x"].barred


@pytest.mark.parametrize("title", ["Password required", "Geschützt: Protokolle"])
@pytest.mark.parametrize("box", ["", BOX])
async def test_a_page_behind_a_password_is_barred_whatever_its_title(title, box):
    assert await barred(page(title, body=box + LOCK), home=box) == objections.LOG_IN


async def test_a_log_in_box_that_the_site_has_everywhere_bars_nothing():
    assert await barred(page("News", body=BOX), home=BOX) == ""
    assert await barred(page("News", body=f"<header>{BOX}</header>")) == ""
    assert await barred(page("News", body=BOX)) == objections.LOG_IN
    assert await barred(page("Log in", body=BOX), home=BOX) == objections.LOG_IN
    assert await barred(page("Members", body=BOX * 2), home=BOX) == objections.LOG_IN


async def test_a_page_that_takes_a_card_is_barred():
    form = '<input autocomplete="billing cc-number">'
    assert await barred(page("Step 3", body=form)) == objections.PAYMENT


def links(**texts):
    return "".join(f'<a href="/go?id={number[1:]}">{text}</a>' for number, text in texts.items())


@pytest.mark.parametrize(
    ("texts", "titles", "offered"),
    [
        (("Tea", "Milk"), ("Green tea", "Oat milk"), True),
        (("Tea", "Milk"), ("Tea | Shop",), True),
        (("Kaufen", "Kaufen"), ("Tee hinzugefügt", "Milch hinzugefügt"), False),
        (("Kaufen", "Kaufen"), ("Kaufen",), False),
        (("Buy tea", "Buy milk"), ("Your basket",), False),
        (("Red", "Blue"), ("Shirts", "Shirts"), False),
    ],
)
async def test_a_query_is_a_page_if_the_site_is_navigated_by_it(texts, titles, offered):
    viewed = {f"/go?id={number}": page(title) for number, title in enumerate(titles)}
    site = {"/": page("Home", body=links(n0=texts[0], n1=texts[1])), **viewed}
    catalog, _ = await crawled(site, views=dict.fromkeys(viewed, 12))
    assert catalog.entries["/go?id=0"].barred == ("" if offered else objections.UNPROVEN)


async def test_a_sitemap_a_canonical_link_or_a_page_number_shows_a_query_to_be_a_page():
    site = {
        "/": page("Home", "/a?x=1", "/b?x=1", "/c?x=1", "/c?page=2"),
        "/sitemap.xml": file("<urlset><url><loc>/a?x=1</loc></url></urlset>"),
        "/b?x=1": page("B", head='<link rel=canonical href="/b?x=1">'),
        "*": page("Any"),
    }
    assert offerable((await crawled(site))[0]) == {"/", "/a?x=1", "/b?x=1", "/c?page=2"}


@pytest.mark.parametrize(("titles", "offered"), [(("Grazie", "Grazie"), False), ("AB", True)])
async def test_numbered_paths_that_nothing_tells_apart_are_actions(titles, offered):
    pages = {f"/post/{number}/go": page(title) for number, title in enumerate(titles)}
    home = page("Home", body="".join(f'<a href="{name}">Vai</a>' for name in pages))
    catalog, _ = await crawled({"/": home, **pages})
    assert ("/post/0/go" in offerable(catalog)) == offered
