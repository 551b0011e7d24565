"""Reading, training and the report on a simulated journal of any size.

    python -m benchmarks.journal [--gigabytes 1] [--only read,train,report]

`read` times the readers, and those of the checkout that `--against` names.
"""

import argparse
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.logs import BROWSERS, START, measure, url

PAGES = 5000
LINKS = 20
VISITS_A_FILE = 100_000
ONWARD = 0.75  # the share of views that lead to another
RUNS = 3
TIMED_READ = """
import minpath, pathlib, sys, time
minpath.__path__ = [sys.argv[2]]
try:
    from minpath.training.logs.read import LogSettings, read_logs
except ImportError:  # 0.1.0
    from minpath.models.logs.read import LogSettings, read_logs
wall, cpu = time.perf_counter(), time.process_time()
read_logs([pathlib.Path(sys.argv[1])], LogSettings())
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def linked(page, link, pages: int):
    return (page * 7 + 1 + link) % pages


def views(
    day: int, visits: int = VISITS_A_FILE, onward: float = ONWARD, pages: int = PAGES
) -> pl.DataFrame:
    """Walks along a fixed link graph, all of a day's at once. Popularity follows Zipf's law."""
    rng = np.random.default_rng(day)

    def popular(count, size):
        return (count ** rng.random(size)).astype(int) - 1

    who, page = day * VISITS_A_FILE + np.arange(visits), popular(pages, visits)
    now, before = START + 86_400 * (day + rng.random(visits)), np.full(visits, -1)
    steps = []
    while len(who):
        steps.append(pl.DataFrame({"who": who, "time": now, "to": page, "from": before}))
        stay = rng.random(len(who)) < onward
        who, before = who[stay], page[stay]
        now = now[stay] + 3 + rng.exponential(30, len(who))
        page = linked(before, popular(LINKS, len(who)), pages)
    rows, urls = pl.concat(steps).sort("time"), pl.Series(map(url, range(pages)))
    return rows.select(
        "who",
        "time",
        page=urls.gather(rows["to"]),
        referer=pl.when(pl.col("from") >= 0).then(urls.gather(rows["from"])),
        offers=pl.concat_list(urls.gather(linked(rows["to"] * 3, n, pages)) for n in range(2)),
    )


def flood(day: int, lines: int) -> pl.DataFrame:
    """Searches of 2,000 characters, no two alike, each with a cookie of its own."""
    number = day * lines + pl.int_range(lines, dtype=pl.Int64)
    return pl.select(
        who=10**12 + number,
        time=START + 86_400 * number / lines,
        page=pl.format("/search?q={}{}", number, pl.lit("+word" * 397)),
        referer=pl.lit(None, pl.String),
        offers=pl.lit([], pl.List(pl.String)),
    )


def journal(rows: pl.DataFrame) -> pl.DataFrame:
    who = pl.col("who")
    held_out = who % 10 == 0
    return rows.select(
        v=2,
        time=pl.col("time").round(3),
        event=pl.lit("view"),
        visitor=who.hash().cast(pl.String).str.head(16),
        returned=pl.col("referer").is_not_null(),
        cohort=pl.when(held_out).then(pl.lit("holdout")).otherwise(pl.lit("shortcuts")),
        host=pl.lit("127.0.0.1"),
        page="page",
        referer=pl.col("referer").fill_null(""),
        status=200,
        offered=pl.col("offers").list.head(pl.when(held_out).then(0).otherwise(2)),
        taken=False,
        credentials=False,
        network=who % 4096,
    )


def caddy_log(rows: pl.DataFrame) -> pl.DataFrame:
    who = pl.col("who")
    headers = {
        "User-Agent": pl.lit(BROWSERS[0].format(100, 1)),
        "Referer": ("https://example.com" + pl.col("referer")).fill_null(""),
        "Accept-Encoding": pl.lit("gzip, deflate, br"),
        "Sec-Fetch-Dest": pl.lit("document"),
        "Sec-Fetch-Mode": pl.lit("navigate"),
        "Sec-Fetch-Site": pl.lit("same-origin"),
        "Sec-Fetch-User": pl.lit("?1"),
        "Accept": pl.lit("text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
        "Sec-Ch-Ua": pl.lit('"Chromium";v="140", "Not=A?Brand";v="24"'),
        "Accept-Language": pl.lit("en-GB"),
        "Upgrade-Insecure-Requests": pl.lit("1"),
    }
    reply = {"Content-Type": "text/html", "Content-Encoding": "gzip", "Server": "Caddy"}
    reply |= {"Vary": "Accept-Encoding", "Date": "Mon, 02 Mar 2026 12:00:00 GMT"}
    return rows.select(
        level=pl.lit("info"),
        logger=pl.lit("http.log.access"),
        msg=pl.lit("handled request"),
        duration=0.0013,
        ts="time",
        request=pl.struct(
            client_ip=pl.format("11.{}.{}.{}", who // 65536, who // 256 % 256, who % 256),
            method=pl.lit("GET"),
            proto=pl.lit("HTTP/2.0"),
            tls=pl.struct(resumed=False, version=772, cipher_suite=4865, proto=pl.lit("h2")),
            host=pl.lit("example.com"),
            uri="page",
            headers=pl.struct(**{name: pl.concat_list(value) for name, value in headers.items()}),
        ),
        size=3609,
        status=200,
        resp_headers=pl.struct(**{name: pl.concat_list(pl.lit(v)) for name, v in reply.items()}),
    )


class Origin(BaseHTTPRequestHandler):
    pages = PAGES

    def do_GET(self):
        name = self.path.rpartition("-")[2]
        if not (name.isdigit() or self.path == "/"):
            return self.send_error(404)
        page = int(name) if name.isdigit() else 0
        links = "".join(
            f'<a href="{url(linked(page, n, self.pages))}">Link {n}</a>' for n in range(LINKS)
        )
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        return self.wfile.write(f"<title>Article {page}</title><body>{links}</body>".encode())

    def log_message(self, *_):
        pass


def compare_readers(folder: Path, visits: int, other: str | None) -> None:
    """Version 1 of the journal, which every checkout reads."""
    day = views(0, visits)
    layouts = {"journal": journal(day).with_columns(v=1), "Caddy": caddy_log(day)}
    for name, rows in layouts.items():
        rows.write_ndjson(folder / name)
        times = {checkout: [] for checkout in filter(None, (".", other))}
        for checkout in list(times) * RUNS:
            command = [sys.executable, "-c", TIMED_READ, folder / name, checkout]
            timed = subprocess.check_output(command)
            times[checkout].append([float(seconds) for seconds in timed.split()])
        for checkout, runs in times.items():
            wall, cpu = len(rows) / np.median(runs, axis=0)
            print(f"{name} by {checkout}: {wall:,.0f} lines a second, {cpu:,.0f} a second of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--only", default="read,train,report")
    parser.add_argument("--visits", type=int, default=VISITS_A_FILE, help="in each file")
    parser.add_argument("--onward", type=float, default=ONWARD, help="higher gives longer trails")
    parser.add_argument("--pages", type=int, default=PAGES)
    parser.add_argument("--flood", type=int, default=0, help="lines of junk in each file")
    parser.add_argument("--against", metavar="CHECKOUT")
    arguments = parser.parse_args()
    Origin.pages = arguments.pages
    origin = ThreadingHTTPServer(("127.0.0.1", 0), Origin)
    threading.Thread(target=origin.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        folder, days = Path(name), Path(name, "journal-days")
        days.mkdir()
        if "read" in arguments.only:
            compare_readers(folder, arguments.visits, arguments.against)
        if arguments.only == "read":
            return
        size = lines = day = 0
        while size < arguments.gigabytes * 1e9:
            rows = views(day, arguments.visits, arguments.onward, arguments.pages)
            rows = journal(pl.concat([rows, flood(day, arguments.flood)]).sort("time"))
            rows.write_ndjson(days / f"{day:03}.jsonl")
            size += (days / f"{day:03}.jsonl").stat().st_size
            lines, day = lines + len(rows), day + 1
        print(f"{size / 1e9:.2f} GB in {day} files")
        for command, output in {"train": "model.npz", "report": "report.html"}.items():
            if command in arguments.only:
                flags = (
                    f"--origin=http://127.0.0.1:{origin.server_port}",
                    f"--output={folder / output}",
                )
                measure(
                    command,
                    lines,
                    [sys.executable, "-m", "minpath.cli", command, str(days), *flags],
                )


if __name__ == "__main__":
    main()
