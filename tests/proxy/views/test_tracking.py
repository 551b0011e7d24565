import asyncio

import pytest

from minpath.proxy.visitors import redis_batcher
from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, SCORES, html, page_reply
from tests.support.peers import ask, asking, eventually, response


@pytest.fixture
async def served(serve, redis_url, redis):
    return await serve(redis=redis_url)


async def stored(served, redis, phone):
    """Label, status and page of each event in Redis."""
    await served.proxy.service.store.settle()
    return [" ".join(entry.split()[1:4]) for entry in await redis.lrange(phone.key, 0, -1)]


async def test_redis_holds_the_trail_and_the_refresh(served, redis):
    phone = served.phone()
    await phone.open("/")
    await phone.open("/sport/tennis")
    await phone.reload()
    trail = ["view 200 /", "view 200 /sport/tennis", "refresh 200 /sport/tennis"]
    assert await stored(served, redis, phone) == trail
    assert 0 < await redis.ttl(phone.key) <= 600
    assert await served.metric("minpath_refreshes_total") == 1
    assert await served.metric("minpath_shortcuts_taken_total") == 1


async def test_the_cookie_is_set_once_and_kept_from_the_origin(origin, served):
    phone = served.phone()
    first = await phone.open("/")
    assert first.headers["Set-Cookie"] == f"{phone.cookie}; Path=/; HttpOnly; SameSite=Lax"
    assert "Set-Cookie" not in (await phone.open("/sport")).headers
    await ask(served.port, "/a.css", {"Cookie": f"a=1; {phone.cookie};b=2; not_minpath=3"})
    cookies = [request.headers.get("Cookie") for request in origin.seen]
    assert cookies == [None, None, "a=1;b=2; not_minpath=3"]


async def test_the_cookie_is_secure_on_https_and_may_last(origin, serve, redis_url, redis):
    served = await serve(redis=redis_url, site=origin.url, cookie_days=2)
    phone = served.phone({"X-Forwarded-Proto": "https"})
    assert (await phone.open("/")).headers["Set-Cookie"].endswith("; Max-Age=172800; Secure")
    await stored(served, redis, phone)
    assert await redis.ttl(phone.key) > 172_000


@pytest.mark.parametrize(
    "cookie", ["minpath=../*", "minpath=" + "a" * 5000, f"minpath={'a' * 22}; minpath={'b' * 22}"]
)
async def test_a_cookie_that_is_not_ours_means_a_new_visitor(served, redis, cookie):
    phone = served.phone()
    await phone.open("/", {"Cookie": cookie})
    assert await stored(served, redis, phone) == ["view 200 /"]
    assert await redis.keys("minpath:1:*") == [phone.key]
    assert phone.cookie not in cookie


async def test_no_page_of_the_visit_is_offered(served):
    phone = served.phone()
    await phone.open("/sport/tennis/scores")
    await phone.open("/news/local/weather")
    await phone.open("/games", referer="/sport/tennis/scores")  # Back, then another link
    shortcuts = await phone.shortcuts_on("/")
    assert shortcuts == ["/sport/tennis", "/news/local", "/games/crossword"]


async def test_arriving_from_another_site_starts_anew(served):
    phone = served.phone()
    await phone.open("/sport/tennis/scores")
    assert await phone.shortcuts_on("/", {"Referer": "https://a.example/"}) == FRONT_PAGE_SHORTCUTS


async def test_the_same_page_after_a_post_is_no_refresh(served, redis):
    phone = served.phone()
    await phone.open("/games")
    posted = await phone.open("/games", method="POST", body=b"a=1")
    await phone.reload({"Cache-Control": "max-age=0"})
    assert posted.body == html("/games")
    trail = ["view 200 /games", "post 200 /games", "view 200 /games"]
    assert await stored(served, redis, phone) == trail


async def test_redirects_downloads_and_missing_pages_are_not_steps(origin, served):
    origin.routes["/old"] = response(status="301 Moved", headers={"Location": "/"})
    origin.routes["/file"] = response(b"%PDF", headers={"Content-Type": "application/pdf"})
    phone = served.phone()
    await phone.open("/games")
    for target in ("/old", "/file", "/missing"):
        await phone.open(target, referer="/games")
    events = [(record["event"], record["status"]) for record in await served.journal(4)]
    assert events == [("view", 200), ("other", 301), ("other", 204), ("other", 404)]


