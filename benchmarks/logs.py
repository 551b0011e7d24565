"""How fast `minpath trails` reads a simulated combined log, against GoAccess.

python -m benchmarks.logs [--lines 5000000] [--no-assets]
"""

import argparse
import heapq
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

SITE = "https://www.example.com"
PAGES = 50_000
START = 1_780_000_000
ARRIVALS = ("-", "-", "https://www.google.com/", "https://news.example.org/item?id={}")
BOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
BROWSERS = (
    "Mozilla/5.0 (Linux; Android 14; SM-A{0}B) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.{1}.0 Mobile Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.{1}.{0} Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_{1} like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.0 Mobile/15E{0} Safari/604.1",
)
Request = tuple[int, str, int, str]  # seconds since arrival, target, status, Referer


def url(page: int) -> str:
    return f"/section-{page % 40}/article-{page}" if page else "/"


def popular(rng: random.Random, count: int) -> int:
    """A number below `count`, by Zipf's law."""
    return int(count ** rng.random()) - 1


def browse(rng: random.Random, assets: bool) -> Iterator[Request]:
    """One visit: clicks along a fixed link graph, with reloads, Back and the odd failure."""
    trail = [popular(rng, PAGES)]
    now, referer = 0, rng.choice(ARRIVALS).format(rng.randrange(10**6))
    tracking = f"?gclid={rng.getrandbits(64):x}" if rng.random() < 0.1 else ""
    files = ["/static/site.css?v=81", "/static/app.js?v=81", "/static/logo.svg", "/favicon.ico"]
    while True:
        target = url(trail[-1]) + tracking
        if rng.random() < 0.02:
            yield now, target, rng.choice((200, 503)), referer
            now += rng.randrange(2, 9)
        yield now, target, 200, referer
        files += [f"/media/{trail[-1]}-{n}.jpg" for n in range(rng.randrange(4))]
        for file in files if assets else ():
            yield now + rng.randrange(2), file, 200, SITE + target
        if rng.random() < 0.25:
            return
        if len(trail) > 1 and rng.random() < 0.15:
            trail.pop()
        now += 3 + int(rng.expovariate(1 / 30))
        referer, tracking, files = SITE + url(trail[-1]), "", []
        trail.append((trail[-1] * 7 + 1 + popular(rng, 20)) % PAGES)


@lru_cache(maxsize=4096)
def clock(seconds: int) -> str:
    return time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(seconds))


def simulated_log(assets: bool) -> Iterator[str]:
    """An endless log in order of time. One client in ten is a bot, and one in ten poses."""
    rng = random.Random(1)
    pending: list[tuple[int, int, str]] = []
    now = number = 0
    while True:
        now += rng.randrange(3)
        address = ".".join(str(rng.randrange(11, 127)) for _ in range(4))
        role, build = rng.random(), popular(rng, 7000)
        agent = BOT if role < 0.1 else rng.choice(BROWSERS).format(100 + build % 100, build // 100)
        for delay, target, status, referer in browse(rng, assets and role >= 0.2):
            line = (
                f'{address} - - [{clock(START + now + delay)}] "GET {target} HTTP/1.1" {status} '
                f'{rng.randrange(90_000)} "{referer}" "{agent}"\n'
            )
            number += 1
            heapq.heappush(pending, (now + delay, number, line))
        while pending and pending[0][0] < now:
            yield heapq.heappop(pending)[2]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(name: str, lines: int, command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    cost = Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )
    print(
        f"{name:<9}{lines:>10,} lines {cost.seconds:6.1f} s {cost.cpu_seconds:6.1f} s of CPU "
        f"{cost.megabytes:6.0f} MB"
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--no-assets", action="store_true", help="pages alone, as behind a CDN")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "access.log")
        costs = []
        for lines in (arguments.lines // 10, arguments.lines):
            with log.open("w") as file:
                file.writelines(islice(simulated_log(not arguments.no_assets), lines))
            command = [sys.executable, "-m", "minpath.cli", "trails", str(log)]
            costs.append(measure("minpath", lines, command))
        command = ["goaccess", str(log), "--log-format=COMBINED", "-o", f"{folder}/report.json"]
        goaccess = measure("GoAccess", arguments.lines, command)
    tenth, whole = costs
    print(f"{goaccess.seconds / whole.seconds:.1f} times as fast as GoAccess")
    print(f"Ten times the lines took {whole.seconds / tenth.seconds:.1f} times as long")


if __name__ == "__main__":
    main()
