"""A shortcut's page is fetched when it is pressed, and that copy serves that tap alone."""

import pytest
from playwright.async_api import expect

from tests.support.apps import app_routes, block_becomes
from tests.support.drivers import Chromium
from tests.support.newspaper import page_reply, write_model
from tests.support.peers import eventually

SCORES, WEATHER = "/sport/tennis/scores", "/news/local/weather"
STRICT = {"Content-Security-Policy": "default-src 'self'; img-src data:"}


@pytest.fixture(scope="module")
def with_chances(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "model.npz", kind="boosted")


@pytest.fixture
def front_page(origin, serve, chromium, with_chances):
    async def start(options=(), **settings):
        origin.routes.update(app_routes("none", headers=STRICT))
        served = await serve(model=with_chances, shortcuts=2, **settings)
        phone = await Chromium.start(chromium, **dict(options))
        await phone.open(f"http://127.0.0.1:{served.port}/")
        await block_becomes(phone, [SCORES, WEATHER])
        return served, phone

    return start


def purposes(origin, page):
    return [request.headers.get("Sec-Purpose") for request in origin.requests_for(page)]


@pytest.mark.parametrize("delivery", ["inline", "script"])
async def test_only_the_page_that_is_shown_is_a_view(origin, front_page, delivery):
    served, phone = await front_page(delivery=delivery)
    await phone.tab.hover(f'#minpath a[href="{WEATHER}"]')
    assert purposes(origin, WEATHER) == []
    await phone.tab.mouse.down()
    await eventually(lambda: purposes(origin, WEATHER))
    await phone.tab.mouse.up()
    records = await served.journal(2)
    assert [(record["page"], record["taken"]) for record in records] == [
        ("/", False),
        (WEATHER, True),
    ]
    assert (purposes(origin, SCORES), purposes(origin, WEATHER)) == ([], ["prefetch"])
    assert phone.problems == []


@pytest.mark.parametrize("delivery", ["inline", "script"])
@pytest.mark.parametrize("pressed_before", [False, True])
async def test_a_tap_shows_the_current_page(origin, front_page, delivery, pressed_before):
    _, phone = await front_page(delivery=delivery)
    link = phone.tab.locator(f'#minpath a[href="{SCORES}"]')

    def basket(items):
        body = b"<!doctype html><h1>%d items</h1>" % items
        origin.routes[SCORES] = page_reply(body, headers={"Cache-Control": "no-store"})

    basket(0)
    if pressed_before:  # and the finger slides off
        await link.hover()
        await phone.tab.mouse.down()
        await eventually(lambda: purposes(origin, SCORES))
        await phone.tab.mouse.move(200, 200)
        await phone.tab.mouse.up()
    await phone.evaluate("fetch('/games', {method: 'POST'}).then(reply => reply.status)")
    basket(1)
    await link.tap()
    await expect(phone.tab.locator("h1")).to_have_text("1 items")


SAVING = {"extra_http_headers": {"Save-Data": "on"}}


@pytest.mark.parametrize(
    "how",
    [
        {"options": SAVING},
        {"options": SAVING, "delivery": "script"},
        {"prefetch": False},
        {"delivery": "plain"},  # nothing could report the page when it is shown
        {"options": {"java_script_enabled": False}},
    ],
    ids=str,
)
async def test_nothing_is_prefetched(origin, front_page, how):
    served, phone = await front_page(**how)
    await phone.tab.click("#minpath a", delay=300)
    await served.journal(2)
    assert purposes(origin, SCORES) == [None]
