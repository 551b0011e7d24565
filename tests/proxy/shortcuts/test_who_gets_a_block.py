import pytest

from minpath.models.offers.site_model import SiteModel
from minpath.proxy.editing.block import Blocks
from minpath.proxy.editing.scanner import Scanner
from minpath.proxy.shortcuts.rules import Rules
from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import BLOCK, FRONT_PAGE_SHORTCUTS, html, page_reply, shortcuts_in
from tests.support.peers import ask

IPAD = "Mozilla/5.0 (iPad; CPU OS 12_2 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148"
POCKET_PC = "Mozilla/4.0 (compatible; MSIE 4.01; Windows CE; PPC; 240x320)"
GOOGLEBOT = PHONE["User-Agent"] + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate"},
        {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "navigate"},
        DESKTOP | {"Sec-CH-UA-Mobile": "?1"},
        {"User-Agent": POCKET_PC, "Accept": "*/*", "Accept-Language": "en"},
        {"Accept": "*/*"},  # curl -A
        {"X-Requested-With": "com.example.app"},
    ],
)
async def test_a_phones_page_is_the_origins_with_a_block(served, headers):
    reply = await served.phone().open("/", headers)
    assert shortcuts_in(reply.body) == FRONT_PAGE_SHORTCUTS
    assert BLOCK.sub(b"", reply.body) == html("/")


@pytest.mark.parametrize(
    "headers",
    [
        DESKTOP,
        {"User-Agent": IPAD},
        {"User-Agent": GOOGLEBOT},
        {"Host": "other.example"},
        {"Host": "a" * 300 + ".localhost"},
        {"Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"},
        {"Accept": "*/*", "Accept-Language": "en"},
        {"Accept": "*/*", "X-Requested-With": "XMLHttpRequest"},
        {"Accept": "image/*"},
        {"HX-Request": "true"},
        {"Turbo-Frame": "cart"},
        {"X-Requested-With": "XMLHttpRequest"},
        {"Range": "bytes=0-"},
    ],
)
async def test_all_other_requests_are_untouched(served, headers):
    reply = await served.phone().open("/", headers)
    assert reply.body == html("/")
    assert set(reply.headers) == {"Content-Type", "Content-Length", "Date"}


async def test_tablets_are_a_setting(serve):
    assert await (await serve(tablets=True)).phone().shortcuts_on("/", {"User-Agent": IPAD})


@pytest.mark.parametrize(
    ("status", "headers", "reason"),
    [
        ("404 Not Found", {}, "status"),
        ("500 Oops", {}, "status"),
        ("200 OK", {"Content-Disposition": "attachment"}, "not_html"),
        ("200 OK", {"Content-Type": "text/plain"}, "not_html"),
        ("200 OK", {"Content-Type": "text/vnd.wap.wml"}, "not_html"),
        ("200 OK", {"Cache-Control": "max-age=5, No-Transform, public"}, "no_transform"),
        ("200 OK", {"X-MinPath": "off"}, "opted_out"),
    ],
)
async def test_some_replies_get_no_block(origin, served, status, headers, reason):
    origin.routes["/"] = page_reply(html("/"), status, headers)
    assert (await served.phone().open("/")).body == html("/")
    assert await served.metric("minpath_skips_total", reason=reason) == 1


@pytest.mark.parametrize(
    ("page", "headers"),
    [
        (html("/").replace(b"</body>", b"<p id=minpath></body>"), {}),
        (html("/").replace(b"<html>", b"<html amp>"), {}),
        (html("/").decode().encode("utf-16"), {}),
        (b"<li>One more result</li>", {}),
        (b"", {}),
    ],
    ids=["has a block", "AMP", "UTF-16", "fragment", "empty"],
)
async def test_some_markup_gets_no_block(origin, served, page, headers):
    origin.routes["/"] = page_reply(page, headers=headers)
    assert (await served.phone().open("/")).body == page


async def test_the_pages_policy_reaches_the_block(origin, served):
    policy = {"Content-Security-Policy": "default-src 'self'"}
    origin.routes["/"] = page_reply(html("/"), headers=policy)
    reply = await served.phone().open("/")
    assert b"<style" not in BLOCK.search(reply.body)[0]
    assert reply.headers.getall("Content-Security-Policy") == ["default-src 'self'"]


@pytest.mark.parametrize("count", [0, 1, 2])
async def test_the_count_is_a_setting(serve, count):
    body = (await (await serve(shortcuts=count)).phone().open("/")).body
    assert shortcuts_in(body) == FRONT_PAGE_SHORTCUTS[:count]
    assert (b"minpath" in body) == bool(count)


async def test_negligible_links_are_left_out_and_no_links_means_no_block(serve):
    phone = (await serve(min_savings=0.8)).phone()
    assert await phone.shortcuts_on("/") == ["/sport/tennis/scores"]
    assert (await phone.open("/games")).body == html("/games")


async def test_an_excluded_page_is_neither_offered_nor_given_a_block(serve):
    phone = (await serve(exclude="/sport")).phone()
    assert await phone.shortcuts_on("/") == [
        "/news/local/weather",
        "/news/local",
        "/games/crossword",
    ]
    assert (await phone.open("/sport")).body == html("/sport")


async def test_tracking_parameters_do_not_make_another_page(origin, served):
    origin.routes["/?utm_source=mail"] = origin.routes["/"]
    assert await served.phone().shortcuts_on("/?utm_source=mail") == FRONT_PAGE_SHORTCUTS


@pytest.mark.parametrize(
    "part",
    [
        (Rules, "refuses_client"),
        (Rules, "journey"),
        (SiteModel, "name_of"),
        (Scanner, "feed"),
        (Blocks, "render"),
    ],
)
async def test_a_fault_on_the_shortcut_side_leaves_the_page(served, monkeypatch, caplog, part):
    monkeypatch.setattr(*part, lambda *arguments, **named: 1 / 0)
    reply = await served.phone().open("/")
    assert (reply.status, reply.body) == (200, html("/"))
    assert "ZeroDivisionError" in caplog.text


async def test_a_fault_in_noticing_a_refusal_leaves_the_reply(origin, served, monkeypatch):
    monkeypatch.setattr(Rules, "canonical", lambda *arguments: 1 / 0)
    origin.routes["/sport"] = page_reply(b"members only", "403 No")
    assert (await ask(served.port, "/sport", DESKTOP)).body == b"members only"


async def test_observe_mode_tracks_and_adds_nothing(serve):
    served = await serve(mode="observe")
    assert (await served.phone().open("/")).body == html("/")
    (record,) = await served.journal(1)
    assert (record["cohort"], record["offered"]) == ("observed", [])


async def test_off_mode_only_forwards(serve):
    reply = await (await serve(mode="off")).phone().open("/")
    assert (reply.body, reply.headers.get("Set-Cookie")) == (html("/"), None)


async def test_the_holdout_is_a_stable_share(serve):
    served = await serve(holdout=0.3)
    held_out = 0
    for number in range(200):
        phone = served.phone()
        phone.cookie = f"minpath={number:022}"
        first, second = await phone.shortcuts_on("/"), await phone.shortcuts_on("/sport")
        assert bool(first) == bool(second)
        held_out += not first
    assert 45 < held_out < 75
    cohorts = [record["cohort"] for record in await served.journal(400)]
    assert cohorts.count("holdout") == 2 * held_out
