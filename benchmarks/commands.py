"""Each command, start-up and each admin page, on a simulated site with a journal.

    python -m benchmarks.commands [--pages 200] [--visits 2000] [--minpath PROGRAM]

An admin page's stall is the longest that a request for /healthz waited meanwhile, which is how long
the page kept the worker from visitors.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import ThreadingHTTPServer
from pathlib import Path

import polars as pl

from benchmarks.journal import Origin, journal, views
from benchmarks.logs import START
from benchmarks.models import heading, row
from benchmarks.serving.rig import Server
from tests.support.programs import MINPATH, free_port, running, wait_until

DAYS = 4
ADMIN_PAGES = (
    *("/metrics", "/status.json", "/", "/why?page=/", "/shortcuts", "/shortcuts?q=7"),
    *("/destinations", "/choices", "/change?kind=pin", "/preview", "/report"),
)
RUNS = 3  # of each admin page, of which the quickest counts
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def write_journal(folder: Path, pages: int, visits: int) -> None:
    """It ends yesterday, so that the proxy keeps it."""
    folder.mkdir(parents=True)
    first = (time.time() // 86_400 - DAYS - 1) * 86_400
    for day in range(DAYS):
        rows = journal(views(day, visits // DAYS, pages=pages))
        name = time.strftime("%F.jsonl", time.gmtime(first + day * 86_400))
        rows.with_columns(pl.col("time") + first - START).write_ndjson(folder / name)


def get(port: int, path: str) -> bytes | None:
    """None unless the reply is 200."""
    connection = HTTPConnection("127.0.0.1", port)
    with suppress(ConnectionError):
        connection.request("GET", path, headers={"Accept": "text/html"})
        with connection.getresponse() as reply:
            return reply.read() if reply.status == 200 else None
    return None


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@contextmanager
def started(name: str, command: list):
    """A server, from its first answer."""
    port, admin, start = free_port(), free_port(), time.perf_counter()
    with running([*command, "--listen", port, "--admin-listen", admin], port, **QUIET) as process:
        wait_until(lambda: get(port, "/"))
        server = Server(port, process, admin)
        row(name, f"{time.perf_counter() - start:.1f}", f"{server.cpu_seconds():.1f}")
        yield server


def is_idle(server: Server) -> bool:
    """Whether the upkeep has published the list, and the report with its charts."""
    time.sleep(1)
    listed = json.loads(get(server.admin_port, "/shortcuts.json"))["complete"]
    return listed and b"<svg" in (get(server.admin_port, "/report") or b"")


def page_cost(server: Server, path: str, pool: ThreadPoolExecutor) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the stall."""
    start, cpu = time.perf_counter(), server.cpu_seconds()
    get(server.admin_port, path)
    seconds, cpu, stall = time.perf_counter() - start, server.cpu_seconds() - cpu, 0.0
    page = pool.submit(get, server.admin_port, path)
    while not (stall and page.done()):
        start = time.perf_counter()
        get(server.admin_port, "/healthz")
        stall = max(stall, time.perf_counter() - start)
    return seconds, cpu, stall


def time_admin_pages(server: Server) -> None:
    wait_until(lambda: is_idle(server), seconds=1800)
    heading("Admin page", "ms", "CPU, ms", "Stall, ms")
    with ThreadPoolExecutor(1) as pool:
        for path in filter(lambda path: get(server.admin_port, path), ADMIN_PAGES):
            costs = zip(*(page_cost(server, path, pool) for _ in range(RUNS)), strict=True)
            row(f"`{path}`", *(f"{1000 * min(runs):,.0f}" for runs in costs))


def time_all(minpath: list[str], folder: Path, url: str) -> None:
    def timed(name: str, *arguments: object) -> None:
        start, cpu = time.perf_counter(), children_cpu()
        subprocess.run([*minpath, *name.split(), *map(str, arguments)], check=True, **QUIET)
        row(f"`{name}`", f"{time.perf_counter() - start:.1f}", f"{children_cpu() - cpu:.1f}")

    origin, model = ("--origin", url), folder / "data" / "model.npz"
    site, log = (*origin, "--data-dir", folder / "data"), folder / "data" / "journal"
    heading("Command", "Seconds", "CPU, s")
    timed("--help")
    timed("trails", log)
    timed("train", log, *origin, "--output", folder / "model.npz")
    timed("evaluate", log, *origin)
    timed("report", log, *origin, "--output", folder / "report.html")
    timed("retrain", *site)
    timed("retrain --force", *site)
    timed("suggest", model, "/")
    timed("suggest --json", model)
    timed("check", *site)
    timed("rollback", *site)
    for name, arguments in {
        "`demo`": ["demo"],
        "`serve`, with no model": ["serve", *origin, "--data-dir", folder / "empty"],
    }.items():
        with started(name, [*minpath, *arguments]):
            pass
    serve = [*minpath, "serve", *site, "--model", folder / "model.npz"]
    with started("`serve`", serve) as server:
        time_admin_pages(server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--visits", type=int, default=2000)
    parser.add_argument("--minpath", type=str.split, default=MINPATH)
    arguments = parser.parse_args()
    Origin.pages = arguments.pages
    origin = ThreadingHTTPServer(("127.0.0.1", 0), Origin)
    threading.Thread(target=origin.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        write_journal(Path(name, "data", "journal"), arguments.pages, arguments.visits)
        time_all(arguments.minpath, Path(name), f"http://127.0.0.1:{origin.server_port}")


if __name__ == "__main__":
    main()
