"""The files in which a site speaks to crawlers: robots.txt (RFC 9309) and sitemaps (sitemaps.org).

While robots.txt fails, or lies on a host that the operator did not name, its rules are unknown and
no page may be fetched (2.3.1.4).
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple
from urllib.parse import urlsplit

from lxml import etree
from protego import Protego

from minpath.models.urls.actions import is_action
from minpath.training.crawl.client import MOST_REDIRECTS, Client, Fetched
from minpath.training.http.clients import CRAWLER_NAME

_MAX_BYTES = 500 << 10  # RFC 9309, 2.5


class Robots:
    def __init__(self, reply: Fetched) -> None:
        text = reply.body.decode("utf-8-sig", "replace") if reply.status == 200 else ""
        self._rules = Protego.parse(text)
        self._front = "{0.scheme}://{0.netloc}".format(urlsplit(reply.url))
        self.delay_s = self._rules.crawl_delay(CRAWLER_NAME) or 0
        self.sitemaps = list(self._rules.sitemaps)

    def allows(self, target: str) -> bool:
        return self._rules.can_fetch(self._front + target, CRAWLER_NAME)


async def get_robots(client: Client) -> Fetched:
    reply = await get_file(client, "/robots.txt", _MAX_BYTES)
    if reply.location:  # to a host that may be the site's real name: the home page will tell
        await client.get(client.home.target, any_host=True)
        reply = await get_file(client, "/robots.txt", _MAX_BYTES)
    return reply


def leaves_host(reply: Fetched, client: Client) -> bool:
    return bool(reply.location) and client.addresses.of_file(reply.location) is None


async def get_file(client: Client, target: str, limit: int) -> Fetched:
    """robots.txt or a sitemap, after any redirects on the site's own hosts."""
    reply = await client.get(target, file_bytes=limit)
    for _ in range(MOST_REDIRECTS):
        address = client.addresses.of_file(reply.location)
        if address is None or is_action(address.target):
            break
        reply = await client.get(address.target, file_bytes=limit)
    return reply


MAX_SITEMAPS = 100
MAX_SITEMAP_BYTES = 50 << 20  # the protocol's own limit, before compression

# Sitemaps that are written by hand often leave the & of a query unescaped.
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^<]*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)")


class Listed(NamedTuple):
    url: str
    is_sitemap: bool  # an index lists further sitemaps


def read_sitemap(body: bytes) -> Iterator[Listed]:
    """As much as can be read. Many sites answer /sitemap.xml with an ordinary page."""
    with suppress(zlib.error, etree.XMLSyntaxError):
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES)
        body = _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", body.lstrip())
        kinds = ("{*}url", "{*}sitemap")
        items = etree.iterparse(BytesIO(body), tag=kinds, recover=True, resolve_entities=False)
        for _, item in items:
            if url := item.findtext("{*}loc"):
                yield Listed(url, str(item.tag).endswith("sitemap"))
            item.clear()
