"""A primary and its replicas, in this process, on each kind of Redis."""

import asyncio
import json
import os
import zlib
from contextlib import aclosing

import pytest
from aiohttp import web
from redis import Redis

from minpath.cli import check
from minpath.models.errors import MinPathError
from minpath.proxy import middleware
from minpath.proxy.fleet import keys, members
from minpath.proxy.fleet.keys import FleetKeys
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.live_rules import version_of
from minpath.training.retraining.folder import DataFolder
from tests.support import newspaper
from tests.support.admin import answer, problems
from tests.support.browsers import PHONE
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS
from tests.support.peers import ask, eventually
from tests.support.programs import free_port, redis_server
from tests.support.redis_groups import cluster, documented_user, one_address, sentinel_group

MODEL_KEY = "minpath:{fleet}:1:source:model"


@pytest.fixture(autouse=True)
def _quick_rounds(monkeypatch):
    for side in ("primary", "replica"):
        monkeypatch.setattr(f"minpath.proxy.fleet.{side}.ROUND_S", 0.05)


@pytest.fixture
def replica(serve, tmp_path):
    fixed = {"replica": True, "model": None, "data_dir": tmp_path / "none"}
    return lambda url, **settings: serve(redis=url, **fixed, **settings)


async def publish_as_a_primary_that_has_left(url, **sources):
    async with aclosing(FleetKeys(Settings(redis=url))) as shared:
        for name, data in {**sources, "settings": b"{}"}.items():
            await shared.publish(name, data, version_of(data))


async def offers(served, expected=FRONT_PAGE_SHORTCUTS):
    async def does():
        return await served.phone().shortcuts_on("/") == expected

    await eventually(does)


async def names(served, words):
    async def named():
        return [problem for problem in await problems(served) if words in problem]

    return await eventually(named)


async def reaches_the_journal(replica, main, page):
    async def reached():
        await replica.phone().open(page)
        return any(page in path.read_text() for path in main.data_dir.glob("journal/*"))

    await eventually(reached)


async def test_the_status_page_lists_a_replica_that_keeps_nothing(
    serve, replica, redis_url, patient
):
    main, other = await serve(redis=redis_url), await replica(redis_url)
    await offers(other)
    await reaches_the_journal(other, main, "/games")

    async def listed():
        return [one for one in (await answer(main, "/status.json"))["replicas"] if one["current"]]

    (one,) = await eventually(listed)
    assert one["name"].encode() in (await ask(main.admin_port, "/")).body
    assert (await problems(main), await problems(other)) == ([], [])
    assert not other.data_dir.exists()
    settings = Settings(redis=redis_url, replica=True)
    assert "from 300 trails" in await check.model(settings)


async def test_a_proxy_with_no_replicas_keeps_only_its_report_in_redis(serve, redis_url, redis):
    await serve(redis=redis_url)
    await eventually(lambda: redis.keys("*fleet*"))
    await asyncio.sleep(0.3)
    assert len(await redis.keys("*fleet*")) == 1


async def test_a_replica_only_forwards_until_it_has_the_primarys_settings_and_then_follows_them(
    serve, replica, redis_url, redis, tmp_path, patient
):
    other = await replica(redis_url, shortcuts=2, no_block=["/games"])
    assert "Set-Cookie" not in (await other.phone().open("/")).headers
    await names(other, "only forwards")

    config = tmp_path / "primary.toml"
    config.write_text('shortcuts = 1\nexclude = ["/sport"]\ncookie_days = 2\n')
    main = await serve(config, redis=redis_url, admin_password="sesame")
    await offers(other, FRONT_PAGE_SHORTCUTS[1:2])
    assert "Set-Cookie" not in (await other.phone().open("/sport")).headers
    assert other.proxy.service.rules.settings.no_block == ("/games",)
    assert "sesame" not in str(await redis.get("minpath:{fleet}:1:source:settings"))
    await eventually(lambda: "in no_block, shortcuts." in str(main.proxy.service.primary.problems))

    async def visitors_are_kept_for_days():
        await other.phone().open("/")
        return any([await redis.ttl(key) > 86400 for key in await redis.keys("*:visitor:*")])

    await eventually(visitors_are_kept_for_days)
    config.write_text('mode = "observe"\ncookie_days = 2\n')
    await offers(other, [])


