"""Latency at a fixed rate, which wrk cannot hold."""

import asyncio
import os
import re
import secrets
import time
from statistics import quantiles

import uvloop

from benchmarks.serving.rig import HELPERS
from tests.support.browsers import PHONE
from tests.support.peers import head

CONNECTIONS = 64
VIEWS = 5  # by each phone


def p50_and_p99_ms(port, target, rate, seconds):
    """Each is counted from when its request was due, so a stall cannot hide its own victims."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {HELPERS})
    try:
        percentiles = quantiles(uvloop.run(_measure(port, target, rate, seconds)), n=100)
    finally:
        os.sched_setaffinity(0, cores)
    return percentiles[49] * 1000, percentiles[98] * 1000


async def _measure(port, target, rate, seconds):
    start, latencies, run = time.perf_counter() + 0.2, [], secrets.token_hex(4)

    async def phone(first):
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
        for number in range(first, int(rate * seconds), CONNECTIONS):
            due = start + number / rate
            cookie = f"minpath={run}{number // VIEWS:014}"
            headers = PHONE | {"Host": "localhost", "Accept-Encoding": "gzip", "Cookie": cookie}
            await asyncio.sleep(due - time.perf_counter())
            due = min(due, time.perf_counter())  # timers round to the millisecond
            writer.write(head(f"GET {target} HTTP/1.1", headers))
            length = re.search(rb"Content-Length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            await reader.readexactly(int(length[1]))
            latencies.append(time.perf_counter() - due)
        writer.close()

    await asyncio.gather(*map(phone, range(CONNECTIONS)))
    return latencies
