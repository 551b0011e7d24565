"""Each row's shortcuts, chosen together.

The trees give each candidate's chance alone. Real routes tell which candidates share visitors: a
candidate's chance is shared among the routes that reach it, and `greedy` then picks from those.
"""

import numpy as np

from minpath.models.predictors.arrays import (
    Floats,
    Ints,
    index_in,
    matches,
    sums,
    top_k,
    total_between,
)
from minpath.models.predictors.boosted.candidates import Candidates
from minpath.models.predictors.boosted.counts import Members
from minpath.models.predictors.boosted.situations import NONE, Rows, Situations
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.greedy import Jumps, choose
from minpath.models.predictors.routes import Routes
from minpath.models.predictors.table import MAX_COUNT, Table

OWN_ROUTES, BROADER_ROUTES = 200, 40  # the latest so many count in a row
BROADER_WEIGHT = 0.3  # of a route of the page, in the row of a context
UNLIKELY = 0.002  # a chance that is not worth its place in the table
UNSEEN_ROUTES = 1.0  # imagined for each candidate, which reach no other
# A jump is worth what it saves up to so many taps, and less beyond: those come from a few long
# trails, and later pages may still offer a part of them.
FULL_WORTH, FURTHER_WORTH = 3.0, 0.1
# More for a jump to where a visitor stopped or turned back: its label names what they came for.
GOAL_WORTH = 0.5


class RouteWeights:
    """The routes that count in each row."""

    def __init__(self, corpus: Corpus, routes: Routes, situations: Situations) -> None:
        self._corpus, self._routes = corpus, routes
        self._origin = routes.origin
        self._worth = _worth_of_jumps(corpus, routes)
        page, views = corpus.paths.page, np.arange(len(corpus.paths.page))
        self._by_context = self._latest(situations.members, OWN_ROUTES)
        self._by_page = self._latest(Members(page, views), OWN_ROUTES)
        self._by_page_briefly = self._latest(Members(page, views), BROADER_ROUTES)
        self._by_stem = self._latest(Members(situations.rows.stem[page], views), OWN_ROUTES)

    def _latest(self, members: Members, most: int) -> Members:
        """Of those that start a route, in order of group."""
        group, view = (one[self._corpus.improvable[members.view]] for one in members)
        kept = np.flatnonzero(top_k(group, view.astype(np.float64), most))
        kept = kept[np.argsort(group[kept], kind="stable")]
        return Members(group[kept], view[kept])

    def table(self, rows: Rows, found: Candidates, chance: Floats) -> Table:
        likely = chance >= UNLIKELY
        found, chance = Candidates._make(column[likely] for column in found), chance[likely]
        row, view, weight = self._routes_in(rows)
        visitor, jump = matches(self._origin, view)
        size, target = self._corpus.size, self._corpus.paths.page[self._routes.end[jump]]
        candidate = index_in(found.row * size + found.target, row[visitor] * size + target)
        visitor, jump, candidate = (one[candidate >= 0] for one in (visitor, jump, candidate))
        each = chance / (sums(candidate, weight[visitor], len(chance)) + UNSEEN_ROUTES)
        jumps = [
            Jumps(
                row[visitor],
                visitor,
                found.target[candidate],
                weight[visitor] * each[candidate],
                self._worth[jump],
                self._routes.saved[jump],
            ),
            Jumps(
                found.row,
                np.arange(len(chance)),
                found.target,
                UNSEEN_ROUTES * each,
                _worth(found.saves),
                found.saves,
            ),
        ]
        chosen = choose(jumps, np.ones(len(rows.page)), MAX_COUNT)
        chances = np.stack([chosen.served, chosen.taken, chosen.fallback_served], axis=-1)
        return Table.in_order(
            chosen.target, chosen.saved, chosen.fallback, chosen.fallback_saved, chances
        )

    def _routes_in(self, rows: Rows) -> tuple[Ints, Ints, Floats]:
        """For each route that counts in a row: the row, the view at which it starts, its weight."""
        in_context = rows.context != NONE
        parts = []
        for members, group, weight in (
            (self._by_context, rows.context, 1.0),
            (self._by_page_briefly, np.where(in_context, rows.page, NONE), BROADER_WEIGHT),
            (self._by_page, np.where(in_context, NONE, rows.page), 1.0),
            (self._by_stem, np.where(rows.page == NONE, rows.stem, NONE), 1.0),
        ):
            row, at = matches(members.group, group)
            view = members.view[at]
            parts.append((row, view, weight * self._corpus.shares[view]))
        row, view, weights = map(np.concatenate, zip(*parts, strict=True))
        return row, view, weights


def _worth_of_jumps(corpus: Corpus, routes: Routes) -> Floats:
    """(jumps,) A visitor's second goal must not outrank the first for lying beyond it.

    So two costs are left out: going to a page and back, and finding a link on a later page, which
    can have a shortcut of its own.
    """
    page, position, left = corpus.paths
    turns_back = (position > 0) & (left > 0) & (np.roll(page, 1) == np.roll(page, -1))
    aside = np.maximum(corpus.taps - 1, 0) + 2 * turns_back
    passed = total_between(aside, routes.origin + 1, routes.end)
    to_goal = ((left == 0) | turns_back)[routes.end]
    worth: Floats = _worth(np.maximum(routes.saved - passed, 1)) + GOAL_WORTH * to_goal
    return worth


def _worth(saved: Floats) -> Floats:
    return np.minimum(saved, FULL_WORTH) + FURTHER_WORTH * np.maximum(saved - FULL_WORTH, 0)