async def test_lines_that_waited_in_a_redis_that_is_emptied_are_counted(
    serve, replica, redis_url, redis
):
    await publish_as_a_primary_that_has_left(redis_url)
    other = await replica(redis_url)
    for waiting in (1, 2, 3):
        await other.phone().open("/")

        async def is_sent(waiting=waiting):
            return await redis.xlen("minpath:{fleet}:1:lines") == waiting

        await eventually(is_sent)
    await redis.flushall()
    main = await serve(redis=redis_url)
    await names(main, "has dropped 3 journal lines")
    await reaches_the_journal(other, main, "/games")
    assert await other.metric("minpath_dropped_lines_total") == 3


async def test_lines_are_taken_from_a_replica_that_is_no_longer_listed(serve, redis_url):
    async with aclosing(FleetKeys(Settings(redis=redis_url))) as shared:
        await shared.add_lines(zlib.compress(b'{"time": 1}\n'))
    assert await (await serve(redis=redis_url)).journal(1) == [{"time": 1}]


async def test_an_editors_choice_comes_and_goes(serve, replica, redis_url):
    main, other = await serve(redis=redis_url), await replica(redis_url)
    choices, hidden = DataFolder(main.data_dir).choices, FRONT_PAGE_SHORTCUTS[1]
    await offers(other)
    choice = {"kind": "never_offer", "page": hidden}
    choices.write_text(json.dumps({"version": 1, "choices": [choice]}))

    async def is_hidden():
        return hidden not in await other.phone().shortcuts_on("/")

    await eventually(is_hidden)
    choices.unlink()
    await offers(other)


async def test_a_damaged_model_is_refused_and_asked_for_again(
    serve, replica, redis_url, redis, model_file
):
    async with aclosing(FleetKeys(Settings(redis=redis_url))) as shared:
        await publish_as_a_primary_that_has_left(redis_url, model=(good := model_file.read_bytes()))
        other = await replica(redis_url)
        await offers(other)
        # It was published damaged, or was damaged in Redis.
        for version, words in ((version_of(good[:-99]), "not a model file"), ("1", "resends")):
            await shared.publish("model", good[:-99], version)
            assert "The old model stays" in (await names(other, words))[0]
            assert await other.phone().shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
    await serve(redis=redis_url)

    async def is_well():
        return not await problems(other)

    await eventually(is_well)


async def test_a_full_stream_drops_and_counts_lines_and_evicts_nobody(serve, replica, patient):
    port = free_port()
    url = f"redis://127.0.0.1:{port}"
    with redis_server(port, "--maxmemory", "3mb", "--maxmemory-policy", "volatile-ttl"):
        await publish_as_a_primary_that_has_left(url)
        other, redis = await replica(url), Redis("127.0.0.1", port)
        await other.phone().open("/")
        async with aclosing(FleetKeys(Settings(redis=url))) as shared:
            for size in (20_000, 5000, 20):
                while await shared.add_lines(os.urandom(size)):
                    pass
        assert 2**19 < redis.memory_usage("minpath:{fleet}:1:lines", samples=0) < 3 * 2**18 * 1.05
        await other.phone().open("/games")
        await names(other, "is full")
        assert await other.metric("minpath_dropped_lines_total") >= 1
        assert redis.info()["evicted_keys"] == 0

        main = await serve(redis=url)
        await names(main, "has dropped")
        await reaches_the_journal(other, main, "/sport")


async def test_a_model_that_would_push_visitors_out_is_not_published(
    serve, replica, redis_url, redis, monkeypatch
):
    monkeypatch.setattr(keys, "SOURCES_SHARE", 100 / keys.ASSUMED_MEMORY)
    main, _ = await serve(redis=redis_url), await replica(redis_url)
    await names(main, "raise its maxmemory")
    assert not await redis.exists(MODEL_KEY)


async def test_a_large_source_travels_in_parts(redis_url):
    async with aclosing(FleetKeys(Settings(redis=redis_url))) as shared:
        for data in (os.urandom(600_000), os.urandom(2**18), b""):
            await shared.publish("model", data, "1")
            assert await shared.fetch("model") == data


