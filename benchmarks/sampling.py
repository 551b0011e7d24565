"""What sampling costs in savings: models of smaller and smaller samples, on the same later trails.

    python -m benchmarks.sampling [--views 3000000] [--trails FILE]

The visitors are simulated, unless FILE names a gzipped trails file, oldest first.
"""

import argparse
import gzip
import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.journal import VISITS_A_FILE, journal
from benchmarks.logs import START
from benchmarks.served import visit_of
from minpath.models.predictors.settings import USUAL_COUNT
from minpath.models.scoring.replay import as_served, replay
from minpath.models.trails.split import TRAINING_SHARE
from minpath.models.trails.steps import Trail
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.reports.backtest import Backtest
from minpath.training.logs.read import read_logs
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey

SHARES = (1 / 30, 1 / 10, 1 / 3, 1)
LINKS, DEPTH = 6, 5  # a tree of 9,331 pages
TEST_VISITS = 10_000
# Each page's links in order of popularity.
FAVOURITES = np.random.default_rng(0).permuted(np.tile(range(LINKS), (LINKS**DEPTH, 1)), axis=1)
CHANCES = 1 / np.arange(1, LINKS + 1)  # Zipf's law


def url(page: int) -> str:
    parent, link = divmod(page - 1, LINKS)
    return f"{url(parent)}topic-{link}/" if page else "/"


def views(day: int, visits: int = VISITS_A_FILE) -> pl.DataFrame:
    """Each visitor wants one leaf of the tree, and walks there from one of its first 3 levels."""
    rng = np.random.default_rng(day)
    urls = pl.Series(map(url, range(sum(LINKS**level for level in range(DEPTH + 1)))))
    way = [np.zeros(visits, int)]
    for _ in range(DEPTH):
        choice = rng.choice(LINKS, visits, p=CHANCES / CHANCES.sum())
        way.append(way[-1] * LINKS + 1 + FAVOURITES[way[-1], choice])
    entry, arrival = rng.integers(3, size=visits), START + 86_400 * (day + rng.random(visits))
    steps = (
        pl.select(
            who=day * VISITS_A_FILE + pl.int_range(visits),
            time=pl.Series(arrival + 30 * level + rng.uniform(0, 25, visits)),
            page=urls.gather(way[level]),
            referer=pl.when(pl.Series(entry < level)).then(urls.gather(way[level - 1])),
            offers=pl.lit([], pl.List(pl.String)),
        ).filter(entry <= level)
        for level in range(DEPTH + 1)
    )
    return pl.concat(steps).sort("time")


def simulated(count: int) -> Iterator[tuple[Traffic, Sequence[Trail]]]:
    """Samples as `max_views` takes them from a journal."""
    with tempfile.TemporaryDirectory() as name:
        days, later = Path(name, "journal"), Path(name, "later")
        days.mkdir()
        lines = day = 0
        while lines < count:
            rows = journal(views(day)).head(count - lines)
            rows.write_ndjson(days / f"{day:03}.jsonl")
            lines, day = lines + len(rows), day + 1
        journal(views(day, TEST_VISITS)).write_ndjson(later)
        test = read_logs([later], TrainingSettings()).traffic().trails
        for share in SHARES:
            settings = TrainingSettings(max_views=round(share * count) if share < 1 else 0)
            yield read_logs([days], settings).traffic(), test


def real(path: Path) -> Iterator[tuple[Traffic, Sequence[Trail]]]:
    """A trails file names no visitors, so its trails are drawn by lot."""
    with gzip.open(path, "rt") as lines:
        visits = [visit_of(line.split()) for line in lines if line.strip()]
    cut = int(TRAINING_SHARE * len(visits))
    test = Traffic(Site(), visits[cut:]).trails[:TEST_VISITS]
    for share in SHARES:
        rng = random.Random(0)
        yield Traffic(Site(), [visit for visit in visits[:cut] if rng.random() < share]), test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=3_000_000)
    parser.add_argument("--trails", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    # One kind, since `auto` may choose another for each sample.
    settings = TrainingSettings(kind="boosted", max_views=0)
    for traffic, test in real(arguments.trails) if arguments.trails else simulated(arguments.views):
        model = Backtest.of(Survey(traffic, None), settings, scored_steps=0).model  # fitted on all
        score, _, blocks = replay(as_served(model, USUAL_COUNT, settings.policy), test)
        print(
            f"{sum(len(visit.steps) for visit in traffic.visits):>9,} views: "
            f"{score.saved.value:.1%} of possible savings, a block on {blocks.shown:.0%} of views",
            flush=True,
        )
        del traffic, model


if __name__ == "__main__":
    main()
