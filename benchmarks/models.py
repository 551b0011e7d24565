"""Every kind of model on real trails: what it saves, what fitting costs and how fast it answers.

    python -m benchmarks.models FOLDER [--only savings|findings|speed]

FOLDER holds gzipped trails files: one trail a line, oldest first. Models are fitted on the first
80% of a file, and scored by the paper's protocol on the next 2,500 trails of two links or more.
"""

import argparse
import gzip
import resource
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import mean, median

from minpath.models import fit
from minpath.models.predictors.settings import KINDS, FitSettings
from minpath.models.scoring.replay import as_in_paper, replay
from minpath.models.scoring.scores import Score
from minpath.models.trails.split import as_trails, improvable, split_by_time
from minpath.models.trails.steps import Trail
from tests.support.predictors import markov_links, table_1

TEST_TRAILS = 2_500
SEARCHED_TRAILS = 30  # the plain search takes up to a second a page

MARKOV, MIXTURE = FitSettings(kind="markov"), FitSettings(kind="markov-mixture")
UNCONDITIONAL = FitSettings(kind="unconditional")
NO_STEMS = FitSettings(kind="markov", stem_usage=0)
# `boosted` is made for serving, and benchmarks.served measures it.
ROWS = {kind: FitSettings(kind=kind) for kind in KINDS if kind != "boosted"}
ROWS["markov, no stems"] = NO_STEMS
FINDINGS = {
    "Markov against unconditional": (MARKOV, UNCONDITIONAL),
    "Markov mixture against Markov": (MIXTURE, MARKOV),
    "Naive Bayes mixture against unconditional": (ROWS["naive-bayes-mixture"], UNCONDITIONAL),
    "25 clusters against 10": (MIXTURE.model_copy(update={"clusters": 25}), MIXTURE),
    "Soft against hard assignment": (MIXTURE, MIXTURE.model_copy(update={"assignment": "hard"})),
    "The current trail against nothing": (
        MIXTURE,
        MIXTURE.model_copy(update={"condition_on": "nothing"}),
    ),
    "Markov/positional against Markov": (ROWS["markov-positional"], MARKOV),
    "Positional against unconditional": (ROWS["positional"], UNCONDITIONAL),
    "Stems at 0.025% against none": (MARKOV, NO_STEMS),
    "Stems at 0.025% against 1%": (MARKOV, FitSettings(kind="markov", stem_usage=0.01)),
    "Markov mixture against follow counts": (MIXTURE, ROWS["follow-counts"]),
}


@cache
def split(path: Path) -> tuple[list[Trail], list[Trail]]:
    with gzip.open(path, "rt") as lines:
        training, test = split_by_time(as_trails(line.split() for line in lines))
    places = [place for place, trail in enumerate(test) if improvable(trail)]
    return training, test[: places[TEST_TRAILS]] if len(places) > TEST_TRAILS else test


@cache
def scored(path: Path, settings: FitSettings) -> Score:
    training, test = split(path)
    return replay(as_in_paper(fit(training, settings=settings), 3), test).taps


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def name(path: Path) -> str:
    return path.name.partition(".")[0]


def savings(paths: Sequence[Path]) -> None:
    heading("% of possible savings", *map(name, paths), "mean")
    for label, settings in ROWS.items():
        shares = [100 * scored(path, settings).saved.value for path in paths]
        row(label, *(f"{share:.1f}" for share in [*shares, mean(shares)]))
    estimates = [scored(path, ROWS["auto"]).saved for path in paths]
    row("95% interval of auto", *(f"{100 * a:.1f} to {100 * b:.1f}" for _, a, b in estimates), "")


def findings(paths: Sequence[Path]) -> None:
    heading("Points gained; * if the interval excludes 0", *map(name, paths))
    for label, (one, other) in FINDINGS.items():
        gains = [scored(path, one).gain_over(scored(path, other)) for path in paths]
        row(label, *(f"{100 * gain:+.1f}{'*' * (low * high > 0)}" for gain, low, high in gains))


def median_microseconds(
    answer: Callable[[Sequence[str]], object], trails: Sequence[Trail]
) -> float:
    times = []
    for trail in trails:
        for length in range(1, len(trail.pages) + 1):
            prefix, start = trail.pages[:length], time.perf_counter()
            answer(prefix)
            times.append(time.perf_counter() - start)
    return 1e6 * median(times)


def speed(paths: Sequence[Path]) -> None:
    """The smallest file first, since the process's peak memory only grows."""
    heading("Trails", "Fit, s", "Peak MB", "Model MB", "`shortcuts`, µs", "Table 1, µs", "Ratio")
    for path in sorted(paths, key=lambda path: path.stat().st_size):
        training, test = split(path)
        start = time.process_time()
        model = fit(training)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        size = sum(array.nbytes for array in model.to_arrays().values()) / 2**20
        lookup = median_microseconds(partial(model.shortcuts, count=3), test)
        follow = markov_links([trail.pages for trail in training])
        search = median_microseconds(partial(table_1, follow=follow), test[:SEARCHED_TRAILS])
        figures = f"{seconds:.0f} {peak:.0f} {size:.1f} {lookup:.1f} {search:,.0f}"
        row(name(path), *figures.split(), f"{search / lookup:,.0f}")


def main() -> None:
    parts = {part.__name__: part for part in (speed, savings, findings)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.txt.gz"))
    if not paths:
        parser.error(f"{arguments.folder} holds no *.txt.gz")
    for part in [arguments.only] if arguments.only else parts:
        parts[part](paths)


if __name__ == "__main__":
    main()
