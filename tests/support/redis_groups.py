"""A real Redis cluster, a Sentinel group and a hosted pair, on loopback."""

import asyncio
import re
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from redis import Redis

from tests.support.programs import free_port, program, redis_server, running, wait_until

SLOTS = 16384
GUIDE = Path(__file__).parents[2] / "docs/reference/deployment.md"


def documented_user(ports, without=(), fleet=False):
    """Empties the servers, and gives the URL of a user with the guide's ACL."""
    alone, more = re.findall(r"^ACL SETUSER minpath (.*)", GUIDE.read_text(), re.MULTILINE)
    rules = [rule for rule in f"{alone} {more if fleet else ''}".split() if rule not in without]
    for port in ports:
        with Redis("127.0.0.1", port) as node:
            if node.info()["role"] == "master":
                node.flushall()
            node.execute_command("ACL", "SETUSER", "minpath", "reset", *rules)
    return f"redis://minpath:PASSWORD@127.0.0.1:{ports[0]}/0"


@contextmanager
def cluster(folder, replicas=False):
    """Three masters. Gives the URL, and the processes by port, masters first."""
    nodes, buses = {}, {}
    with ExitStack() as stack:
        for _ in range(6 if replicas else 3):
            port, bus = free_port(), free_port()
            buses[port] = bus
            nodes[port] = stack.enter_context(
                redis_server(
                    port,
                    *("--dir", folder, "--dbfilename", f"{port}.rdb", "--cluster-enabled", "yes"),
                    *("--cluster-port", bus, "--cluster-config-file", f"{port}.conf"),
                    *("--cluster-node-timeout", 1000, "--cluster-require-full-coverage", "no"),
                    *("--repl-diskless-sync-delay", 0),
                )
            )
        clients = [stack.enter_context(Redis("127.0.0.1", port)) for port in nodes]
        for number, master in enumerate(clients[:3]):
            first, after = number * SLOTS // 3, (number + 1) * SLOTS // 3
            master.execute_command("CLUSTER ADDSLOTSRANGE", first, after - 1)
        for port in list(nodes)[1:]:
            clients[0].execute_command("CLUSTER MEET", "127.0.0.1", port, buses[port])

        def formed(client):
            info = client.execute_command("CLUSTER INFO")
            facts = (
                info["cluster_state"],
                int(info["cluster_slots_ok"]),
                int(info["cluster_known_nodes"]),
            )
            return facts == ("ok", SLOTS, len(nodes))

        wait_until(lambda: all(map(formed, clients)))
        for master, replica in zip(clients, clients[3:], strict=False):
            replica.execute_command("CLUSTER REPLICATE", master.execute_command("CLUSTER MYID"))
            wait_until(lambda replica=replica: replica.info().get("master_link_status") == "up")
        yield "redis+cluster://" + ",".join(f"127.0.0.1:{port}" for port in nodes), nodes


@contextmanager
def sentinel_group(folder):
    """A master with a password, its replica, and a sentinel with an ACL user.

    Gives the URL and the master.
    """
    master, replica, sentinel = free_port(), free_port(), free_port()
    options = ("--dir", folder, "--requirepass", "secret", "--masterauth", "secret")
    config = folder / "sentinel.conf"
    config.write_text(
        f"bind 127.0.0.1\nport {sentinel}\nlogfile /dev/null\n"
        f"sentinel monitor main 127.0.0.1 {master} 1\nsentinel auth-pass main secret\n"
        "sentinel down-after-milliseconds main 500\nsentinel failover-timeout main 2000\n"
        "user default on >admin +@all &*\nuser proxy on >a+b +sentinel|masters\n"
    )
    with (
        redis_server(master, *options, "--repl-diskless-sync-delay", 0) as process,
        redis_server(replica, *options, "--replicaof", "127.0.0.1", master),
        Redis("127.0.0.1", replica, password="secret") as follower,
        Redis("127.0.0.1", sentinel, password="admin") as watcher,
    ):
        wait_until(lambda: follower.info()["master_link_status"] == "up")
        with running([program("redis-server"), config, "--sentinel"], sentinel):
            wait_until(
                lambda: [
                    r
                    for r in watcher.sentinel_slaves("main")
                    if r.get("master-link-status") == "ok"
                ]
            )
            login = "sentinel_username=proxy&sentinel_password=a+b"
            yield f"redis+sentinel://:secret@127.0.0.1:{sentinel}/main?{login}", process


@asynccontextmanager
async def one_address(ports):
    """A hosted Redis's name: a new connection goes to `ports[0]`, and an open one stays put."""

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def join(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", ports[0])
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    server = await asyncio.start_server(join, "127.0.0.1", 0)
    try:
        yield f"redis://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
