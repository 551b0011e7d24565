"""Redis as it is hosted: one redis:// address, with a failover or a cluster behind it."""

import asyncio
import signal

import pytest
from redis import Redis

from minpath.cli import check
from minpath.models.errors import MinPathError
from minpath.proxy.settings import Settings
from minpath.proxy.visitors.redis_store import RedisStore
from tests.support.peers import eventually
from tests.support.programs import free_port, redis_server
from tests.support.redis_groups import cluster, documented_user, one_address


def stored_visitors(*ports):
    return sum(len(Redis("127.0.0.1", port).keys("minpath:*:visitor:*")) for port in ports)


async def send_phones(served, count):
    await asyncio.gather(*(served.phone().open("/") for _ in range(count)))
    await served.proxy.service.store.settle()


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as (_, processes):
        yield list(processes)


async def test_a_failover_that_leaves_the_connection_open_loses_nobody(serve, patient, tmp_path):
    old, new = ports = [free_port(), free_port()]
    with redis_server(old, "--dir", tmp_path), redis_server(new, "--dir", tmp_path):
        async with one_address(ports) as url:
            served = await serve(redis=url)
            await send_phones(served, 1)
            assert stored_visitors(old) == 1
            Redis("127.0.0.1", old).replicaof("127.0.0.1", new)
            ports.reverse()
            await send_phones(served, 30)
            assert stored_visitors(new) == 30
            assert await served.metric("minpath_redis_up") == 1


async def test_a_redis_that_only_reads_is_not_up_until_it_writes(patient, tmp_path):
    port = free_port()
    with redis_server(port, "--dir", tmp_path, "--replicaof", "127.0.0.1", free_port()):
        store = RedisStore(f"redis://127.0.0.1:{port}", "test", 600)
        store.write("ann", "lost")
        for _ in range(3):
            await store.settle()
            assert "read only replica" in store.problem
            await store.read("ann")
        await store.settle()
        Redis("127.0.0.1", port).replicaof("NO", "ONE")
        await store.read("ann")
        await store.settle()
        assert (store.problem, await store.read("ann")) == ("", [])
        await store.close()


@pytest.mark.parametrize("scheme", ["redis", "redis+cluster"])
async def test_a_cluster_stores_everyone_once_with_the_guides_acl(serve, patient, nodes, scheme):
    url = documented_user(nodes).replace("redis", scheme, 1)
    served = await serve(redis=url)
    await send_phones(served, 200)
    assert stored_visitors(*nodes) == 200
    for node in (Redis("127.0.0.1", port) for port in nodes):
        assert {node.llen(key) for key in node.keys("*visitor*")} == {1}
    assert await served.metric("minpath_redis_up") == 1
    assert "takes writes" in await check.redis(Settings(redis=url))


async def test_the_batch_that_finds_the_cluster_is_answered_in_order(patient, nodes):
    url = documented_user(nodes)
    for expected in (lambda key: [], lambda key: [key]):
        store, keys = RedisStore(url, "minpath", 600), list("abcdefghij")
        lists = await asyncio.gather(*(store.read(key, then_append=key) for key in keys))
        assert lists == [expected(key) for key in keys]
        await store.close()


async def test_a_cluster_of_one_shard_needs_no_more_than_one_server(serve, patient, tmp_path):
    port = free_port()
    mode = ("--cluster-enabled", "yes", "--cluster-port", free_port(), "--dir", tmp_path)
    with redis_server(port, *mode), Redis("127.0.0.1", port) as node:
        node.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
        await eventually(lambda: node.execute_command("CLUSTER INFO")["cluster_state"] == "ok")
        served = await serve(redis=documented_user([port], without=["+cluster|slots", "+command"]))
        await send_phones(served, 50)
        assert stored_visitors(port) == 50


@pytest.mark.parametrize(
    ("missing", "named"), [("+cluster|slots", r"\+cluster\|slots"), ("+command", "'command'")]
)
async def test_check_names_what_the_acl_lacks(patient, nodes, missing, named):
    with pytest.raises(MinPathError, match=named):
        await check.redis(Settings(redis=documented_user(nodes, without=[missing])))


async def test_the_list_comes_late_to_whoever_asks_for_that():
    port = free_port()
    with redis_server(port) as redis:
        store = RedisStore(f"redis://127.0.0.1:{port}", "test", 600)
        store.write("ann", "one")
        await store.settle()
        late, never = asyncio.Future(), asyncio.Future()
        redis.send_signal(signal.SIGSTOP)
        assert await store.read("ann", late=late) == []
        redis.send_signal(signal.SIGCONT)
        assert await late == ["one"]
    assert await store.read("ann", late=never) == await never == []
    await store.close()
