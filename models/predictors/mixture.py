"""Which cluster a visitor belongs to, judged while they wait (the paper, 3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from minpath.models.predictors.arrays import Floats, Ints, one_hot
from minpath.models.predictors.settings import ConditionOn
from minpath.models.predictors.table import Arrays, require, stored, within

UNKNOWN = -1  # a page that training never saw, which says nothing of the cluster
MAX_PAGES = 50  # the latest of a trail that are weighed, which bounds the work for a request


def step_keys(source: Ints, target: Ints, edge: int) -> Ints:
    """One number for each step between symbols. The symbol `edge` is the start and the sink."""
    return source * (edge + 1) + target


@dataclass(frozen=True)
class Mixture:
    sequential: bool  # Markov. In Naive Bayes every page is drawn as if it were the first
    hard: bool
    evidence: ConditionOn
    symbols: Ints  # (pages,)
    steps: Ints  # (steps,) sorted keys of those seen in training
    log_chances: NDArray[np.float32]  # (steps, clusters)
    log_shares: Floats  # (clusters,)

    def weights(self, trail: Sequence[int], history: Sequence[Sequence[int]]) -> Floats:
        """(clusters,) P(cluster), given what `evidence` allows. Trails are page numbers."""
        clusters = len(self.log_shares)
        if self.evidence == "nothing":
            # The paper draws a hard assignment at random. A hash gives the same answer each time.
            drawn = hash(tuple(trail)) % clusters
            return one_hot(drawn, clusters) if self.hard else np.full(clusters, 1 / clusters)
        weights = np.exp(self.log_shares)
        if history and self.evidence != "current":
            # As printed, P(cluster | visitor) does not sum to 1. The mean of posteriors does.
            weights = np.mean([self._posterior(weights, past) for past in history], axis=0)
        if self.evidence != "past":
            weights = self._posterior(weights, trail)
        return one_hot(int(weights.argmax()), clusters) if self.hard else weights

    def _posterior(self, prior: Floats, trail: Sequence[int]) -> Floats:
        start = len(self.symbols)  # no symbol is as high
        known = [UNKNOWN if page == UNKNOWN else self.symbols[page] for page in trail]
        target = np.array(known, dtype=np.int64)
        source = np.array([start, *known][:-1] if self.sequential else start, dtype=np.int64)
        keys = step_keys(source, target, start)[(source != UNKNOWN) & (target != UNKNOWN)]
        at = self.steps.searchsorted(keys) % len(self.steps)
        log_chance = self.log_chances[at[self.steps[at] == keys]].sum(axis=0, dtype=np.float64)
        log_joint = log_chance + np.log(np.maximum(prior, np.finfo(np.float64).tiny))
        joint: Floats = np.exp(log_joint - log_joint.max())
        return joint / float(joint.sum())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        options = [self.sequential, self.hard, get_args(ConditionOn).index(self.evidence)]
        return {
            "assignment": np.array(options, dtype=np.uint8),
            "symbols": self.symbols,
            "steps": self.steps,
            "log_chances": self.log_chances,
            "log_shares": self.log_shares,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, pages: int, clusters: int) -> "Mixture":
        options = stored(arrays, "assignment", np.uint8, 1)
        require(len(options) == 3 and within(options, len(get_args(ConditionOn))), "options")
        mixture = cls(
            sequential=bool(options[0]),
            hard=bool(options[1]),
            evidence=get_args(ConditionOn)[options[2]],
            symbols=stored(arrays, "symbols", np.int64, 1),
            steps=stored(arrays, "steps", np.int64, 1),
            log_chances=stored(arrays, "log_chances", np.float32, 2),
            log_shares=stored(arrays, "log_shares", np.float64, 1),
        )
        steps = len(mixture.steps)
        require(len(mixture.symbols) == pages and len(mixture.log_shares) == clusters, "clusters")
        require(steps and mixture.log_chances.shape == (steps, clusters), "steps and clusters")
        return mixture