async def test_a_failed_first_page_sets_the_cookie_so_its_refresh_counts(origin, served, redis):
    origin.routes["/"] = b"nonsense\r\n\r\n"
    phone = served.phone()
    await phone.open("/")
    await phone.reload()
    await served.journal(2)
    assert await stored(served, redis, phone) == ["stall 502 /", "refresh 502 /"]
    assert await served.metric("minpath_stalls_total") == 2


async def test_a_slow_redis_delays_no_page_and_miscounts_no_view(served, redis, monkeypatch):
    phone = served.phone()
    await phone.open("/")
    await stored(served, redis, phone)
    monkeypatch.setattr(redis_batcher, "WAIT_S", 0.01)
    await redis.client_pause(60_000, all=False)
    await phone.open("/sport/tennis")
    await phone.reload()
    await redis.client_unpause()
    records = await served.journal(3)
    assert [(r["event"], r["taken"]) for r in records[1:]] == [("view", True), ("refresh", False)]
    assert await served.metric("minpath_shortcuts_taken_total") == 1
    assert await served.metric("minpath_refreshes_total") == 1


async def test_a_page_left_before_it_came_is_a_stall(origin, served, redis):
    origin.routes["/news"] = lambda request, peer: peer.reader.read()
    phone = served.phone()
    await phone.open("/games")
    async with asking(served.port, "/news", PHONE | {"Cookie": phone.cookie}):
        await eventually(lambda: origin.requests_for("/news"))
    await served.journal(2)
    assert await stored(served, redis, phone) == ["view 200 /games", "stall 499 /news"]


@pytest.mark.parametrize(
    ("statuses", "count"), [([200], 3), ([503, 200], 1), ([503, 503], 2), ([503], 4)]
)
async def test_each_kind_of_visitor_can_have_its_own_count(origin, serve, statuses, count):
    served = await serve(
        shortcuts_faithful=1, shortcuts_partially_impatient=2, shortcuts_completely_impatient=4
    )
    phone = served.phone()
    for status in statuses:
        origin.routes["/games"] = page_reply(html("/games"), f"{status} Status")
        await phone.open("/games", referer=None)
    assert len(await phone.shortcuts_on("/", referer=None)) == count


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Purpose": "prefetch;prerender", "Sec-Fetch-Dest": "document"},
        {"Purpose": "prefetch", "Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "no-cors"},
        {"X-Moz": "prefetch"},
    ],
)
async def test_a_prefetch_gets_a_block_and_is_no_view(served, redis, headers):
    phone = served.phone()
    await phone.open("/")
    assert await phone.shortcuts_on("/sport", headers) == [SCORES[-1]]
    assert await stored(served, redis, phone) == ["view 200 /"]


@pytest.mark.parametrize(
    "headers", [{"Sec-GPC": "1", "Cookie": "consent=yes"}, {"Cookie": "consent=no"}, {}]
)
async def test_who_declines_is_not_tracked_but_gets_shortcuts(serve, redis_url, redis, headers):
    served = await serve(redis=redis_url, consent_cookie="consent=yes")
    phone = served.phone(headers)
    await phone.open("/sport/tennis/scores")
    assert (await phone.shortcuts_on("/"))[0] == "/news/local/weather"  # the Referer counts
    assert phone.cookie is None

    consenting = served.phone({"Cookie": "consent=yes"})
    await consenting.open("/games")
    assert [record["page"] for record in await served.journal(1)] == ["/games"]
    assert await redis.keys("minpath:1:*") == [consenting.key]


async def test_nothing_is_stored_of_desktops_or_phones_with_cookies_off(served, redis):
    await ask(served.port, "/", DESKTOP)
    assert await served.phone().shortcuts_on("/sport", referer="/") == [SCORES[-1]]
    await served.proxy.service.store.settle()
    assert await redis.keys("minpath:1:*") == []


async def test_two_tabs_on_two_proxies_lose_no_event(serve, served, redis_url, redis):
    other = await serve(redis=redis_url)
    phone = served.phone()
    await phone.open("/")
    headers = PHONE | {"Cookie": phone.cookie}
    await asyncio.gather(*(ask(p.port, "/sport", headers) for p in [served, other] * 20))
    await other.proxy.service.store.settle()
    assert len(await stored(served, redis, phone)) == 41
