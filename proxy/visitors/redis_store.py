"""Visitors' lists in Redis. In a cluster each node has its own batcher, and so fails alone.

A hosted Redis gives one address, and only its refusals tell what is behind it. A script that is
refused in one of these ways has written nothing, so it is safe to send again.

READONLY   A failover has made this server a replica: connect to the address anew.
CROSSSLOT  It is in cluster mode: send a script for each key.
MOVED      It holds only some of the keys: find the other nodes.
"""

import asyncio
import math
from collections import defaultdict
from contextlib import suppress
from typing import Any

from hiredis import pack_command
from redis.asyncio import Redis, RedisCluster
from redis.exceptions import (
    AskError,
    ClusterCrossSlotError,
    ReadOnlyError,
    RedisClusterException,
    ResponseError,
)

from minpath.proxy.visitors.redis_batcher import Operation, RedisBatcher
from minpath.proxy.visitors.redis_client import client_for, cluster_behind
from minpath.proxy.visitors.store import MAX_ENTRIES, VERSION, Lookup


class RedisStore:
    def __init__(self, url: str, prefix: str, ttl_s: float) -> None:
        self._sender = RedisSender(url, ttl_s)
        self._prefix = f"{prefix}:{VERSION}:"
        self._loop = asyncio.get_running_loop()
        self._batchers: defaultdict[str, RedisBatcher] = defaultdict(
            lambda: RedisBatcher(self._sender.send)
        )

    @property
    def problem(self) -> str:
        batchers = filter(None, map(self._batchers.get, self._sender.nodes()))
        return next((batcher.problem for batcher in batchers if batcher.problem), "")

    def read(self, key: str, then_append: str = "", late: Lookup | None = None) -> Lookup:
        answer: Lookup = self._loop.create_future()
        key = self._prefix + key
        self._batchers[self._sender.node_of(key)].add(Operation(key, then_append, "", answer, late))
        return answer

    def write(self, key: str, entry: str, replacing: str = "") -> None:
        key = self._prefix + key
        self._batchers[self._sender.node_of(key)].add(Operation(key, entry, replacing, None))

    def keep_for(self, ttl_s: float) -> None:
        self._sender.keep_for(ttl_s)

    async def settle(self) -> None:
        await asyncio.gather(*(batcher.settle() for batcher in self._batchers.values()))

    async def close(self) -> None:
        await self.settle()
        await self._sender.close()


_ANY_NODE = ""

# Sent by EVAL, not EVALSHA: it is short, and a restarted server then needs no second try.
# RPUSH goes before LREM because a full Redis refuses only a script's first write.
_SCRIPT = """
local lists, operations = {}, string.gmatch(ARGV[3], '([^\\t]*)\\t([^\\t]*)\\t([^\\n]*)\\n')
for i, key in ipairs(KEYS) do
  local read, entry, old = operations()
  lists[i] = read == '' and '' or table.concat(redis.call('LRANGE', key, 0, -1), '\\n')
  if entry ~= '' then
    redis.call('RPUSH', key, entry)
    if old ~= '' then redis.call('LREM', key, -1, old) end
    redis.call('LTRIM', key, -ARGV[2], -1)
    redis.call('PEXPIRE', key, ARGV[1])
  end
end
return lists
"""


class RedisSender:
    def __init__(self, url: str, ttl_s: float) -> None:
        self._url = url
        self.keep_for(ttl_s)
        self._client = client_for(url)
        self._cluster = self._client if isinstance(self._client, RedisCluster) else None
        self._key_by_key = False

    def keep_for(self, ttl_s: float) -> None:
        self._limits = str(math.ceil(ttl_s * 1000)), str(MAX_ENTRIES)

    def nodes(self) -> list[str]:
        primaries = self._cluster.get_primaries() if self._cluster else []
        return [node.name for node in primaries] or [_ANY_NODE]

    def node_of(self, key: str) -> str:
        if self._cluster is None:
            return _ANY_NODE
        holders = self._cluster.nodes_manager.slots_cache.get(self._cluster.keyslot(key))
        return holders[0].name if holders else _ANY_NODE

    async def send(self, batch: list[Operation]) -> list[str]:
        """Each operation's list as it was, if it was asked for."""
        if self._cluster is not None:
            return await self._to_cluster(self._cluster, batch)
        assert isinstance(self._client, Redis)
        try:
            return await self._to_server(self._client, batch)
        except ResponseError as error:
            # After any refusal, since Redis 6 and proxies have other words for READONLY.
            await self._client.connection_pool.disconnect()
            if not isinstance(error, ReadOnlyError) or self._key_by_key:
                raise
        return await self._to_server(self._client, batch)

    async def close(self) -> None:
        for client in filter(None, (self._client, self._cluster)):
            with suppress(Exception):
                await client.aclose()

    async def _to_server(self, server: Redis, batch: list[Operation]) -> list[str]:
        if not self._key_by_key:
            try:
                return await _evaluate(server, len(batch), *self._arguments(batch))
            except (ClusterCrossSlotError, AskError):  # MovedError is an AskError
                self._key_by_key = True
        pipeline = server.pipeline(transaction=False)
        for operation in batch:
            pipeline.eval(_SCRIPT, 1, *self._arguments([operation]))
        replies = await pipeline.execute(raise_on_error=False)
        if moved := [i for i, reply in enumerate(replies) if isinstance(reply, AskError)]:
            self._cluster = cluster_behind(self._url)
            found = await self._to_cluster(self._cluster, [batch[i] for i in moved])
            for i, text in zip(moved, found, strict=True):
                replies[i] = [text]
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return [text for (text,) in replies]

    async def _to_cluster(self, cluster: RedisCluster, batch: list[Operation]) -> list[str]:
        pipeline = cluster.pipeline()
        for operation in batch:
            pipeline.execute_command("EVAL", _SCRIPT, 1, *self._arguments([operation]))
        try:
            return [text for (text,) in await pipeline.execute()]
        except RedisClusterException as error:
            if "Cluster mode is not enabled" in str(error):  # said of any refusal, an ACL's too
                raise ResponseError(
                    "it refuses CLUSTER SLOTS. Give its user +cluster|slots and +command or, "
                    "if it is no cluster, take +cluster out of the URL"
                ) from None
            raise

    def _arguments(self, batch: list[Operation]) -> list[str]:
        """One string holds all the operations, since redis-py spends time on each argument."""
        lines = [f"{'read' if op.answer else ''}\t{op.entry}\t{op.replacing}\n" for op in batch]
        return [*[operation.key for operation in batch], *self._limits, "".join(lines)]


async def _evaluate(server: Redis, *arguments: int | str) -> list[str]:
    """As `server.eval`, whose encoding, retries and measurements cost more than the call itself."""
    pool = server.connection_pool
    connection = await pool.get_connection()  # type: ignore[no-untyped-call]
    try:
        command: Any = "EVAL", _SCRIPT, *arguments  # hiredis's stubs take a tuple of one
        await connection.send_packed_command(pack_command(command))
        lists: list[str] = await connection.read_response()  # which hangs up if it is cancelled
        return lists
    finally:
        await pool.release(connection)
