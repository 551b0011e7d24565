"""Asking for one page between crawls, to reach the verdict that the crawl would reach now."""

import asyncio
from time import monotonic
from typing import NamedTuple

from minpath.models.site import objections
from minpath.models.urls.actions import is_action
from minpath.training.crawl.addresses import Address, Addresses
from minpath.training.crawl.aliases import is_move
from minpath.training.crawl.client import MOST_REDIRECTS, Client, Fetched
from minpath.training.crawl.document import Document
from minpath.training.crawl.replies import objection_to, verdict_on
from minpath.training.crawl.robots import Robots, get_robots, leaves_host

_ROBOTS_KEPT_S = 300


class Inspection(NamedTuple):
    page: str  # where the stranger ended up, after any move
    reply: Fetched
    objection: str
    document: Document | None
    addresses: Addresses | None = None  # of the site, if there is a document

    @property
    def has_verdict(self) -> bool:
        """False if the site failed to answer, which says nothing of the page."""
        return self.objection == objections.ROBOTS or not self.reply.failed

    def followed_links(self) -> list[Address]:
        """Those that the crawl would follow from this page."""
        document, addresses = self.document, self.addresses
        if not (document and addresses and objections.was_given(self.objection)):
            return []
        urls = (link.url for link in document.links() if not link.unfollowed)
        links = (addresses.of(url, document.encoding) for url in urls)
        return [link for link in links if link and not is_action(link.target)]


class Inspector:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._robots: Robots | None = None  # the last that could be read
        self._robots_due = 0.0

    async def inspect(self, address: Address) -> Inspection:
        if self._robots is None or monotonic() > self._robots_due:
            reply = await get_robots(self._client)
            if leaves_host(reply, self._client):
                reply = Fetched(reply.url, error="robots.txt redirects to another host")
            if not reply.failed:
                self._robots = await asyncio.to_thread(Robots, reply)
            elif self._robots is None:
                return Inspection(address.page, reply, f"{reply.outcome} for /robots.txt", None)
            self._robots_due = monotonic() + _ROBOTS_KEPT_S
        found = await self._follow(address, self._robots)
        if found.objection != objections.LOG_IN or found.document is None:
            return found
        home = await self._follow(self._client.home, self._robots)  # it may have the same box
        return found._replace(objection=objection_to(found.document, home.document))

    async def _follow(self, address: Address, robots: Robots) -> Inspection:
        client = self._client
        from_home = address == client.home
        for _ in range(1 + MOST_REDIRECTS):
            page, target = address
            if not robots.allows(target):
                return Inspection(page, Fetched(client.url(target)), objections.ROBOTS, None)
            reply = await client.get(target)
            # A large page takes a while to parse, and the caller may be serving visitors.
            verdict = await asyncio.to_thread(verdict_on, page, reply, client.addresses, None)
            onward = verdict.leads_to
            if onward is None or is_action(onward.target):
                break
            if not is_move(page, onward.page, verdict.permanent, from_home):
                break
            address = onward
        return Inspection(page, reply, verdict.objection, verdict.document, client.addresses)
