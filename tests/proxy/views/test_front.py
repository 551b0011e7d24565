"""A Content-Security-Policy that Caddy adds in front of the proxy, and nobody tells it of."""

import asyncio
import re
from contextlib import ExitStack

import pytest

from minpath.models.offers.model_file import load_model, save_model
from minpath.proxy.checks import table
from tests.support.apps import READY, app_routes, walk
from tests.support.crawling import page, serving
from tests.support.drivers import Chromium, firefox, webkit
from tests.support.newspaper import BLOCK, TRAILS, Phone, html, page_reply
from tests.support.peers import ask, eventually
from tests.support.programs import caddy, free_port, minpath
from tests.support.screens import ROW

SELF = "default-src 'self'; img-src data:"
NO_SCRIPT = "default-src 'none'; style-src 'self'; img-src data:"
ONLY_INLINE = "default-src 'self'; style-src 'unsafe-inline'; img-src data:"
DOOR, ALIAS = "127.0.0.1:1", "localhost:1"
FORWARDED = {"Host": DOOR, "X-Forwarded-For": "192.0.2.1"}


@pytest.fixture
def behind_caddy(origin, serve, model_file, tmp_path):
    """Gives the proxy and Caddy's port. With `crawled`, the model was trained through it."""

    async def start(policy, crawled, **settings):
        port, model = free_port(), tmp_path / "model.npz"
        url = f"http://127.0.0.1:{port}"
        model.write_bytes(model_file.read_bytes())
        served = await serve(site=url, model=model, **settings)
        header = f'header Content-Security-Policy "{policy}"' if policy else ""
        site = f"{url} {{\nbind 127.0.0.1\n{header}\nreverse_proxy 127.0.0.1:{served.port}\n}}\n"
        stack.enter_context(caddy(tmp_path, site, port))
        if crawled:
            (trails := tmp_path / "trails.txt").write_text("\n".join(map(" ".join, TRAILS)))
            training = ("train", trails, "--origin", origin.url, "--site", url, "--output", model)
            await asyncio.to_thread(minpath, *training, check=True)
            await eventually(lambda: served.proxy.service.rules.model.catalog.door == url)
        return served, port

    with ExitStack() as stack:
        yield start


@pytest.fixture
def vouched(model_file, tmp_path):
    """Settings for a model whose crawl went through a door, and found inline styles allowed."""

    def write(door=f"http://{DOOR}", inline=True):
        model, path = load_model(model_file), tmp_path / "vouched.npz"
        model.catalog.door, model.catalog.inline_door = door, door if inline else ""
        save_model(model, path)
        return {"model": path, "site": [door, f"http://{ALIAS}"]}

    return write


def phone_at(port):
    return Phone(port, {"Host": f"127.0.0.1:{port}"})


def styled_by(reply):
    return re.findall(r"<(style|link)", BLOCK.search(reply.body)[0].decode())


@pytest.mark.parametrize(
    ("policy", "crawled", "placement", "by"),
    [
        (SELF, False, "bottom", "link"),
        (SELF, False, "top", "link"),
        (SELF, True, "bottom", "link"),
        (ONLY_INLINE, True, "bottom", "style"),
        ("", True, "bottom", "style"),
    ],
)
async def test_the_block_is_styled_and_violates_nothing(
    behind_caddy, chromium, policy, crawled, placement, by
):
    _, port = await behind_caddy(policy, crawled, placement=placement)
    assert styled_by(await phone_at(port).open("/")) == [by]
    for scripted in (True, False):
        phone = await Chromium.start(chromium)
        if not scripted:
            await phone.tab.route("**/minpath.*.js", lambda route: route.fulfill(body=""))
        await phone.open(f"http://127.0.0.1:{port}")
        assert await phone.evaluate("!!minpath.shadowRoot") == scripted
        assert await phone.evaluate(f"getComputedStyle({ROW}).display") == "flex"
        assert phone.problems == []


@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_other_engines_load_the_sheet(behind_caddy, engine, tmp_path):
    _, port = await behind_caddy(NO_SCRIPT, crawled=False, front_policy=NO_SCRIPT)
    async with engine(tmp_path) as browser:
        await browser.open(f"http://127.0.0.1:{port}")
        script = f"return getComputedStyle({ROW}).display"  # the policy refuses eval
        display = await browser.do("ExecuteScript", "execute/sync", script=script, args=[])
    assert display == "flex"


@pytest.mark.parametrize("framework", READY)
async def test_routers_do_not_mind_the_link(origin, behind_caddy, chromium, framework):
    origin.routes.update(app_routes(framework))
    served, port = await behind_caddy("", crawled=False)
    phone = await Chromium.start(chromium)
    await walk(phone, f"http://127.0.0.1:{port}", served.journal, READY[framework])
    assert phone.problems == []


async def test_the_crawl_speaks_only_for_the_host_that_it_asked(serve, vouched):
    served = await serve(**vouched())
    assert styled_by(await served.phone(FORWARDED).open("/")) == ["style"]
    assert styled_by(await served.phone(FORWARDED | {"Host": ALIAS}).open("/")) == ["link"]
    assert styled_by(await served.phone({"Host": ALIAS}).open("/")) == ["style"]  # with no front


async def test_the_crawl_knows_of_a_front_that_shows_no_sign(serve, vouched):
    served = await serve(**vouched(inline=False))
    assert styled_by(await served.phone({"Host": DOOR}).open("/")) == ["link"]


async def test_a_policy_added_since_the_crawl_is_met_by_the_checks(serve, vouched, monkeypatch):
    monkeypatch.setattr(table, "RECHECK_S", 0)
    strict = page("Any", headers={"Content-Security-Policy": SELF})
    with serving({"*": strict}) as door:
        served = await serve(**vouched(door.url))
        forwarded = FORWARDED | {"Host": door.url.removeprefix("http://")}
        assert styled_by(await served.phone(forwarded).open("/")) == ["style"]

        async def is_linked():
            return b'<link rel="stylesheet' in (await served.phone(forwarded).open("/")).body

        await eventually(is_linked)


@pytest.mark.parametrize("settings", [{"front_policy": "img-src *"}, {"delivery": "plain"}])
async def test_nothing_is_linked_with(serve, vouched, settings):
    served = await serve(**vouched(), **settings)
    assert styled_by(await served.phone(FORWARDED | {"Host": ALIAS}).open("/")) == ["style"]


async def test_a_copy_that_is_styled_another_way_is_not_kept(origin, serve, vouched):
    origin.routes["/"] = page_reply(html("/"), headers={"ETag": '"v1"'})
    served = await serve(**vouched())
    held = {"If-None-Match": (await served.phone(FORWARDED).open("/")).headers["ETag"]}
    for host, asked in ((DOOR, '"v1"'), (ALIAS, None)):
        await served.phone(FORWARDED | {"Host": host}).open("/", held)
        assert origin.requests_for("/")[-1].headers.get("If-None-Match") == asked


async def test_the_sheet_is_kept_for_a_year_and_outlives_an_upgrade(serve):
    served = await serve(front_policy=SELF)
    body = (await served.phone().open("/")).body.decode()
    href = re.search(r'<link rel="stylesheet" href="(.*?)"', body)[1]
    current, old = await ask(served.port, href), await ask(served.port, href + "0")
    assert current.headers["Cache-Control"] == "public, max-age=31536000, immutable"
    assert current.body.decode() in body
    assert (old.body, old.headers["Cache-Control"]) == (current.body, "public, max-age=3600")
