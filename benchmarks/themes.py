"""Whether the block costs a real theme any of its controls, in Chromium at the size of a phone.

    python -m benchmarks.themes [NAME=URL...] [--menu SELECTOR] [--pictures FOLDER]

Each page is loaded from its site, and then with the block: as it is, with its menu open, and under
a consent banner. With no URL it serves the Python docs, and Bootstrap's components. It exits with 1
if a control that could be tapped no longer can.
"""

import argparse
import asyncio
import sys
import threading
from contextlib import ExitStack, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import Browser, Page, Route

from minpath.proxy.editing.block import Link
from minpath.proxy.editing.script import script
from tests.support.browsers import PHONE_SCREEN
from tests.support.drivers import launched_chromium
from tests.support.peers import eventually
from tests.support.screens import (
    moved_sideways,
    package_file,
    reachable_controls,
    scroll_to_row,
    tappable_links,
)
from tests.support.splicing import with_block

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
LINKS = (Link("/a", "Getting started"), Link("/b", "Regular Expression HOWTO"), Link("/c", "FAQ"))
# For the Python docs, Bootstrap, MkDocs Material, Read the Docs, VitePress and WordPress.
MENUS = (
    "label[for=menuToggler], .navbar-toggler, .md-header label[for=__drawer], .wy-nav-top i, "
    ".VPNavBarHamburger, #primary-mobile-menu, .wp-block-navigation__responsive-container-open"
)
CONSENT = """CookieConsent.run({hideFromBots: false, categories: {necessary: {}}, language: {
    default: 'en', translations: {en: {preferencesModal: {sections: []}, consentModal: {
        title: 'Cookies', description: 'We would like to count your visits, to improve this site.',
        acceptAllBtn: 'Accept all', acceptNecessaryBtn: 'Reject all'}}}}})"""


async def load(browser: Browser, url: str, delivery: str | None) -> Page:
    async def splice(route: Route) -> None:
        response = await route.fetch()
        body = with_block(await response.body(), LINKS, scripted=delivery == "inline")
        await route.fulfill(response=response, body=body)

    tab = await browser.new_page(**PHONE_SCREEN, reduced_motion="reduce")
    if delivery:
        await tab.route(url, splice)
        await tab.route("**/_minpath/*", lambda route: route.fulfill(body=script().body))
    await tab.goto(url)
    return tab


async def enter(tab: Page, state: str, menu: str) -> bool:
    """False if the page has no such state."""
    if state == "menu":
        buttons = tab.locator(menu).filter(visible=True)
        if not await buttons.count():
            return False
        await buttons.first.dispatch_event("click")  # if it is covered, the page's row says so
    elif state == "banner":
        await tab.add_style_tag(path=package_file("vanilla-cookieconsent/dist/cookieconsent.css"))
        await tab.add_script_tag(
            path=package_file("vanilla-cookieconsent/dist/cookieconsent.umd.js")
        )
        await tab.evaluate(CONSENT)
        await tab.get_by_text("Reject all").tap(trial=True)
    await tab.wait_for_timeout(700)
    return True


async def compare(browser: Browser, name: str, url: str, arguments: argparse.Namespace) -> int:
    """Prints a row for each state and delivery, and gives the number of controls lost."""
    lost = 0
    for state in ("page", "menu", "banner"):
        own: set[int] = set()
        for delivery in (None, "inline", "plain"):
            async with await load(browser, url, delivery) as tab:
                if not await enter(tab, state, arguments.menu):
                    break
                if delivery is None:
                    own = await reachable_controls(tab)
                    continue
                if arguments.pictures:
                    await tab.screenshot(path=arguments.pictures / f"{name}-{state}-{delivery}.png")
                if delivery == "plain":
                    await scroll_to_row(tab)
                elif state == "page":  # the row goes for a moment if a late style sheet moves it
                    with suppress(TimeoutError):
                        await eventually(partial(tappable_links, tab), seconds=5)
                links = await tappable_links(tab)
                covered = len(own - await reachable_controls(tab))
                moved = await moved_sideways(tab)
            lost += covered
            cells = [name, state, delivery, links, f"{moved:.0f} px", f"{covered} of {len(own)}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    return lost


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve(stack: ExitStack, folder: Path) -> str:
    """Gives the URL of a folder's files on a loopback port."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder))
    threading.Thread(target=stack.enter_context(server).serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"


def own_sites(stack: ExitStack) -> list[str]:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    (folder / "dist").symlink_to(package_file("bootstrap/dist"))
    (folder / "index.html").symlink_to(Path(__file__).resolve().parent / "sites/bootstrap.html")
    docs, bootstrap = (serve(stack, root) for root in (PYTHON_DOCS, folder))
    return [f"docs={docs}/", f"bootstrap={bootstrap}/"]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="NAME=URL", help="pages served on loopback")
    parser.add_argument("--menu", default=MENUS, help="selects the button that opens the menu")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    arguments = parser.parse_args()
    print("| Theme | State | Delivery | Shortcuts shown | Moved sideways | Controls lost |")
    print("| --- " * 6 + "|")
    lost = 0
    with ExitStack() as stack:
        async with launched_chromium() as browser:
            for site in arguments.sites or own_sites(stack):
                name, _, url = site.partition("=")
                lost += await compare(browser, name, url, arguments)
    sys.exit(lost > 0)


if __name__ == "__main__":
    asyncio.run(main())
