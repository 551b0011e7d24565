import gzip
import json
import re

import pytest

from minpath.proxy.views import endpoint
from minpath.training.logs.read import read_logs
from minpath.training.logs.settings import LogSettings
from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS
from tests.support.peers import ask, chunk

SCORES = "/sport/tennis/scores"
VIEW = b'{"event":"view","page":"/"}'
OWN = PHONE | {"Content-Type": "application/json", "Sec-Fetch-Site": "same-origin"}


async def told(served, lines):
    return [(record["event"], record["page"]) for record in await served.journal(lines)]


async def test_a_reported_walk_is_recorded_and_answered_as_pages_are(served):
    phone = served.phone()
    assert await phone.shortcuts_after("view", "/") == FRONT_PAGE_SHORTCUTS
    await phone.report("view", SCORES, "/")
    await phone.report("reload", SCORES, "/")
    assert SCORES not in await phone.shortcuts_after("back", "/")
    await phone.report("hide", "/")
    reply = await phone.report("view", "/games", "/")
    assert reply.headers["Cache-Control"] == "no-store"
    assert await told(served, 6) == [
        *(("view", "/"), ("view", SCORES), ("refresh", SCORES)),
        *(("back", "/"), ("hide", "/"), ("view", "/games")),
    ]
    (visit,) = read_logs([served.data_dir], LogSettings()).traffic().visits
    steps = [(step.page, step.taken, step.refreshes, step.hid) for step in visit.steps]
    assert steps == [("/", False, 0, True), (SCORES, True, 1, False), ("/games", False, 0, False)]
    names = ("views", "shortcuts_taken", "refreshes", "blocks_hidden")
    assert [await served.metric(f"minpath_{name}_total") for name in names] == [4, 1, 1, 1]


async def test_a_page_loaded_again_after_a_client_side_tap_is_no_refresh(served):
    phone = served.phone()
    await phone.open("/")
    await phone.report("view", "/sport", "/")
    await phone.open("/", referer=None)
    assert await told(served, 3) == [("view", "/"), ("view", "/sport"), ("view", "/")]


async def test_what_the_proxy_has_seen_counts_once(served):
    phone = served.phone()
    await phone.open("/")
    assert await phone.shortcuts_after("back", "/") == FRONT_PAGE_SHORTCUTS
    await phone.report("view", "/?utm_source=menu", "/")
    await phone.report("back", "/games", "/")  # as from a service worker's cache
    assert await told(served, 4) == [("view", "/"), *2 * [("back", "/")], ("view", "/games")]
    assert await served.metric("minpath_views_total") == 2


async def test_undo_takes_back_the_latest_record_of_a_page_and_no_earlier_one(served):
    phone = served.phone()
    await phone.open("/")
    for report in [("view", "/gone", "/"), ("undo", "/gone"), ("back", "/"), ("undo", "/")]:
        await phone.report(*report)
    await phone.report("back", "/")
    await phone.open("/sport")
    await served.journal(7)
    (visit,) = read_logs([served.data_dir], LogSettings()).traffic().visits
    assert [trail.pages for trail in visit.trails()] == [("/", "/sport")]


async def test_only_the_sites_own_pages_are_recorded_as_shown(served):
    await served.phone().report("back", "/", shown=[SCORES, "/r/x7Kq2", "", "//"])
    assert (await served.journal(1))[0]["offered"] == [SCORES]


async def test_an_error_page_is_no_view(served):
    phone = served.phone()
    assert await phone.shortcuts_after("view", "/", status=404) == []
    assert await told(served, 1) == [("other", "/")]


@pytest.mark.parametrize(
    ("settings", "headers", "block", "recorded"),
    [
        ({}, DESKTOP, False, False),
        ({}, {"User-Agent": PHONE["User-Agent"] + " Googlebot/2.1"}, False, False),
        ({}, {"Host": "other.test"}, False, False),
        ({"mode": "off"}, {}, False, False),
        ({"exclude": ["/$"]}, {}, False, False),
        ({}, {"Sec-GPC": "1"}, True, False),
        ({"consent_cookie": "consent=yes"}, {}, True, False),
        ({"mode": "observe"}, {}, False, True),
        ({"holdout": 1}, {}, False, True),
    ],
)
async def test_it_obeys_the_rules_of_pages(serve, settings, headers, block, recorded):
    served = await serve(**settings)
    phone = served.phone(headers)
    assert bool(await phone.shortcuts_after("view", "/")) == block
    assert bool(phone.cookie) == recorded


async def test_bad_input_is_refused_and_records_nothing(origin, served, monkeypatch):
    monkeypatch.setattr(endpoint, "WAIT_S", 0.2)
    plain_http = {name: value for name, value in OWN.items() if name != "Sec-Fetch-Site"}
    for status, headers, body in [
        (403, OWN | {"Sec-Fetch-Site": "cross-site"}, VIEW),
        (403, plain_http | {"Origin": "http://other.test"}, VIEW),
        (403, plain_http, VIEW),
        (415, OWN | {"Content-Type": "text/plain"}, VIEW),
        (415, OWN | {"Content-Encoding": "gzip"}, gzip.compress(VIEW)),
        (413, OWN | {"Content-Length": 10**9}, VIEW),
        (413, OWN | {"Transfer-Encoding": "chunked"}, chunk(b" " * 9000 + VIEW) + chunk(b"")),
        (408, OWN | {"Content-Length": 99}, VIEW),
        *((400, OWN, body) for body in (b"", b"[]", b"\xff", b"[" * 5000, b'{"page":"/"}')),
        *(
            (400, OWN, json.dumps(json.loads(VIEW) | wrong).encode())
            for wrong in (
                *({"page": page} for page in ("a", "http://a.test/", "/a b", "/\n", "/\ud800", 7)),
                *({"event": "post"}, {"referer": "a b"}, {"status": 302}, {"status": "200"}),
            )
        ),
    ]:
        reply = await ask(served.port, "/_minpath/view", headers, "POST", body)
        assert (reply.status, reply.headers["Cache-Control"]) == (status, "no-store"), body
        assert "Set-Cookie" not in reply.headers
    assert (await ask(served.port, "/_minpath/view", OWN)).headers["Allow"] == "POST"
    assert (await ask(served.port, "/_minpath/other", OWN)).status == 404
    await served.phone().report("view", "/games")
    assert await told(served, 1) == [("view", "/games")]
    assert origin.seen == []


async def test_the_script_is_small_and_cached_for_long_under_its_version(served):
    phone = served.phone()
    await phone.open("/")
    src = re.search(r'src="(.*?)"', phone.tag)[1]
    reply = await ask(served.port, src, {"Accept-Encoding": "gzip"})
    assert reply.headers["Cache-Control"] == "public, max-age=31536000, immutable"
    assert len(reply.body) <= 8192
    for name in ("minpath.js", "minpath.00.js"):
        other = await ask(served.port, f"/_minpath/{name}")
        assert other.body == gzip.decompress(reply.body)
        assert other.headers["Cache-Control"] == "public, max-age=3600"


@pytest.mark.parametrize(
    ("path", "script_path", "folder"),
    [
        ("/", "/go", "/go/"),
        ("/sport/", "/go/", "/sport/go/"),
        ("/sport/", "/sport/go", "/sport/go/"),
    ],
)
async def test_its_path_is_a_setting_within_the_sites(origin, serve, path, script_path, folder):
    served = await serve(site=origin.url + path, script_path=script_path)
    phone = served.phone()
    await phone.open("/sport/tennis")
    assert f'src="{folder}minpath.' in phone.tag
    assert (await ask(served.port, f"{folder}minpath.js")).status == 200
