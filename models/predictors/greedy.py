"""Choosing shortcuts together, for many rows at once.

A visitor takes one shortcut, the farthest, so a candidate earns only what it adds to those
already picked. Each pick is the best addition, which makes the first few good for any count.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import Bools, Floats, Ints, counting, pairs, sums
from minpath.models.predictors.table import WIDTH

# The share of visitors taken to overlook the other shortcuts. It ranks the candidates that add
# nothing, which are needed when a better one is barred.
OVERLOOKED = 0.01


class Votes(NamedTuple):
    """Jumps that the visitors of some rows could take. Each array is (votes,).

    The votes of one voter stand together, the nearest jump first.
    """

    row: Ints
    voter: Ints  # one route of one row, which takes one of its jumps
    target: Ints
    weight: Floats
    worth: Floats  # what the choice maximises
    saved: Floats  # what the jump really saves

    def where(self, kept: Bools) -> "Votes":
        return Votes._make(column[kept] for column in self)


class Picks(NamedTuple):
    """Each array is (rows, WIDTH). Worth and savings are what a pick adds, for a mean voter."""

    target: Ints  # -1 after the end of a row
    worth: Floats
    saved: Floats
    served: Floats  # the share of voters who have no earlier pick to take, and take this one
    taken: Floats  # the share who take it, in place of an earlier pick or of none
    fallback: Ints  # the target that most of its voters would take in its place, or -1
    fallback_saved: Floats  # what the fallback would save for them
    fallback_served: Floats  # and their share

    @classmethod
    def stacked(cls, parts: Sequence["Picks"]) -> "Picks":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def inherited(self, parent: Ints, weight: Floats) -> Votes:
        """Votes that give each row the choices of its `parent` row, at its `weight`."""
        row, place = np.nonzero(self.target[parent] >= 0)
        at, voter = (parent[row], place), np.arange(len(row))
        return Votes(row, voter, self.target[at], weight[row], self.worth[at], self.saved[at])


def choose(ballots: Sequence[Votes], total: Floats, picks: int) -> Picks:
    """Make `picks` for each row, and rank spares by what they add to those.

    `total` is the (rows,) weight of all voters, with those who have no jump to vote for.
    """
    votes = _merged(ballots)
    rows, targets, candidate = pairs(votes.row, votes.target)  # (candidates,) twice, (votes,)
    gains = np.stack([votes.worth, votes.saved, np.ones(len(candidate))])  # (3, votes)
    voter, weight = votes.voter, votes.weight / total[votes.row]
    taken = np.zeros((3, voter.max(initial=0) + 1))  # the gains of each voter's jump so far

    def additions() -> Floats:
        """(4, candidates) worth, saved, served and taken"""
        added = *(weight * (gains - taken[:, voter])), weight
        return np.stack([sums(candidate, gain, len(rows)) for gain in added])

    alone = additions()
    fallback, fallback_saved, fallback_served = _fallbacks(votes, candidate, weight, len(rows))
    values = alone.copy()
    turn = np.full(len(rows), picks)  # in which each candidate was picked
    for pick in range(picks):
        turn[_best_of_each(rows, np.where(turn < pick, -np.inf, values[0]))] = pick
        picked = turn[candidate] == pick
        taken[:, voter[picked]] = gains[:, picked]
        farther = gains[1] > taken[1, voter]
        candidate, voter, weight = candidate[farther], voter[farther], weight[farther]
        gains = gains[:, farther]
        revised = (1 - OVERLOOKED) * additions() + OVERLOOKED * alone
        values = np.where(turn == picks, revised, values)

    _, place = counting(np.bincount(rows, minlength=len(total)))
    kept = np.lexsort((-values[0], turn, rows))[place < WIDTH]
    at, shape = (rows[kept], place[place < WIDTH]), (len(total), WIDTH)
    columns = targets, *np.maximum(values, 0), fallback, fallback_saved, fallback_served
    choices = Picks._make(np.full(shape, -1 if one.dtype == np.int64 else 0.0) for one in columns)
    for table, column in zip(choices, columns, strict=True):
        table[at] = column[kept]
    return choices


def _fallbacks(
    votes: Votes, candidate: Ints, weight: Floats, count: int
) -> tuple[Ints, Floats, Floats]:
    """For each of `count` candidates, the best of the jumps that stop one short of it."""
    nearer = np.flatnonzero(np.diff(votes.voter) == 0)
    farther, target, pair = pairs(candidate[nearer + 1], votes.target[nearer])
    saved = sums(pair, weight[nearer] * votes.saved[nearer], len(farther))
    best = _best_of_each(farther, saved)
    fallback = np.full(count, -1)
    fallback[farther[best]] = target[best]
    served = sums(pair, weight[nearer], len(farther))
    return (
        fallback,
        sums(farther[best], saved[best], count),
        sums(farther[best], served[best], count),
    )


def _merged(ballots: Sequence[Votes]) -> Votes:
    """One ballot, in which the voters of each keep numbers of their own."""
    firsts = np.cumsum([0, *(votes.voter.max(initial=0) + 1 for votes in ballots[:-1])])
    apart = [
        votes._replace(voter=votes.voter + first)
        for votes, first in zip(ballots, firsts, strict=True)
    ]
    return Votes._make(map(np.concatenate, zip(*apart, strict=True)))


def _best_of_each(rows: Ints, values: Floats) -> Ints:
    """The first place of each row's highest value, for the sorted rows that have a finite one."""
    highest = np.full(rows.max(initial=0) + 1, np.finfo(np.float64).min)
    np.maximum.at(highest, rows, values)
    best = np.flatnonzero(values == highest[rows])
    return best[np.diff(rows[best], prepend=-1) > 0]
