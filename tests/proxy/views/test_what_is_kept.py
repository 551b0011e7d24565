"""Secrets, excluded URLs, junk and visitors who said no stay out of the stores and the outputs."""

from itertools import pairwise

import pytest

from minpath.training.http.clients import network_of
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS

RESET = "/password-reset/MQ/c3k2xq-9f86d081884c7d659a2feaa0c55ad015/"
PRIVATE = [RESET, "/login?token=hunter2&next=/", "/thanks?to=jane.doe%40example.org"]
BANNER = "CookieConsent={{stamp:%27a/b==%27%2Cnecessary:true%2Cstatistics:{}%2Cver:1}}"


async def in_redis(served, redis):
    await served.proxy.service.store.settle()
    keys = await redis.keys("*:visitor:*")
    return "\n".join([entry for key in keys for entry in await redis.lrange(key, 0, -1)])


async def test_an_excluded_url_is_kept_nowhere_in_any_order(serve, redis_url, redis):
    served = await serve(redis=redis_url, exclude="/login?token=")
    phone = served.phone()
    for target in ("/", "/login?token=X&email=a", "/sport", "/login?email=a&token=X", "/news"):
        await phone.open(target)
    kept = str(await served.journal(3)) + await in_redis(served, redis)
    assert "/news" in kept
    assert "/login" not in kept


async def test_the_journal_has_a_network_and_no_address(serve, origin):
    served = await serve(site=origin.url)
    await served.phone({"X-Forwarded-For": "192.0.2.66, 198.51.100.7, 10.0.0.1"}).open("/")
    await served.phone({"Forwarded": 'for="[2001:db8::7]:4711"'}).open("/")
    records = await served.journal(2)
    expected = [network_of("198.51.100.7"), network_of("2001:db8::7")]
    assert [record["network"] for record in records] == expected
    assert "198.51" not in str(records)


@pytest.mark.parametrize("wanted", ["*statistics:true*", "*necessary:true,statistics:true*"])
async def test_only_a_banners_yes_is_consent_and_a_later_no_ends_our_cookie(serve, wanted):
    served = await serve(consent_cookie=f"CookieConsent={wanted}")
    yes, no = ({"Cookie": BANNER.format(answer)} for answer in ("true", "false"))
    phone = served.phone()
    assert await phone.shortcuts_on("/", no) == FRONT_PAGE_SHORTCUTS
    assert phone.cookie is None
    await phone.open("/news", yes, referer=None)
    assert phone.cookie

    reply = await phone.open("/news/local", no)
    assert reply.headers["Set-Cookie"].startswith("minpath=; Path=/;")
    assert "Max-Age=0" in reply.headers["Set-Cookie"]
    assert "private" in reply.headers["Cache-Control"]
    await served.phone(yes).open("/games")
    assert [record["page"] for record in await served.journal(2)] == ["/news", "/games"]


async def test_long_junk_takes_no_more_room_than_a_page(serve, redis_url, redis):
    served = await serve(redis=redis_url)
    for number in range(200):
        junk = served.phone()
        junk.cookie = f"minpath={number:022}"
        reply = await junk.open(f"/{'a' * 2000}{number}", referer=f"/{'b' * 2000}")
        assert reply.status == 404
    phone = served.phone()
    await phone.open("/")
    await phone.open("/sport")
    assert len(await in_redis(served, redis)) < 30_000  # it would be 800 KB
    assert await redis.llen(phone.key) == 2


async def test_the_scripts_reports_meet_the_same_consent_masks_and_patterns(serve):
    wanted = "CookieConsent=*statistics:true*"
    served = await serve(delivery="script", consent_cookie=wanted, exclude="/in?step=")
    yes, no = ({"Cookie": BANNER.format(answer)} for answer in ("true", "false"))
    phone = served.phone()
    assert await phone.shortcuts_after("view", "/", headers=no) == FRONT_PAGE_SHORTCUTS
    assert phone.cookie is None
    pages = ["/", *PRIVATE, "/cb#access_token=hunter2", "/in?lang=de&step=2", "/news"]
    for before, target in pairwise(["", *pages]):
        await phone.report("view", target, before, yes)
    assert "Max-Age=0" in (await phone.report("hide", "/news", headers=no)).headers["Set-Cookie"]
    kept = str(await served.journal(6))
    assert "/news" in kept
    assert not [word for word in ("9f86d081", "hunter2", "jane", "step", "hide") if word in kept]
