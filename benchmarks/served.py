"""What visitors would be served with the default settings, and whether the chances come true.

    python -m benchmarks.served FOLDER [--menu] [--validation] [--kind KIND]

FOLDER holds gzipped trails files: one trail a line, oldest first. A model is fitted behind the
gates on the first 80% of a file, and the next 3,000 trails are replayed. A step that two trails
took is a link in the page's text, the most taken first. With --menu every page also has a folded
menu of the 100 most viewed pages. With --validation the last 20% of each file is never read: use
that to choose between designs.
"""

import argparse
import gzip
import resource
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.models import heading, name, row
from minpath.models.predictors.settings import KINDS, USUAL_COUNT
from minpath.models.scoring.replay import Moment, as_served, replay
from minpath.models.scoring.scores import ShownBlocks
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.models.trails.steps import Step, Visit
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.reports.backtest import Backtest
from minpath.training.crawl.reader import read_page
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey

TEST_TRAILS = 3_000
MENU_PAGES = 100
THRESHOLDS = sorted({0, TrainingSettings().min_chance, 0.1, 0.2})
BANDS = (0, 0.08, 0.15, 0.3, 0.6, 1)


@dataclass(frozen=True)
class Run:
    trade: list[tuple[float, ...]]  # for each of THRESHOLDS: links and taps saved, shown and used
    taps: tuple[float, float]  # before and after, as set
    blocks: ShownBlocks
    costs: tuple[float, ...]  # fitting's CPU seconds, peak MB, model MB, and µs for `select`


def visit_of(pages: list[str]) -> Visit:
    steps: list[Step] = []
    for page in pages:
        steps.append(Step(page, 0, steps[-1] if steps else None))
    return Visit(steps)


def stand_in_site(traffic: Traffic, has_menu: bool) -> Catalog:
    """Its pages are written as HTML, so that the links cost what a crawl would estimate."""
    trails = [trail.pages for trail in traffic.trails]
    views = Counter(page for trail in trails for page in trail)
    menu = sorted(page for page, _ in views.most_common(MENU_PAGES * has_menu))
    links: dict[str, list[str]] = defaultdict(lambda: [*menu])
    steps = Counter(step for trail in trails for step in dict.fromkeys(pairwise(trail)))
    for (page, following), count in steps.most_common():
        if count > 1:
            links[page].append(following)
    item = '<li><a href="/">The title of a page</a></li>'
    frame = f"<nav><ul hidden>{item * len(menu)}</ul></nav>"
    taps = {
        page: read_page(f"{frame}<ul>{item * (len(links[page]) - len(menu))}</ul>").layout.taps()
        for page in views
    }
    return Catalog({page: Entry(page) for page in views}, links, {}, taps=taps)


def run(path: Path, settings: TrainingSettings, has_menu: bool, validation: bool) -> Run:
    with gzip.open(path, "rt") as lines:
        traffic = Traffic(Site(), [visit_of(line.split()) for line in lines if line.strip()])
    if validation:
        traffic = replace(traffic, visits=traffic.visits[: int(0.8 * len(traffic.visits))])
    found = Survey(traffic, Gate(stand_in_site(traffic, has_menu)))
    backtest = Backtest.of(found, settings, scored_steps=sys.maxsize)
    start = time.process_time()
    model = backtest.model
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = sum(array.nbytes for array in model.model.to_arrays().values()) / 2**20

    offering, times = as_served(model, USUAL_COUNT, settings.policy), []

    def timed(moment: Moment):
        start = time.perf_counter()
        offered = offering(moment)
        times.append(time.perf_counter() - start)
        return offered

    test = backtest.test[:TEST_TRAILS]
    trade = []
    for line in THRESHOLDS:
        policy = settings.policy._replace(min_chance=line)
        links, taps, blocks = replay(as_served(model, USUAL_COUNT, policy), test, gate=model.gate)
        trade.append((links.saved.value, taps.saved.value, blocks.shown, blocks.used))
    _, taps, blocks = replay(timed, test, gate=model.gate)
    means = taps.before.mean(), taps.after.mean()
    return Run(trade, means, blocks, (seconds, peak, size, 1e6 * median(times)))


def print_trade(runs: dict[str, Run]) -> None:
    heading("`min_chance`: % of links and of taps saved, % with a block, % used", *runs, "mean")
    by_line = 100 * np.array([one.trade for one in runs.values()]).swapaxes(0, 1)
    for line, shares in zip(THRESHOLDS, by_line, strict=True):
        cells = ("{:.1f}, {:.1f}, {:.0f}, {:.0f}".format(*one) for one in (*shares, shares.mean(0)))
        row(f"{line:g}", *cells)
    means = [one.taps for one in runs.values()]
    row("Taps a trail", *("{:.1f} to {:.1f}".format(*one) for one in (*means, np.mean(means, 0))))


def print_calibration(runs: dict[str, Run]) -> None:
    heading("Chance: % given, % used (blocks)", *runs)
    for band in range(len(BANDS) - 1):
        cells = []
        for blocks in (one.blocks for one in runs.values()):
            within = (blocks.chance > BANDS[band]) & (blocks.chance <= BANDS[band + 1])
            given, used = 100 * blocks.chance[within], 100 * blocks.tapped[within]
            cells.append(
                f"{given.mean():.0f}, {used.mean():.0f} ({len(used):,})" if len(used) else ""
            )
        row(f"Up to {BANDS[band + 1]:.0%}", *cells)


def print_costs(runs: dict[str, Run]) -> None:
    heading("Trails", "Fit, s", "Peak MB", "Model MB", "`select`, µs")
    for label, one in runs.items():
        row(label, *(f"{cost:,.0f}" for cost in one.costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--menu", action="store_true")
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--kind", choices=KINDS, default="auto")
    arguments = parser.parse_args()
    # The smallest file first, since the process's peak memory only grows.
    paths = sorted(arguments.folder.glob("*.txt.gz"), key=lambda path: path.stat().st_size)
    if not paths:
        parser.error(f"{arguments.folder} holds no *.txt.gz")
    settings = TrainingSettings(kind=arguments.kind)
    runs = {name(path): run(path, settings, arguments.menu, arguments.validation) for path in paths}
    for part in (print_trade, print_calibration, print_costs):
        part(runs)


if __name__ == "__main__":
    main()
