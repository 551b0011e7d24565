import asyncio
from contextlib import suppress

from minpath.proxy.tasks import in_background


async def test_a_chore_that_swallows_its_cancellation_still_ends():
    began = asyncio.Event()

    async def chore():
        began.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    async with asyncio.timeout(20), in_background(chore, 0):
        await began.wait()
    assert not [task for task in asyncio.all_tasks() if "repeat" in repr(task)]
