"""The queue in front of one Redis server.

One task sends all that has gathered since its last call as one batch. So a burst needs no more
connections, and a cancelled page cannot leave a reply behind for another to read.

The breaker is `problem`. One late or failed batch opens it, and pages stop waiting. Their writes
still go out, and the first batch that is on time closes it. A replica or a full Redis still
answers reads, so after a failure each batch holds a write.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from minpath.proxy.visitors.redis_client import describe

WAIT_S = 0.045  # the most that Redis adds to a page
MAX_QUEUED = 10_000  # operations; while Redis is away, later ones are lost

_BATCH_TIMEOUT_S = 2
_PAUSE_AFTER_FAILURE_S = 0.25
_RECOVERED_AFTER_S = 5
_LINGER_S = 0.01  # with any wait behind the call before
_QUIET_TURNS = 3  # of the event loop, which take next to no time if it is idle
_PROBE = "probe"  # an entry that replaces itself, and so leaves its list as it was
_LATE = f"Redis takes more than {WAIT_S * 1000:.0f} ms to answer"

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Operation:
    key: str
    entry: str  # to append, if any
    replacing: str
    answer: asyncio.Future[list[str]] | None  # for the list as it was, if anyone waits for it
    late: asyncio.Future[list[str]] | None = None  # for the same list, however long it takes


class RedisBatcher:
    def __init__(self, send: Callable[[list[Operation]], Awaitable[list[str]]]) -> None:
        self.problem = ""
        self._send = send
        self._loop = asyncio.get_running_loop()
        self._queue: list[Operation] = []
        self._oldest = 0.0  # when the queue's first operation came
        self._deadline: asyncio.TimerHandle | None = None  # of that operation
        self._sender: asyncio.Task[None] | None = None
        self._failure = ""  # of the last batch
        self._failed_at: float | None = None

    def add(self, operation: Operation) -> None:
        if len(self._queue) >= MAX_QUEUED:
            _answer([operation], [""])
            return
        if self.problem:
            _give_up([operation])
        if not self._queue:
            self._oldest = self._loop.time()
            self._deadline = self._loop.call_later(WAIT_S, self._overdue, self._queue)
        self._queue.append(operation)
        if self._sender is None:
            self._sender = self._loop.create_task(self._send_queue())

    async def settle(self) -> None:
        """Wait until all that is queued has been sent, or has failed. An answer may queue more."""
        while self._sender is not None:
            await asyncio.wait([self._sender])

    def _overdue(self, batch: list[Operation]) -> None:
        self.problem = self.problem or _LATE
        _give_up(batch + self._queue)

    async def _send_queue(self) -> None:
        while self._queue:
            await self._linger()
            batch, deadline, self._queue = self._queue, self._deadline, []
            assert deadline is not None
            started = self._loop.time()
            if self._failure and not any(operation.entry for operation in batch):
                batch[0].entry = batch[0].replacing = _PROBE
            self._failure = failure = await self._try(batch)
            deadline.cancel()
            self.problem = failure or (_LATE if self._loop.time() - started > WAIT_S else "")
            self._log_change(failure)
            if failure:
                _answer(batch, [""] * len(batch))
                _give_up(self._queue)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_S)
        self._sender = None

    async def _linger(self) -> None:
        """Wait for as long as more keeps coming. A call costs far more than what it carries."""
        until, quiet_turns = self._oldest + _LINGER_S, 0
        while quiet_turns < _QUIET_TURNS and self._loop.time() < until:
            queued = len(self._queue)
            await asyncio.sleep(0)
            quiet_turns = quiet_turns + 1 if len(self._queue) == queued else 0

    async def _try(self, batch: list[Operation]) -> str:
        try:
            async with asyncio.timeout(_BATCH_TIMEOUT_S):
                _answer(batch, await self._send(batch))
        except Exception as error:  # redis-py's errors have no common base
            return describe(error)
        return ""

    def _log_change(self, failure: str) -> None:
        """Twice an outage, even if Redis fails and answers by turns."""
        if failure:
            if self._failed_at is None:
                log.warning("%s. For now, shortcuts follow the current page alone.", failure)
            self._failed_at = self._loop.time()
        elif (
            self._failed_at is not None and self._loop.time() - self._failed_at > _RECOVERED_AFTER_S
        ):
            self._failed_at = None
            log.info("Redis is back.")


def _answer(batch: list[Operation], lists: list[str]) -> None:
    for operation, text in zip(batch, lists, strict=True):
        if operation.answer is not None:
            entries = text.splitlines()
            for future in (operation.answer, operation.late):
                if future is not None and not future.done():
                    future.set_result(entries)


def _give_up(batch: list[Operation]) -> None:
    """Let the pages go on. The operations are still sent."""
    for operation in batch:
        if operation.answer is not None and not operation.answer.done():
            operation.answer.set_result([])
