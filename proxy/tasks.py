"""Chores that run beside the requests."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

_PAUSE_AFTER_FAILURE_S = 5

log = logging.getLogger(__name__)


@asynccontextmanager
async def in_background(
    chore: Callable[[], Awaitable[object]], pause_s: float
) -> AsyncIterator[None]:
    """Do `chore` again and again, whatever it raises, until the block is left."""

    async def repeat() -> None:
        while not task.cancelling():  # asyncio.wait_for, as in redis-py, may swallow a cancellation
            try:
                await chore()
            except Exception:
                log.exception("A background task failed, and will be tried again.")
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_S)
            await asyncio.sleep(pause_s)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


def log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%F %T")
    logging.getLogger("minpath").setLevel(logging.INFO)
