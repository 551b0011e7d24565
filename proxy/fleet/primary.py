"""The primary's side: it publishes its sources, and drains the replicas' lines into its journal.

Every proxy that has Redis and is no replica is a primary. Each of its workers reports and reads
the others' reports. Only the first worker of the longest running primary publishes and drains.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass

from minpath.proxy.fleet.intake import write_once
from minpath.proxy.fleet.keys import (
    ENTRIES_A_READ,
    FORGET_AFTER_S,
    ROUND_S,
    SOURCES_SHARE,
    FleetKeys,
    RedisFailure,
    Report,
)
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.tasks import in_background
from minpath.training.retraining.folder import DataFolder

ALIVE_S = 5  # a primary that has been silent for longer leaves its work to the next
MISSING_S = 30  # a replica that has been silent for longer is a problem


@dataclass(frozen=True)
class ReplicaStatus:
    name: str
    heard_at: float
    stopped: bool
    model: str  # the start of its digest; empty without one
    trained_at: float | None
    current: bool  # it serves the primary's model
    dropped_lines: int


class Primary:
    """`share_key` keeps the key of the replicas' digests, which training needs."""

    def __init__(
        self, live: LiveRules, keys: FleetKeys, folder: DataFolder, share_key: Callable[[], None]
    ) -> None:
        self._live, self._keys, self._folder, self._share_key = live, keys, folder, share_key
        self._own = Report.of_this_process(live.rules.settings, live.started)
        self._reports: list[Report] = []
        self._first_seen: dict[tuple[float, str], float] = {}  # each primary, by a steady clock
        self._read_at = 0.0
        self._failure = ""

    async def round(self) -> None:
        try:
            while await self._work():
                pass
        except RedisFailure as error:
            self._failure = f"The primary cannot reach its replicas. {error}."
        else:
            self._failure = ""

    async def stop(self) -> None:
        self._own.stopped = True
        with suppress(RedisFailure):
            if not self._failure:
                await self._keys.report(self._own)

    @property
    def replicas(self) -> list[ReplicaStatus]:
        read_at, found = time.time() - (time.monotonic() - self._read_at), []
        for workers in self._replica_servers():
            alive = [one for one in workers if _is_alive(one)] or workers
            behind = [one for one in alive if one.model != self._live.model_version]
            shown = (behind or alive)[0]
            found.append(
                ReplicaStatus(
                    name=shown.name,
                    heard_at=read_at - min(one.silent_s for one in workers),
                    stopped=min(workers, key=lambda one: one.silent_s).stopped,
                    model=shown.model[:8],
                    trained_at=shown.trained_at,
                    current=not behind,
                    dropped_lines=sum(one.dropped for one in workers),
                )
            )
        return found

    @property
    def problems(self) -> list[str]:
        """Proxies with no replicas need none of this, and their ACL may forbid it."""
        servers, found = self._replica_servers(), []
        if (rivals := self._rivals()) and (servers or self._live.rules.settings.model is None):
            found.append(
                "There is more than one primary on this Redis and redis_prefix: this one and "
                f"{', '.join(rivals)}. Each learns from only some visits. Start all but one "
                "with --replica or, if they serve different sites, give each its own redis_prefix."
            )
        if servers:
            found += [self._failure, *(self._leader() or self._own).problems]
        for workers in servers:
            found += _problems_of_replica(workers)
        return [*filter(None, found)]

    async def _work(self) -> bool:
        """Gives whether more lines may be waiting."""
        versions, self._reports = await self._keys.report(self._own)
        self._read_at = now = time.monotonic()
        self._first_seen = {
            one.server: self._first_seen.get(one.server, now) for one in self._primaries()
        }
        leader = self._leader()
        if not leader or (leader.server, leader.pid) != (self._own.server, self._own.pid):
            return False
        if any(one.replica for one in self._reports):
            self._share_key()
        problems, batches = await self._publish(versions), await self._keys.read_lines()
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
        """Gives the problems."""
        contents, problems = self._live.contents, []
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
        return [one for one in self._reports if not one.replica and _is_alive(one)]

    def _leader(self) -> Report | None:
        return min(self._primaries(), key=lambda one: (one.server, one.pid), default=None)

    def _rivals(self) -> list[str]:
        """Those heard again since they were first seen, which a killed predecessor never is."""
        return sorted(
            {
                one.name
                for one in self._primaries()
                if one.server != self._own.server
                and self._read_at - one.silent_s - 1 > self._first_seen[one.server]
            }
        )

    def _replica_servers(self) -> list[list[Report]]:
        """Each one's workers. One that was restarted under the same name is listed once."""
        replicas = [one for one in self._reports if one.replica]
        latest = {one.name: one.server for one in sorted(replicas, key=lambda one: one.server)}
        servers = defaultdict(list)
        for one in replicas:
            if one.server == latest[one.name] or _is_alive(one):
                servers[one.name, one.started].append(one)
        return [servers[key] for key in sorted(servers)]


def _is_alive(report: Report) -> bool:
    return report.silent_s <= ALIVE_S and not report.stopped


def _problems_of_replica(workers: list[Report]) -> list[str]:
    last = min(workers, key=lambda one: one.silent_s)
    found = [] if last.stopped else [*last.problems]
    if last.silent_s > MISSING_S and not last.stopped:
        found = [f"It has not been heard for {last.silent_s:,} seconds. Check that it runs."]
    if any(time.time() - one.dropped_at < FORGET_AFTER_S for one in workers):
        found.append(
            f"It has dropped {sum(one.dropped for one in workers):,} journal lines, because Redis "
            "failed or the primary was away for too long. Pages were not affected."
        )
    return [f"Replica {last.name}: {problem}" for problem in found]


@asynccontextmanager
async def as_primary(
    live: LiveRules, folder: DataFolder, share_key: Callable[[], None]
) -> AsyncIterator[Primary]:
    async with aclosing(FleetKeys(live.rules.settings)) as keys:
        primary = Primary(live, keys, folder, share_key)
        async with in_background(primary.round, ROUND_S):
            yield primary
        await primary.stop()
