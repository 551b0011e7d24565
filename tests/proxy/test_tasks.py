import asyncio
from contextlib import suppress

from minpath.proxy.tasks import in_background


async def test_a_chore_that_swallows_its_cancellation_still_ends():
    began, tasks = asyncio.Event(), []

    async def chore():
        began.set()
        tasks.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    async with asyncio.timeout(20), in_background(chore, 0):
        await began.wait()
    assert [task.done() for task in tasks] == [True]
