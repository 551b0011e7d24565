"""A replica's side: it sends its journal lines to Redis, and follows what the primary publishes."""

import asyncio
import logging
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from minpath.proxy.fleet.keys import ROUND_S, FleetKeys, RedisFailure, Report
from minpath.proxy.records.metrics import Metrics
from minpath.proxy.shortcuts.live_rules import SOURCES, LiveRules, version_of
from minpath.proxy.tasks import in_background

_FULL = "the stream in Redis is full, as the primary has not been reading it"

log = logging.getLogger(__name__)


class Replica:
    def __init__(self, live: LiveRules, keys: FleetKeys, metrics: Metrics) -> None:
        self._live, self._keys, self._metrics = live, keys, metrics
        self._own = Report.of_this_process(live.rules.settings, live.started)
        self._tried: dict[str, str] = {}  # versions, so that one that is refused is fetched once
        self._failure = ""

    @property
    def problems(self) -> list[str]:
        return [*filter(None, [self._failure]), *self._live.problems.values()]

    async def send(self, lines: bytes) -> None:
        """Never twice: after a failure there is no telling whether Redis has the lines."""
        try:
            if not await self._keys.add_lines(await asyncio.to_thread(zlib.compress, lines)):
                raise RedisFailure(_FULL)
        except RedisFailure:
            self._metrics.dropped_lines.inc(count := lines.count(b"\n"))
            self._own.dropped += count
            self._own.dropped_at = time.time()
            raise

    async def follow(self) -> None:
        """Report, and take what is new. A source that Redis lacks stays as it is."""
        try:
            published = await self._report()
            for name in reversed(SOURCES):  # so that a model never offers what editors have hidden
                if (version := published.get(name)) and version != self._tried.get(name):
                    await self._take(name, version)
        except RedisFailure as error:
            if not self._failure:
                log.warning("Cannot follow the primary. %s.", error)
            self._failure = f"Cannot follow the primary. {error}."
        else:
            self._failure = ""

    async def stop(self) -> None:
        self._own.stopped = True
        with suppress(RedisFailure):
            await self._report()

    async def _report(self) -> dict[str, str]:
        live, own = self._live, self._own
        own.model, own.problems = live.model_version, [*live.problems.values()]
        own.trained_at = live.rules.model.trained_at if live.rules.model else None
        versions, _ = await self._keys.report(own)
        return versions

    async def _take(self, name: str, version: str) -> None:
        data = await self._keys.fetch(name)
        if await asyncio.to_thread(version_of, data) == version:
            await asyncio.to_thread(
                self._live.take, name, data, f"Redis key {self._keys.key_of(name)}"
            )
            self._tried[name] = version
        elif await self._keys.ask_again(name, version):
            self._tried.pop(name, None)
            self._live.refuse(
                name, f"The {name} in Redis is damaged, until the primary resends it."
            )


@asynccontextmanager
async def as_replica(live: LiveRules, metrics: Metrics) -> AsyncIterator[Replica]:
    """It starts with what has been published, so that its first page has shortcuts."""
    async with aclosing(FleetKeys(live.rules.settings)) as keys:
        replica = Replica(live, keys, metrics)
        await replica.follow()
        async with in_background(replica.follow, ROUND_S):
            yield replica
        await replica.stop()
