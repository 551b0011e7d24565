"""A likely shortcut is fetched ahead of time, and any other when it is pressed."""

import pytest

from tests.support.apps import app_routes, block_becomes
from tests.support.drivers import Chromium
from tests.support.newspaper import write_model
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
    await eventually(lambda: purposes(origin, SCORES))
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
    assert purposes(origin, SCORES) == purposes(origin, WEATHER) == ["prefetch"]
    assert phone.problems == []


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
async def test_nothing_is_fetched_ahead(origin, front_page, how):
    served, phone = await front_page(**how)
    await phone.tab.click("#minpath a", delay=300)
    await served.journal(2)
    assert purposes(origin, SCORES) == [None]
