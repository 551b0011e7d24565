"""Views a second on one core, for minpath and its peers: `python -m benchmarks.serving [PART]...`

Needs Debian's nginx, wrk, redis-server and python3.11-doc.
"""

import argparse
import gzip
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import Request, urlopen

from benchmarks.serving import docs_site, rig
from benchmarks.serving.crowd import Crowd
from benchmarks.serving.latency import p50_and_p99_ms
from tests.support.browsers import DESKTOP_AGENT, PHONE, PHONE_AGENT
from tests.support.newspaper import BLOCK, TAG
from tests.support.programs import free_port

ORIGINS = {
    # In the head, as a nonce is, so that no long start of the page stays the same.
    "different": "sub_filter <head> '<head><!-- $request_id -->';",
    "static": "",
    "gzipped": "gzip_static on; root {packed};",
}
PASS = (
    'proxy_pass http://site; proxy_http_version 1.1; proxy_set_header Connection "";'
    "proxy_buffers 16 32k; proxy_buffer_size 32k;"
)
WARM_UP_S = 2


class Runner(NamedTuple):
    """A server, what its visitors ask for, and the blocks that they must get."""

    server: rig.Server
    blocks: str = "none"  # or "all", or "due" for those that the model gives, or "any"
    asks: str = "page"
    agent: str = PHONE_AGENT


class Bench:
    def __init__(self, folder, model, redis_port, options):
        self.folder, self.model, self.options = folder, model, options
        self.crowd = Crowd(folder, model)
        self._redis = f"redis://127.0.0.1:{redis_port}"

    def origin(self, kind):
        directives = ORIGINS[kind].format(packed=self.folder / "packed")
        return docs_site.origin(self.folder, f"location / {{ {directives} }}")

    def minpath(self, origin, *options):
        return rig.proxy(self.folder, origin.port, self.model, "--redis", self._redis, *options)

    def other_build(self, origin):
        """With a model that it trained itself, on the same walks."""
        command, kept = [self.options.against], self.options.model
        path = (kept or self.model).with_suffix(".other.npz")
        model = docs_site.model(self.folder, path, command)
        redis = ("--redis", self._redis, "--redis-prefix", "other")
        return rig.proxy(self.folder, origin.port, model, *redis, minpath=command)

    def nginx(self, origin, directives=""):
        location = f"location / {{ {PASS} {directives} }}"
        return rig.nginx(self.folder, rig.SUBJECT, location, origin.port)

    def compare(self, title, runners):
        """Run them in turn, round after round. Ratios are the first one's rate over each one's."""
        rounds = {name: [] for name in runners}
        self.crowd.new_walks()
        for runner in runners.values():
            self.crowd.visit(runner.server, WARM_UP_S, runner.asks, runner.agent)
        for _ in range(self.options.rounds):
            self.crowd.new_walks()
            for name, runner in runners.items():
                done = self.crowd.visit(
                    runner.server, self.options.seconds, runner.asks, runner.agent
                )
                self._check_blocks(name, runner, done)
                rounds[name].append(done)
        _print_table(title, rounds)

    def _check_blocks(self, name, runner, done):
        views = sum(done.views)
        if runner.blocks == "any":
            return
        if runner.blocks == "due":
            due = self.crowd.blocks_due(done.views)
        else:
            due = views if runner.blocks == "all" else 0
        # A page does not wait for a late Redis, and its block may then differ.
        assert abs(done.blocks - due) <= 0.02 * views, f"{name}: {done.blocks} blocks, not {due}"


def _print_table(title, rounds):
    print(
        f"\n{title}\n{'':24} views/s  ratio (least, most)  CPU µs  ratio   bytes  blocks  decoded"
    )
    first = next(iter(rounds.values()))
    for name, own in rounds.items():
        pairs = list(zip(first, own, strict=True))
        ratios = sorted(a.rate / b.rate for a, b in pairs)
        views = sum(sum(one.views) for one in own)
        print(
            f"{name:24}{median(one.rate for one in own):8,.0f}"
            f"{median(ratios):7.2f}  ({ratios[0]:.2f}, {ratios[-1]:.2f}) "
            f"{median(one.cpu_us for one in own):8.0f}"
            f"{median(b.cpu_us / a.cpu_us for a, b in pairs):7.2f}"
            f"{sum(one.bytes for one in own) / views:8,.0f}"
            f"{sum(one.blocks for one in own) / views:8.0%}"
            f"{sum(one.decoded for one in own):9,}",
            flush=True,
        )


