import json
from urllib.parse import quote

import pytest

from minpath.models.offers.model_file import load_model, save_model
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.schedule import LastRun
from tests.support.admin import problems
from tests.support.browsers import DESKTOP
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, html, page_reply
from tests.support.peers import ask, response
from tests.support.programs import free_port


async def why(served, page):
    return json.loads((await ask(served.admin_port, f"/why?page={quote(page)}")).body)


async def test_the_public_port_knows_no_admin_path(origin, served):
    paths = ["/healthz", "/readyz", "/metrics", "/status", "/why", "/shortcuts", "/report"]
    for path in paths:
        assert (await ask(served.admin_port, path)).status == 200
        assert (
            await ask(served.port, path, {"Host": f"127.0.0.1:{served.admin_port}"})
        ).status == 404
        assert origin.requests_for(path)


async def test_readiness_follows_the_origin_and_not_redis(origin, serve):
    served = await serve(redis=f"redis://127.0.0.1:{free_port()}")
    assert (await ask(served.admin_port, "/readyz")).status == 200
    origin.stop()
    assert (await ask(served.admin_port, "/readyz")).status == 503
    assert (await ask(served.admin_port, "/healthz")).status == 200


async def test_metrics_count_and_name_no_url(served):
    await served.phone().open("/sport")
    await ask(served.port, "/sport", DESKTOP)
    assert await served.metric("minpath_blocks_added_total") == 1
    assert await served.metric("minpath_skips_total", reason="not_a_phone") == 1
    assert await served.metric("minpath_request_duration_seconds_count", code="2xx") == 2
    assert await served.metric("minpath_model_age_seconds") > 0
    assert b"sport" not in (await ask(served.admin_port, "/metrics")).body


async def test_the_status_says_what_it_waits_for(serve):
    served = await serve(model=None, trails_needed=77)
    page = (await ask(served.admin_port, "/")).body.decode()
    assert "there is no model yet" in page
    assert "0 of the 77 visits" in page


async def test_a_missing_site_is_a_problem_once_the_public_comes(served):
    await served.phone().open("/")
    assert await problems(served) == []
    await served.phone({"Host": "shop.localhost", "X-Forwarded-For": "198.51.100.7"}).open("/")
    assert "set site" in (await problems(served))[0]


async def test_an_application_that_is_down_behind_its_server_is_a_problem(origin, served):
    origin.routes["/"] = response(status="502 Bad Gateway")
    (problem,) = await problems(served)
    assert problem.startswith("The origin answers 502 for the home page")
    assert await served.metric("minpath_problems", kind="site") == 1
    assert (await ask(served.admin_port, "/readyz")).status == 200


async def test_pages_that_wait_for_an_unreachable_site_are_a_problem(serve, model_file, tmp_path):
    model, path = load_model(model_file), tmp_path / "crawled-behind-the-door.npz"
    model.catalog.door = "http://localhost:1"
    save_model(model, path)
    served = await serve(model=path, site=f"http://127.0.0.1:{free_port()}")
    assert "set crawl_origin = true" in (await problems(served))[0]
    assert await served.metric("minpath_withdrawn_pages") == 0


async def test_a_failed_training_is_a_problem(serve):
    served = await serve(model=None, mode="off")
    failure = LastRun(time=1, young_since=1, failures=1, outcome="Training failed. No robots.txt.")
    DataFolder(served.data_dir).record(failure)
    assert await problems(served) == [failure.outcome]


async def test_why_a_page_gets_a_block(served):
    answer = await why(served, "http://localhost/?utm_source=x")
    assert answer["block"]
    assert [shortcut["href"] for shortcut in answer["shortcuts"]] == FRONT_PAGE_SHORTCUTS


@pytest.mark.parametrize(
    ("page", "settings", "reason"),
    [
        ("/", {"mode": "off"}, "off"),
        ("/", {"mode": "observe"}, "observing"),
        ("/", {"model": None}, "no_model"),
        ("/", {"shortcuts": 0}, "count_is_zero"),
        ("/", {"placement": "marker"}, "no_marker"),
        ("/sport", {"exclude": "/sport$"}, "excluded"),
        ("https://other.example/", {}, "no_site"),
        ("https://other.example/", {"site": "http://localhost"}, "other_host"),
        ("/games", {}, "no_shortcuts"),
        ("/news", {}, "no_transform"),
    ],
)
async def test_why_a_page_gets_none(origin, serve, page, settings, reason):
    origin.routes["/news"] = page_reply(html("/news"), headers={"Cache-Control": "no-transform"})
    answer = await why(await serve(**settings), page)
    assert (answer["block"], answer["reason"]) == (False, reason)


async def test_a_question_stays_text_and_is_not_fetched(origin, served):
    page = (await ask(served.admin_port, "/?page=" + quote('/logout"><script>'))).body
    assert b"<script>" not in page
    assert {request.target for request in origin.seen} == {"/"}


async def test_another_sites_name_for_loopback_does_not_open_the_status(served):
    assert (await ask(served.admin_port, "/", {"Host": "rebound.example"})).status == 403
