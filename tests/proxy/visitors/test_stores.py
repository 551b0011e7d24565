"""One contract for both stores."""

import asyncio

import pytest

from minpath.models.trails.rule import Event
from minpath.proxy.visitors.redis_store import RedisStore
from minpath.proxy.visitors.store import MAX_ENTRIES, MemoryStore, entry_of, events_in


@pytest.fixture(params=["memory", "redis"])
async def open_store(request, patient):
    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    stores = []

    def opened(ttl_s=600):
        stores.append(RedisStore(url, "test", ttl_s) if url else MemoryStore(ttl_s))
        return stores[-1]

    yield opened
    for store in stores:
        await store.close()


async def test_a_read_gives_what_came_before_its_append(open_store):
    store = open_store()
    assert await store.read("a", then_append="one") == []
    assert await store.read("a", then_append="two") == ["one"]
    assert await store.read("a") == ["one", "two"]
    assert await store.read("b") == []


async def test_a_write_can_replace_an_entry(open_store):
    store = open_store()
    store.write("a", "pending")
    store.write("a", "other")
    store.write("a", "done", replacing="pending")
    assert await store.read("a") == ["other", "done"]


async def test_a_10000_step_trail_keeps_its_latest(open_store):
    store = open_store()
    for step in range(9_999):
        store.write("a", str(step))
    assert await store.read("a") == [str(step) for step in range(9_999 - MAX_ENTRIES, 9_999)]


async def test_a_list_expires(open_store):
    store = open_store(ttl_s=0.01)
    await store.read("a", then_append="one")
    await asyncio.sleep(0.05)
    assert await store.read("a") == []


async def test_in_a_burst_each_gets_their_own_though_others_give_up(open_store):
    store = open_store()
    for visitor in range(1000):
        store.write(str(visitor), f"of {visitor}")
    reads = [store.read(str(visitor), then_append="next") for visitor in range(1000)]
    await asyncio.sleep(0)
    for read in reads[::2]:
        read.cancel()
    assert await asyncio.gather(*reads[1::2]) == [[f"of {n}"] for n in range(1, 1000, 2)]
    assert await store.read("0") == ["of 0", "next"]


async def test_a_flood_of_visitors_pushes_out_the_oldest():
    store = MemoryStore(600, budget_bytes=100_000)
    for visitor in range(1000):
        store.write(str(visitor), "x" * 400)
    kept = [visitor for visitor in range(1000) if await store.read(str(visitor))]
    assert kept == list(range(900, 1000))


async def test_a_flood_of_made_up_cookies_spares_those_who_are_browsing():
    store = MemoryStore(600, budget_bytes=100_000)
    for visitor in range(50):
        store.write(f"real {visitor}", "/")
        store.write(f"real {visitor}", "/sport")
    for visitor in range(1000):
        await store.read(f"junk {visitor}", then_append="pending")
        store.write(f"junk {visitor}", "404", replacing="pending")
    store.write("newcomer", "/")
    assert [await store.read(f"real {visitor}") for visitor in range(50)] == [["/", "/sport"]] * 50
    assert await store.read("newcomer") == ["/"]


def test_version_1_entries():
    stored = ["9.500000 post 303 /b -", "not ours", "1.250000 refresh 200 /a?b=c / /x /y"]
    events = [
        Event(1.25, "/a?b=c", "/", 200, "refresh", ("/x", "/y")),
        Event(9.5, "/b", "", 303, "post"),
    ]
    assert events_in(stored) == events
    assert entry_of(1.25, "refresh", 200, "/a?b=c", "/", ("/x", "/y")) == stored[2]
