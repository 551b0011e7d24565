"""Whatever happens to Redis, every page arrives, and trails resume without a restart."""

import asyncio
import signal

import pytest
import trustme
from redis import Redis

from minpath.cli import check
from minpath.models.errors import MinPathError
from minpath.proxy.settings import Settings
from minpath.proxy.visitors.redis_client import client_for
from minpath.proxy.visitors.redis_store import RedisStore
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, Phone
from tests.support.peers import eventually
from tests.support.programs import free_port, redis_server
from tests.support.redis_groups import cluster, sentinel_group

SCORES = "/sport/tennis/scores"


async def remembers(*ports):
    """Whether a page from two steps back, which only the store knows, is left out of the block."""
    phone = Phone(ports[0])
    await phone.open(SCORES)
    await phone.open("/games")
    phone.port = ports[-1]
    shortcuts = await phone.shortcuts_on("/")
    assert len(shortcuts) == 3
    return SCORES not in shortcuts


async def test_down_at_the_start_then_killed_then_restarted(serve):
    port = free_port()
    served = await serve(redis=f"redis://127.0.0.1:{port}")
    for _ in range(2):
        assert not await remembers(served.port)
        assert await served.metric("minpath_redis_up") == 0
        with redis_server(port) as redis:
            await eventually(lambda: served.metric("minpath_redis_up"))
            await eventually(lambda: remembers(served.port))
            redis.kill()


async def test_frozen(serve):
    port = free_port()
    with redis_server(port) as redis:
        served = await serve(redis=f"redis://127.0.0.1:{port}")
        await eventually(lambda: remembers(served.port))
        phone = served.phone()
        await phone.open("/games")
        await served.proxy.service.store.settle()

        redis.send_signal(signal.SIGSTOP)
        assert await phone.shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
        assert served.proxy.service.store.read(
            "anyone"
        ).done()  # the breaker is open: no more waits
        redis.send_signal(signal.SIGCONT)

        await eventually(lambda: remembers(served.port))
        entries = Redis(port=port, decode_responses=True).lrange(phone.key, 0, -1)
        assert [entry.split()[3] for entry in entries] == ["/games", "/"]  # and none twice


async def test_a_reply_that_comes_after_the_timeout_reaches_nobody(patient, monkeypatch):
    port = free_port()
    with redis_server(port) as redis:
        store = RedisStore(f"redis://127.0.0.1:{port}", "test", 600)
        await store.read("ann", then_append="secret")
        with monkeypatch.context() as impatient:
            impatient.setattr("minpath.proxy.visitors.redis_batcher._BATCH_TIMEOUT_S", 0.1)
            redis.send_signal(signal.SIGSTOP)
            assert await store.read("ann", then_append="once") == []
            await store.settle()
        redis.send_signal(signal.SIGCONT)
        store.write("bob", "his own")
        await store.settle()
        assert await store.read("bob") == ["his own"]
        assert await store.read("ann") in (["secret"], ["secret", "once"])
        await store.close()


async def test_full(serve, redis_url, caplog):
    served = await serve(redis=redis_url)
    with Redis.from_url(redis_url) as redis:
        redis.config_set("maxmemory", 1)
        assert not await remembers(served.port)
        await eventually(lambda: "maxmemory" in caplog.text)
        redis.config_set("maxmemory", 0)
    await eventually(lambda: remembers(served.port))


async def test_a_burst_takes_one_connection(serve, redis_url, redis):
    served = await serve(redis=redis_url)
    assert all(await asyncio.gather(*(remembers(served.port) for _ in range(300))))
    assert len(await redis.client_list()) == 3  # with the fleet's and this test's own
    assert all([0 < await redis.ttl(key) <= 600 for key in await redis.keys("minpath:1:*")])


async def test_with_a_password_and_tls(serve, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "redis.pem"
    )
    tls = ("--port", 0, "--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem)
    with redis_server(port, *tls, "--tls-auth-clients", "no", "--requirepass", "p@ss"):
        served = await serve(redis=f"rediss://:p%40ss@localhost:{port}?ssl_ca_certs={ca}")
        await eventually(lambda: remembers(served.port))
        doubting = await serve(redis=f"rediss://:p%40ss@localhost:{port}")
        await eventually(
            lambda: "CERTIFICATE_VERIFY_FAILED" in doubting.proxy.service.store.problem
        )


async def test_two_proxies_through_sentinel_and_a_failover(serve, tmp_path):
    with sentinel_group(tmp_path) as (url, master):
        one, other = await serve(redis=url), await serve(redis=url)
        await eventually(lambda: remembers(one.port, other.port))
        for wrong, named in (
            (url.partition("?")[0], "set sentinel_username"),
            (url.replace("a+b", "ab"), "set sentinel_username"),
            (url.replace("/main", "/other"), "the name in the URL"),
        ):
            with pytest.raises(MinPathError, match=f"^[^<]*{named}[^<]*$"):
                await check.redis(Settings(redis=wrong))
        master.kill()
        master.wait()
        await eventually(lambda: remembers(one.port, other.port))


# With no replica, the third of the visitors that the node held go untracked.
@pytest.mark.parametrize(("replicas", "share"), [(False, 0.55), (True, 0.95)])
async def test_two_proxies_on_a_cluster_that_loses_a_node(serve, tmp_path, replicas, share):
    with cluster(tmp_path, replicas) as (url, nodes):
        one, other = await serve(redis=url), await serve(redis=url)

        async def share_remembered():
            async def visitor():
                return [await remembers(one.port, other.port) for _ in range(10)]

            runs = await asyncio.gather(*(visitor() for _ in range(4)))
            return sum(map(sum, runs)) / 40

        async def at_least(share):
            return await share_remembered() >= share

        await eventually(lambda: at_least(0.9))
        load = asyncio.create_task(share_remembered())
        await asyncio.sleep(0.05)
        next(iter(nodes.values())).kill()
        await load
        await eventually(lambda: at_least(share))


@pytest.mark.parametrize(
    "url", ["redis://host:port", "redis://host?no_such=1", "redis+sentinel://:secret@host"]
)
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(MinPathError, match="redis URL is not valid") as refusal:
        client_for(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("mark", "/?#")
def test_a_password_that_needs_escaping_is_refused_unshown(mark):
    with pytest.raises(MinPathError, match="%2F") as refusal:
        client_for(f"redis://:secret{mark}1@127.0.0.1:6379")
    assert "secret" not in str(refusal.value)
