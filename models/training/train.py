"""From a survey of the logs and the site to a model that can be served."""

import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import pairwise

from minpath.models.crawl.crawler import Progress
from minpath.models.crawl.gate import Gate
from minpath.models.errors import MinPathError
from minpath.models.predictors.fit import fit
from minpath.models.refresh.loads import expected_loads
from minpath.models.site_model import SiteModel, veiled
from minpath.models.trails.steps import Trail
from minpath.models.training.credit import credited_trails
from minpath.models.training.settings import TrainingSettings
from minpath.models.training.survey import Survey

# Bounds on what `minpath suggest` can explain.
_CLICKS_AHEAD = 4
_WITHHELD_PER_PAGE = 8


def build(survey: Survey, settings: TrainingSettings, progress: Progress) -> SiteModel:
    traffic, gate = survey.traffic, survey.gate
    if gate is None:
        raise MinPathError("No origin is set: give the site's address with --origin URL.")
    name = cache(lambda page: veiled(page, gate.catalog))
    trails = [
        replace(trail, pages=tuple(map(name, trail.pages)))
        for trail in credited_trails(traffic.visits, gate.catalog)
    ]
    progress(f"Fitting a model to {len(trails):,} trails")
    loads = {name(page): count for page, count in expected_loads(traffic.visits).items()}
    model = fit(trails, settings.kind, settings=settings, gate=gate, loads=loads, progress=progress)
    return SiteModel(
        model,
        gate.catalog,
        traffic.site,
        trained_at=time.time(),
        trails=len(trails),
        offer_linked=gate.offer_linked,
        withheld=_withheld(trails, gate, settings.min_people),
    )


def _withheld(trails: list[Trail], gate: Gate, fewest: int) -> dict[str, list[str]]:
    """For each page, the pages that often come after it and may not be offered on it."""
    pairs: Counter[tuple[str, str]] = Counter()
    for trail in trails:
        pages = trail.pages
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
