"""How often candidates turned out to lie on a visitor's way, and the trees that learn it.

The trees learn a factor on the counts' own guess. With few examples they learn next to nothing, and
the guess stands.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from minpath.models.predictors.arrays import Floats, index_in, matches, sums
from minpath.models.predictors.boosted.candidates import Candidates
from minpath.models.predictors.boosted.counts import Members
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.routes import Routes

SEED = 0
FEWEST_HITS = 50  # with fewer, there is nothing to learn
HIGHEST_CHANCE = 0.995
# Of the candidates that nobody went to, a sample is enough: the likelier, the more of them.
KEPT_PER_EXPECTED_HIT, KEPT_AT_LEAST = 20, 0.05
BINS = 63
# One long aimless trail gives hundreds of hits, so a leaf needs many before it is believed.
TREES = {
    "max_iter": 100,
    "learning_rate": 0.08,
    "max_leaf_nodes": 24,
    "min_samples_leaf": 400,
    "l2_regularization": 300,
    "max_features": 0.3,
}


class Examples(NamedTuple):
    """Candidates of rows that later views met. Each array has a line for each."""

    features: NDArray[np.float32]
    expected: Floats  # of those views, how many would go on to the target by the guess
    hits: Floats  # and how many did

    @classmethod
    def of(cls, corpus: Corpus, routes: Routes, found: Candidates, met: Members) -> "Examples":
        """`met` has the later views of each row."""
        weight = corpus.shares[met.view]
        member, jump = matches(routes.origin, met.view)
        reached = met.group[member] * corpus.size + corpus.paths.page[routes.end[jump]]
        candidate = index_in(found.row * corpus.size + found.target, reached)
        hits = sums(candidate[candidate >= 0], weight[member[candidate >= 0]], len(found.row))
        expected = found.guess * np.bincount(met.group, weight)[found.row]

        share = np.minimum(KEPT_PER_EXPECTED_HIT * expected + KEPT_AT_LEAST, 1)
        share[hits > 0] = 1
        kept = np.random.default_rng(SEED).random(len(share)) < share
        return cls(found.features[kept], (expected / share)[kept], hits[kept])


def learn_chances(examples: Sequence[Examples]) -> Callable[[Candidates], Floats]:
    """Gives the chance that each candidate lies on the way of a visitor in its row."""
    if sum(np.count_nonzero(some.hits) for some in examples) < FEWEST_HITS:
        return lambda found: found.guess
    features, expected, hits = map(np.concatenate, zip(*examples, strict=True))
    # The library would find its own bins, but with weights that takes longer than the trees do.
    edges = np.quantile(features, np.arange(1, BINS) / BINS, axis=0).T.astype(np.float32)

    def binned(lines: NDArray[np.float32]) -> NDArray[np.uint8]:
        """With so few edges, counting those below a value is quicker than searching them."""
        columns = zip(lines.T, edges[:, :, None], strict=True)
        return np.stack([(one.copy() > own).sum(0, dtype=np.uint8) for one, own in columns], 1)

    trees = HistGradientBoostingRegressor(
        loss="poisson", early_stopping=False, random_state=SEED, **TREES
    )
    # Training shares its machine with the site, and OpenMP's threads spin while they wait.
    with threadpool_limits(1):
        trees.fit(binned(features), hits / expected, sample_weight=expected)

    def chances(found: Candidates) -> Floats:
        if not len(found.guess):
            return found.guess
        with threadpool_limits(1):
            factor: Floats = trees.predict(binned(found.features))
        return np.minimum(found.guess * factor, HIGHEST_CHANCE)

    return chances
