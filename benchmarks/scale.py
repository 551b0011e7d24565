"""Training on a simulated site of the paper's size, and on ten times its trails.

    python -m benchmarks.scale [--urls 243000] [--trails 35000]

Each run reads a trails file, judges the catalog, fits `auto` behind every gate and saves the
model, in a process of its own. The catalog is generated, as a crawl would only time the origin.
"""

import argparse
import random
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from minpath.models.offers.model_file import save_model
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.training.crawl.interest import with_traffic_verdicts
from minpath.training.logs.read import read_logs
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey
from minpath.training.train import build

CHILDREN = 12
RELATED = 3
MENU = range(CHILDREN + 1)  # the home page and its children


def parent(page: int) -> int:
    return (page - 1) // CHILDREN


def url(page: int) -> str:
    return f"{url(parent(page))}{page}/" if page else "/"


def own_links(page: int, urls: int) -> list[int]:
    """A page's children and some related pages, in the order of their appeal."""
    draw = random.Random(page)
    children = range(page * CHILDREN + 1, min((page + 1) * CHILDREN + 1, urls))
    links = [*children, *(int(urls ** draw.random()) for _ in range(RELATED))]
    draw.shuffle(links)
    return links


def catalog(urls: int) -> Catalog:
    names = [url(page) for page in range(urls)]
    links = {
        name: [names[link] for link in (*MENU, *own_links(page, urls))]
        for page, name in enumerate(names)
    }
    return Catalog({name: Entry(name, name) for name in names}, links, {})


def trails(count: int, urls: int) -> Iterator[str]:
    """Popularity follows Zipf's law, and a trail has 3.4 links on average, as in the paper."""
    draw = random.Random(0)
    for _ in range(count):
        pages = [int(urls ** draw.random()) - 1 if draw.random() < 0.5 else 0]
        while len(pages) < 3 or draw.random() < 0.585:
            links = own_links(pages[-1], urls)
            appeal = [rank**-1.5 for rank in range(1, len(links) + 1)]
            pages += draw.choices(links, appeal)
        yield " ".join(map(url, pages)) + "\n"


def train(log: Path, urls: int) -> tuple[int, float, float, float]:
    """The pages viewed, CPU seconds, peak MB, and MB of tables."""
    settings, crawled = TrainingSettings(), catalog(urls)
    start = time.process_time()
    traffic = read_logs([log], settings).traffic(crawled)
    gate = Gate(with_traffic_verdicts(crawled, traffic, settings.min_people))
    trained = build(Survey(traffic, gate), settings, lambda _: None)
    save_model(trained, log.with_suffix(".npz"))
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = sum(array.nbytes for array in trained.model.to_arrays().values()) / 2**20
    return len(trained.model.pages), seconds, peak, size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=243_000)
    parser.add_argument("--trails", type=int, default=35_000)
    arguments = parser.parse_args()
    print("| Trails | Pages viewed | CPU, s | Peak MB | Model MB |", "| --- " * 5 + "|", sep="\n")
    runs = []
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        for count in (arguments.trails, 10 * arguments.trails):
            log = Path(folder, "trails.txt")
            with log.open("w") as file:
                file.writelines(trails(count, arguments.urls))
            pages, *costs = pool.submit(train, log, arguments.urls).result()
            runs.append(costs)
            cells = (f"{figure:,.0f}" for figure in (count, pages, *costs))
            print("|", " | ".join(cells), "|", flush=True)
    ratios = (f"{large / small:.1f}" for small, large in zip(*runs, strict=True))
    print("| Ratio | |", " | ".join(ratios), "|")


if __name__ == "__main__":
    main()
