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
from urllib.request import Request, urlopen

from benchmarks.serving import docs_site, rig
from benchmarks.serving.bench import ORIGINS, Bench, Runner
from benchmarks.serving.latency import p50_and_p99_ms
from tests.support.browsers import DESKTOP_AGENT, PHONE
from tests.support.newspaper import BLOCK, TAG
from tests.support.programs import free_port

ASSETS = [f"/_static/{name}" for name in ("basic.css", "doctools.js", "py.svg", "og-image.png")]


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
        if bench.options.against:
            other = stack.enter_context(bench.other_build(origin, "--delivery", "script"))
            runners["the other build: report"] = Runner(other, "any", "report")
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
        if bench.options.against:
            servers["the other build"] = bench.other_build(origin)
        started = {name: stack.enter_context(server) for name, server in servers.items()}
        runners = {name: Runner(server, agent=DESKTOP_AGENT) for name, server in started.items()}
        bench.compare("Desktops on the same walks, whose pages are only forwarded", runners)
        runners = {name: Runner(server, asks="file") for name, server in started.items()}
        bench.compare("Phones' assets", runners, ASSETS)
        bench.compare("A download of 3.6 MB", runners, ["/searchindex.js"])


def middleware(bench):
    with ExitStack() as stack:
        runners = {
            "with the middleware": Runner(stack.enter_context(bench.application()), "due"),
            "without": Runner(stack.enter_context(bench.application(middleware=False))),
        }
        if bench.options.against:
            other = stack.enter_context(bench.application(other_build=True))
            runners["the other build"] = Runner(other, "any")
        bench.compare("The walk, in an aiohttp application whose pages differ", runners)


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


PARTS = {part.__name__: part for part in (walk, deliveries, forwarding, middleware, latency)}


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
    parser.add_argument(
        "--against", help="the minpath command of another build, to run beside this one"
    )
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
