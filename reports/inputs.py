"""What a report draws on. Unlike training, it also takes logs in which nobody followed a link."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minpath.models.errors import NoTrailError
from minpath.models.progress import Progress
from minpath.models.site.catalog import Catalog
from minpath.models.trails.steps import Visit
from minpath.reports.settings import ReportSettings
from minpath.training.logs.read import Log, read_logs
from minpath.training.logs.table import FROM_JOURNAL
from minpath.training.survey import Survey, survey, survey_with_catalog


@dataclass(frozen=True)
class Inputs:
    survey: Survey
    journal: list[Visit]  # everyone's, whether or not their cookie came back


def gather(
    paths: Sequence[Path],
    settings: ReportSettings,
    progress: Progress,
    catalog: Catalog | None = None,
) -> Inputs:
    """An earlier crawl's `catalog` stands in for a new one."""
    log = read_logs(paths, settings)
    if catalog is None:
        found = survey(log, settings, progress, needs_a_link=False, goals=settings.goals)
    else:
        found = survey_with_catalog(log, catalog, settings, settings.goals)
    return Inputs(found, _whole_journal(log, found.catalog))


def _whole_journal(log: Log, catalog: Catalog | None) -> list[Visit]:
    """A cookie comes back with the second page, and a shortcut can be why there is a second."""
    everyone = log.requests.filter(FROM_JOURNAL).with_columns(returned=True)
    if everyone.is_empty():
        return []
    try:
        return replace(log, requests=everyone, listed=[]).traffic(catalog).visits
    except NoTrailError:  # the other logs have views, and the journal has none
        return []
