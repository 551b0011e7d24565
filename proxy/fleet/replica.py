"""A replica's side: it sends its journal lines to Redis, and follows what the primary publishes."""

import asyncio
import logging
import time
import zlib
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from minpath.proxy.fleet.keys import ROUND_S, FleetKeys, RedisFailure
from minpath.proxy.fleet.members import Report
from minpath.proxy.records.metrics import Metrics
from minpath.proxy.shared_settings import disagreement
from minpath.proxy.shortcuts.live_rules import SOURCES, LiveRules, version_of
from minpath.proxy.tasks import in_background

_FULL = "the stream in Redis is full, as the primary has not been reading it"
_ROUNDS_AT_START = 6  # a primary publishes only once it has heard of a replica

log = logging.getLogger(__name__)


class Replica:
    def __init__(self, live: LiveRules, keys: FleetKeys, metrics: Metrics) -> None:
        self._live, self._keys, self._metrics = live, keys, metrics
        self._own = Report.of_this_process(live.rules.settings, live.started)
        self._tried: dict[str, str] = {}  # versions, so that one that is refused is fetched once
        self._waiting: deque[tuple[str, int]] = deque()  # each batch in Redis: its id and its lines
        self._failure = ""

    @property
    def problems(self) -> list[str]:
        live = self._live
        settings = disagreement(live.own_settings, live.primarys_settings)
        return [*filter(None, [self._failure or settings]), *live.problems.values()]

    async def start(self) -> None:
        """Take what is published, so that the first page has shortcuts."""
        for _ in range(_ROUNDS_AT_START):
            await self.follow()
            if self._failure or self._live.primarys_settings:
                break
            await asyncio.sleep(ROUND_S)

    async def send(self, lines: bytes) -> None:
        """Never twice: after a failure there is no telling whether Redis has the lines."""
        count, compressed = lines.count(b"\n"), await asyncio.to_thread(zlib.compress, lines)
        try:
            if not (batch := await self._keys.add_lines(compressed)):
                raise RedisFailure(_FULL)
        except RedisFailure:
            self._count_dropped(count)
            raise
        self._waiting.append((batch, count))

    async def follow(self) -> None:
        """Report, and take what is new. A source that Redis lacks stays as it is."""
        try:
            published = await self._report()
            # The model comes last, so that it never offers what settings or editors have hidden.
            for name in ("settings", *reversed(SOURCES)):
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
        own.model, own.problems = live.model_version, [] if self._failure else self.problems
        own.trained_at = live.rules.model.trained_at if live.rules.model else None
        sent_before, state = len(self._waiting), await self._keys.report(own)
        # A batch leaves the stream when the primary has written it, or when Redis is emptied.
        for _ in range(sent_before):
            batch, count = self._waiting[0]
            if state.oldest_batch and _place(batch) >= _place(state.oldest_batch):
                break
            self._waiting.popleft()
            if not state.was_known:
                self._count_dropped(count)
        return state.versions

    def _count_dropped(self, lines: int) -> None:
        self._metrics.dropped_lines.inc(lines)
        self._own.dropped += lines
        self._own.dropped_at = time.time()

    async def _take(self, name: str, version: str) -> None:
        data, where = await self._keys.fetch(name), f"Redis key {self._keys.key_of(name)}"
        if await asyncio.to_thread(version_of, data) == version:
            await asyncio.to_thread(self._live.take, name, data, where)
            self._tried[name] = version
        elif await self._keys.ask_again(name, version):
            self._tried.pop(name, None)
            self._live.refuse(name, f"{where} is damaged, until the primary resends it.")


def _place(batch: str) -> list[int]:
    return [int(number) for number in batch.split("-")]


@asynccontextmanager
async def as_replica(live: LiveRules, metrics: Metrics) -> AsyncIterator[Replica]:
    async with aclosing(FleetKeys(live.rules.settings)) as keys:
        replica = Replica(live, keys, metrics)
        await replica.start()
        async with in_background(replica.follow, ROUND_S):
            yield replica
        await replica.stop()
