"""Whether all is well, what visitors are getting, and what to do next."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from minpath.models.site.objections import WITHDRAWN
from minpath.proxy.admin import advice
from minpath.proxy.admin.mistakes import first_few
from minpath.proxy.admin.problems import Problem
from minpath.proxy.admin.rendering import trending, when
from minpath.proxy.fleet.members import ReplicaStatus
from minpath.proxy.upkeep.counts import Day
from minpath.proxy.upkeep.published import Summary
from minpath.proxy.views.service import ShortcutService
from minpath.training.retraining.folder import DataFolder, TrainingStatus

USUAL_PERIOD = "30"
_MOST_DAYS = 3660

_COUNTS = {
    "views": "Phone views",
    "blocks_added": "Blocks added",
    "shortcuts_taken": "Shortcuts taken",
    "refreshes": "Refreshes",
    "stalls": "Stalls",
}


@dataclass(frozen=True)
class Status:
    doing: str
    problems: list[str]
    next_step: str
    training: TrainingStatus | None  # None when the operator gives the model
    counts: dict[str, int]  # since the start, over all workers
    skips: dict[str, int]
    facts: dict[str, str]
    pages_with_blocks: int | None  # None until they have been listed
    days: list[dict[str, str | int]]  # of the period, from the journal
    period: dict[str, str | int] | None  # their sum, with the first day
    journal: dict[str, str | int] | None  # the same for the whole journal
    replicas: list[ReplicaStatus]
    counted_at: float  # when the journal last had news
    trending: list[dict[str, object]]


def status_of(
    service: ShortcutService,
    folder: DataFolder,
    summary: Summary,
    listed: int | None,
    problems: list[Problem],
    period: str,
) -> Status:
    """Reads files. `listed` is the number of pages with a block, if it is known."""
    rules, settings = service.rules, service.rules.settings
    totals, skips = advice.since_start(service.metrics)
    training = folder.status(settings) if settings.model is None else None
    untracked = bool(service.consents.problem(settings.consent_cookie))
    if training and untracked and rules.model is None:
        training = replace(training, summary="Training waits until visitors are tracked.")
    visitors = advice.Visitors(bool(totals["views"] or summary.days), skips, untracked)
    days = _days_of(period, summary.days) if summary.days else []
    return Status(
        doing=advice.doing(rules, listed, visitors),
        problems=[problem.text for problem in problems],
        next_step=advice.next_step(rules, listed, visitors, bool(problems)),
        training=training,
        counts={title: totals[name] for name, title in _COUNTS.items()},
        skips={reason.value: count for reason, count in skips.most_common()},
        facts=_facts(service, training),
        pages_with_blocks=listed,
        days=[day._asdict() for day in days],
        period=_total(days),
        journal=_total(summary.days),
        replicas=service.primary.replicas if service.primary else [],
        counted_at=summary.time,
        trending=trending(rules, service.policy),
    )


def first_day(period: str) -> str:
    """Empty for all time."""
    return "" if period == "all" else str(datetime.now(UTC).date() - timedelta(int(period) - 1))


def _days_of(period: str, days: list[Day]) -> list[Day]:
    """Up to today, with those on which nobody came."""
    known, today = {day.day: day for day in days}, datetime.now(UTC).date()
    length = (today - date.fromisoformat(first_day(period) or days[0].day)).days + 1
    names = (str(today - timedelta(ago)) for ago in reversed(range(min(length, _MOST_DAYS))))
    return [known.get(name, Day(name)) for name in names] or [Day(str(today))]


def _total(days: list[Day]) -> dict[str, str | int] | None:
    sums = map(sum, zip(*(day[1:] for day in days), strict=True))
    return Day(days[0].day, *sums)._asdict() if days else None


def _facts(service: ShortcutService, training: TrainingStatus | None) -> dict[str, str]:
    settings, model = service.rules.settings, service.rules.model
    checks = dict(service.checker.table.checks)  # a copy, as the event loop goes on checking
    withdrawn = sorted(page for page, one in checks.items() if one.withdrawn == WITHDRAWN)
    redis = "in trouble" if service.store.problem else "up"
    unnamed = "not set: local requests only" if settings.only_local else "any host"
    facts = {
        "Origin": settings.origin or "",
        "Site": ", ".join(settings.site) or unnamed,
        "Mode": settings.mode.value,
        "Holdout": f"{settings.holdout:.1%} of visitors" if settings.holdout else "none",
        "Excluded": ", ".join(settings.exclude),
        "Redis": redis if settings.redis else "not used: trails are kept in the process",
        "Workers": str(settings.workers),
        "Withdrawn": first_few(withdrawn, 20),
    }
    if model:
        facts["Model"] = f"{model.model.kind}, from {model.trails:,} trails"
        facts["Trained"] = when(model.trained_at)
    if training and training.next_run:
        facts["Next training"] = when(training.next_run)
    return {name: value for name, value in facts.items() if value}
