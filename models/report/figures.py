"""Every figure of the report. Counts cover all the traffic; models see a bounded, recent part."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from minpath.models.crawl.gate import Gate
from minpath.models.evaluation.replay import as_served
from minpath.models.evaluation.split import improvable, split_by_time
from minpath.models.predictors.fit import fit
from minpath.models.refresh.loads import expected_loads
from minpath.models.report.effect import Effect, effect
from minpath.models.report.savings import FEWEST_TRAILS, Savings, savings_by_count
from minpath.models.report.shortcuts import ValuedShortcut, valued_shortcuts
from minpath.models.report.stalls import Attempts, PageCounts, attempt_curves, page_counts, total
from minpath.models.traffic import Tally, Traffic
from minpath.models.trails.steps import Trail
from minpath.models.training.credit import credited_trails
from minpath.models.training.settings import TrainingSettings
from minpath.models.training.train import Survey

LISTED = 10  # rows of a ranking
# Bounds on the work, in steps, since a trail may have two or two hundred.
FITTED_STEPS = 500_000
SCORED_STEPS = 20_000
VALUED_STEPS = 100_000
USUAL_COUNT = 3  # of shortcuts, where savings cannot choose one


@dataclass(frozen=True)
class Overview:
    site: str | None
    start: float | None  # None for trails files, which have no times
    end: float | None
    visits: int
    trails: int
    long_trails: int  # of two links or more, which alone can be shortened
    crawled: bool


@dataclass(frozen=True)
class Figures:
    overview: Overview
    effect: Effect | None
    savings: Savings | None  # None when there are too few long trails
    shortcuts: list[ValuedShortcut]
    valued_trails: int  # the latest ones, on which `shortcuts` were valued
    totals: PageCounts
    pages: dict[str, PageCounts]
    loads: dict[str, float]
    attempts: list[Attempts]
    clusters: list[object]
    labels: dict[str, str]
    read: Tally


def figures(survey: Survey, settings: TrainingSettings, progress: Callable[[str], None]) -> Figures:
    traffic, gate = survey.traffic, survey.gate
    visits, catalog = traffic.visits, gate.catalog if gate else None
    pages, loads = page_counts(visits), expected_loads(visits)
    trails = _latest(credited_trails(visits, catalog), FITTED_STEPS)
    fitted = partial(fit, settings=settings, gate=gate, loads=loads, progress=progress)

    earlier, later = split_by_time(trails)
    test, kind, savings = _latest(later, SCORED_STEPS), settings.kind, None
    if sum(map(improvable, test)) >= FEWEST_TRAILS:
        progress(f"Estimating savings from {len(trails):,} trails")
        savings = savings_by_count(fitted(earlier, kind), test, earlier, settings.min_savings, gate)

    valued, shortcuts = _latest(trails, VALUED_STEPS), []
    if any(map(improvable, valued)):
        progress("Looking for the most valuable shortcuts")
        count = savings.choice.shortcuts if savings and savings.choice else USUAL_COUNT
        model = fitted(trails, savings.kind if savings else kind)
        offering = as_served(model, count, settings.min_savings, gate)
        shortcuts = valued_shortcuts(valued, offering, settings.min_people, gate is not None)

    return Figures(
        overview=_overview(traffic, crawled=gate is not None),
        effect=effect(visits),
        savings=savings,
        shortcuts=shortcuts[:LISTED],
        valued_trails=len(valued),
        totals=total(pages),
        pages=pages,
        loads=loads,
        attempts=attempt_curves(visits, list(islice(pages, LISTED))),
        clusters=[],
        labels=_labels(pages, gate),
        read=traffic.tally,
    )


def _latest(trails: Sequence[Trail], steps: int) -> Sequence[Trail]:
    """The last whole visits that hold about so many steps."""
    first = len(trails)
    while first and (steps > 0 or trails[first].shared):
        first -= 1
        steps -= len(trails[first].pages)
    return trails[first:]


def _overview(traffic: Traffic, crawled: bool) -> Overview:
    timed = [visit for visit in traffic.visits if visit.visitor is not None]
    return Overview(
        site=next(iter(traffic.site.hosts), None),
        start=min((visit.start for visit in timed), default=None),
        end=max((visit.steps[-1].time for visit in timed), default=None),
        visits=len(traffic.visits),
        trails=len(traffic.trails),
        long_trails=sum(map(improvable, traffic.trails)),
        crawled=crawled,
    )


def _labels(pages: Iterable[str], gate: Gate | None) -> dict[str, str]:
    entries = gate.catalog.entries if gate else {}
    return {page: entries[page].label for page in pages if page in entries and entries[page].label}
