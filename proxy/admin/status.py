"""Whether all is well, what visitors are getting, and what to do next."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from minpath.proxy.admin import advice
from minpath.proxy.handler import Proxy
from minpath.proxy.reasons import Reason
from minpath.proxy.upkeep.counts import Day
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.upkeep.published import Summary
from minpath.proxy.views.service import ShortcutService
from minpath.training.retraining.folder import DataFolder, TrainingStatus

DAYS_SHOWN = 14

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
    days: list[dict[str, str | int]]  # the last ones, from the journal
    journal: dict[str, str | int] | None  # the same for all of it, with its first day


async def status_of(proxy: Proxy, folder: DataFolder, upkeep: Launcher, summary: Summary) -> Status:
    service, origin = proxy.service, await proxy.origin.problem(errors_too=True)
    found = [origin, advice.unconfirmed_pages(service), *advice.failing_pins(service)]
    withdrawn = sorted(service.checker.table.withdrawn)
    return await asyncio.to_thread(_status, proxy, folder, upkeep, summary, found, withdrawn)


def _status(
    proxy: Proxy,
    folder: DataFolder,
    upkeep: Launcher,
    summary: Summary,
    found: list[str],
    withdrawn: list[str],
) -> Status:
    """The part that reads files."""
    service, rules = proxy.service, proxy.service.rules
    settings, days = rules.settings, summary.days
    counts, skips = _since_the_start(service)
    failing = advice.failing_pages(summary.latest)
    current = summary.stamp == upkeep.orders.stamp  # else it is of an older model or settings
    listed, unfound = (summary.listed, summary.unfound) if current else (None, "")

    training = folder.status(settings) if settings.model is None else None
    consent = service.consents.problem(settings.consent_cookie)
    if training and consent and rules.model is None:
        training = replace(training, summary="Training waits until visitors are tracked.")
    problems = [
        *found,
        *(part.problem for part in (service.store, service.journal, proxy.access_log) if part),
        folder.problem() if training or service.journal else "",
        training.summary if training and training.failed else "",
        Reason.NO_SITE.value if settings.only_local and skips[Reason.NO_SITE] else "",
        *(consent, failing, unfound, *advice.slips_in_settings(rules)),
        *service.live.problems.values(),
        upkeep.problem,
    ]
    problems = [*filter(None, problems)]
    any_phone = counts[_COUNTS["views"]] > 0 or bool(days)
    visitors = advice.Visitors(any_phone, skips, untracked=bool(consent))
    return Status(
        doing=advice.doing(rules, listed, visitors),
        problems=problems,
        next_step=advice.next_step(rules, listed, visitors, bool(problems)),
        training=training,
        counts=counts,
        skips={reason.value: count for reason, count in skips.most_common()},
        facts=_facts(service, training, withdrawn),
        pages_with_blocks=listed,
        days=[day._asdict() for day in _last_days(days)] if days else [],
        journal=_total(days)._asdict() if days else None,
    )


def _since_the_start(service: ShortcutService) -> tuple[dict[str, int], Counter[Reason]]:
    totals: Counter[str] = Counter()
    skips: Counter[Reason] = Counter()
    for metric in service.metrics.collect():
        for sample in metric.samples:
            if sample.name == "minpath_skips_total":
                skips[Reason[sample.labels["reason"].upper()]] += int(sample.value)
            totals[sample.name] += int(sample.value)
    return {title: totals[f"minpath_{name}_total"] for name, title in _COUNTS.items()}, skips


def _last_days(days: list[Day]) -> list[Day]:
    """Up to today, with those on which nobody came."""
    known, today = {day.day: day for day in days}, datetime.now(UTC).date()
    names = (str(today - timedelta(ago)) for ago in reversed(range(DAYS_SHOWN)))
    return [known.get(name, Day(name)) for name in names]


def _total(days: list[Day]) -> Day:
    return Day(days[0].day, *map(sum, zip(*(day[1:] for day in days), strict=True)))


def _facts(
    service: ShortcutService, training: TrainingStatus | None, withdrawn: list[str]
) -> dict[str, str]:
    settings, model = service.rules.settings, service.rules.model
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
        "Preview": settings.preview_listen or "",
        "Withdrawn": ", ".join(withdrawn[:20]) + (" and more" if withdrawn[20:] else ""),
    }
    if model:
        facts["Model"] = f"{model.model.kind}, from {model.trails:,} trails"
        facts["Trained"] = when(model.trained_at)
    if training and training.next_run:
        facts["Next training"] = when(training.next_run)
    return {name: value for name, value in facts.items() if value}


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
