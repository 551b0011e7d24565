"""Rehearsal: fit on the earlier trails, and learn from a replay of the latest.

That is how `auto` chooses a kind. Its first candidate stays unless another is surely better, so
chance cannot decide where there are few trails to judge by. It is also how chances are calibrated.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minpath.models.gate import Gate
from minpath.models.policy import Policy
from minpath.models.predictors.calibration import Calibration
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.kinds import fit_kind
from minpath.models.predictors.settings import USUAL_COUNT, FitSettings
from minpath.models.progress import Progress
from minpath.models.scoring.calibrating import calibration_for
from minpath.models.scoring.replay import as_in_paper, as_served, replay
from minpath.models.scoring.scores import Blocks, Score
from minpath.models.site_model import SiteModel
from minpath.models.trails.split import first_improvable, improvable, split_by_time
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


class Plan(NamedTuple):
    settings: FitSettings  # of any kind but auto
    calibration: Calibration | None = None  # None where the kind's own stands


def rehearse(
    trails: Sequence[Trail],
    settings: FitSettings,
    gate: Gate | None,
    loads: Mapping[str, float] | None,
    progress: Progress,
) -> Plan:
    """With a gate, candidates are scored as served. Without one, as in the paper."""
    if settings.kind not in ("auto", "boosted"):
        return Plan(settings)
    served = gate is not None or settings.kind == "boosted"
    entrants = AS_SERVED if served else AS_IN_PAPER
    default = next(iter(entrants))
    names = entrants if settings.kind == "auto" else [default]
    candidates = {name: settings.model_copy(update=entrants[name]) for name in names}
    training, validation = split_by_time(trails[-MAX_TRAILS:])
    if not training or sum(map(improvable, validation)) < MIN_VALIDATION:
        return Plan(candidates[default])

    corpus = Corpus.of(training, gate, loads)
    validation = first_improvable(validation, MAX_REPLAYED)
    policy = Policy(settings.min_savings, min_chance=REHEARSAL_MIN_CHANCE)
    scores: dict[str, Score] = {}
    blocks: dict[str, Blocks] = {}
    for name, candidate in candidates.items():
        progress(f"Trying {name}")
        model = fit_kind(corpus, candidate)
        offering = (
            as_served(SiteModel.behind(gate, model), USUAL_COUNT, policy)
            if served
            else as_in_paper(model, USUAL_COUNT)
        )
        scores[name], blocks[name] = replay(offering, validation)
    if served:
        scores = {name: scores[name] for name in used_as_often_as_first(blocks)}
    best = winner(scores, margin=SERVED_MARGIN if served else 0)
    progress(f"Chose {best}: {scores[best].saved.value:.0%} of possible savings on later trails")
    return Plan(candidates[best], calibration_for(blocks[best]) if best == "boosted" else None)


def used_as_often_as_first(blocks: Mapping[str, Blocks]) -> list[str]:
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
