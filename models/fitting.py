"""Trails in, a finished model out.

`auto` chooses a kind by a rehearsal: it fits on the earlier trails and replays the latest. Its
first candidate stays unless another is surely better, so that chance cannot decide where there are
few trails. The same replay calibrates the chances.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.calibration import Calibration
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.follow_counts import fit_follow_counts
from minpath.models.predictors.joint import fit_joint
from minpath.models.predictors.model import Model
from minpath.models.predictors.savings import fit_minpath
from minpath.models.predictors.settings import KINDS, USUAL_COUNT, FitSettings
from minpath.models.predictors.table import Table
from minpath.models.progress import Progress, silent
from minpath.models.scoring.replay import as_in_paper, as_served, costs_several_taps, replay
from minpath.models.scoring.scores import Score, ShownBlocks, calibration_for
from minpath.models.site.gate import Gate
from minpath.models.trails.split import as_trails, split_by_time
from minpath.models.trails.steps import Trail

MIN_VALIDATION = 30  # trails that could be shortened
MAX_TRAILS = 60_000  # the latest; they tell the candidates apart, and more would only cost time
MAX_REPLAYED = 5_000  # trails that could be shortened
# Behind a gate, a kind that gives no chances cannot obey min_chance, so must save this much more.
SERVED_MARGIN = 0.05
# Below the default min_chance, so that the calibration holds on both sides of it.
REHEARSAL_MIN_CHANCE = 0.03

Candidates = Mapping[str, Mapping[str, object]]

_JOINT = {"kind": "joint", "damping": True, "context": True, "look_ahead": True}
# A shorter search takes less than half the time, and its shortcuts were no worse.
_MIXTURE = {"kind": "markov-mixture", "probability_threshold": 1e-3}
AS_SERVED: Candidates = {"boosted": {"kind": "boosted"}, "markov-mixture": _MIXTURE}
AS_IN_PAPER: Candidates = {
    "joint": _JOINT,
    "joint without damping": _JOINT | {"damping": False},
    "joint by the page alone": _JOINT | {"context": False, "look_ahead": False},
    "follow-counts": {"kind": "follow-counts"},
    "markov": _MIXTURE | {"kind": "markov"},
    "markov-mixture": _MIXTURE,
}


class FitPlan(NamedTuple):
    settings: FitSettings  # of any kind but auto
    calibration: Calibration | None = None  # None where the kind's own stands


def rehearse(
    trails: Sequence[Trail],
    settings: FitSettings,
    gate: Gate | None,
    loads: Mapping[str, float] | None,
    progress: Progress,
) -> FitPlan:
    """With a gate, candidates are scored as served. Without one, as in the paper."""
    if settings.kind not in ("auto", "boosted"):
        return FitPlan(settings)
    served = gate is not None or settings.kind == "boosted"
    overrides = AS_SERVED if served else AS_IN_PAPER
    default = next(iter(overrides))
    names = overrides if settings.kind == "auto" else [default]
    candidates = {name: settings.model_copy(update=overrides[name]) for name in names}
    training, validation = split_by_time(trails[-MAX_TRAILS:])
    improvable = [at for at, trail in enumerate(validation) if costs_several_taps(trail, gate)]
    if not training or len(improvable) < MIN_VALIDATION:
        return FitPlan(candidates[default])

    corpus = Corpus.of(training, gate, loads)
    if len(improvable) > MAX_REPLAYED:
        validation = validation[: improvable[MAX_REPLAYED]]
    policy = Policy(settings.min_savings, min_chance=REHEARSAL_MIN_CHANCE)
    scores: dict[str, Score] = {}
    blocks: dict[str, ShownBlocks] = {}
    for name, candidate in candidates.items():
        progress(f"Trying {name}")
        model = fit_kind(corpus, candidate)
        offering = (
            as_served(SiteModel.behind(gate, model), USUAL_COUNT, policy)
            if served
            else as_in_paper(model, USUAL_COUNT)
        )
        _, scores[name], blocks[name] = replay(offering, validation, gate=gate)
    if served:
        scores = {name: scores[name] for name in used_as_often_as_first(blocks)}
    best = winner(scores, margin=SERVED_MARGIN if served else 0)
    progress(f"Chose {best}: {scores[best].saved.value:.0%} of possible savings on later trails")
    return FitPlan(candidates[best], calibration_for(blocks[best]) if best == "boosted" else None)


def used_as_often_as_first(blocks: Mapping[str, ShownBlocks]) -> list[str]:
    """Savings that are bought with blocks that nobody taps are no gain to visitors."""
    first = next(iter(blocks.values()))
    return [name for name, own in blocks.items() if own.used >= first.used]


def winner(scores: Mapping[str, Score], margin: float) -> str:
    """The first candidate, unless another is surely better by more than `margin`."""
    first = next(iter(scores))
    better = [
        name for name, own in scores.items() if (own.gain_over(scores[first]).low or 0) > margin
    ]
    return max(better, key=lambda name: scores[name].saved.value, default=first)


def fit(
    trails: Iterable[Sequence[str] | Trail],
    kind: str = "auto",
    *,
    settings: FitSettings | None = None,
    gate: Gate | None = None,
    loads: Mapping[str, float] | None = None,
    progress: Progress = silent,
    like: Model | None = None,
) -> Model:
    """Learn shortcuts from trails of pages, oldest first. The same input gives the same model.

    `kind` overrides `settings.kind` unless it is auto. Without a `gate`, any page but the
    current one may be offered. `loads` gives the expected page loads to pass through a page,
    1 by default. With no trails, the model offers nothing. A model that was fitted behind the same
    gate can be given as `like`: its kind and calibration then take the place of a rehearsal.
    """
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}: choose one of {', '.join(KINDS)}")
    if not all(1 <= count < np.inf for count in (loads or {}).values()):
        raise ValueError("passing through a page takes a finite number of loads, 1 or more")
    settings = settings or FitSettings()
    if kind != "auto":
        settings = settings.model_copy(update={"kind": kind})
    known = as_trails(trails)
    if like is None:
        settings, calibration = rehearse(known, settings, gate, loads, progress)
    else:
        chosen = AS_SERVED[like.kind] if settings.kind == "auto" else {}
        settings, calibration = settings.model_copy(update=chosen), like.calibration
    if not known:
        nothing = np.empty(0, np.int64)
        table = Table.of(nothing, nothing, np.empty((0, 1)))
        chances = Calibration() if settings.kind == "boosted" else None
        return Model(settings.kind, [], [], table, calibration=chances)
    model = fit_kind(Corpus.of(known, gate, loads), settings)
    return replace(model, calibration=calibration) if calibration else model


def fit_kind(corpus: Corpus, settings: FitSettings) -> Model:
    """`settings.kind` is any but auto."""
    if settings.kind == "boosted":
        # Imported here, as scikit-learn takes a second to load.
        from minpath.models.predictors.boosted.fitting import fit_boosted

        return fit_boosted(corpus, settings)
    if settings.kind == "joint":
        return fit_joint(corpus, settings)
    if settings.kind == "follow-counts":
        return fit_follow_counts(corpus)
    return fit_minpath(corpus, settings)
