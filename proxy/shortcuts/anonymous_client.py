"""Asking the site for a page exactly as the crawl does."""

import asyncio
from contextlib import AsyncExitStack

from minpath.models import objections
from minpath.models.actions import is_action
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.crawl.addresses import Address
from minpath.training.crawl.client import Client
from minpath.training.crawl.inspection import Inspection, Inspector
from minpath.training.crawl.labels import still_names


class AnonymousClient:
    """One request at a time, so that new rules never close a client that is in use."""

    def __init__(self, live: LiveRules) -> None:
        self.met_strict_policy = False  # one that refuses a <style>, under the latest rules
        self._live = live
        self._turn = asyncio.Lock()
        self._clients = AsyncExitStack()
        self._inspector: tuple[Rules, Inspector] | None = None

    async def inspect(self, address: Address) -> Inspection:
        async with self._turn:
            rules = self._live.rules
            if self._inspector is None or self._inspector[0] is not rules:
                await self.close()
                client = await self._clients.enter_async_context(Client(rules.settings, rules.site))
                self._inspector = rules, Inspector(client)
                self.met_strict_policy = False
            found = await self._inspector[1].inspect(address)
            if found.document and not found.reply.takes_style:
                self.met_strict_policy = True
            return found

    async def gets(self, page: str) -> bool | None:
        """Whether strangers still get a catalog page as the crawl did; None if unknown."""
        rules = self._live.rules
        entry = rules.model.catalog.entries.get(page) if rules.model else None
        if entry is None or not objections.was_given(entry.barred) or rules.excluded(page):
            return True  # not offered anyway, and perhaps not to be fetched
        if is_action(entry.href) and not (entry.listed or entry.href in rules.settings.start_urls):
            return False  # an older crawl knew fewer actions
        found = await self.inspect(Address.linked_as(page, entry.href))
        if not found.has_verdict:
            return None
        if found.document is None or rules.excluded(found.page):
            return False
        if objections.closes(found.objection) if entry.barred else found.objection:
            return False
        label = entry.label_behind(rules.settings.front_door)
        # Sites also move what is gone to some other page, which the label would misname.
        return rules.canonical(found.page) == page or still_names(label, found.document)

    async def close(self) -> None:
        await self._clients.aclose()
