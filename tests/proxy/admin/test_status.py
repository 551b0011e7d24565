"""The status page says what is really going on."""

import asyncio
import json
import re
import signal
import time
from dataclasses import replace

import pytest

from minpath.models.offers.model_file import load_model, save_model
from minpath.proxy.admin.mistakes import mistakes_in_settings
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.http.clients import CRAWLER_USER_AGENT
from tests.support import newspaper
from tests.support.admin import answer, listed, problems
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
    for walk in [["/"]] * 11 + [["/", "/checkout/"]] * 12 + [["/", "/de/", "/de/sport"]] * 5:
        phone = served.phone()
        for page in walk:
            await phone.open(page)
    await served.journal(50)

    async def whole():
        return [problem for problem in await problems(served) if "under /de/" in problem]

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
    assert re.search(
        rb"Shortcuts tapped</dt>\s*<dd><b>12<", (await ask(served.admin_port, "/")).body
    )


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
    (mistake,) = mistakes_in_settings(Rules(settings, None))
    assert mistake.endswith("start with /wiki/: /$, /bins/")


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


async def test_the_alarm_clears_on_a_quiet_site_once_the_origin_is_back(origin, served):
    working, origin.routes["/sport"] = origin.routes["/sport"], response(status="503 Unavailable")
    for _ in range(40):
        await served.phone().open("/sport")
    await eventually(lambda: problems(served))
    origin.routes["/sport"] = working
    assert await problems(served) == []


async def test_an_origin_or_a_redis_that_is_down_is_said_plainly(serve):
    nobody = f"127.0.0.1:{free_port()}"
    served = await serve(origin=f"http://{nobody}", redis=f"redis://{nobody}")

    async def both():
        found = await problems(served)
        return "Redis at" in found[-1] and found

    site, redis = await eventually(both)
    assert site.startswith("The origin does not answer: connection refused. Visitors get")
    assert "cannot be reached (connection refused). Visitors still get the site" in redis


async def test_no_advice_to_pin_while_shortcuts_are_set_to_none(serve):
    served = await serve(shortcuts=0)
    assert "set shortcuts = 3" in (await answer(served, "/status.json"))["next_step"]
    for path in ("/shortcuts", "/destinations"):
        assert b"Shortcuts are switched off" in (await ask(served.admin_port, path)).body


async def test_settings_that_match_nothing_or_are_outranked_are_named(serve, tmp_path):
    (config := tmp_path / "minpath.toml").write_text('shortcuts = 2\nmode = "on"\n')
    typos = {"never_offer": "/sprot,/sport/*s$", "no_block": "/nesw", "goals": "/gmaes"}
    served = await serve(config, shortcuts="3", mode="on", pins={"/bnis": "/games"}, **typos)
    *unmatched, outranked = await problems(served)
    assert [one.rpartition(": ")[2] for one in unmatched] == ["/sprot", "/nesw", "/bnis", "/gmaes"]
    assert outranked.startswith("shortcuts in the config file has no effect, as --shortcuts")
    assert await served.metric("minpath_problems", kind="settings") == 5


@pytest.mark.parametrize("in_markup", [False, True])
async def test_a_policy_that_refuses_the_script_is_named_everywhere(origin, serve, in_markup):
    policy = "script-src 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
    meta = f'<head><meta http-equiv="Content-Security-Policy" content="{policy}">'.encode()
    origin.routes["/"] = (
        page_reply(html("/").replace(b"<head>", meta))
        if in_markup
        else page_reply(html("/"), headers={"Content-Security-Policy": policy})
    )
    served = await serve(delivery="script")
    (cause,) = await problems(served)
    assert "Content-Security-Policy" in cause
    why = await answer(served, "/why", page="/")
    assert (why["block"], why["explanation"]) == (False, cause)
    if not in_markup:
        flags = "--origin", origin.url, "--delivery", "script", "--data-dir", served.data_dir
        run = await asyncio.to_thread(minpath, "check", *flags)
        assert (run.returncode, cause in run.stdout) == (1, True)


async def test_a_training_that_loses_most_blocks_is_a_problem_and_a_setting_is_not(serve, tmp_path):
    (config := tmp_path / "minpath.toml").write_text("")
    served = await serve(config, model=(path := newspaper.write_model(tmp_path / "model.npz")))
    await listed(served)
    for text, has_blocks in (("min_savings = 9", False), ("", True)):
        config.write_text(text)
        await listed(served, lambda pages, wanted=has_blocks: bool(pages) == wanted)
        assert await problems(served) == []
    poorer = load_model(newspaper.write_model(tmp_path / "new.npz", [newspaper.CROSSWORD[1:]] * 30))
    save_model(replace(poorer, trained_at=load_model(path).trained_at), path)  # as a new crawl does
    (problem,) = await eventually(lambda: problems(served))
    assert "/sport" in problem
    assert "minpath rollback" in problem
    assert await served.metric("minpath_problems", kind="lost_blocks") == 1


async def test_a_much_wanted_page_that_has_gone_is_named(origin, served):
    await listed(served)
    del origin.routes[FRONT_PAGE_SHORTCUTS[0]]
    await served.phone().open(FRONT_PAGE_SHORTCUTS[0])
    (problem,) = await eventually(lambda: problems(served))
    assert "“Scores” (/sport/tennis/scores)" in problem


async def test_shortcuts_that_halve_a_goal_are_a_problem(serve):
    served = await serve(site="http://localhost", crawl_origin=True, holdout=0.5, goals="/games$")
    for number in range(300):
        phone = served.phone({"X-Forwarded-For": f"11.{number // 200}.{number % 200}.1"})
        held_out = not await phone.shortcuts_on("/")
        reaches = number % 10 < (8 if held_out else 2)
        for page in ("/games", "/games/crossword") if reaches else ("/news",):
            await phone.open(page)
    await served.journal(600)
    report = (await ask(served.admin_port, "/report")).body.decode()
    (problem,) = await eventually(lambda: problems(served))
    assert problem.startswith('Fewer visitors reach "/games$" with shortcuts')
    assert 'Set mode = "observe"' in problem
    assert await served.metric("minpath_problems", kind="harm") == 1
    assert "Shortcuts save" not in report
    assert "even split" not in report


async def test_an_old_report_says_so_and_is_replaced_without_a_click(served):
    await listed(served)
    phone = served.phone()
    await phone.open("/")
    await phone.open("/sport")
    await served.journal(2)
    review = served.data_dir / "review"
    (review / "report.html").write_text("<body>The old figures")
    (review / "report.json").write_text(json.dumps({"time": time.time() - 7300}))
    since = f"/report?since={int(time.time())}"  # as it reloads, which starts no other report
    old = await ask(served.admin_port, since, DESKTOP)
    assert b"made 2 hours ago" in old.body
    assert old.headers["Refresh"] == f"5; url={since[1:]}"
    new = await ask(served.admin_port, "/report")
    assert (b"made just now" in new.body, "Refresh" in new.headers) == (True, False)
