"""Trails in, a finished model out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from minpath.models.auto import rehearse
from minpath.models.gate import Gate
from minpath.models.predictors.calibration import Calibration
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.kinds import fit_kind
from minpath.models.predictors.model import Model
from minpath.models.predictors.settings import KINDS, FitSettings
from minpath.models.predictors.table import Table
from minpath.models.progress import Progress, silent
from minpath.models.trails.split import as_trails
from minpath.models.trails.steps import Trail


def fit(
    trails: Iterable[Sequence[str] | Trail],
    kind: str = "auto",
    *,
    settings: FitSettings | None = None,
    gate: Gate | None = None,
    loads: Mapping[str, float] | None = None,
    progress: Progress | None = None,
) -> Model:
    """Learn shortcuts from trails of pages, oldest first. The same input gives the same model.

    `kind` overrides `settings.kind` unless it is auto. Without a `gate`, any page but the
    current one may be offered. `loads` gives the expected page loads to pass through a page,
    1 by default. With no trails, the model offers nothing.
    """
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}: choose one of {', '.join(KINDS)}")
    if not all(1 <= count < np.inf for count in (loads or {}).values()):
        raise ValueError("passing through a page takes a finite number of loads, 1 or more")
    settings = settings or FitSettings()
    if kind != "auto":
        settings = settings.model_copy(update={"kind": kind})
    known = as_trails(trails)
    settings, calibration = rehearse(known, settings, gate, loads, progress or silent)
    if not known:
        nothing = np.empty(0, np.int64)
        table = Table.of(nothing, nothing, np.empty((0, 1)))
        chances = Calibration() if settings.kind == "boosted" else None
        return Model(settings.kind, [], [], table, calibration=chances)
    model = fit_kind(Corpus.of(known, gate, loads), settings)
    return replace(model, calibration=calibration) if calibration else model
