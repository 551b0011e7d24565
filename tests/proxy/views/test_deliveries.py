"""What each delivery does to a page, as a client with no script sees it."""

import pytest
from aiohttp import web

from minpath.models.urls.pages import Site
from minpath.proxy.middleware import setup
from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import (
    BLOCK,
    FRONT_PAGE_SHORTCUTS,
    TAG,
    Phone,
    html,
    page_reply,
    shortcuts_in,
)
from tests.support.peers import ask, head

CACHEABLE = {"Cache-Control": "public, max-age=600", "Vary": "Accept-Language", "Age": "7"}


@pytest.fixture(params=["proxy", "middleware"])
def port_of(request, serve, aiohttp_server, model_file):
    async def front_page(_):
        return web.Response(body=html("/"), content_type="text/html")

    async def start(**settings):
        if request.param == "middleware":
            app = web.Application()
            app.router.add_get("/", front_page)
            setup(app, model=model_file, **settings)
            return (await aiohttp_server(app)).port
        return (await serve(**settings)).port

    return start


@pytest.mark.parametrize("delivery", ["inline", "script", "plain"])
async def test_each_delivery_adds_its_parts_and_keeps_the_origins_bytes(port_of, delivery):
    port = await port_of(delivery=delivery)
    body = (await ask(port, "/", PHONE)).body
    tag = b"" if delivery == "plain" else b"~"
    block = b"" if delivery == "script" else b"^"
    expected = (
        html("/").replace(b"</head>", tag + b"</head>").replace(b"</body>", block + b"</body>")
    )
    assert TAG.sub(b"~", BLOCK.sub(b"^", body)) == expected
    assert shortcuts_in(body) == (FRONT_PAGE_SHORTCUTS if block else [])
    assert await Phone(port).shortcuts_after("view", "/") == (FRONT_PAGE_SHORTCUTS if tag else [])


@pytest.mark.parametrize(
    "agent",
    [
        "Nokia6300/2.0 (05.00) Profile/MIDP-2.0 Configuration/CLDC-1.1",
        "Mozilla/4.0 (compatible; MSIE 4.01; Windows CE; PPC; 240x320)",
        "Mozilla/5.0 (Mobile; Nokia_8110_4G; rv:48.0) Gecko/48.0 Firefox/48.0 KAIOS/2.5",
        "Mozilla/5.0 (BlackBerry; U; BlackBerry 9900) AppleWebKit/534.11+ Mobile Safari/534.11+",
    ],
)
async def test_a_feature_phone_gets_the_block_first_and_no_script(served, agent):
    phone = served.phone({"User-Agent": agent})
    body = (await phone.open("/")).body
    assert b'<body><nav id="minpath"' in body
    assert (phone.tag, b"position:fixed" in body) == (None, False)


async def test_a_page_without_the_marker_still_gets_the_script(serve):
    phone = (await serve(placement="marker")).phone()
    assert (await phone.open("/")).body == html("/")
    assert phone.tag


@pytest.mark.parametrize("where", ["header", "meta", "front"])
async def test_the_script_is_left_out_where_a_policy_would_refuse_it(origin, serve, where):
    policy = "connect-src 'none'"
    meta = f'<meta http-equiv="Content-Security-Policy" content="{policy}"><title>'.encode()
    page = html("/").replace(b"<title>", meta) if where == "meta" else html("/")
    headers = {"Content-Security-Policy": policy} if where == "header" else {}
    origin.routes["/"] = page_reply(page, headers=headers)
    phone = (await serve(front_policy=policy if where == "front" else None)).phone()
    body = (await phone.open("/")).body
    assert (phone.tag, shortcuts_in(body)) == (None, FRONT_PAGE_SHORTCUTS)
    assert b"<style>" in body


@pytest.mark.parametrize("holdout", [0, 1])
async def test_a_prefetched_landing_page_is_tracked_like_any_other(serve, holdout):
    served = await serve(holdout=holdout)
    phone = served.phone()
    assert bool(await phone.shortcuts_on("/", {"Sec-Purpose": "prefetch"})) != holdout
    assert bool(await phone.shortcuts_on("/sport")) != holdout
    (record,) = await served.journal(1)
    assert (record["page"], record["returned"]) == ("/sport", True)


async def test_script_delivery_gives_everyone_one_cacheable_page(origin, serve):
    origin.routes["/"] = page_reply(html("/"), headers=CACHEABLE | {"ETag": '"v1"'})
    served = await serve(delivery="script")
    clients = (PHONE, DESKTOP, {}, PHONE | {"HX-Request": "true"}, PHONE | {"Sec-GPC": "1"})
    replies = [await ask(served.port, "/", client) for client in clients]
    assert len({reply.body for reply in replies}) == 1
    for reply in replies:
        assert CACHEABLE.items() <= dict(reply.headers).items()
        assert (reply.headers["ETag"], reply.headers.get("Set-Cookie")) == ('W/"v1"', None)
    assert await served.metric("minpath_views_total") == 0

    origin.routes["/"] = head("HTTP/1.1 304 Same", {"ETag": '"v1"'})
    same = await ask(served.port, "/", {"If-None-Match": 'W/"v1"'})
    assert (same.status, same.headers["ETag"]) == (304, 'W/"v1"')


@pytest.mark.parametrize("settings", [{"mode": "off"}, {"exclude": ["/$"]}])
async def test_script_delivery_leaves_untracked_pages_alone(serve, settings):
    served = await serve(delivery="script", **settings)
    assert (await ask(served.port, "/", PHONE)).body == html("/")


async def test_a_fault_in_script_delivery_leaves_the_page(serve, monkeypatch):
    served = await serve(delivery="script")
    monkeypatch.setattr(Site, "page", lambda *_: 1 / 0)
    assert (await ask(served.port, "/", PHONE)).body == html("/")
    assert (await served.phone().report("view", "/")).body == b'{"block":null}'
