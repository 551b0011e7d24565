"""The trail rule rests on what browsers really send, so real ones are asked."""

import asyncio
import json
import subprocess

import pytest

from tests.support.browsers import PHONE_SCREEN
from tests.support.newspaper import html, page_reply
from tests.support.peers import eventually, response
from tests.support.programs import free_port, program, running

FIREFOX_PHONE = "Mozilla/5.0 (Android 14; Mobile; rv:140.0) Gecko/140.0 Firefox/140.0"
SHORTCUT, LINK, FORM = "#minpath a", 'p > a[href="/games"]', "form button"
STORY = [
    ("view", "/", False),
    ("view", "/sport/tennis/scores", True),
    ("refresh", "/sport/tennis/scores", False),
    ("view", "/games", False),  # Back sent nothing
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


async def told(served):
    records = await served.journal(len(STORY))
    assert len({record["visitor"] for record in records}) == 1
    return [(record["event"], record["page"], record["taken"]) for record in records]


async def test_chromium(chromium, serve, redis_url, redis):
    served = await serve(redis=redis_url)
    page = await chromium.new_page(**PHONE_SCREEN)
    await page.goto(f"http://localhost:{served.port}/")
    async with page.expect_navigation():
        await page.locator(SHORTCUT).first.tap()
    await page.reload()
    await page.go_back()
    for selector in (LINK, FORM):
        async with page.expect_navigation():
            await page.tap(selector)
    await page.reload()
    assert await told(served) == STORY


class Marionette:
    """Firefox's own remote protocol. Playwright drives only its patched build."""

    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer

    async def receive(self):
        length = int((await self._reader.readuntil(b":"))[:-1])
        return json.loads(await self._reader.readexactly(length))

    async def do(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._writer.write(b"%d:%b" % (len(message), message))
        _, _, error, result = await self.receive()
        assert error is None
        return result

    async def click(self, selector):
        (element,) = (await self.do("FindElement", using="css selector", value=selector))[
            "value"
        ].values()
        await self.do("ExecuteScript", script="document.body.id = 'left'", args=[])
        await self.do("ElementClick", id=element)

        async def arrived():
            script = "return document.readyState == 'complete' && document.body.id != 'left'"
            return (await self.do("ExecuteScript", script=script, args=[]))["value"]

        await eventually(arrived)


@pytest.fixture
async def firefox(tmp_path):
    port = free_port()
    preferences = {
        "marionette.port": port,
        "general.useragent.override": FIREFOX_PHONE,
        "network.dns.disabled": True,  # it can reach loopback alone
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
    }
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (tmp_path / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--marionette", "--profile", tmp_path]
    with running(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        browser = await eventually(lambda: connect(port))
        await browser.do("NewSession")
        yield browser


async def connect(port):
    browser = Marionette(*await asyncio.open_connection("127.0.0.1", port))
    try:
        await browser.receive()
    except asyncio.IncompleteReadError:
        return None  # it takes one client, and has not yet seen the last one leave
    return browser


async def test_firefox(firefox, serve, redis_url, redis):
    served = await serve(redis=redis_url)
    await firefox.do("Navigate", url=f"http://127.0.0.1:{served.port}/")
    await firefox.click(SHORTCUT)
    await firefox.do("Refresh")
    await firefox.do("Back")
    await firefox.click(LINK)
    await firefox.click(FORM)
    await firefox.do("Refresh")
    assert await told(served) == STORY
