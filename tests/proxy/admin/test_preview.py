"""A signed link gives any browser the block on the real site, and leaves no record."""

import time

import pytest
from yarl import URL

from minpath.proxy.visitors import preview
from tests.support.browsers import DESKTOP
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, shortcuts_in
from tests.support.peers import ask, eventually
from tests.support.programs import free_port


async def start(served, page="/"):
    """Follow the preview port's link. Gives the link, and the reply to it."""
    link = URL((await ask(served.preview_port, page)).headers["Location"], encoded=True)
    return link, await ask(served.port, link.raw_path_qs, {"Host": link.raw_authority})


def cookie_of(reply):
    return {"Cookie": reply.headers.getall("Set-Cookie")[-1].partition(";")[0]}


@pytest.mark.parametrize("delivery", ["inline", "plain"])
async def test_any_browser_gets_the_block_in_any_mode_and_leaves_no_record(serve, delivery):
    served = await serve(mode="observe", holdout=1, delivery=delivery, preview_listen="127.0.0.1:0")
    _, entry = await start(served, "/sport?a=%2F&b=1")
    assert entry.headers["Location"] == "/sport?a=%2F&b=1"
    reply = await ask(served.port, "/", DESKTOP | cookie_of(entry) | {"Sec-Fetch-Dest": "iframe"})
    assert shortcuts_in(reply.body) == FRONT_PAGE_SHORTCUTS
    assert not await served.phone().shortcuts_on("/sport")
    assert [record["page"] for record in await served.journal(1)] == ["/sport"]
    assert await served.metric("minpath_views_total") == 1


async def test_with_the_script_no_cache_may_share_the_preview(serve):
    served = await serve(mode="observe", delivery="script", preview_listen="127.0.0.1:0")
    _, entry = await start(served)
    phone = served.phone(cookie_of(entry))
    assert "private" in (await phone.open("/")).headers["Cache-Control"]
    assert await phone.shortcuts_after("view", "/") == FRONT_PAGE_SHORTCUTS


async def test_the_link_is_on_the_site_once_the_proxy_stands_in_front_of_it(serve, origin):
    port = free_port()
    site = f"http://localhost:{port}"
    behind = await serve(site=site, listen=f"127.0.0.1:{port}", preview_listen="127.0.0.1:0")
    assert str((await start(behind))[0].origin()) == site
    beside = await serve(site=origin.url, preview_listen="127.0.0.1:0")
    assert (await start(beside))[0].port == beside.port


async def test_an_old_or_forged_link_does_nothing_and_none_leaves_the_site(serve):
    served = await serve(mode="observe")
    key, now = served.proxy.service.rules.preview_key, time.time()
    for link in (
        preview.link(key, "/_minpath/", "/", now - preview.LIFETIME_S - 1),
        preview.link(b"another key", "/_minpath/", "/", now),
    ):
        assert (await ask(served.port, link)).status == 410
        cookie = {"Cookie": f"{preview.COOKIE}={URL(link).query['token']}"}
        assert not await served.phone(cookie).shortcuts_on("/")
    for page in ("//example.org", "/\\example.org", "http://example.org", "\r\nX: 1"):
        reply = await ask(served.port, preview.link(key, "/_minpath/", page, now))
        assert reply.headers["Location"] == "/"
    restarted = await serve(mode="observe")
    assert (await ask(restarted.port, preview.link(key, "/_minpath/", "/", now))).status == 303


async def test_a_replica_honours_the_primarys_link(serve, redis_url, patient, tmp_path):
    shared = {"redis": redis_url, "mode": "observe"}
    primary = await serve(**shared, preview_listen="127.0.0.1:0")
    replica = await serve(**shared, replica=True, model=None, data_dir=tmp_path / "none")
    link, _ = await start(primary)

    async def previewed():
        entry = await ask(replica.port, link.raw_path_qs)
        return entry.status == 303 and await replica.phone(cookie_of(entry)).shortcuts_on("/")

    assert await eventually(previewed) == FRONT_PAGE_SHORTCUTS
