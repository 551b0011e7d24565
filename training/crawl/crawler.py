"""The life of one crawl: robots.txt, the sitemaps, then the pages that are of interest.

A site that cannot be read is an error, never a small catalog.
"""

import time
from collections import deque

from minpath.models.errors import MinPathError
from minpath.models.progress import Progress
from minpath.models.site import objections
from minpath.models.site.catalog import ORIGIN, Catalog
from minpath.models.urls.actions import Acts, acts
from minpath.models.urls.pages import Site, matcher
from minpath.training.crawl.addresses import Address, absolute
from minpath.training.crawl.cataloging import catalog_of
from minpath.training.crawl.client import Client
from minpath.training.crawl.explorer import Explorer
from minpath.training.crawl.findings import Findings
from minpath.training.crawl.interest import Interest
from minpath.training.crawl.robots import (
    MAX_SITEMAP_BYTES,
    MAX_SITEMAPS,
    Robots,
    get_file,
    get_robots,
    leaves_host,
    read_sitemap,
)
from minpath.training.crawl.settings import CrawlSettings
from minpath.training.http.clients import CRAWLER_NAME

_FAILURES_IN_A_ROW = 5
_PROGRESS_EVERY_S = 3


async def crawl(
    settings: CrawlSettings, site: Site, interest: Interest, progress: Progress
) -> Catalog:
    async with Client(settings, site) as client:
        starts = [client.home, *(_start(client, url) for url in settings.start_urls)]
        robots = await _read_robots(client)
        if settings.crawl_rate is None:
            client.slow_down(robots.delay_s)
        excluded = matcher(settings.exclude)

        def forbidden(address: Address, listed: bool) -> str:
            if excluded(address.page) or excluded(address.target):
                return objections.EXCLUDED
            refused = Acts.SURELY if listed else Acts.LIKELY
            if address not in starts and acts(address.target) >= refused:  # the operator vouches
                return objections.ACTION
            return "" if robots.allows(address.target) else objections.ROBOTS

        explorer = Explorer(client.addresses, interest, forbidden)
        # The home page goes first, since it may reveal the host that the sitemaps spell.
        explorer.start(client.home)
        asked = await _read_pages(client, explorer, 1, progress)
        url = client.url(client.home.target)
        progress(f"Crawling {url} at {client.server}, as a phone without cookies")
        for start in starts[1:]:
            explorer.start(start)
        await _read_sitemaps(client, explorer, robots)
        await _read_pages(client, explorer, settings.crawl_pages - asked, progress)
    _report(client, explorer.findings, progress)
    door = settings.front_door or ORIGIN
    return catalog_of(explorer.findings, interest, site.path, door)


def _start(client: Client, url: str) -> Address:
    address = client.addresses.of(absolute(url, client.url("/")))
    if address is None:
        raise MinPathError(f"start_urls: {url} is not on the site: give a path such as /archive/.")
    return address


async def _read_robots(client: Client) -> Robots:
    reply = await get_robots(client)
    if leaves_host(reply, client):
        raise MinPathError(
            f"Cannot crawl {client.server} (/robots.txt redirects to {reply.location}, and the "
            "crawl connects to no other host to read its rules): if that is the site's own "
            "address, give it with --site, or else serve robots.txt without the redirect."
        )
    if not reply.status:
        raise _cannot_crawl(client, reply.error)
    if reply.failed:
        raise MinPathError(
            f"Cannot crawl {client.server} (/robots.txt answered {reply.status}): "
            "check that the site is up, and answers 200 or 404 there."
        )
    return Robots(reply)


async def _read_sitemaps(client: Client, explorer: Explorer, robots: Robots) -> None:
    places = (f"{client.home.target}sitemap.xml", "/sitemap.xml")
    usual = [place for place in places if robots.allows(place)]
    waiting = deque(absolute(url, client.url("/")) for url in (*robots.sitemaps, *usual))
    seen: set[str] = set()
    while waiting and len(seen) < MAX_SITEMAPS:
        sitemap = client.addresses.of_file(waiting.popleft())
        if sitemap is None or sitemap.page in seen:
            continue
        seen.add(sitemap.page)
        reply = await get_file(client, sitemap.target, MAX_SITEMAP_BYTES)
        for listed in read_sitemap(reply.body if reply.status == 200 else b""):
            url = absolute(listed.url, reply.url)
            if listed.is_sitemap:
                waiting.append(url)
            elif address := client.addresses.of(url):
                explorer.note_listed(address)


async def _read_pages(client: Client, explorer: Explorer, budget: int, progress: Progress) -> int:
    """Gives the number of pages asked for."""
    asked = failures = 0
    reported = time.monotonic()
    while asked < budget and (finding := explorer.next()):
        target = finding.address.target
        reply = await client.get(target, any_host=target == client.home.target)
        explorer.record(finding, reply)
        asked += 1
        failures = failures + 1 if reply.failed else 0
        if failures == _FAILURES_IN_A_ROW:  # one broken section, or the whole site?
            if (home := await client.get(client.home.target)).failed:
                raise _cannot_crawl(client, f"after {asked:,} pages {home.outcome}")
            failures = 0
        if time.monotonic() - reported >= _PROGRESS_EVERY_S:
            reported = time.monotonic()
            progress(f"  {asked:,} fetched, {len(explorer.findings):,} URLs found")
    return asked


def _report(client: Client, findings: Findings, progress: Progress) -> None:
    read = sum(finding.content is not None for finding in findings.values())
    if not read:
        raise _nothing_read(client, findings)
    progress(f"Read {read:,} pages of the {len(findings):,} URLs found")
    if waiting := sum(finding.barred == objections.OVER_BUDGET for finding in findings.values()):
        progress(f"  {waiting:,} were left, the least viewed: raise --crawl-pages to read them")


def _cannot_crawl(client: Client, cause: str) -> MinPathError:
    fix = (
        "check --site, which the crawl goes through, or add --crawl-origin if no server in "
        "front of the origin guards a page"
        if client.is_public
        else "check that the site is up and that --origin is its address"
    )
    return MinPathError(f"Cannot crawl {client.server} ({cause}): {fix}.")


def _nothing_read(client: Client, findings: Findings) -> MinPathError:
    home = findings[client.home.page]
    if home.redirect:
        home = findings[home.redirect.page]
    if home.barred == objections.ROBOTS:
        fix = f'add "User-agent: {CRAWLER_NAME}" and "Allow: /" to robots.txt'
    elif home.barred in (objections.LEAVES_SITE, objections.REDIRECTS):
        fix = "give the address that visitors end up at with --site"
    else:
        option = "--site" if client.is_public else "--origin and --origin-host"
        fix = f"check {option}, or name a public page with --start-urls"
    url = client.url(home.address.target)
    return MinPathError(
        f"The crawl of {client.server} could read no page ({url}: {home.barred}): {fix}."
    )
