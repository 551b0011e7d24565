"""How often the crawl's estimate of a link's cost agrees with Chromium at the size of a phone.

    python -m benchmarks.link_costs [NAME=URL...] [--pages 12] [--misses]

Pages are sampled by following links from each URL, on its own host. With no URL it serves the
Python docs, and Bootstrap's components. Each page that a page links to counts once, by its
cheapest link. Chromium finds a link in plain sight if it is drawn on the first screen, screens
down if it is drawn lower, and folded if it is not drawn. An estimate is right if it agrees on
whether the link is in plain sight, since that decides what may be offered.
"""

import argparse
import asyncio
from collections import Counter
from contextlib import ExitStack
from random import Random
from urllib.parse import urlsplit

from multidict import CIMultiDict
from playwright.async_api import Page

from benchmarks.models import heading, row
from benchmarks.themes import own_sites
from minpath.training.crawl.document import Document
from minpath.training.crawl.layout import taps_for
from tests.support.browsers import PHONE_SCREEN
from tests.support.drivers import launched_chromium

# Each link's URL, and how far down it is drawn: null if no scrolling brings it under a finger.
PLACES = """() => [...document.links].map((link) => {
    scrollTo({top: 0, left: 0, behavior: "instant"});
    const first = [...link.getClientRects()].find((box) => box.width > 1 && box.height > 1);
    if (!first || !link.checkVisibility({visibilityProperty: true, opacityProperty: true}))
        return [link.href, null];
    scrollTo({top: first.top - innerHeight / 2, behavior: "instant"});
    const drawn = [...link.getClientRects()].some((box) =>
        link.contains(document.elementFromPoint(box.left + 2, box.top + box.height / 2)));
    return [link.href, drawn ? Math.max(first.top, 0) : null];
})"""


def cheapest(links: list[tuple[str, int]], page: str) -> dict[str, int]:
    """By the URL of each other page of the site."""
    costs: dict[str, int] = {}
    for link, taps in links:
        parts = urlsplit(link)
        url = parts._replace(path=parts.path or "/", fragment="").geturl()
        if url != page and parts.netloc == urlsplit(page).netloc:
            costs[url] = min(taps, costs.get(url, taps))
    return costs


async def compare(tab: Page, url: str) -> dict[str, tuple[int, int]]:
    """The estimated and the seen cost of the link to each page."""
    reply = await tab.request.get(url)
    if not (reply.ok and "html" in reply.headers.get("content-type", "")):
        return {}
    await tab.goto(url := reply.url)
    await tab.wait_for_timeout(300)
    document = Document(await reply.body(), CIMultiDict(reply.headers), url)
    estimated = cheapest([(link.url, link.taps) for link in document.links()], url)
    places = await tab.evaluate(PLACES)
    seen = cheapest([(link, taps_for(y is None, y or 0)) for link, y in places], url)
    return {link: (taps, seen[link]) for link, taps in estimated.items() if link in seen}


async def check(tab: Page, name: str, start: str, arguments: argparse.Namespace) -> None:
    random, ahead, tried, pages = Random(0), [start], {start}, 0
    found: Counter[tuple[bool, bool]] = Counter()  # in plain sight: by the estimate, in Chromium
    while ahead and pages < arguments.pages:
        url = ahead.pop(random.randrange(len(ahead)))
        costs = await compare(tab, url)
        pages += bool(costs)
        for link, (estimated, seen) in costs.items():
            found[estimated == 1, seen == 1] += 1
            if arguments.misses and (estimated == 1) != (seen == 1):
                print(f"{url} -> {link}: estimated {estimated}, seen {seen}")
        ahead += [link for link in costs if link not in tried]
        tried.update(costs)
    right = (found[True, True] + found[False, False]) / max(found.total(), 1)
    plain, buried = (
        f"{found[kind, kind]:,} of {found[kind, kind] + found[not kind, kind]:,}"
        for kind in (True, False)
    )
    row(name, pages, f"{right:.0%}", plain, buried)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="NAME=URL", help="pages served on loopback")
    parser.add_argument("--pages", type=int, default=12, help="of each site")
    parser.add_argument("--misses", action="store_true", help="print each wrong estimate")
    arguments = parser.parse_args()
    heading("Theme", "Pages", "Right", "Of links in plain sight", "Of the others")
    with ExitStack() as stack:
        async with launched_chromium() as browser:
            for site in arguments.sites or own_sites(stack):
                name, _, url = site.partition("=")
                async with await browser.new_page(**PHONE_SCREEN) as tab:
                    await check(tab, name, url, arguments)


if __name__ == "__main__":
    asyncio.run(main())
