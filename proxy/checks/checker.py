"""The one loop that asks for the pages of the table as they fall due, exactly as the crawl does."""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack, suppress

from minpath.models.offers.policy import Check, Policy, as_crawled, why_not_offered
from minpath.models.site import objections
from minpath.models.site.catalog import Entry
from minpath.models.site.objections import was_given
from minpath.models.urls.pages import split_url
from minpath.proxy.checks.table import CheckTable
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.visitors.store import Store
from minpath.training.crawl.addresses import Address
from minpath.training.crawl.aliases import bare
from minpath.training.crawl.client import REDIRECTS, Client
from minpath.training.crawl.inspection import Inspection, Inspector
from minpath.training.crawl.labels import label_alone, still_names

MAX_CHECKS_A_SECOND = 5
_MISSING = frozenset({404, 410})
_REFUSALS = _MISSING | REDIRECTS | {401, 403}
_SHARED = "suspects"  # the list in the store by which workers tell each other of a withdrawal
_IDLE_S = 1

log = logging.getLogger(__name__)


class Checker:
    """Without `can_ask`, as in a middleware with no `site`, it goes by visitors' replies alone."""

    def __init__(self, live: LiveRules, store: Store, can_ask: bool) -> None:
        self.met_strict_policy = False  # one that refuses a <style>, under the latest rules
        self._live, self._store = live, store
        self._table = CheckTable(live.rules, can_ask)
        self._heard: set[str] = set()
        self._wake = asyncio.Event()
        self._turn = asyncio.Lock()
        self._clients = AsyncExitStack()
        self._inspector: tuple[Rules, Inspector] | None = None

    @property
    def table(self) -> CheckTable:
        """Under the rules in force, so that a new model never offers a page ahead of its check."""
        if self._table.rules is not self._live.rules:
            self._table.follow(self._live.rules)
        return self._table

    def notice(self, caller: Caller, anonymous: bool, status: int, location: str) -> None:
        """Learn from anyone's GET that a page has gone, or has come back."""
        if not (status in _REFUSALS or (status == 200 and anonymous and self._table.checks)):
            return
        table = self.table
        rules = table.rules
        if rules.refuses_host(caller.host, caller.local):
            return
        page = rules.page(caller.target).canonical
        if status in REDIRECTS and rules.leads_back(page, location):
            return
        # An alias may break while the URL that we offer still works.
        entry = rules.entry(page)
        strongly = bool(entry and caller.target == entry.href) and (anonymous or status in _MISSING)
        if table.alarm(page, status == 200, strongly, time.monotonic()):
            self._share(page)
        if status != 200:
            self._wake.set()

    def viewed(self, page: str, offered: Iterable[str]) -> None:
        """A phone was shown a page, with these shortcuts."""
        table, now = self.table, time.monotonic()
        table.offered(offered, now)
        if table.rules.chosen.pins:
            table.viewed(table.rules.canonical(page), now)
            self._wake.set()

    async def run_once(self) -> None:
        """Check one page, or wait a second at most.

        Reading the store is also what tells that Redis has gone or come back on a quiet site.
        """
        self._wake.clear()
        if entries := set(await self._store.read(_SHARED)):
            for entry in entries - self._heard:
                self.table.alarm(entry.partition(" ")[2], False, True, time.monotonic())
            self._heard = entries
        table = self.table
        page = None if table.rules.settings.mode is Mode.OFF else table.next_due(time.monotonic())
        if page is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_S):
                    await self._wake.wait()
        elif not await self._check(page, table):
            await asyncio.sleep(1 / MAX_CHECKS_A_SECOND)

    async def inspect(self, address: Address) -> Inspection:
        """One request at a time, so that new rules never close a client that is in use."""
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

    async def close(self) -> None:
        await self._clients.aclose()

    async def _check(self, page: str, table: CheckTable) -> bool:
        """Gives whether the next check may follow at once."""
        rules, before, awaited = table.rules, table.checks.get(page), page in table.awaited
        try:
            check, answered = await self._ask(page, table.policy, rules)
        except Exception:
            table.retry(page, time.monotonic())
            raise
        answered = answered and self.table.rules is rules  # new rules may name another door
        table.record(page, check, answered, time.monotonic())
        if answered and check.withdrawn and not (before and before.withdrawn):
            self._share(page)
        if check.objection and table.checks.get(page) != before and page in rules.chosen.pinned:
            log.warning("The pin %s is not shown: %s.", check.href, check.objection)
        return awaited and answered

    async def _ask(self, page: str, policy: Policy, rules: Rules) -> tuple[Check, bool]:
        """With whether the site gave a verdict."""
        entry = rules.entry(page)
        crawled = entry if entry and was_given(entry.barred) else None
        check = as_crawled(page, page, rules.catalog)
        check = rules.chosen.pinned.get(page, check)
        if objection := _why_not_to_ask(check, rules):
            return check._replace(objection=objection), True
        is_named = crawled or (entry and entry.listed) or page in rules.chosen.pinned
        if page in rules.trends and not is_named:
            found = await self._walk_any(rules.trends[page].routes, policy, rules)
            if found is None:
                return check._replace(objection=objections.UNDISCOVERED), True
        else:
            found = await self.inspect(Address.linked_as(page, check.href))
        if rules.catalog.is_other_page(page, found.page) and bare(page) != bare(found.page):
            found = found._replace(objection=objections.REPLACED)
        language = found.document.language if found.document else ""
        check = check._replace(objection=found.objection, language=language)
        if crawled and not _is_as_crawled(page, crawled, found, rules):
            check = check._replace(withdrawn=objections.WITHDRAWN)
        if found.objection or found.document is None:
            return check, found.has_verdict
        final_page = rules.canonical(found.page)
        label = entry.label_behind(rules.policy.front_door) if entry else ""
        if final_page != page or not label:
            href = Address(final_page, (split_url(found.reply.url) or ("", check.href))[1]).href
            check = check._replace(page=final_page, href=href)
        # A model from before titles were stored cannot tell that one has changed.
        if crawled and label and (crawled.title or found.document.title) == found.document.title:
            return check._replace(label=label), True
        home = Address(rules.site.path, rules.site.path)
        # The site's name is taken off the title, and the home page tells what that is.
        is_offered = crawled or page in rules.nominated
        front = (await self.inspect(home)).document if is_offered else None
        return check._replace(label=label_alone(found.document, front, label) or check.label), True

    async def _walk_any(
        self, routes: Iterable[Sequence[str]], policy: Policy, rules: Rules
    ) -> Inspection | None:
        """The page at the end of the routes. None if a stranger can walk none of them by links.

        Visitors only name the pages: each URL that is fetched comes from a public page's link.
        """
        for first, *onward in routes:
            entry = rules.entry(first)
            if entry is None or not was_given(entry.barred) or policy.why_withdrawn(first):
                continue
            found = await self.inspect(Address.linked_as(first, entry.href))
            for page in onward:
                if not found.has_verdict:
                    return found
                links = await asyncio.to_thread(found.followed_links)
                link = next((one for one in links if rules.canonical(one.page) == page), None)
                if link is None or rules.excluded(page):
                    break
                before, found = found, await self.inspect(link)
            else:
                return _unless_a_filter(found, before)
        return None

    def _share(self, page: str) -> None:
        entry = f"{time.time():.3f} {page}"
        self._heard.add(entry)
        self._store.write(_SHARED, entry)


