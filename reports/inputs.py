"""What a report draws on. Unlike training, it also takes logs in which nobody followed a link."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from minpath.models.catalog import Catalog
from minpath.models.errors import NoTrailError
from minpath.models.gate import Gate
from minpath.models.progress import Progress, silent
from minpath.models.traffic import Traffic
from minpath.models.trails.steps import Visit
from minpath.training.logs.read import Log, read_logs
from minpath.training.logs.table import FROM_JOURNAL
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey, survey_log, survey_with_catalog


@dataclass(frozen=True)
class Inputs:
    traffic: Traffic
    gate: Gate | None  # None when there is no origin to crawl
    journal: list[Visit]  # everyone's, whether or not their cookie came back


def gather(paths: Sequence[Path], settings: TrainingSettings, progress: Progress) -> Inputs:
    log = read_logs(paths, settings)
    return _inputs(log, survey_log(log, settings, progress))


def gather_offline(
    paths: Sequence[Path], settings: TrainingSettings, catalog: Catalog | None
) -> Inputs:
    """Asks the site for nothing: an earlier crawl stands in, if there is one."""
    if catalog is None:
        return gather(paths, settings.model_copy(update={"origin": None}), silent)
    log = read_logs(paths, settings)
    return _inputs(log, survey_with_catalog(log, catalog, settings))


def _inputs(log: Log, found: Survey) -> Inputs:
    catalog = found.gate.catalog if found.gate else None
    return Inputs(found.traffic, found.gate, _whole_journal(log, catalog))


def _whole_journal(log: Log, catalog: Catalog | None) -> list[Visit]:
    """A cookie comes back with the second page, and a shortcut can be why there is a second."""
    everyone = log.requests.filter(FROM_JOURNAL).with_columns(returned=True)
    if everyone.is_empty():
        return []
    try:
        return replace(log, requests=everyone, listed=[]).traffic(catalog).visits
    except NoTrailError:  # the other logs have views, and the journal has none
        return []
