"""Every figure of the report. Counts cover all the traffic; models see a bounded, recent part."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from minpath.models.offers.editor_choices import EditorChoices
from minpath.models.offers.policy import NO_CATALOG
from minpath.models.predictors.clusters import Cluster, trail_clusters
from minpath.models.predictors.settings import USUAL_COUNT
from minpath.models.progress import Progress
from minpath.models.refresh.loads import expected_loads
from minpath.models.scoring.replay import as_served
from minpath.models.trails.split import improvable, latest, steps
from minpath.models.trails.traffic import Tally
from minpath.reports.backtest import Backtest
from minpath.reports.effect import Effect, effect
from minpath.reports.inputs import Inputs
from minpath.reports.outcomes import goal_matcher
from minpath.reports.savings import FEWEST_TRAILS, Savings, Served, savings_by_count, served
from minpath.reports.settings import ReportSettings
from minpath.reports.shortcuts import ValuedShortcut, valued_shortcuts
from minpath.reports.stalls import (
    Attempts,
    PageCounts,
    Stalls,
    attempt_curves,
    page_counts,
    stalls,
    total,
)
from minpath.reports.wording import counted

LISTED = 10  # rows of a ranking
# Bounds on the work, in steps, since a trail may have two or two hundred.
FITTED_STEPS = 500_000
SCORED_STEPS = 20_000
RECENT_STEPS = 100_000


@dataclass(frozen=True)
class Overview:
    site: str | None
    start: float | None  # None for trails files, which have no times
    end: float | None
    visits: int
    trails: int
    long_trails: int  # of two links or more, which alone can be shortened
    later_long_trails: int  # those of them on which a model can be tried
    recent_trails: int  # on which shortcuts were valued and clusters found
    crawled: bool
    phone_share: float | None  # of the visits; None if the logs name no devices
    goals: dict[str, bool]  # for each pattern, whether anybody viewed a page that it matches


@dataclass(frozen=True)
class Figures:
    overview: Overview
    effect: Effect | None
    served: Served | None  # None when there are too few long trails
    savings: Savings | None  # likewise
    shortcuts: list[ValuedShortcut]
    stalls: Stalls
    totals: PageCounts
    pages: dict[str, PageCounts]
    loads: dict[str, float]
    attempts: list[Attempts]
    clusters: list[Cluster]
    labels: dict[str, str]
    read: Tally


def figures(
    inputs: Inputs,
    settings: ReportSettings,
    progress: Progress,
    count: int = USUAL_COUNT,
    editors: EditorChoices = (),
) -> Figures:
    """`count` is the number of shortcuts that the proxy is set to show."""
    traffic, catalog = inputs.survey.traffic, inputs.survey.catalog or NO_CATALOG
    pages, loads = page_counts(traffic, inputs.journal), expected_loads(traffic.visits)
    limits = SCORED_STEPS, FITTED_STEPS, FEWEST_TRAILS
    backtest = Backtest.of(inputs.survey, settings, *limits, editors)
    recent, test = latest(inputs.survey.trails, RECENT_STEPS, steps), backtest.test
    progress(f"Fitting a model to {counted(len(backtest.training), 'trail')}")
    # A link of the site's own takes no block, so it need not be likely enough for one.
    offering = as_served(backtest.model, USUAL_COUNT, backtest.policy._replace(min_chance=0))
    shortcuts = [
        one
        for one in valued_shortcuts(recent, offering, settings.min_people)
        if traffic.is_page(one.page) and traffic.is_page(one.target)
    ]
    crawled = ((page, catalog.entries.get(page)) for page in pages)
    goals = list(dict.fromkeys(settings.goals))

    return Figures(
        overview=_overview(inputs, backtest.improvable, len(recent), goals),
        effect=effect(inputs.journal, goals, catalog.aliases),
        served=served(backtest, count, traffic.phone_share) if test else None,
        savings=savings_by_count(backtest) if test else None,
        shortcuts=shortcuts[:LISTED],
        stalls=stalls(pages, traffic, LISTED),
        totals=total(pages),
        pages=pages,
        loads=loads,
        attempts=attempt_curves(traffic.visits, list(islice(pages, LISTED))),
        clusters=trail_clusters(recent),
        labels={page: entry.label for page, entry in crawled if entry and entry.label},
        read=traffic.tally,
    )


def _overview(inputs: Inputs, testable: int, recent_trails: int, goals: Sequence[str]) -> Overview:
    traffic, aliases = inputs.survey.traffic, (inputs.survey.catalog or NO_CATALOG).aliases
    viewed = {step.page for visit in (*traffic.visits, *inputs.journal) for step in visit.steps}
    timed = [visit for visit in traffic.visits if visit.visitor is not None]
    return Overview(
        site=next(iter(traffic.site.hosts), None),
        start=min((visit.start for visit in timed), default=None),
        end=max((visit.steps[-1].time for visit in timed), default=None),
        visits=len(traffic.visits),
        trails=len(traffic.trails),
        long_trails=sum(map(improvable, traffic.trails)),
        later_long_trails=testable,
        recent_trails=recent_trails,
        crawled=inputs.survey.gate is not None,
        phone_share=traffic.phone_share,
        goals={goal: any(map(goal_matcher(goal, aliases), viewed)) for goal in goals},
    )
