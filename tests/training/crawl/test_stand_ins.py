"""Replies of 200 that stand in for a page: a log-in with no password, a notice, a done deed."""

import pytest

from tests.support.crawling import crawled, offerable, page, redirect

ADDRESS = "<form><input type=email name=email></form>"


@pytest.mark.parametrize(
    ("title", "body", "offered"),
    [
        ("Sign in to Acme", ADDRESS, False),
        ("Your code", '<input autocomplete="one-time-code">', False),
        ("Page not found | Acme", "", False),
        ("404 - Seite nicht gefunden", "", False),
        ("404: This page could not be found.", "", False),
        ("404 ways to cook an egg", "", True),
        ("How to sign in", ADDRESS, True),
        ("Sign in problems", "", True),
        ("Not found in any shop", "", True),
    ],
)
async def test_a_page_is_told_from_what_stands_in_for_it(title, body, offered):
    catalog, _ = await crawled({"/": page("Home", "/a"), "/a": page(title, body=body)})
    assert ("/a" in offerable(catalog)) == offered


async def test_actions_answer_alike_even_if_their_links_differ():
    home = page("Home", "/p/1", "/p/2", "/p/1/lajk", "/p/2/lajk")
    catalog, _ = await crawled({"/": home, "*": page("The same title")})
    assert offerable(catalog) == {"/", "/p/1", "/p/2"}


async def test_a_page_that_moves_to_a_query_is_still_a_page():
    site = {"/": page("Home", "/old", "/p?id=7", "/q?id=7"), "/old": redirect("/p?id=7", 301)}
    catalog, _ = await crawled(site | {"*": page("Other")})
    assert offerable(catalog) == {"/", "/p?id=7"}
