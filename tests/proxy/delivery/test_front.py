"""A Content-Security-Policy that Caddy adds in front of the proxy, and nobody tells it of."""

import asyncio
import os
import re
from contextlib import ExitStack
from subprocess import DEVNULL

import pytest

from minpath.models.model_file import load_model, save_model
from tests.support.drivers import Chromium, firefox, webkit
from tests.support.newspaper import BLOCK, TRAILS, Phone, html, page_reply
from tests.support.peers import ask, eventually
from tests.support.programs import free_port, minpath, program, running
from tests.support.screens import ROW

SELF = "default-src 'self'; img-src data:"
NO_SCRIPT = "default-src 'none'; style-src 'self'; img-src data:"
DOOR, ALIAS = "127.0.0.1:1", "localhost:1"
FORWARDED = {"Host": DOOR, "X-Forwarded-For": "192.0.2.1"}


@pytest.fixture
def behind_caddy(origin, serve, model_file, tmp_path):
    """Gives Caddy's port. With `crawled`, the model was trained through it."""

    async def start(policy, crawled, **settings):
        port, model = free_port(), tmp_path / "model.npz"
        url = f"http://127.0.0.1:{port}"
        model.write_bytes(model_file.read_bytes())
        served = await serve(site=url, model=model, **settings)
        header = f'header Content-Security-Policy "{policy}"' if policy else ""
        site = f"{url} {{\nbind 127.0.0.1\n{header}\nreverse_proxy 127.0.0.1:{served.port}\n}}\n"
        (tmp_path / "Caddyfile").write_text("{\nadmin off\n}\n" + site)
        folders = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path))
        options = {"cwd": tmp_path, "env": os.environ | folders, "stderr": DEVNULL}
        stack.enter_context(running([program("caddy"), "run"], port, **options))
        if crawled:
            (trails := tmp_path / "trails.txt").write_text("\n".join(map(" ".join, TRAILS)))
            training = ("train", trails, "--origin", origin.url, "--site", url, "--output", model)
            await asyncio.to_thread(minpath, *training, check=True)
            await eventually(lambda: served.proxy.service.rules.model.catalog.door == url)
        await eventually(lambda: phone_at(port).shortcuts_on("/"))
        return port

    with ExitStack() as stack:
        yield start


@pytest.fixture
def crawled_with(model_file, tmp_path):
    """A model whose crawl of the door met these policies."""

    def write(*policies):
        model, path = load_model(model_file), tmp_path / f"{len(policies)}.npz"
        model.catalog.door, model.catalog.policies = f"http://{DOOR}", policies
        save_model(model, path)
        return {"model": path, "site": [f"http://{DOOR}", f"http://{ALIAS}"]}

    return write


def phone_at(port):
    return Phone(port, {"Host": f"127.0.0.1:{port}"})


def styled_by(reply):
    return re.findall(r"<(style|link)", BLOCK.search(reply.body)[0].decode())


@pytest.mark.parametrize(
    ("policy", "crawled", "placement", "by", "scripted"),
    [
        (SELF, False, "bottom", "link", True),
        (SELF, False, "top", "link", True),
        (SELF, True, "bottom", "link", True),
        (NO_SCRIPT, True, "bottom", "link", False),
        ("", True, "bottom", "style", True),
    ],
)
async def test_the_block_is_styled_and_violates_nothing(
    behind_caddy, chromium, policy, crawled, placement, by, scripted
):
    port = await behind_caddy(policy, crawled, placement=placement)
    assert styled_by(await phone_at(port).open("/")) == [by]
    phone = await Chromium.start(chromium)
    await phone.open(f"http://127.0.0.1:{port}")
    assert await phone.evaluate("!!minpath.shadowRoot") == scripted
    assert await phone.evaluate(f"getComputedStyle({ROW}).display") == "flex"
    assert phone.problems == []


@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_other_engines_load_the_sheet(behind_caddy, engine, tmp_path):
    port = await behind_caddy(NO_SCRIPT, crawled=False, front_policy=NO_SCRIPT)
    async with engine(tmp_path) as browser:
        await browser.open(f"http://127.0.0.1:{port}")
        script = f"return getComputedStyle({ROW}).display"  # the policy refuses eval
        display = await browser.do("ExecuteScript", "execute/sync", script=script, args=[])
    assert display == "flex"


async def test_the_crawl_speaks_only_for_the_host_that_it_asked(serve, crawled_with):
    served = await serve(**crawled_with())
    assert styled_by(await served.phone(FORWARDED).open("/")) == ["style"]
    other = FORWARDED | {"Host": ALIAS}
    assert styled_by(await served.phone(other).open("/")) == ["link"]
    assert styled_by(await served.phone().open("/")) == ["style"]  # nothing is in front


async def test_the_operators_word_comes_first(serve, crawled_with):
    phone = (await serve(**crawled_with(NO_SCRIPT), front_policy="img-src *")).phone(FORWARDED)
    assert styled_by(await phone.open("/")) == ["style"]
    assert phone.tag


async def test_plain_delivery_loads_nothing(serve, crawled_with):
    served = await serve(**crawled_with(SELF), delivery="plain")
    assert styled_by(await served.phone(FORWARDED).open("/")) == []


async def test_a_copy_from_before_the_policy_is_not_kept(origin, serve, crawled_with):
    origin.routes["/"] = page_reply(html("/"), headers={"ETag": '"v1"'})
    before, after = await serve(**crawled_with()), await serve(**crawled_with(SELF))
    held = {"If-None-Match": (await before.phone(FORWARDED).open("/")).headers["ETag"]}
    for served, asked in ((before, '"v1"'), (after, None)):
        await served.phone(FORWARDED).open("/", held)
        assert origin.requests_for("/")[-1].headers.get("If-None-Match") == asked


async def test_the_sheet_is_kept_for_a_year_and_outlives_an_upgrade(serve, crawled_with):
    served = await serve(**crawled_with(SELF))
    body = (await served.phone(FORWARDED).open("/")).body.decode()
    href = re.search(r'<link rel="stylesheet" href="(.*?)"', body)[1]
    current, old = await ask(served.port, href), await ask(served.port, href + "0")
    assert current.headers["Cache-Control"] == "public, max-age=31536000, immutable"
    assert current.body.decode() in body
    assert (old.body, old.headers["Cache-Control"]) == (current.body, "public, max-age=3600")