def _addition(ours):
    """A tag and a block of minpath's, quoted for nginx."""
    for page in docs_site.pages():
        with urlopen(Request(f"http://127.0.0.1:{ours.port}{page}", headers=PHONE)) as reply:
            html = reply.read()
        if block := BLOCK.search(html):
            return (TAG.search(html)[0] + block[0]).decode().replace("'", '"')
    raise AssertionError("no page has a block")


def walk(bench):
    for kind in bench.options.origins:
        with ExitStack() as stack:
            origin = stack.enter_context(bench.origin(kind))
            ours = stack.enter_context(bench.minpath(origin))
            # nginx gets the cheapest edit: one, early in the page, after which it stops looking.
            # sub_filter cannot read gzip, so it asks the origin for plain text.
            edit = f"sub_filter </head> '{_addition(ours)}</head>';"
            edit += "gzip on; proxy_set_header Accept-Encoding '';"
            nginx = stack.enter_context(bench.nginx(origin, edit))
            runners = {"minpath": Runner(ours, "due"), "nginx": Runner(nginx, "all")}
            if bench.options.against:
                other = stack.enter_context(bench.other_build(origin))
                runners["the other build"] = Runner(other, "any")
            bench.compare(f"The walk, origin: {kind}", runners)
            print(f"minpath's memory: {ours.megabytes('VmHWM'):.0f} MB at its peak")


def deliveries(bench):
    with ExitStack() as stack:
        origin = stack.enter_context(bench.origin("gzipped"))
        inline, plain, script = (
            stack.enter_context(bench.minpath(origin, "--delivery", name))
            for name in ("inline", "plain", "script")
        )
        runners = {
            "inline": Runner(inline, "due"),
            "plain": Runner(plain, "due"),
            "script: page and report": Runner(script, "due", "both"),
            "script: report alone": Runner(script, "due", "report"),
        }
        bench.compare("A whole view in each delivery, origin: gzipped", runners)


def forwarding(bench):
    with ExitStack() as stack:
        origin, port = stack.enter_context(bench.origin("static")), free_port()
        minimal = [sys.executable, Path(__file__).with_name("minimal_proxy.py"), port, origin.port]
        servers = {
            "minpath": bench.minpath(origin),
            "nginx": bench.nginx(origin),
            "minimal aiohttp": rig.pinned(rig.SUBJECT, minimal, port),
        }
        runners = {
            name: Runner(stack.enter_context(server), agent=DESKTOP_AGENT)
            for name, server in servers.items()
        }
        bench.compare("Desktops on the same walks, whose pages are only forwarded", runners)


def latency(bench):
    """The top rate is taken anew in each round, since a shared machine's speed drifts."""
    rounds, seconds = [], bench.options.seconds
    with bench.origin("static") as origin, bench.minpath(origin) as ours:
        for _ in range(bench.options.rounds):
            bench.crowd.new_walks()
            load = (bench.crowd.visit(ours, seconds).rate / 2, seconds)
            rounds.append((*p50_and_p99_ms(ours.port, *load), *p50_and_p99_ms(origin.port, *load)))
    added = sorted(p99 - origin_p99 for _, p99, _, origin_p99 in rounds)
    medians = [f"{median(column):.1f}" for column in zip(*rounds, strict=True)]
    print("\nThe walk at half the top rate, in ms")
    print("p50 {} and p99 {}; the origin alone {} and {}".format(*medians))
    print(f"Added at p99: {median(added):.1f} ({added[0]:.1f} to {added[-1]:.1f})", flush=True)


PARTS = {part.__name__: part for part in (walk, deliveries, forwarding, latency)}


def pack(folder):
    """Pages compressed beforehand, so that the origin's own gzip is not what limits the rate."""
    shutil.copytree(docs_site.ROOT, packed := folder / "packed", True, copy_function=os.symlink)
    for page in docs_site.pages():
        Path(f"{packed}{page}.gz").write_bytes(gzip.compress(docs_site.read(page), 6))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, default="walk")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--origins", nargs="+", choices=ORIGINS, default=list(ORIGINS))
    parser.add_argument("--model", type=Path, help="where to keep the model for the next run")
    parser.add_argument("--against", help="the minpath command of another build, for the walk")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, rig.redis(free_port()) as redis:
        folder = Path(name)
        model = docs_site.model(folder, options.model)
        pack(folder)
        bench = Bench(folder, model, redis.port, options)
        for part in ["walk"] if options.parts == "walk" else options.parts:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
