"""Chromium, Firefox and WebKit as phones, with the same few moves.

Playwright drives only its own patched builds of the last two, so they are asked in their protocols.
"""

import asyncio
import json
import os
import subprocess
from contextlib import asynccontextmanager, contextmanager
from subprocess import DEVNULL

from aiohttp import ClientSession
from playwright.async_api import Error, async_playwright

from tests.support.browsers import PHONE_SCREEN, PROMPT_SCRIPT
from tests.support.peers import eventually
from tests.support.programs import free_port, program, running

FIREFOX_PHONE = "Mozilla/5.0 (Android 14; Mobile; rv:140.0) Gecko/140.0 Firefox/140.0"
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
)


class Chromium:
    """`problems` gathers what the console shows in red or yellow, policy violations included."""

    def __init__(self, tab):
        self.tab, self.problems = tab, []
        self.open, self.click, self.reload = tab.goto, tab.tap, tab.reload
        tab.on("pageerror", lambda error: self.problems.append(error.message))
        tab.on("console", self._note)

    @classmethod
    async def start(cls, browser, **options):
        tab = await browser.new_page(**PHONE_SCREEN | options)
        await tab.add_init_script(PROMPT_SCRIPT)
        return cls(tab)

    def _note(self, message):
        if message.type in ("error", "warning"):
            self.problems.append(message.text)

    async def back(self):
        await self.evaluate("history.back()")

    async def evaluate(self, expression):
        try:
            return await self.tab.evaluate(expression)
        except Error as error:
            if "context was destroyed" not in error.message:
                raise
            return None


class _WebDriver:
    """A subclass has `do`, which takes a command's name in Marionette and its path in HTTP."""

    async def open(self, url):
        await self.do("Navigate", "url", url=url)

    async def reload(self):
        await self.do("Refresh", "refresh")

    async def back(self):
        await self.do("Back", "back")

    async def evaluate(self, expression):
        # Through eval, as Marionette would otherwise keep the page's own globals out of sight.
        script = "return window.eval(arguments[0])"
        return await self.do("ExecuteScript", "execute/sync", script=script, args=[expression])

    async def click(self, selector):
        """Like Playwright, it looks into the block's shadow root too."""
        inner = json.dumps(selector.removeprefix("#minpath "))
        find = f"document.querySelector({json.dumps(selector)})"
        find += f" ?? window.minpath?.shadowRoot?.querySelector({inner})"
        (element,) = (await eventually(lambda: self.evaluate(find))).values()
        await self.do("ElementClick", f"element/{element}/click", id=element)


class Firefox(_WebDriver):
    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer

    @classmethod
    async def connect(cls, port):
        browser = cls(*await asyncio.open_connection("127.0.0.1", port))
        try:
            await browser.receive()
        except asyncio.IncompleteReadError:
            return None  # it takes one client, and has not yet seen the last one leave
        return browser

    async def receive(self):
        length = int((await self._reader.readuntil(b":"))[:-1])
        return json.loads(await self._reader.readexactly(length))

    async def do(self, command, _path="", **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._writer.write(b"%d:%b" % (len(message), message))
        _, _, error, result = await self.receive()
        assert error is None
        return result.get("value")


class WebKit(_WebDriver):
    def __init__(self, client, url):
        self._client, self.url = client, url

    async def do(self, _command, path, **parameters):
        async with self._client.post(f"{self.url}/{path}", json=parameters) as reply:
            assert reply.ok, await reply.text()
            return (await reply.json())["value"]


@asynccontextmanager
async def launched_chromium(back_forward_cache=False):
    """Playwright's browser, which can reach loopback alone."""
    path = program("chromium")
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    ignored = ["--disable-back-forward-cache"] if back_forward_cache else []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=path, args=[rules], ignore_default_args=ignored
        )
        yield browser
        await browser.close()


@asynccontextmanager
async def firefox(profile):
    port = free_port()
    preferences = {
        "marionette.port": port,
        "general.useragent.override": FIREFOX_PHONE,
        "network.dns.disabled": True,  # it can reach loopback alone
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
    }
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--marionette", "--profile", profile]
    with running(command, port, stdout=DEVNULL, stderr=DEVNULL):
        browser = await eventually(lambda: Firefox.connect(port))
        await browser.do("NewSession")
        yield browser


@contextmanager
def _screen():
    """The name of a virtual X display."""
    command = [program("Xvfb", "xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@asynccontextmanager
async def webkit(home):
    port = free_port()
    command = [program("WebKitWebDriver", "webkit2gtk-driver"), f"--port={port}"]
    options = {"args": ["--automation", f"--user-agent={IPHONE}"]}
    with _screen() as display:
        environment = os.environ | {"DISPLAY": display, "HOME": str(home)}
        with running(command, port, env=environment, stdout=DEVNULL, stderr=DEVNULL):
            async with ClientSession() as client:
                browser = WebKit(client, f"http://127.0.0.1:{port}")
                wanted = {"alwaysMatch": {"webkitgtk:browserOptions": options}}
                session = await browser.do("NewSession", "session", capabilities=wanted)
                browser.url += f"/session/{session['sessionId']}"
                try:
                    yield browser
                finally:
                    await client.delete(browser.url)
