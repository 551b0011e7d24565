"""The servers that are compared, and the rounds in which they take turns."""

import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.serving import docs_site, rig
from benchmarks.serving.crowd import Crowd
from tests.support.browsers import PHONE_AGENT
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

    def other_build(self, origin, *options):
        options = ("--redis", self._redis, "--redis-prefix", "other", *options)
        command = [self.options.against]
        return rig.proxy(self.folder, origin.port, self._other_model(), *options, minpath=command)

    def _other_model(self):
        """The other build trains its own, on the same walks."""
        path = (self.options.model or self.model).with_suffix(".other.npz")
        return docs_site.model(self.folder, path, [self.options.against])

    def application(self, middleware=True, other_build=False):
        python = Path(self.options.against).with_name("python") if other_build else sys.executable
        model = self._other_model() if other_build else self.model
        data, port = tempfile.mkdtemp(dir=self.folder), free_port()
        settings = [f"model={model}", f"redis={self._redis}", f"data_dir={data}"] * middleware
        command = [python, Path(__file__).with_name("application.py"), port, docs_site.ROOT]
        return rig.pinned(rig.SUBJECT, [*command, *settings], port)

    def nginx(self, origin, directives=""):
        location = f"location / {{ {PASS} {directives} }}"
        return rig.nginx(self.folder, rig.SUBJECT, location, origin.port)

    def compare(self, title, runners, files=()):
        """Run them in turn, round after round. Ratios are the first one's rate over each one's."""
        rounds = {name: [] for name in runners}
        self.crowd.new_walks(files=files)
        for runner in runners.values():
            self.crowd.visit(runner.server, WARM_UP_S, runner.asks, runner.agent)
        for _ in range(self.options.rounds):
            self.crowd.new_walks(files=files)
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
        f"\n{title}\n{'':24} views/s  ratio (least, most)  CPU µs  ratio     bytes  blocks  decoded"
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
            f"{sum(one.bytes for one in own) / views:10,.0f}"
            f"{sum(one.blocks for one in own) / views:8.0%}"
            f"{sum(one.decoded for one in own):9,}",
            flush=True,
        )
