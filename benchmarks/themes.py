"""How each placement fares on real themes, in Chromium at the size of a phone.

    python -m benchmarks.themes NAME=URL... [--pictures FOLDER]

Each URL is a page of a site that you serve. It is loaded as it is, then with the block.
"""

import argparse
import asyncio
import shutil
from pathlib import Path

from playwright.async_api import Browser, Page, Route, async_playwright

from minpath.proxy.splicing.settings import Placement
from tests.support.browsers import PHONE_SCREEN
from tests.support.splicing import (
    LINKS,
    moved_sideways,
    reachable_controls,
    tappable_links,
    with_block,
)


async def load(browser: Browser, url: str, placement: Placement | None) -> Page:
    async def splice(route: Route) -> None:
        response = await route.fetch()
        body = await response.body()
        await route.fulfill(
            response=response, body=with_block(body, placement=placement) if placement else body
        )

    tab = await browser.new_page(**PHONE_SCREEN)
    await tab.route(url, splice)
    await tab.goto(url, wait_until="networkidle")
    return tab


async def compare(browser: Browser, name: str, url: str, pictures: Path | None) -> None:
    plain = await load(browser, url, None)
    controls = await reachable_controls(plain)
    await plain.close()
    for placement in (Placement.BOTTOM, Placement.TOP):
        tab = await load(browser, url, placement)
        if pictures:
            await tab.screenshot(path=pictures / f"{name}-{placement}.png")
        links = await tappable_links(tab)
        moved = await moved_sideways(tab)
        covered = for_good = len(controls - await reachable_controls(tab))
        if placement is Placement.BOTTOM:
            await tab.tap("#minpath summary")
            for_good = len(controls - await reachable_controls(tab))
        print(
            f"| {name} | {placement} | {links} of {len(LINKS)} | {moved:.0f} px "
            f"| {covered} of {len(controls)} | {for_good} |"
        )
        await tab.close()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", metavar="NAME=URL")
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    arguments = parser.parse_args()
    print("| Theme | Placement | Tappable | Moved sideways | Controls covered | For good |")
    print("| --- " * 6 + "|")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            # Themes name fonts and scripts on other hosts; the check stays on this machine.
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
        )
        for site in arguments.sites:
            name, _, url = site.partition("=")
            await compare(browser, name, url, arguments.pictures)


if __name__ == "__main__":
    asyncio.run(main())
