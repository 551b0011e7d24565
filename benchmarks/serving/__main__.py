"""Requests a second on one core, for minpath and its peers: `python -m benchmarks.serving`.

Needs Debian's nginx, wrk, redis-server and python3.11-doc. mitmproxy joins in if `mitmdump` is on
the PATH.
"""

import argparse
import gzip
import os
import re
import shutil
import sys
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

from benchmarks.serving import docs_site, rig
from benchmarks.serving.docs_site import ASSET, LARGE, SMALL
from benchmarks.serving.latency import p50_and_p99_ms
from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import BLOCK
from tests.support.programs import free_port

HERE = Path(__file__).parent
PHONES = 10_000
PASS = 'proxy_pass http://site; proxy_http_version 1.1; proxy_set_header Connection "";'
ORIGINS = {
    "static": "",
    "gzipping": "gzip_static on; root {packed};",
    "dynamic": "sub_filter </html> '</html><!-- $request_id -->';",
}
rounds_so_far = count(1)


def get(server, target, headers):
    """The body as sent, and as decoded."""
    url = f"http://127.0.0.1:{server.port}{target}"
    with urlopen(Request(url, headers=headers | {"Accept-Encoding": "gzip"})) as reply:
        body = reply.read()
        return body, gzip.decompress(body) if reply.headers["Content-Encoding"] else body


def verified_size(server, target, headers, edits):
    sent, page = get(server, target, headers)
    rest, blocks = BLOCK.subn(b"", re.sub(rb"<!-- [0-9a-f]{32} -->", b"", page))
    assert rest == (docs_site.ROOT / target[1:]).read_bytes(), "the page is not the origin's"
    assert blocks == edits, "the block is missing or unwanted"
    return len(sent)


def start_peers(stack, folder, origin, block):
    """By name: the server, and whether it edits phones' pages."""
    # sub_filter cannot read gzip, so nginx has to ask the origin for plain text.
    edit = f"gzip on; proxy_set_header Accept-Encoding ''; sub_filter <body> '<body>{block}';"
    peers = {
        name: (stack.enter_context(rig.nginx(folder, rig.SUBJECT, location, origin.port)), edits)
        for name, location, edits in (
            ("nginx sub_filter + gzip", f"location / {{ {PASS} {edit} }}", True),
            ("nginx, plain", f"location / {{ {PASS} }}", False),
        )
    }
    port = free_port()
    command = [sys.executable, HERE / "minimal_proxy.py", port, origin.port]
    peers["minimal aiohttp"] = stack.enter_context(rig.pinned(rig.SUBJECT, command, port)), False
    if mitmdump := shutil.which("mitmdump"):
        os.environ["BENCHMARK_BLOCK"], port = block, free_port()
        command = [mitmdump, "-q", "-s", HERE / "mitm_addon.py", "--set", f"confdir={folder}"]
        command += ["--mode", f"reverse:http://127.0.0.1:{origin.port}@127.0.0.1:{port}"]
        peers["mitmproxy add-on"] = (
            stack.enter_context(rig.pinned(rig.SUBJECT, command, port)),
            True,
        )
    return peers


def compare(title, servers, target, phones, options):
    """Run the servers in turn, round after round."""
    headers, rates = PHONE if phones else DESKTOP, {name: [] for name in servers}
    ours = servers["minpath"][0]
    for _ in range(options.rounds):
        for name, (server, _) in servers.items():
            blocks = ours.count("Blocks added")
            load = rig.wrk(server.port, target, options.seconds, phones, next(rounds_so_far))
            assert not load.failed, f"{name} failed {load.failed} requests"
            if server is ours and phones:
                assert ours.count("Blocks added") - blocks >= load.requests, "pages lacked a block"
            rates[name].append(load.requests / load.seconds)
    print(f"\n{title}\n{'':26}{'requests/s':>11}{'minpath/it':>12}{'bytes':>9}")
    for name, (server, edits) in servers.items():
        ratio = median(a / b for a, b in zip(rates["minpath"], rates[name], strict=True))
        size = verified_size(server, target, headers, edits and bool(phones))
        print(f"{name:26}{median(rates[name]):11,.0f}{ratio:12.2f}{size:9,}", flush=True)


def at_half_rate(ours, origin, options):
    """The top rate is taken anew in each round, since a shared machine's speed drifts."""
    rounds = []
    for _ in range(options.rounds):
        top = rig.wrk(ours.port, LARGE, options.seconds, PHONES, next(rounds_so_far))
        load = (LARGE, top.requests / top.seconds / 2, options.seconds)
        rounds.append((*p50_and_p99_ms(ours.port, *load), *p50_and_p99_ms(origin.port, *load)))
    added = sorted(p99 - origin_p99 for _, p99, _, origin_p99 in rounds)
    medians = [f"{median(column):.1f}" for column in zip(*rounds, strict=True)]
    print(f"\nPhones, {LARGE}, at half the top rate, in ms")
    print("p50 {} and p99 {}; the origin alone {} and {}".format(*medians))
    print(f"Added at p99: {median(added):.1f} ({added[0]:.1f} to {added[-1]:.1f})", flush=True)


def run(kind, folder, model, redis_port, options):
    with ExitStack() as stack:
        directives = f"location / {{ {ORIGINS[kind].format(packed=folder / 'packed')} }}"
        origin = stack.enter_context(docs_site.origin(folder, directives))
        redis = ("--redis", f"redis://127.0.0.1:{redis_port}")
        ours = stack.enter_context(rig.proxy(folder, origin.port, model, *redis))
        block = BLOCK.search(get(ours, LARGE, PHONE)[1])[0].decode().replace("'", '"')
        servers = {"minpath": (ours, True)} | start_peers(stack, folder, origin, block)
        if kind != "static":
            servers = dict(list(servers.items())[:2])
        for target in (LARGE, SMALL):
            compare(f"Phones, {target}, {kind} origin", servers, target, PHONES, options)
        if kind != "static":
            return
        passing = {name: servers[name] for name in ("minpath", "nginx, plain", "minimal aiohttp")}
        for target in (LARGE, ASSET):
            compare(f"Desktops, {target}", passing, target, 0, options)
        at_half_rate(ours, origin, options)


def pack(folder):
    """Pages compressed beforehand, so that the origin's own gzip is not what limits the rate."""
    shutil.copytree(docs_site.ROOT, packed := folder / "packed", True, copy_function=os.symlink)
    for page in (packed / LARGE[1:], packed / SMALL[1:]):
        page.with_suffix(".html.gz").write_bytes(gzip.compress(page.read_bytes(), 6))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--origins", nargs="+", choices=ORIGINS, default=list(ORIGINS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, rig.redis(free_port()) as redis:
        folder = Path(name)
        with docs_site.origin(folder) as origin:
            model = docs_site.train(folder, origin.port)
        pack(folder)
        for kind in options.origins:
            run(kind, folder, model, redis.port, options)


main()
