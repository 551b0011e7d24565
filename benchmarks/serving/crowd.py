"""Visitors who walk over the docs, and the checks of what they were sent."""

import gzip
import random
import re
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.serving import docs_site
from benchmarks.serving.rig import CONNECTIONS, HELPERS
from minpath.models.offers.model_file import load_model
from minpath.models.offers.selection import select
from minpath.proxy.settings import Settings
from tests.support.browsers import PHONE_AGENT
from tests.support.newspaper import BLOCK, TAG
from tests.support.programs import program

WALKS = 250  # for each connection in each round; it starts over if it gets through them

_SCRIPT = Path(__file__).with_name("visitors.lua")
_DEFAULTS = Settings()
_POLICY = _DEFAULTS.policy
_NONCE = re.compile(rb"<!-- [0-9a-f]{32} -->")


class Round(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the server
    views: list[int]  # on each connection
    blocks: int
    bytes: int
    decoded: int  # the pages that were compared with the origin's

    @property
    def rate(self):
        return sum(self.views) / self.seconds

    @property
    def cpu_us(self):
        return self.cpu_seconds / sum(self.views) * 1e6


class Crowd:
    """Every server in a round gets the same walks, and no round repeats another's."""

    def __init__(self, folder, model):
        self._folder, self._model = Path(tempfile.mkdtemp(dir=folder)), load_model(model)
        self._rng = random.Random(1)
        self.new_walks()

    def new_walks(self, most_views=None, files=()):
        """With `files`, each visitor asks for those instead."""
        self._walks = [
            [files or walk[:most_views] for walk in docs_site.walks(WALKS, self._rng)]
            for _ in range(CONNECTIONS)
        ]
        for number, own in enumerate(self._walks):
            lines = (" ".join(f"{page} {docs_site.size(page)}" for page in walk) for walk in own)
            (self._folder / f"walks.{number}").write_text("\n".join(lines))

    def visit(self, server, seconds, asks="page", agent=PHONE_AGENT):
        """Fails unless each reply is a 200 of the right length, and each sample is whole."""
        options = f"-t {CONNECTIONS} -c {CONNECTIONS} -d {seconds} --timeout 10 -s".split()
        command = [program("wrk"), *options, _SCRIPT, f"http://127.0.0.1:{server.port}/"]
        command = ["taskset", "--cpu-list", HELPERS, *command, "--", self._folder, agent, asks]
        cpu = server.cpu_seconds()
        printed = subprocess.check_output(list(map(str, command)), text=True)
        cpu = server.cpu_seconds() - cpu
        (took, failed), *threads = map(str.split, printed.splitlines()[-CONNECTIONS - 1 :])
        views, blocks, sizes, wrong = zip(*(map(int, thread) for thread in threads), strict=True)
        assert not int(failed) + sum(wrong), f"{failed} requests failed, {sum(wrong)} were wrong"
        return Round(float(took), cpu, views, sum(blocks), sum(sizes), self._check_samples())

    def _check_samples(self):
        checked = 0
        for path in self._folder.glob("samples.*"):
            with path.open("rb") as samples:
                while line := samples.readline():
                    page, size = line.decode().split()
                    body = samples.read(int(size))
                    html = gzip.decompress(body) if body.startswith(b"\x1f") else body
                    html = _NONCE.sub(b"", TAG.sub(b"", BLOCK.sub(b"", html, 1), 1), 1)
                    assert html == docs_site.read(page), f"{page} is not the origin's"
                    checked += 1
        return checked

    def blocks_due(self, views):
        """How many blocks the model gives on these many views of each connection's walks."""
        return sum(
            sum(islice((due for walk in cycle(own) for due in self._due(walk)), count))
            for own, count in zip(self._walks, views, strict=True)
        )

    def _due(self, walk):
        trail, shown = [], set()
        for page in map(self._model.catalog.canonical, walk):
            trail.append(page)
            offers, _ = select(self._model, trail, _DEFAULTS.shortcuts, _POLICY, shown=shown)
            shown.update(offer.page for offer in offers)
            yield bool(offers)
