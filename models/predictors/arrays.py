"""Array types, and the few operations on groups that numpy lacks."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def group_ranks(sizes: Ints) -> tuple[Ints, Ints]:
    """The group of each item and its place there: sizes 2, 3 give 0 0 1 1 1 and 0 1 0 1 2."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]


def sums(group: Ints, values: Floats, groups: int) -> Floats:
    """(groups,) totals. Unlike bincount's, they are floats even when there are no values."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def ratio(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)


def one_hot(place: int, size: int) -> Floats:
    """(size,) weights that are all on one place."""
    weights = np.zeros(size)
    weights[place] = 1
    return weights


def pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs in order, as their two halves, and the number of each item's pair."""
    width = second.max(initial=0) + 1
    keys, number = np.unique(first * width + second, return_inverse=True)
    return keys // width, keys % width, number


def equal_shares(first: Ints, second: Ints) -> Floats:
    """Weights by which the items of each pair count once in all."""
    *_, number = pairs(first, second)
    return 1 / np.bincount(number)[number]


def chunks(costs: Floats, budget: int) -> Iterator[slice]:
    """Runs of rows that cost about `budget` each, so that memory stays bounded."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // budget)) + 1
    return (slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(costs)]))


def isotonic(values: Floats, present: Bools) -> Floats:
    """Each of (rows, width), with every run that rises replaced by its mean.

    This is isotonic regression, by its min-max formula. Absent values stand last in a row.
    """
    width = values.shape[1]
    level = np.full(values.shape, np.inf)
    for first in range(width):
        means = np.cumsum((values * present)[:, first:], axis=1) / np.arange(1, width - first + 1)
        highest = np.maximum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
        level[:, first:] = np.minimum(level[:, first:], highest)
    return level


def matches(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Every match, as a place in `wanted` and a place in the sorted `keys`."""
    first = keys.searchsorted(wanted)
    asker, place = group_ranks(keys.searchsorted(wanted, "right") - first)
    return asker, first[asker] + place


def top_k(group: Ints, values: Floats, most: int) -> Bools:
    """Whether each item is among the `most` highest of its group. A tie goes to the earlier."""
    _, place = group_ranks(np.bincount(group))
    kept = np.zeros(len(group), dtype=np.bool_)
    # Complex numbers sort by their real part first, five times as fast as lexsort takes two keys.
    kept[np.argsort(group - 1j * values, kind="stable")[place < most]] = True
    return kept


def index_in(keys: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` stands among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


def total_between(values: Ints, start: Ints, stop: Ints) -> Ints:
    """The sum of `values[start:stop]`, for each start and stop."""
    before: Ints = np.cumsum(values) - values
    return before[stop] - before[start]
