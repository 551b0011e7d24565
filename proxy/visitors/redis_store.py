"""Visitors' lists in Redis.

One task owns the connection. It sends all that has gathered since its last call as one batch,
so a burst needs no more connections, and a cancelled page cannot leave a reply behind for
another to read.

The breaker is `problem`. One late or failed batch opens it, and pages stop waiting. Their writes
still go out, and the first batch that is on time closes it.
"""

import asyncio
import logging
import math
from contextlib import suppress
from typing import NamedTuple

from redis.asyncio import RedisCluster

from minpath.proxy.visitors.entries import VERSION
from minpath.proxy.visitors.redis_client import client_for
from minpath.proxy.visitors.store import MAX_ENTRIES, answered

WAIT_S = 0.045  # the most that Redis adds to a page
MAX_QUEUED = 10_000  # operations; while Redis is away, later ones are lost

_BATCH_TIMEOUT_S = 2
_PAUSE_AFTER_FAILURE_S = 0.25
_CALM_S = 5
_LATE = f"Redis takes more than {WAIT_S * 1000:.0f} ms to answer"

# Sent by EVAL, not EVALSHA: it is short, and a restarted server then needs no second try.
# RPUSH goes before LREM because a full Redis refuses only a script's first write.
_SCRIPT = """
local lists = {}
for i, key in ipairs(KEYS) do
  local read, entry, old = ARGV[3 * i], ARGV[3 * i + 1], ARGV[3 * i + 2]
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

log = logging.getLogger(__name__)


class _Operation(NamedTuple):
    key: str
    entry: str
    replacing: str
    answer: asyncio.Future[list[str]] | None


class RedisStore:
    def __init__(self, url: str, prefix: str, ttl_s: float) -> None:
        self.problem = ""
        self._client = client_for(url)
        self._prefix = f"{prefix}:{VERSION}:"
        self._ttl_ms = math.ceil(ttl_s * 1000)
        self._loop = asyncio.get_running_loop()
        self._queue: list[_Operation] = []
        self._deadline: asyncio.TimerHandle | None = None  # of the queue's oldest operation
        self._sender: asyncio.Task[None] | None = None
        self._failed_at: float | None = None

    def read(self, key: str, then_append: str = "") -> asyncio.Future[list[str]]:
        answer = None if self.problem else self._loop.create_future()
        self._enqueue(_Operation(self._prefix + key, then_append, "", answer))
        return answered([]) if answer is None else answer

    def write(self, key: str, entry: str, replacing: str = "") -> None:
        self._enqueue(_Operation(self._prefix + key, entry, replacing, None))

    async def settle(self) -> None:
        """Wait until all that is queued has been sent, or has failed."""
        if self._sender is not None:
            await asyncio.wait([self._sender])

    async def close(self) -> None:
        await self.settle()
        with suppress(Exception):
            await self._client.aclose()

    def _enqueue(self, operation: _Operation) -> None:
        if len(self._queue) >= MAX_QUEUED:
            _give_up([operation])
            return
        if not self._queue:
            self._deadline = self._loop.call_later(WAIT_S, self._overdue, self._queue)
        self._queue.append(operation)
        if self._sender is None:
            self._sender = self._loop.create_task(self._send_queue())

    def _overdue(self, batch: list[_Operation]) -> None:
        self.problem = self.problem or _LATE
        _give_up(batch)
        _give_up(self._queue)

    async def _send_queue(self) -> None:
        while self._queue:
            batch, deadline, self._queue = self._queue, self._deadline, []
            assert deadline is not None
            started = self._loop.time()
            failure = await self._try(batch)
            deadline.cancel()
            self.problem = failure or (_LATE if self._loop.time() - started > WAIT_S else "")
            self._log_change(failure)
            if failure:
                _give_up(batch + self._queue)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_S)
        self._sender = None

    async def _try(self, batch: list[_Operation]) -> str:
        try:
            async with asyncio.timeout(_BATCH_TIMEOUT_S):
                await self._send(batch)
        except TimeoutError:
            return "Redis does not answer"
        except Exception as error:  # redis-py's errors have no common base
            return f"Redis fails: {error}"
        return ""

    async def _send(self, batch: list[_Operation]) -> None:
        if not isinstance(self._client, RedisCluster):
            _answer(batch, await self._client.eval(_SCRIPT, len(batch), *self._arguments(batch)))
            return
        # In a cluster a script may touch one slot only.
        pipeline = self._client.pipeline()
        for operation in batch:
            pipeline.execute_command("EVAL", _SCRIPT, 1, *self._arguments([operation]))
        _answer(batch, [text for (text,) in await pipeline.execute()])

    def _arguments(self, batch: list[_Operation]) -> list[str]:
        arguments = [*(operation.key for operation in batch), str(self._ttl_ms), str(MAX_ENTRIES)]
        for _, entry, replacing, answer in batch:
            arguments += ("" if answer is None else "read", entry, replacing)
        return arguments

    def _log_change(self, failure: str) -> None:
        """Twice an outage, although a full Redis fails writes and answers reads by turns."""
        if failure:
            if self._failed_at is None:
                log.warning("%s. For now, shortcuts follow the current page alone.", failure)
            self._failed_at = self._loop.time()
        elif self._failed_at is not None and self._loop.time() - self._failed_at > _CALM_S:
            self._failed_at = None
            log.info("Redis is back.")


def _answer(batch: list[_Operation], lists: list[str]) -> None:
    for operation, text in zip(batch, lists, strict=True):
        if operation.answer is not None and not operation.answer.done():
            operation.answer.set_result(text.splitlines())


def _give_up(batch: list[_Operation]) -> None:
    _answer(batch, [""] * len(batch))
