"""What a report draws on. Unlike training, it also takes logs in which nobody followed a link."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minpath.models.catalog import Catalog
from minpath.models.crawl.crawler import Progress, crawl
from minpath.models.crawl.explorer import Interest
from minpath.models.crawl.gate import Gate
from minpath.models.crawl.verdicts import judged, people_by_page
from minpath.models.logs.read import Log, read_logs
from minpath.models.logs.table import FROM_JOURNAL
from minpath.models.traffic import Traffic
from minpath.models.trails.steps import Cohort, Visit
from minpath.models.training.settings import TrainingSettings


@dataclass(frozen=True)
class Evidence:
    traffic: Traffic
    gate: Gate | None  # None when there is no origin to crawl
    journal: list[Visit]  # everyone's, whether or not their cookie came back


def gather(paths: Sequence[Path], settings: TrainingSettings, progress: Progress) -> Evidence:
    log = read_logs(paths, settings)
    traffic = log.traffic()
    if settings.origin is None:
        return Evidence(traffic, None, _whole_journal(log, traffic, None))
    interest = Interest(people_by_page(traffic.visits), traffic.guarded)
    catalog = asyncio.run(crawl(settings, traffic.site, interest, progress))
    traffic = log.traffic(catalog)
    gate = Gate(judged(catalog, traffic, settings.min_people), settings.offer_linked)
    return Evidence(traffic, gate, _whole_journal(log, traffic, catalog))


def _whole_journal(log: Log, traffic: Traffic, catalog: Catalog | None) -> list[Visit]:
    """A cookie comes back with the second page, and a shortcut can be why there is a second."""
    if all(visit.cohort is Cohort.OBSERVED for visit in traffic.visits):
        return []
    everyone = log.requests.filter(FROM_JOURNAL).with_columns(returned=True)
    return replace(log, requests=everyone, listed=[]).traffic(catalog).visits
