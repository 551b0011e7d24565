"""The shortcut side of the product, which the proxy and the middleware share."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from multidict import MultiMapping

from minpath.models.devices import CRAWLER_USER_AGENT
from minpath.models.policy import Policy
from minpath.models.purposes import Purpose
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.journal import Journal, keeping_journal
from minpath.proxy.metrics import Metrics
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.anonymous_client import AnonymousClient
from minpath.proxy.shortcuts.consents import Consents
from minpath.proxy.shortcuts.decision import Arrival
from minpath.proxy.shortcuts.live_rules import POLL_EVERY_S, LiveRules
from minpath.proxy.shortcuts.pins import Pins
from minpath.proxy.shortcuts.rations import FREE_CHARACTERS, Rations
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.shortcuts.tracking import Tracking
from minpath.proxy.shortcuts.view import View
from minpath.proxy.shortcuts.withdrawals import MISSING, SUSPICIOUS, Withdrawals
from minpath.proxy.tasks import in_background
from minpath.proxy.visitors.redis_store import RedisStore
from minpath.proxy.visitors.store import MemoryStore, Store

log = logging.getLogger(__name__)


class ShortcutService:
    """What views share in one process: the live rules, the visitors' store, journal and metrics."""

    def __init__(
        self,
        live: LiveRules,
        store: Store,
        journal: Journal | None,
        anonymous: AnonymousClient | None,
    ) -> None:
        self.live = live
        self.store = store
        self.journal = journal
        check, inspect = (anonymous.gets, anonymous.inspect) if anonymous else (None, None)
        self.withdrawals = Withdrawals(store, check, lambda: live.rules)
        self.pins = Pins(inspect, lambda: live.rules)
        self.consents = Consents()
        self.metrics = Metrics()
        self._anonymous = anonymous
        self._rations = Rations()

    @property
    def rules(self) -> Rules:
        return self.live.rules

    @property
    def policy(self) -> Policy:
        """With all that has been found out since training."""
        return self.rules.policy._replace(withdrawn=self.withdrawals.pages, checks=self.pins.checks)

    @property
    def met_strict_policy(self) -> bool:
        """Whether the check of a page has met a policy that refuses a <style>."""
        return self._anonymous is not None and self._anonymous.met_strict_policy

    def view(
        self,
        purpose: Purpose,
        caller: Caller,
        target: str,
        referer_url: str,
        client: MultiMapping[str],
    ) -> View | None:
        """Begin a view, unless the rules refuse it."""
        try:
            rules = self.rules
            arrival = rules.admit(purpose, caller, target, referer_url, client)
            if isinstance(arrival, Arrival):
                if purpose is Purpose.VIEW and not caller.preview:
                    self.consents.note(rules.settings.consent_cookie, client, arrival.may_track)
                arrival = self._rationed(arrival, rules)
                tracking = Tracking(arrival, rules, self.store)
                shared = self.withdrawals, self.pins, self.journal, self.metrics
                return View(arrival, rules, tracking, *shared)
            is_ours = client.get("User-Agent") == CRAWLER_USER_AGENT
            if purpose in (Purpose.VIEW, Purpose.PREFETCH) and not is_ours:
                self.metrics.skipped(arrival)
        except Exception:
            log.exception("Tracking a request failed.")
        return None

    def _rationed(self, arrival: Arrival, rules: Rules) -> Arrival:
        """Beyond its network's ration of long URLs, a view is served but not recorded."""
        if len(arrival.page) + len(arrival.referer) <= FREE_CHARACTERS:
            return arrival
        known = rules.model.catalog.entries if rules.model else {}
        size = sum(len(page) for page in (arrival.page, arrival.referer) if page not in known)
        if not arrival.may_track or self._rations.allows(arrival.network, size, time.monotonic()):
            return arrival
        return arrival._replace(may_track=False, identity=None)

    def notice(
        self, caller: Caller, asked: MultiMapping[str], status: int, answer: MultiMapping[str]
    ) -> None:
        """Learn from anyone's GET that an offered page has gone, or has come back."""
        if status in SUSPICIOUS or (
            status == 200 and (self.withdrawals.pages or self.pins.refused)
        ):
            try:
                self._notice(caller, asked, status, answer)
            except Exception:
                log.exception("Looking at a refusal failed.")

    def _notice(
        self, caller: Caller, asked: MultiMapping[str], status: int, answer: MultiMapping[str]
    ) -> None:
        rules = self.rules
        if rules.refuses_host(caller.host, caller.local):
            return
        page = rules.canonical(rules.site.page(caller.target))
        self.pins.notice(page, given=status == 200)
        entry = rules.model.catalog.entries.get(page) if rules.model else None
        if entry is None or entry.barred:
            return
        anonymous = "Cookie" not in asked and "Authorization" not in asked
        if status == 200:
            if anonymous:
                self.withdrawals.restore(page)
        elif rules.is_refusal(page, status, answer):
            # An alias may break while the URL that we offer still works.
            strongly = caller.target == entry.href and (anonymous or status in MISSING)
            self.withdrawals.suspect(page, strongly)


def open_store(settings: Settings) -> Store:
    ttl_s = max(settings.idle_minutes * 60, settings.cookie_days * 86400)
    if settings.redis is None:
        return MemoryStore(ttl_s)
    return RedisStore(settings.redis, settings.redis_prefix, ttl_s)


@asynccontextmanager
async def running_service(
    live: LiveRules, journal_folder: Path | None, anonymous: AnonymousClient | None = None
) -> AsyncIterator[ShortcutService]:
    settings = live.rules.settings
    async with AsyncExitStack() as stack:
        keeping = keeping_journal(journal_folder, settings.journal_days)
        journal = await stack.enter_async_context(keeping)
        store = open_store(settings)
        stack.push_async_callback(store.close)  # before the journal, as views may still wait for it
        if anonymous is None and settings.front_door:  # the middleware has no origin to ask
            anonymous = AnonymousClient(live)
            stack.push_async_callback(anonymous.close)
        service = ShortcutService(live, store, journal, anonymous)
        await stack.enter_async_context(in_background(service.pins.review, 0))
        await stack.enter_async_context(in_background(service.withdrawals.review, 0))
        await stack.enter_async_context(
            in_background(lambda: asyncio.to_thread(live.poll), POLL_EVERY_S)
        )
        yield service
