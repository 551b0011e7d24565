"""Visitors' lists in Redis. In a cluster each node has its own batcher, and so fails alone."""

import asyncio
from collections import defaultdict

from minpath.proxy.visitors.entries import VERSION
from minpath.proxy.visitors.redis_batcher import Operation, RedisBatcher
from minpath.proxy.visitors.redis_sender import RedisSender
from minpath.proxy.visitors.store import Reading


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

    def read(self, key: str, then_append: str = "", late: Reading | None = None) -> Reading:
        answer: Reading = self._loop.create_future()
        self._add(Operation(self._prefix + key, then_append, "", answer, late))
        return answer

    def write(self, key: str, entry: str, replacing: str = "") -> None:
        self._add(Operation(self._prefix + key, entry, replacing, None))

    async def settle(self) -> None:
        await asyncio.gather(*(batcher.settle() for batcher in self._batchers.values()))

    async def close(self) -> None:
        await self.settle()
        await self._sender.close()

    def _add(self, operation: Operation) -> None:
        self._batchers[self._sender.node_of(operation.key)].add(operation)
