"""What the views of one process share, from its start to its end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path

from cachetools import TTLCache

from minpath.models.offers.policy import Policy
from minpath.models.trails.networks import PeopleCounter, Shares
from minpath.models.urls.hidden import KEY_FILE
from minpath.proxy.checks.checker import Checker
from minpath.proxy.editing.cache import EditCache
from minpath.proxy.editing.script import script
from minpath.proxy.fleet.primary import Primary
from minpath.proxy.fleet.replica import Replica, as_replica
from minpath.proxy.records.journal import Journal, keeping_journal
from minpath.proxy.records.metrics import Metrics
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.live_rules import POLL_EVERY_S, LiveRules
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.tasks import in_background
from minpath.proxy.views.naming import DigestKey, Naming
from minpath.proxy.visitors.consents import Consents
from minpath.proxy.visitors.redis_store import RedisStore
from minpath.proxy.visitors.store import MemoryStore, Store

_MOST_BLOCKLESS = 10_000
_BLOCKLESS_S = 3600


class ShortcutService:
    def __init__(
        self,
        live: LiveRules,
        store: Store,
        journal: Journal | None,
        checker: Checker,
        metrics: Metrics,
        replica: Replica | None,
        key_file: Path | None,
        compresses: bool,
    ) -> None:
        self.compresses = compresses  # in the middleware, that is for the application to say
        self.live, self.store, self.journal, self.checker = live, store, journal, checker
        self.primary: Primary | None = None  # only a proxy can be one, and it sets this
        self.consents = Consents()
        self.metrics, self.replica = metrics, replica
        self.edits = EditCache()
        self.shares = Shares()
        self.people = PeopleCounter(self.shares)
        self.digest_key = DigestKey(store, key_file)
        self.naming = Naming(self.digest_key, self.people)
        # The hashes of pages that can take no block, such as downloads. They keep their 304s.
        self.blockless: TTLCache[int, bool] = TTLCache(_MOST_BLOCKLESS, _BLOCKLESS_S)
        script()  # built now, so that no page waits for it

    @property
    def rules(self) -> Rules:
        return self.live.rules

    @property
    def policy(self) -> Policy:
        """With all that the page checks have found out since training."""
        return self.checker.table.policy


def open_store(settings: Settings) -> Store:
    if settings.redis is None:
        return MemoryStore(_ttl_s(settings))
    return RedisStore(settings.redis, settings.redis_prefix, _ttl_s(settings))


def _ttl_s(settings: Settings) -> float:
    return max(settings.idle_minutes * 60, settings.cookie_days * 86400)


@asynccontextmanager
async def running_service(
    live: LiveRules, journal_folder: Path | None, has_origin: bool = False
) -> AsyncIterator[ShortcutService]:
    """The middleware has no origin, so it can check pages only through the front door."""
    settings = live.rules.settings
    async with AsyncExitStack() as stack:
        metrics, replica, journal, key_file = Metrics(), None, None, None
        if settings.replica:
            replica = await stack.enter_async_context(as_replica(live, metrics))
            settings = live.rules.settings  # now with the primary's
            if settings.journal_days:
                journal = await stack.enter_async_context(aclosing(Journal(replica.send)))
        elif journal_folder:
            keeping = keeping_journal(journal_folder, settings.journal_days)
            journal = await stack.enter_async_context(keeping)
            key_file = journal_folder.with_name(KEY_FILE) if journal else None
        store = open_store(settings)
        stack.push_async_callback(store.close)  # before the journal, as views may still wait for it
        checker = Checker(live, store, can_ask=has_origin or bool(settings.front_door))
        stack.push_async_callback(checker.close)
        await stack.enter_async_context(in_background(checker.run_once, 0))

        async def poll() -> None:
            await asyncio.to_thread(live.poll)
            if isinstance(store, RedisStore):  # a replica's settings may come from a new primary
                store.keep_for(_ttl_s(live.rules.settings))

        await stack.enter_async_context(in_background(poll, POLL_EVERY_S))
        yield ShortcutService(live, store, journal, checker, metrics, replica, key_file, has_origin)
