import asyncio

import pytest

from minpath.proxy.visitors import redis_batcher
from minpath.proxy.visitors.redis_batcher import Operation, RedisBatcher


@pytest.mark.parametrize(
    ("turns_apart", "linger_s", "sizes"),
    [(1, 60, [6]), (10, 60, [1] * 6), (1, 0, [1] * 6)],
    ids=["a steady stream", "an idle proxy", "no time left"],
)
async def test_a_call_waits_only_while_more_keeps_coming(monkeypatch, turns_apart, linger_s, sizes):
    monkeypatch.setattr(redis_batcher, "_LINGER_S", linger_s)
    sent = []

    async def send(batch):
        sent.append(len(batch))
        return [""] * len(batch)

    batcher = RedisBatcher(send)
    for visitor in range(6):
        batcher.add(Operation(str(visitor), "entry", "", None))
        for _ in range(turns_apart):
            await asyncio.sleep(0)
    await batcher.settle()
    assert sent == sizes
