"""The status page says what is really going on."""

import asyncio
import json
import re
import signal

import pytest

from minpath.proxy.admin.advice import slips_in_settings
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.http.clients import CRAWLER_USER_AGENT
from tests.support.admin import answer, problems
from tests.support.browsers import DESKTOP, PHONE, PHONE_AGENT
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, html, page_reply
from tests.support.peers import ask, eventually, response
from tests.support.programs import free_port, minpath, redis_server


@pytest.mark.parametrize(
    ("cookie", "advice"),
    [
        ("CookieConsent={statistics:true}", "a cookie named CookieConsent: did you mean that?"),
        ("CookieConsnet={statistics:false}", "with other values"),
        ("session=1", "no cookie of that name"),
    ],
)
async def test_a_consent_cookie_that_nobody_meets(serve, cookie, advice):
    served = await serve(model=None, consent_cookie="CookieConsnet=*statistics:true*")
    for _ in range(10):
        await served.phone({"Cookie": cookie}).open("/")
    status = await answer(served, "/status.json")
    assert status["doing"] == "Not learning: no visitor meets consent_cookie"
    assert advice in status["problems"][0]
    assert b"Waiting for traffic" not in (await ask(served.admin_port, "/")).body
    await served.phone({"Cookie": "CookieConsnet={statistics:true}"}).open("/")
    assert await problems(served) == []


async def test_a_holdout_of_everyone(serve):
    served = await serve(holdout=1)
    status, why = await answer(served, "/status.json"), await answer(served, "/why", page="/")
    assert status["doing"].startswith("Holding out every tracked visitor")
    assert "It is a share" in status["problems"][0]
    assert (why["block"], why["reason"]) == (False, "holdout")


async def test_a_busy_part_of_the_site_that_the_crawl_never_found(origin, served):
    origin.routes |= dict.fromkeys(("/de/", "/de/sport", "/checkout/"), page_reply(html("/")))
    for page in ["/", "/sport"] * 14 + ["/checkout/"] * 12 + ["/de/", "/de/sport"] * 5:
        await served.phone().open(page)
    await served.journal(50)

    async def whole():
        return [problem for problem in await problems(served) if problem.startswith("20% ")]

    (problem,) = await eventually(whole)
    assert "pages under /de/, which the crawl never found" in problem
    assert "add /de/ to start_urls" in problem


async def test_pages_that_fail_while_the_home_page_answers(origin, served):
    origin.routes["/sport"] = response(status="502 Bad Gateway")
    for _ in range(10):
        await served.phone().open("/sport")
    (problem,) = await eventually(lambda: problems(served))
    assert problem.startswith("10 of the last 10 requests of phones failed, most with 502")


async def test_a_label_for_no_page(serve):
    (problem,) = await problems(await serve(labels={"/sport": "Sport", "/sprot": "Sport"}))
    assert problem.endswith("check their paths: /sprot")


async def test_desktops_alone_are_not_all_that_it_waits_for(serve):
    served = await serve(model=None)
    await ask(served.port, "/", DESKTOP)
    assert "only other browsers" in (await answer(served, "/status.json"))["next_step"]


async def test_taps_agree_with_the_report_although_redis_hung(serve):
    port = free_port()
    with redis_server(port) as redis:
        served = await serve(redis=f"redis://127.0.0.1:{port}")
        for number in range(12):
            if number == 5:
                redis.send_signal(signal.SIGSTOP)
            phone = served.phone()
            await phone.open("/")
            await phone.open(FRONT_PAGE_SHORTCUTS[0])
        redis.send_signal(signal.SIGCONT)
        await served.journal(24)
    run = await asyncio.to_thread(minpath, "report", served.data_dir, "--json", check=True)
    taps = json.loads(run.stdout)["effect"]["taps"]

    async def counted():
        journal = (await answer(served, "/status.json"))["journal"]
        return journal and journal["views"] == 24 and journal

    journal = await eventually(counted)
    assert (journal["taps"], journal["blocks"]) == (taps["taps"], taps["offers"]) == (12, 12)
    assert re.search(rb"<b>12</b><small>Taps<", (await ask(served.admin_port, "/")).body)


async def test_the_report_is_made_aside_also_for_a_given_model(origin, served):
    assert b"No report yet" in (await ask(served.admin_port, "/report")).body
    phone = served.phone()
    for page in ("/", "/sport", "/sport/tennis"):
        await phone.open(page)
    await served.journal(3)

    async def made():
        return b'href="report#' in (await ask(served.admin_port, "/")).body

    await eventually(made)
    assert b'id="stalls"' in (await ask(served.admin_port, "/report")).body
    assert not origin.requests_for("/robots.txt")  # it takes the model's crawl


async def test_a_young_journal_has_no_report_yet(served):
    await served.phone().open("/")
    await served.journal(1)
    page = (await ask(served.admin_port, "/report")).body.decode()
    assert "No report yet" in page
    assert "once it has opened a second page" in page


async def test_our_own_requests_are_not_counted_as_skipped_views(served):
    await ask(served.port, "/", PHONE | {"User-Agent": CRAWLER_USER_AGENT})
    await ask(served.port, "/", PHONE | {"User-Agent": f"{PHONE_AGENT} Googlebot/2.1"})
    assert await served.metric("minpath_skips_total", reason="bot") == 1


def test_pins_that_forget_the_folder_of_the_site_are_named():
    patterns = ["/$", "/bins/", "/", "/wiki$", "/wiki/Bins", "*/Bins$", "/w*/Bins"]
    settings = Settings(site="example.com/wiki/", pins=dict.fromkeys(patterns, "/wiki/Xmas"))
    (slip,) = slips_in_settings(Rules(settings, None))
    assert slip.endswith("start with /wiki/: /$, /bins/")


async def test_reading_the_data_folder_says_nothing_of_our_own_files(served):
    await ask(served.admin_port, "/shortcuts")
    assert list(served.data_dir.glob("review/*"))
    empty = await asyncio.to_thread(minpath, "trails", served.data_dir)
    assert empty.stderr.endswith("is empty: give a log that has requests in it.\n")
    phone = served.phone()
    for page in ("/", "/sport"):
        await phone.open(page)
    await served.journal(2)
    run = await asyncio.to_thread(minpath, "trails", served.data_dir)
    assert run.stdout == "/ /sport\n"
    assert "Skipped" not in run.stderr
