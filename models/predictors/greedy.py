"""Choosing shortcuts together, for many rows at once.

A visitor takes one shortcut, the farthest, so a candidate earns only what it adds to those
already picked. Each pick is the best addition, which makes the first few good for any count.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import Bools, Floats, Ints, group_ranks, pairs, sums
from minpath.models.predictors.table import WIDTH

# The share of visitors taken to overlook the other shortcuts. It ranks the candidates that add
# nothing, which are needed when a better one is barred.
OVERLOOKED = 0.01


class Jumps(NamedTuple):
    """Jumps that the visitors of some rows could take. Each array is (jumps,).

    The jumps of one visitor stand together, the nearest jump first.
    """

    row: Ints
    visitor: Ints  # one route of one row, which takes one of its jumps
    target: Ints
    weight: Floats
    worth: Floats  # what the choice maximises
    saved: Floats  # what the jump really saves

    def where(self, kept: Bools) -> "Jumps":
        return Jumps._make(column[kept] for column in self)


class Picks(NamedTuple):
    """Each array is (rows, WIDTH). Worth and savings are what a pick adds, for a mean visitor."""

    target: Ints  # -1 after the end of a row
    worth: Floats
    saved: Floats
    served: Floats  # the share of visitors who have no earlier pick to take, and take this one
    taken: Floats  # the share who take it, in place of an earlier pick or of none
    fallback: Ints  # the target that most of its visitors would take in its place, or -1
    fallback_saved: Floats  # what the fallback would save for them
    fallback_served: Floats  # and their share

    @classmethod
    def stacked(cls, parts: Sequence["Picks"]) -> "Picks":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def inherited(self, parent: Ints, weight: Floats) -> Jumps:
        """Jumps that give each row the choices of its `parent` row, at its `weight`."""
        row, place = np.nonzero(self.target[parent] >= 0)
        at, visitor = (parent[row], place), np.arange(len(row))
        return Jumps(row, visitor, self.target[at], weight[row], self.worth[at], self.saved[at])


def choose(parts: Sequence[Jumps], total: Floats, picks: int) -> Picks:
    """Make `picks` for each row, and rank spares by what they add to those.

    `total` is the (rows,) weight of all visitors, with those who have no jump to take.
    """
    jumps = _merged(parts)
    rows, targets, candidate = pairs(jumps.row, jumps.target)  # (candidates,) twice, (jumps,)
    gains = np.stack([jumps.worth, jumps.saved, np.ones(len(candidate))])  # (3, jumps)
    visitor, weight = jumps.visitor, jumps.weight / total[jumps.row]
    taken = np.zeros((3, visitor.max(initial=0) + 1))  # the gains of each visitor's jump so far

    def additions() -> Floats:
        """(4, candidates) worth, saved, served and taken"""
        added = *(weight * (gains - taken[:, visitor])), weight
        return np.stack([sums(candidate, gain, len(rows)) for gain in added])

    alone = additions()
    fallback, fallback_saved, fallback_served = _fallbacks(jumps, candidate, weight, len(rows))
    values = alone.copy()
    turn = np.full(len(rows), picks)  # in which each candidate was picked
    for pick in range(picks):
        turn[_best_of_each(rows, np.where(turn < pick, -np.inf, values[0]))] = pick
        picked = turn[candidate] == pick
        taken[:, visitor[picked]] = gains[:, picked]
        farther = gains[1] > taken[1, visitor]
        candidate, visitor, weight = candidate[farther], visitor[farther], weight[farther]
        gains = gains[:, farther]
        revised = (1 - OVERLOOKED) * additions() + OVERLOOKED * alone
        values = np.where(turn == picks, revised, values)

    _, place = group_ranks(np.bincount(rows, minlength=len(total)))
    kept = np.lexsort((-values[0], turn, rows))[place < WIDTH]
    at, shape = (rows[kept], place[place < WIDTH]), (len(total), WIDTH)
    columns = targets, *np.maximum(values, 0), fallback, fallback_saved, fallback_served
    choices = Picks._make(np.full(shape, -1 if one.dtype == np.int64 else 0.0) for one in columns)
    for table, column in zip(choices, columns, strict=True):
        table[at] = column[kept]
    return choices


def _fallbacks(
    jumps: Jumps, candidate: Ints, weight: Floats, count: int
) -> tuple[Ints, Floats, Floats]:
    """For each of `count` candidates, the best of the jumps that stop one short of it."""
    nearer = np.flatnonzero(np.diff(jumps.visitor) == 0)
    farther, target, pair = pairs(candidate[nearer + 1], jumps.target[nearer])
    saved = sums(pair, weight[nearer] * jumps.saved[nearer], len(farther))
    best = _best_of_each(farther, saved)
    fallback = np.full(count, -1)
    fallback[farther[best]] = target[best]
    served = sums(pair, weight[nearer], len(farther))
    return (
        fallback,
        sums(farther[best], saved[best], count),
        sums(farther[best], served[best], count),
    )


def _merged(parts: Sequence[Jumps]) -> Jumps:
    """All in one, with the visitors of each part numbered apart from the others'."""
    firsts = np.cumsum([0, *(jumps.visitor.max(initial=0) + 1 for jumps in parts[:-1])])
    apart = [
        jumps._replace(visitor=jumps.visitor + first)
        for jumps, first in zip(parts, firsts, strict=True)
    ]
    return Jumps._make(map(np.concatenate, zip(*apart, strict=True)))


def _best_of_each(rows: Ints, values: Floats) -> Ints:
    """The first place of each row's highest value, for the sorted rows that have a finite one."""
    highest = np.full(rows.max(initial=0) + 1, np.finfo(np.float64).min)
    np.maximum.at(highest, rows, values)
    best = np.flatnonzero(values == highest[rows])
    return best[np.diff(rows[best], prepend=-1) > 0]
