"""One seeded EM loop for both mixtures (the paper, 3.2 and 3.3).

A visit is a bag of steps. Each step is an outcome of one multinomial, its group: Naive Bayes has
a single group, and a Markov model has one for each page that a step can leave.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Floats, Ints

SEED = 0
STARTS = 3
MAX_ROUNDS = 60
TOLERANCE = 1e-4  # of the objective, for each visit
LAYER_PRIOR = 2.0  # a cluster's Dirichlet prior is the pooled model, worth this many steps a group
CLUSTER_COUNTS = (1, 2, 3, 5, 10, 25)
HOLDOUT_SHARE = 0.2


class Clustering(NamedTuple):
    chances: Floats  # (steps, clusters) P(step | its group, cluster)
    shares: Floats  # (clusters,)
    memberships: Floats  # (visits, clusters) P(cluster | visit)
    objective: float  # log likelihood plus log prior


@dataclass(frozen=True)
class Bags:
    counts: sparse.csr_array  # (visits, steps)
    group: Ints  # (steps,)
    base: Floats  # (steps,) pseudo-counts of the pooled model's prior, all above 0

    def pooled(self) -> Floats:
        """(steps,) the MAP estimate for all visits together."""
        return self.normalised((self.counts.sum(axis=0) + self.base)[:, None])[:, 0]

    def prior(self) -> Floats:
        """(steps, 1) pseudo-counts for a cluster or a position."""
        return LAYER_PRIOR * self.pooled()[:, None]

    def normalised(self, counts: Floats) -> Floats:
        """(steps, layers) counts to chances that sum to 1 in each group."""
        return np.column_stack(
            [layer / np.bincount(self.group, layer)[self.group] for layer in counts.T]
        )


def expect(counts: sparse.csr_array, chances: Floats, shares: Floats) -> tuple[Floats, float]:
    """The E-step: (visits, clusters) memberships, and the log likelihood of all visits."""
    log_joint = counts @ np.log(chances) + np.log(shares)
    highest = log_joint.max(axis=1, keepdims=True)
    joint = np.exp(log_joint - highest)
    total = joint.sum(axis=1, keepdims=True)
    return joint / total, float((np.log(total) + highest).sum())


def rounds(bags: Bags, clusters: int, random: np.random.Generator) -> Iterator[Clustering]:
    """EM's estimates in turn, until the objective stops rising."""
    visits, prior = bags.counts.shape[0], bags.prior()
    # Each cluster grows from one visit. Random memberships would start them all nearly equal.
    memberships = np.zeros((visits, clusters))
    memberships[random.choice(visits, clusters, replace=clusters > visits), range(clusters)] = 1
    reached = -np.inf
    for _ in range(MAX_ROUNDS):
        chances = bags.normalised(bags.counts.T @ memberships + prior)
        shares = (memberships.sum(axis=0) + 1) / (memberships.sum() + clusters)
        memberships, likelihood = expect(bags.counts, chances, shares)
        objective = likelihood + float((prior * np.log(chances)).sum() + np.log(shares).sum())
        yield Clustering(chances, shares, memberships, objective)
        if objective - reached < TOLERANCE * visits:
            return
        reached = objective


def cluster(bags: Bags, clusters: int) -> Clustering:
    """The best of a few starts. With 0 `clusters`, holdout likelihood chooses how many."""
    clusters = clusters or _likeliest_count(bags)
    random = np.random.default_rng(SEED)
    every = (estimate for _ in range(STARTS) for estimate in rounds(bags, clusters, random))
    return max(every, key=lambda estimate: estimate.objective)


def _likeliest_count(bags: Bags) -> int:
    cut = int(bags.counts.shape[0] * (1 - HOLDOUT_SHARE))
    if not cut:
        return 1
    earlier = replace(bags, counts=bags.counts[:cut])

    def holdout_likelihood(clusters: int) -> float:
        chances, shares, *_ = cluster(earlier, clusters)
        return expect(bags.counts[cut:], chances, shares)[1]

    return max(CLUSTER_COUNTS, key=holdout_likelihood)
