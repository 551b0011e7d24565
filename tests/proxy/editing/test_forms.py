"""/sport/new is beside public pages, but the crawl has not read it."""

import asyncio
import gzip

import pytest

from minpath.proxy.editing.replies import asks_secret
from tests.support.newspaper import BLOCK, HTML, html, page_reply, shortcuts_in
from tests.support.peers import chunk, eventually, head

LOG_IN = b'<form><input name="user"><input type="password" name="p"></form>'


def page_with(form):
    return html("/sport").replace(b"</body>", form + b"</body>")


def slowly(page):
    async def route(request, peer):
        peer.write(head("HTTP/1.1 200 OK", HTML | {"Transfer-Encoding": "chunked"}))
        middle = page.index(b"</h1>")
        peer.write(chunk(page[:middle]))
        await asyncio.sleep(0.1)
        peer.write(chunk(page[middle:]) + chunk(b""))

    return route


def zipped(page):
    return page_reply(gzip.compress(page), headers={"Content-Encoding": "gzip"})


@pytest.mark.parametrize(
    ("form", "asks"),
    [
        (LOG_IN, True),
        (b"<INPUT title='a > b'\nTYPE = PassWord>", True),
        (b'<input autocomplete="billing cc-number">', True),
        (b'<input name="billing[CardNumber]">', True),
        (b"<input name=card_number>", True),
        (b"<input name=card-number>", True),
        (b"<header>" + LOG_IN + b"</header>", False),
        # A browser closes all that is open inside these, so the form is the page's own.
        (b"<header><div></header>" + LOG_IN, True),
        (b"<nav><table><tr><td>Menu</td></tr></table><div><p><b></NAV >" + LOG_IN, True),
        (b"<section><aside><div></section>" + LOG_IN, True),
        (b"<ul role=navigation><li><div></ul>" + LOG_IN, True),
        (b"<header><nav><div></nav>" + LOG_IN + b"</header>", False),
        (b"<b><header></b></header>" + LOG_IN, True),
        (b"<table><form><tr><td><input type=password></td></tr></form></table>", True),
        (b"</body></html>" + LOG_IN, True),
        (b"<font>" * 3000 + LOG_IN, True),
        (b"<template><tr><td>x</template>" + LOG_IN, True),
        (b"<p role=banner>x<main>" + LOG_IN, True),
        (b"<p>x</p>" * 20_000 + LOG_IN, True),
        # Only the start of a page is parsed, and only if that is short.
        (b"<header>" + LOG_IN + b"</header>" + b"<div>" * 100_000, False),
        (b"<p><font color=#N>x</p>" * 2000 + b"<header>" + LOG_IN + b"</header>", True),
        (b"<template>" + LOG_IN + b"</template>", False),
        (b"<!--" + LOG_IN + b"-->", False),
        (b'<input name="q"><p>Choose a good password, and hide your card_number.', False),
        (b"", False),
    ],
    ids=lambda value: str(value)[:50],
)
def test_the_crawls_rule_decides(form, asks):
    assert asks_secret(page_with(form)) is asks


@pytest.mark.parametrize("reply", [page_reply, zipped, slowly])
async def test_a_new_page_has_a_block_only_while_it_asks_for_no_secret(origin, served, reply):
    for form in (b"", LOG_IN, LOG_IN, b""):
        origin.routes["/sport/new"] = reply(page_with(form))
        body = (await served.phone().open("/sport/new")).body
        assert bool(shortcuts_in(body)) == (not form)
        assert BLOCK.sub(b"", body) == page_with(form)
    assert await served.metric("minpath_skips_total", reason="not_public") == 2


async def test_a_block_that_would_leave_before_the_form_is_seen_is_withheld(origin, serve):
    origin.routes["/sport/new"] = slowly(page_with(LOG_IN))
    served = await serve(placement="top")
    assert (await served.phone().open("/sport/new")).body == page_with(LOG_IN)


async def test_the_crawl_has_judged_a_page_that_it_read(origin, served):
    """It may have found the same log-in box on the home page."""
    origin.routes["/sport"] = page_reply(page_with(LOG_IN))
    assert await served.phone().shortcuts_on("/sport")


async def test_with_no_model_a_pin_stays_off_a_query_that_asks_for_a_secret(origin, serve):
    origin.routes.update(
        {"/?p=6": page_reply(page_with(b"")), "/?p=7": page_reply(page_with(LOG_IN))}
    )
    served = await serve(model=None, pins={"/": ["/games"]})
    await eventually(lambda: served.phone().shortcuts_on("/?p=6"))
    assert not await served.phone().shortcuts_on("/?p=7")
