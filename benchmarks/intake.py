"""What a primary spends on each view that its replicas send, and what a waiting view costs Redis.

    python -m benchmarks.intake [--visits 25000] [--batch 36]

A real primary is stopped while an hour of simulated views gathers in Redis. It then drains them,
and its upkeep counts them. Times are CPU times, from /proc.
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
import zlib
from contextlib import aclosing
from http.server import ThreadingHTTPServer
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import polars as pl
from redis import Redis

from benchmarks.journal import Origin, journal, views
from minpath.proxy.fleet.keys import FleetKeys
from minpath.proxy.settings import Settings
from minpath.training.retraining.folder import DataFolder
from tests.support.programs import MINPATH, free_port, redis_server, running, wait_until

PAGES = 1000
VIEWS_A_DAY = 5_000_000  # of a million visitors
PEAK = 5  # times the mean


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def last_hour(visits: int) -> list[bytes]:
    rows = views(0, visits, pages=PAGES)
    start = pl.col("time").min().over("who")
    moved = time.time() - 3600 + start % 3000 + (pl.col("time") - start)
    lines = journal(rows.with_columns(time=moved).sort("time")).write_ndjson()
    return lines.encode().splitlines(keepends=True)


async def send(url: str, lines: list[bytes], batch: int) -> None:
    async with aclosing(FleetKeys(Settings(redis=url))) as keys:
        for start in range(0, len(lines), batch):
            assert await keys.add_lines(zlib.compress(b"".join(lines[start : start + batch])))


def status(port: int) -> dict:
    time.sleep(0.5)
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/status.json") as reply:
        return json.load(reply)


def measure(folder: DataFolder, origin: str, lines: list[bytes], batch: int) -> None:
    port, admin = free_port(), free_port()
    url = f"redis://127.0.0.1:{port}"
    command = [*MINPATH, "serve", "--origin", origin, "--data-dir", folder.path, "--redis", url]
    command += ["--listen", free_port(), "--admin-listen", admin]
    with redis_server(port) as redis, running(command, admin) as primary:
        wait_until(lambda: status(admin)["pages_with_blocks"] is not None, 600)
        tasks = Path(f"/proc/{primary.pid}/task").glob("*/children")
        (upkeep,) = (int(pid) for task in tasks for pid in task.read_text().split())
        pids = {"Sending, on replicas": os.getpid(), "Redis": redis.pid}
        pids |= {"Draining, on the primary": primary.pid, "Counting, in its upkeep": upkeep}

        primary.send_signal(signal.SIGSTOP)
        client, before = Redis("127.0.0.1", port), {name: cpu_s(pid) for name, pid in pids.items()}
        empty = client.info()["used_memory"]
        asyncio.run(send(url, lines, batch))
        size = (client.info()["used_memory"] - empty) / len(lines)
        primary.send_signal(signal.SIGCONT)
        wait_until(
            lambda: (status(admin)["journal"] or {}).get("views", 0) > 0.99 * len(lines), 900
        )
        spent = {name: (cpu_s(pid) - before[name]) / len(lines) for name, pid in pids.items()}

    written = b"".join(path.read_bytes() for path in sorted(folder.journal.iterdir()))
    assert written == b"".join(lines)
    print(f"{len(lines):,} views in batches of {batch}")
    for name, seconds in spent.items():
        print(f"{name}: {seconds * 1e6:.1f} µs a view")
    on_primary, mean = sum(list(spent.values())[2:]), VIEWS_A_DAY / 86400
    print(f"One core of the primary takes in {1 / on_primary:,.0f} views a second")
    print(
        f"A waiting view takes {size:.0f} bytes in Redis, and {len(written) / len(lines):.0f} after"
    )
    for name, rate in (("mean", mean), ("peak", PEAK * mean)):
        print(
            f"A million visitors a day, {name}: {rate * on_primary:.3f} cores, "
            f"and {rate * 3600 * size / 1e6:.0f} MB for an hour without the primary"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=25_000)
    parser.add_argument("--batch", type=int, default=36, help="a worker's lines in 0.25 s")
    arguments = parser.parse_args()
    Origin.pages = PAGES
    server = ThreadingHTTPServer(("127.0.0.1", 0), Origin)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    origin = f"http://127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as name:
        folder, past = DataFolder(Path(name, "data")), Path(name, "past.jsonl")
        folder.create()
        journal(views(1, 3000, pages=PAGES)).write_ndjson(past)
        train = [*MINPATH, "train", past, "--origin", origin, "--output", folder.model]
        subprocess.run(train, check=True, capture_output=True)
        folder.hold.touch()  # so that it does not train again
        measure(folder, origin, last_hour(arguments.visits), arguments.batch)


if __name__ == "__main__":
    main()
