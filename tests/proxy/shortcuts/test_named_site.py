"""Which requests are for the site: its host, its folder, and a trial with neither named."""

import pytest
from aiohttp.test_utils import make_mocked_request
from multidict import CIMultiDict

from minpath.models.errors import MinPathError
from minpath.models.urls.pages import Site
from minpath.proxy.config import Config
from minpath.proxy.forwarding.callers import Proxies
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.rules import Rules
from tests.support.browsers import PHONE
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, html, shortcuts_in
from tests.support.peers import ask
from tests.support.programs import MINPATH, free_port, running

NAVIGATION = {"Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "example.com"},  # the model's own host names no site
        {"X-Forwarded-For": "198.51.100.7"},
        {"X-Forwarded-Host": "localhost", "Host": "other.test"},
        {"Forwarded": "for=198.51.100.7"},
        {"Via": "1.1 varnish"},
        {"Upgrade-Insecure-Requests": "1"},  # with no Sec-Fetch-*: plain http, away from loopback
        {"Referer": "https://example.com/a", "Sec-Fetch-Site": "same-origin"} | NAVIGATION,
    ],
)
async def test_without_site_only_a_local_request_is_tracked(served, headers):
    reply = await ask(served.port, "/", PHONE | headers)
    assert (reply.body, reply.headers.get("Set-Cookie")) == (html("/"), None)
    assert await served.metric("minpath_skips_total", reason="no_site") == 1
    assert await served.phone().shortcuts_on("/sport")
    assert [record["page"] for record in await served.journal(1)] == ["/sport"]


@pytest.mark.parametrize("part", ["/logo.png", "/_minpath/minpath.js"])
async def test_a_front_that_gave_itself_away_is_remembered(served, part):
    landing = NAVIGATION | {"Upgrade-Insecure-Requests": "1", "Sec-Fetch-Site": "cross-site"}
    landing["Referer"] = "https://search.example/"
    image = PHONE | {"Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "image"}
    for page, relation, offered in [
        ("http://localhost:80/", "same-origin", FRONT_PAGE_SHORTCUTS),
        ("https://other.example/", "cross-site", FRONT_PAGE_SHORTCUTS),
        ("https://example.com/", "same-origin", []),
    ]:
        await ask(served.port, part, image | {"Referer": page, "Sec-Fetch-Site": relation})
        assert await served.phone(landing).shortcuts_on("/") == offered


@pytest.mark.parametrize("secure", [{}, {"Sec-Fetch-Site": "same-origin"}])
async def test_the_script_gives_a_front_away(serve, secure):
    phone = (await serve(delivery="script")).phone()
    assert await phone.shortcuts_after("view", "/", headers=secure) == FRONT_PAGE_SHORTCUTS
    assert not await phone.shortcuts_after(
        "view", "/", headers={"Origin": "http://example.com"} | secure
    )


def test_a_stranger_who_asks_for_localhost_is_not_local():
    request = make_mocked_request("GET", "/", CIMultiDict(Host="localhost"))
    assert not Proxies([]).caller(request.clone(remote="198.51.100.7")).local
    assert Proxies([]).caller(request.clone(remote="127.0.0.1")).local


@pytest.mark.parametrize("named", [False, True])
async def test_visits_for_another_host_leave_no_trace(serve, origin, named):
    served = await serve(model=None, site=origin.url if named else ())
    for number in range(45):
        phone = served.phone({"Host": "other.test"})
        phone.cookie = f"minpath={number:022}"
        assert (await phone.open("/news")).status == 200
    await served.phone().open("/sport")
    assert [record["host"] for record in await served.journal(1)] == [f"localhost:{served.port}"]


async def test_with_site_a_forwarded_request_gets_its_block(serve, origin):
    front = {"Host": "inner:8080", "X-Forwarded-Host": "localhost", "X-Forwarded-For": "192.0.2.1"}
    assert await (await serve(site=origin.url)).phone(front).shortcuts_on("/") == (
        FRONT_PAGE_SHORTCUTS
    )


def test_the_site_is_its_host_and_its_aliases():
    rules = Rules(Settings(site="example.com, m.example.com"), None)
    for host in ("example.com", "WWW.example.com:443", "m.example.com"):
        assert rules.refuses_host(host, local=False) is None
    assert rules.refuses_host("example.com.other.test") is Reason.OTHER_HOST


@pytest.mark.parametrize(
    ("typed", "folder"),
    [
        ("https://example.com", "/"),
        ("https://example.com/index.html", "/"),
        ("example.com/wiki", "/wiki/"),
        ("https://example.com/wiki/?a=1#b, m.example.com", "/wiki/"),
        ("https://example.com/café/", "/caf%C3%A9/"),
    ],
)
def test_the_site_keeps_its_path(typed, folder):
    site = Settings(site=typed).as_site()
    assert site == Site(site.hosts, path=folder)


def test_an_alias_cannot_have_another_path():
    with pytest.raises(MinPathError, match="the same path"):
        Config({"site": "example.com/wiki, m.example.com/shop"}).load()


async def test_a_site_in_a_folder_is_tracked_there_alone(serve, origin):
    served = await serve(site=f"{origin.url}/sport/")
    phone = served.phone()
    outside = await phone.open("/")
    assert (outside.body, phone.cookie) == (html("/"), None)
    assert "; Path=/sport;" in (await phone.open("/sport")).headers["Set-Cookie"]
    await phone.open("/news")
    await phone.open("/sport/tennis")
    records = [(record["page"], record["referer"]) for record in await served.journal(2)]
    assert records == [("/sport", "elsewhere"), ("/sport/tennis", "elsewhere")]


async def test_the_demo_answers_a_real_phone_at_any_address():
    port = free_port()
    with running([*MINPATH, "demo", "--listen", port, "--admin-listen", free_port()], port):
        reply = await ask(port, "/", PHONE | {"Host": f"192.168.1.20:{port}"})
    assert shortcuts_in(reply.body)
    assert reply.headers["Set-Cookie"].startswith("minpath=")