async def test_two_primaries_are_named_and_only_the_first_publishes(
    serve, replica, redis_url, tmp_path
):
    model = newspaper.write_model(tmp_path / "other.npz", [newspaper.CROSSWORD] * 100)
    first = await serve(redis=redis_url)
    second = await serve(redis=redis_url, model=model, data_dir=tmp_path / "second")
    other = await replica(redis_url)
    for one in (first, second):
        await names(one, "more than one primary")
    await offers(other)
    await reaches_the_journal(other, first, "/games")
    assert not [*second.data_dir.glob("journal/*")]


async def test_a_silent_replica_is_named(serve, redis_url, monkeypatch):
    monkeypatch.setattr(members, "MISSING_S", 0)
    main, settings = await serve(redis=redis_url), Settings(redis=redis_url, replica=True)
    async with aclosing(FleetKeys(settings)) as shared:
        await shared.report(members.Report.of_this_process(settings, started=1))
    await names(main, "has not been heard")


async def test_through_a_sentinels_failover(serve, replica, tmp_path):
    with sentinel_group(tmp_path) as (url, master):
        main, other = await serve(redis=url), await replica(url)
        await reaches_the_journal(other, main, "/games")
        master.kill()
        await reaches_the_journal(other, main, "/sport")
        await offers(await replica(url))


async def test_through_a_failover_behind_one_address(serve, replica, tmp_path):
    old, new = ports = [free_port(), free_port()]
    with redis_server(old, "--dir", tmp_path), redis_server(new, "--dir", tmp_path):
        async with one_address(ports) as url:
            main, other = await serve(redis=url), await replica(url)
            await reaches_the_journal(other, main, "/games")
            Redis("127.0.0.1", old).replicaof("127.0.0.1", new)
            ports.reverse()
            await reaches_the_journal(other, main, "/sport")
            await eventually(lambda: Redis("127.0.0.1", new).exists(MODEL_KEY))


async def test_on_a_cluster_with_the_guides_acl_through_the_loss_of_its_node(
    serve, replica, tmp_path
):
    with cluster(tmp_path, replicas=True) as (_, nodes):
        ports = list(nodes)
        holder = ports[Redis("127.0.0.1", ports[0]).cluster("KEYSLOT", MODEL_KEY) * 3 // 16384]
        url = documented_user(sorted(ports, key=lambda port: port == holder), fleet=True)
        main, other = (
            await serve(redis=url.replace("redis", "redis+cluster", 1)),
            await replica(url),
        )
        await offers(other)
        await reaches_the_journal(other, main, "/games")
        nodes[holder].kill()
        await reaches_the_journal(other, main, "/sport")


async def test_the_acl_without_a_fleet_serves_a_lone_proxy_and_is_named_on_a_replica(
    serve, replica, redis_url, patient, caplog
):
    port = int(redis_url.rpartition(":")[2])
    url = documented_user([port])
    main = await serve(redis=url)
    await eventually(lambda: Redis("127.0.0.1", port).acl_log())
    await offers(main)
    assert (await problems(main), caplog.text.count("WARNING")) == ([], 0)
    await names(await replica(url), "the ACL for a fleet")


async def test_the_middleware_can_be_a_replica(serve, redis_url, aiohttp_client, monkeypatch):
    main = await serve(redis=redis_url)

    monkeypatch.setattr("minpath.proxy.fleet.replica._ROUNDS_AT_START", 1000)

    async def home(request):
        return web.Response(body=newspaper.html("/"), content_type="text/html")

    app = web.Application()
    app.router.add_get("/", home)
    middleware.setup(app, redis=redis_url, replica=True)
    reply = await (await aiohttp_client(app)).get("/", headers=PHONE)
    assert newspaper.shortcuts_in(await reply.read()) == FRONT_PAGE_SHORTCUTS
    assert (await main.journal(1))[0]["page"] == "/"


async def test_a_replica_needs_redis(replica):
    with pytest.raises(MinPathError, match="add --redis"):
        await replica(None)
