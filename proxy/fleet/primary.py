"""The primary's side: it publishes its sources, and drains the replicas' lines into its journal.

Every proxy that has Redis and is no replica is a primary. Each of its workers reports and reads
the others' reports. Only the first worker of the longest running primary publishes and drains.
It publishes nothing until there has been a replica.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress

from minpath.proxy.fleet.intake import write_once
from minpath.proxy.fleet.keys import ENTRIES_A_READ, ROUND_S, SOURCES_SHARE, FleetKeys, RedisFailure
from minpath.proxy.fleet.members import ReplicaStatus, Report, problems_of, replicas_in, status_of
from minpath.proxy.shared_settings import dump_shared
from minpath.proxy.shortcuts.live_rules import LiveRules, version_of
from minpath.proxy.tasks import in_background
from minpath.training.retraining.folder import DataFolder

_PAUSE_ALONE_S = 10  # after a failure, which under the ACL of a lone proxy is every time


class Primary:
    """`share_key` keeps the key of the replicas' digests, which training needs."""

    def __init__(
        self, live: LiveRules, keys: FleetKeys, folder: DataFolder, share_key: Callable[[], None]
    ) -> None:
        self._live, self._keys, self._folder, self._share_key = live, keys, folder, share_key
        self._own = Report.of_this_process(live.rules.settings, live.started)
        self._reports: list[Report] = []
        self._began = self._read_at = time.monotonic()
        self._failure = ""

    async def round(self) -> None:
        try:
            while await self._work():
                pass
            self._failure = ""
        except RedisFailure as error:
            self._failure = f"The primary cannot reach its replicas. {error}."
            if error.forbidden and not replicas_in(self._reports):
                await asyncio.sleep(_PAUSE_ALONE_S)

    async def stop(self) -> None:
        self._own.stopped = True
        with suppress(RedisFailure):
            if not self._failure:
                await self._keys.report(self._own)

    @property
    def replicas(self) -> list[ReplicaStatus]:
        read_at, model = time.time() - (time.monotonic() - self._read_at), self._live.model_version
        return [status_of(workers, read_at, model) for workers in replicas_in(self._reports)]

    @property
    def problems(self) -> list[str]:
        """Proxies that are given their model and have no replicas may share a Redis."""
        replicas, found = replicas_in(self._reports), []
        if (others := self._other_primaries()) and (
            replicas or self._live.rules.settings.model is None
        ):
            found.append(
                "There is more than one primary on this Redis and redis_prefix: this one and "
                f"{', '.join(sorted(others))}. Each learns from only some visits. Start all but "
                "one with --replica or, if they serve different sites, give each its own "
                "redis_prefix."
            )
        if replicas:
            found += [self._failure, *self._leader().problems]
        return [*filter(None, found), *(text for one in replicas for text in problems_of(one))]

    async def _work(self) -> bool:
        """Gives whether more lines may be waiting."""
        state = await self._keys.report(self._own)
        self._reports, self._read_at = state.reports, time.monotonic()
        leader = self._leader()
        if (leader.server, leader.pid) != (self._own.server, self._own.pid):
            return False
        problems, batches = [], await self._keys.read_lines()
        if batches or state.versions or replicas_in(state.reports):
            self._share_key()
            problems = await self._publish(state.versions)
        try:
            if batches and self._live.rules.settings.journal_days:
                await asyncio.to_thread(write_once, self._folder, batches)
        except OSError as error:
            problems.append(f"The replicas' lines wait in Redis, as the journal fails: {error}")
            batches = []
        self._own.problems = problems
        if batches:
            await self._keys.acknowledge(batches)
        return len(batches) == ENTRIES_A_READ

    async def _publish(self, published: dict[str, str]) -> list[str]:
        """Gives the problems. The settings go last, as a replica that starts waits for them."""
        settings, problems = dump_shared(self._live.rules.settings), []
        contents = {**self._live.contents, "settings": (settings, version_of(settings))}
        size = sum(len(data) for data, _ in contents.values())
        for name, (data, version) in contents.items():
            if version == published.get(name):
                continue
            if name == "model" and size > await self._keys.room_for_sources():
                problems.append(
                    "The replicas cannot get the model, which would push visitors out of Redis: "
                    f"raise its maxmemory to {size / SOURCES_SHARE // 2**20 + 1:.0f}mb or more."
                )
            else:
                await self._keys.publish(name, data, version)
        return problems

    def _primaries(self) -> list[Report]:
        return [one for one in self._reports if one.alive and not one.replica]

    def _leader(self) -> Report:
        return min(self._primaries(), key=lambda one: (one.server, one.pid), default=self._own)

    def _other_primaries(self) -> set[str]:
        """Those heard since this one began, which a killed predecessor never is."""
        running_s = self._read_at - self._began
        others = (one for one in self._primaries() if one.server != self._own.server)
        return {one.name for one in others if one.silent_s + 1 < running_s}


@asynccontextmanager
async def as_primary(
    live: LiveRules, folder: DataFolder, share_key: Callable[[], None]
) -> AsyncIterator[Primary]:
    async with aclosing(FleetKeys(live.rules.settings)) as keys:
        primary = Primary(live, keys, folder, share_key)
        async with in_background(primary.round, ROUND_S):
            yield primary
        await primary.stop()