def _unless_a_filter(found: Inspection, before: Inspection) -> Inspection:
    """A new URL with a query is taken for a page only if its title differs from the last one's."""
    same = found.document and before.document and found.document.title == before.document.title
    return found._replace(objection=objections.UNPROVEN) if same and "?" in found.page else found


def _why_not_to_ask(known: Check, rules: Rules) -> str:
    if known.page in rules.nominated and (
        objection := why_not_offered(rules.model, known.page, rules.policy)
    ):
        return objection
    if rules.excluded(known.page):
        return objections.EXCLUDED
    if known.objection == objections.ACTION and known.href not in rules.settings.start_urls:
        return known.objection
    # Only the front door can overrule what the traffic has shown of a guard.
    guarded = known.objection == objections.GUARDED and not rules.policy.front_door
    return known.objection if guarded or known.objection == objections.SECRET else ""


def _is_as_crawled(page: str, entry: Entry, found: Inspection, rules: Rules) -> bool:
    if found.document is None or rules.excluded(found.page):
        return False
    if objections.bars_a_block(found.objection) if entry.barred else found.objection:
        return False
    # Sites also redirect a deleted page to some other page, which the label would misname.
    label = entry.label_behind(rules.policy.front_door)
    same_name = entry.title == found.document.title or still_names(label, found.document)
    return rules.canonical(found.page) == page or same_name
