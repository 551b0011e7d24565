"""From logs and a crawl of the site to a model file."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.models.fitting import fit
from minpath.models.offers.model_file import save_model
from minpath.models.offers.site_model import SiteModel, naming_for
from minpath.models.predictors.model import Model
from minpath.models.predictors.routes import HORIZON
from minpath.models.progress import Progress, silent
from minpath.models.refresh.loads import expected_loads
from minpath.models.site.gate import Gate
from minpath.models.trails.split import latest
from minpath.models.trails.steps import Trail
from minpath.training.crawl.interest import check_not_lost
from minpath.training.diagnosis import barred_pages, pages_with_shortcuts, why_no_shortcuts
from minpath.training.http.settings import NO_ORIGIN
from minpath.training.logs.read import read_logs
from minpath.training.logs.summary import summary
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey, survey

# Bounds on what `minpath suggest` can explain.
_CLICKS_AHEAD = 4
_WITHHELD_PER_PAGE = 8
# A fit's memory goes by `_size`, which is 4 for each view if trails are of the usual length.
_SIZE_A_VIEW = 4.5
_LEAST_ROOM = 1_000_000  # in views: a smaller sample leaves memory for longer trails


def train_model(
    logs: Sequence[Path],
    settings: TrainingSettings,
    output: Path,
    progress: Progress,
    previous: SiteModel | None = None,
) -> SiteModel:
    """Read, crawl, make trails, fit and save. `previous` is the model that it replaces."""
    log = read_logs(logs, settings)
    found = survey(log, settings, progress, previous.catalog if previous else None)
    del log
    if found.gate is None:
        raise MinPathError(NO_ORIGIN)
    if previous:
        check_not_lost(found.gate.catalog, previous.catalog)
    for line in (*summary(found.traffic), *barred_pages(found.traffic, found.gate)):
        progress(line)
    model = build(found, settings, progress)
    if not any(pages_with_shortcuts(model, settings.policy)):
        raise MinPathError(f"Nothing was written. {why_no_shortcuts(model, found.traffic)}")
    save_model(model, output)
    return model


def build(
    found: Survey, settings: TrainingSettings, progress: Progress, like: Model | None = None
) -> SiteModel:
    """Fit a model to a survey's trails, and add all that serving needs."""
    traffic, gate = found.traffic, found.gate
    if gate is None:
        raise MinPathError(NO_ORIGIN)
    trails = found.trails
    progress(f"Fitting a model to {len(trails):,} trails")
    model = fit_site(trails, expected_loads(traffic.visits), gate, settings, progress, like)
    views = traffic.views_by_page()
    return replace(
        model,
        site=traffic.site,
        trained_at=time.time(),
        trails=len(trails),
        withheld=_withheld(trails, gate, settings.min_people),
        views={page: count for page, count in views.items() if page in gate.catalog.entries},
    )


def fit_site(
    trails: Sequence[Trail],
    loads: Mapping[str, float],
    gate: Gate,
    settings: TrainingSettings,
    progress: Progress = silent,
    like: Model | None = None,
) -> SiteModel:
    """The model that would be served. Whatever tests a model fits it here, as training does."""
    if settings.max_views:
        room = _SIZE_A_VIEW * max(settings.max_views, _LEAST_ROOM)
        count, trails = len(trails), latest(trails, room, _size)
        if len(trails) < count:
            progress(
                f"The trails are long, so only the latest {len(trails):,} of {count:,} are fitted. "
                "A higher max_views fits more, in more memory."
            )
    name = naming_for(gate.catalog)
    trails = [replace(trail, pages=tuple(map(name, trail.pages))) for trail in trails]
    loads = {name(page): count for page, count in loads.items()}
    model = fit(trails, settings=settings, gate=gate, loads=loads, progress=progress, like=like)
    return SiteModel.behind(gate, model)


def _size(trail: Trail) -> int:
    """Its views, and the jumps from each to a later one."""
    return sum(1 + min(links, HORIZON) for links in range(len(trail.pages)))


def _withheld(trails: list[Trail], gate: Gate, fewest: int) -> dict[str, list[str]]:
    """For each page, the pages that often come after it and may not be offered on it."""
    pairs: Counter[tuple[str, str]] = Counter()
    name = naming_for(gate.catalog)
    for trail in trails:
        pages = tuple(map(name, trail.pages))
        pairs.update(pair for pair in pairwise(pages) if gate.why_barred(pair[1]))
        for clicks in range(2, min(_CLICKS_AHEAD + 1, len(pages))):
            pairs.update(zip(pages, pages[clicks:], strict=False))
    withheld: dict[str, list[str]] = defaultdict(list)
    for (page, later), count in pairs.most_common():
        if count < fewest:
            break
        wanted = later != page and not gate.allows(page, later)
        if wanted and len(withheld[page]) < _WITHHELD_PER_PAGE:
            withheld[page].append(later)
    return dict(withheld)
