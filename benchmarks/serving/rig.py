"""Servers pinned to a core, and ways to measure them."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from tests.support import programs
from tests.support.programs import MINPATH, free_port, program, running

# The proxy under test has one core. The client, the origin and Redis share another.
HELPERS, SUBJECT = (sorted(os.sched_getaffinity(0)) * 2)[:2]
CONNECTIONS = 32


class Server(NamedTuple):
    port: int
    process: subprocess.Popen
    admin_port: int = 0

    def megabytes(self, figure="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{figure}:")[2].split()[0]) / 1024

    def cpu_seconds(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def count(self, title):
        with urlopen(f"http://127.0.0.1:{self.admin_port}/status.json") as status:
            return json.load(status)["counts"][title]


@contextmanager
def pinned(core, command, port):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with running(["taskset", "--cpu-list", core, *command], port, **quiet) as process:
        yield Server(port, process)


@contextmanager
def nginx(folder, core, directives, upstream_port=None):
    port = free_port()
    config = (
        "log_not_found off; keepalive_requests 1000000; types { text/html html; text/css css; }"
    )
    config += f"server {{ listen 127.0.0.1:{port}; {directives} }}"
    if upstream_port:
        config += f"upstream site {{ server 127.0.0.1:{upstream_port}; keepalive 64; }}"
    own = Path(tempfile.mkdtemp(dir=folder))
    with programs.nginx(own, config, port, ["taskset", "--cpu-list", core]) as process:
        yield Server(port, process)


def redis(port):
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    return pinned(HELPERS, command, port)


@contextmanager
def proxy(folder, origin_port, model, *options, minpath=MINPATH):
    """minpath with its defaults: the journal and metrics are on."""
    port, admin = free_port(), free_port()
    command = [*minpath, "serve", "--origin", f"http://127.0.0.1:{origin_port}", "--model", model]
    places = ("--listen", port, "--admin-listen", admin, "--data-dir", tempfile.mkdtemp(dir=folder))
    with pinned(SUBJECT, [*command, *places, *options], port) as server:
        server = server._replace(admin_port=admin)
        server.count("Blocks added")  # answers once it is up
        yield server
