"""The list of shortcuts on a simulated site, in which every page has a block.

    python -m benchmarks.review [--pages 100000] [--lines 200000]

Prints CPU time: that of the separate process, and then a worker's for each kind of request.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.model import Model
from minpath.models.predictors.table import Table
from minpath.models.site.catalog import Catalog, Entry
from minpath.proxy.upkeep.counts import JournalCounts
from minpath.proxy.upkeep.index import Index
from minpath.proxy.upkeep.listing import Query, listing
from minpath.proxy.upkeep.published import Published

ROW = 8


def simulated_model(count: int) -> SiteModel:
    pages = [f"/section-{number % 100}/article-{number}" for number in range(count)]
    entries = {page: Entry(page, f"Article {number}") for number, page in enumerate(pages)}
    targets = np.random.default_rng(0).integers(count, size=count * ROW)
    savings = np.tile(1 / np.arange(1, ROW + 1), count)[:, None]
    model = Model("markov", pages, [], Table.of(np.full(count, ROW), targets, savings))
    return SiteModel(model, Catalog(entries, dict.fromkeys(pages, ()), {}), trained_at=1)


def simulated_journal(pages: list[str], lines: int) -> Iterator[str]:
    draw, referer = random.Random(0), ""
    for number in range(lines):
        page, *offered = draw.choices(pages, k=4)
        record = {"v": 2, "time": 1_767_225_600 + 80_000 * number / lines, "event": "view"}
        record |= {"visitor": f"{number // 4:016x}", "returned": True, "cohort": "shortcuts"}
        record |= {"host": "", "page": page, "referer": referer if number % 4 else ""}
        record |= {"status": 200, "offered": offered, "taken": False, "credentials": False}
        yield json.dumps(record) + "\n"
        referer = page


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{what:32} {1000 * (time.process_time() - start):8,.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--lines", type=int, default=200_000)
    size = parser.parse_args()
    model, policy = simulated_model(size.pages), Policy()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "2026-01-01.jsonl").open("w") as journal:
            journal.writelines(simulated_journal(model.model.pages, size.lines))
        counts, published = JournalCounts(folder), Published(folder)
        with timed(f"Index {size.pages:,} pages"):
            index = Index(model, 3, policy).grow()
        with timed(f"Count {size.lines:,} lines"):
            while counts.count_new_lines(600, model.catalog):
                pass
        with timed("Publish the list"):
            published.list_file.write_text("".join(index.lines(counts.totals())))
        for what, query in {
            "The first 30 pages": Query(limit=30),
            "The last 30": Query(offset=size.pages - 30, limit=30),
            "A search": Query("article 4711", limit=30),
        }.items():
            with timed(what):
                listing(published.list_lines(), None, model, 3, policy, query)


if __name__ == "__main__":
    main()
