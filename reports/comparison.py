"""Kinds of model side by side: fitted on the earlier trails of a log, scored on the later ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from minpath.models.errors import MinPathError
from minpath.models.fitting import fit
from minpath.models.progress import Progress
from minpath.models.scoring.replay import Replay, as_in_paper, replay
from minpath.models.scoring.scores import Estimate
from minpath.reports.backtest import Backtest
from minpath.reports.savings import Served, served
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey

COUNTS = (1, 3, 5)
SCORED_STEPS = 100_000  # enough for intervals of about a point

_Row = tuple[str, str, int]  # a Result's kind, fitted and shortcuts


@dataclass(frozen=True)
class Result:
    kind: str
    fitted: str  # the kind that auto chose, or else `kind`
    shortcuts: int
    links_after: Estimate
    saved: Estimate  # the share of possible savings
    against_default: Estimate | None  # paired; None for the default itself
    shown: float  # the share of views that had a block
    used: float  # the share of blocks that were tapped


@dataclass(frozen=True)
class Comparison:
    default: str
    training_trails: int
    test_trails: int
    crawled: bool
    sampled: float  # the share of the logs' visitors who were kept
    links_before: Estimate
    as_served: Served  # by the default kind
    paper: list[Result]
    served: list[Result]


def compare(
    found: Survey,
    kinds: Sequence[str],
    settings: TrainingSettings,
    progress: Progress,
    count: int,
) -> Comparison:
    """Compare `kinds` with `settings.kind`, the one that training would use.

    `count` is the number of shortcuts that the proxy is set to show.
    """
    backtest, traffic = Backtest.of(found, settings, SCORED_STEPS), found.traffic
    training, test = backtest.training, backtest.test
    if not (training and test):
        raise MinPathError(
            "Too few trails to evaluate: the last fifth of the log needs a trail that follows "
            "a link, and earlier ones to learn from. Give a longer log."
        )

    in_paper: dict[_Row, Replay] = {}
    in_service: dict[_Row, Replay] = {}
    for kind in dict.fromkeys([settings.kind, *kinds]):
        progress(f"Fitting and scoring {kind}")
        own = backtest.of_kind(kind)
        bare = fit(training, settings=own.settings)
        for slots in COUNTS:
            in_paper[kind, bare.kind, slots] = replay(as_in_paper(bare, slots), test, training)
            in_service[kind, own.model.model.kind, slots] = own.replay(slots)
    first = next(iter(in_paper.values())).links
    return Comparison(
        default=settings.kind,
        training_trails=len(training),
        test_trails=len(first),
        crawled=found.gate is not None,
        sampled=traffic.tally.sampled,
        links_before=first.mean_before,
        as_served=served(backtest, count, traffic.phone_share),
        paper=_results(in_paper, settings.kind),
        served=_results(in_service, settings.kind),
    )


def _results(replays: dict[_Row, Replay], default: str) -> list[Result]:
    defaults = {count: own.links for (kind, _, count), own in replays.items() if kind == default}
    results = []
    for (kind, fitted, count), (own, _, blocks) in replays.items():
        gain = None if kind == default else own.gain_over(defaults[count])
        figures = own.mean_after, own.saved, gain, blocks.shown, blocks.used
        results.append(Result(kind, fitted, count, *figures))
    return results
