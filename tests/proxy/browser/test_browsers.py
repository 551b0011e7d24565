"""The trail rule rests on what browsers really send, so real ones are asked."""

import pytest

from tests.support.drivers import Chromium, firefox
from tests.support.newspaper import html, page_reply
from tests.support.peers import eventually, response

SHORTCUT, LINK, FORM = "#minpath a", 'p > a[href="/games"]', "form button"
STORY = [
    ("view", "/", False),
    ("view", "/sport/tennis/scores", True),
    ("refresh", "/sport/tennis/scores", False),
    ("back", "/", False),  # which only the script can tell
    ("view", "/games", False),
    ("post", "/games", False),
    ("view", "/games", False),  # after the 303, and no refresh
    ("refresh", "/games", False),
]


@pytest.fixture(autouse=True)
def _form(origin):
    async def games(request, peer):
        await peer.body()
        closing = {"Connection": "close"}
        see_other = response(status="303 See Other", headers=closing | {"Location": "/games"})
        peer.write(
            see_other if request.method == "POST" else page_reply(html("/games"), headers=closing)
        )

    origin.routes["/games"] = games


@pytest.fixture(params=["inline", "plain"])
def delivery(request):
    return request.param


@pytest.fixture
async def served(serve, redis_url, redis, delivery):
    return await serve(redis=redis_url, delivery=delivery)


async def tells_the_story(browser, served, delivery):
    async def follow(selector):
        await browser.evaluate("document.body.id = 'left'")
        await browser.click(selector)
        arrived = "document.readyState == 'complete' && document.body.id != 'left'"
        await eventually(lambda: browser.evaluate(arrived))

    story = [line for line in STORY if line[0] != "back" or delivery == "inline"]
    await browser.open(f"http://127.0.0.1:{served.port}/")
    await follow(SHORTCUT)
    await browser.reload()
    await browser.back()
    await eventually(lambda: browser.evaluate(f"document.querySelector('{LINK}') != null"))
    await served.journal(len(story) - 4)
    await follow(LINK)
    await follow(FORM)
    await browser.reload()
    records = await served.journal(len(story))
    assert len({record["visitor"] for record in records}) == 1
    assert [(record["event"], record["page"], record["taken"]) for record in records] == story


async def test_chromium(chromium, served, delivery):
    await tells_the_story(await Chromium.start(chromium), served, delivery)


async def test_firefox(tmp_path, served, delivery):
    async with firefox(tmp_path) as browser:
        await tells_the_story(browser, served, delivery)
