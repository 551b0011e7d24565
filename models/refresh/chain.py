"""The refresh chain: a start, the pages, one refresh state for each page, and a finish.

The paper has a single refresh state, which lets a refresh of one page land on another.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Floats
from minpath.models.trails.steps import Patience, Visit

START, FINISH = 0, 1  # pages have the even states from 2, and their refreshes the odd ones


class Chances(NamedTuple):
    """What the paper's section 5 varies for a page. For its page A: p1, q3 and q13."""

    start: float  # a visit starts on the page
    refresh: float  # the page is refreshed
    back: float  # a refresh leads back to the page, rather than elsewhere or to the finish


@dataclass(frozen=True)
class RefreshChain:
    states: dict[str, int]  # of each page; its refresh state is the next number
    matrix: sparse.csr_array  # (states, states), every row summing to 1

    @classmethod
    def estimate(cls, visits: Iterable[Visit]) -> Self:
        """Count the moves of real visits, whose steps are taken in order of time."""
        states: dict[str, int] = {}
        moves = Counter({(FINISH, FINISH): 1})
        for visit in visits:
            last = START
            for step in visit.steps:
                page = states.setdefault(step.page, 2 * len(states) + 2)
                moves[last, page] += 1
                last = page
                if refreshes := step.refreshes:
                    # A visitor whose last refresh failed too leaves from the refresh state.
                    moves[page, page + 1] += refreshes
                    moves[page + 1, page] += refreshes - step.failing
                    last += step.failing
            moves[last, FINISH] += 1
        for page in states.values():
            moves.setdefault((page + 1, page), 1)  # never refreshed, so nothing says otherwise
        source, target = np.array(list(moves)).T
        counts = np.array(list(moves.values()), dtype=np.float64)
        shares = counts / np.bincount(source, counts)[source]
        size = 2 * len(states) + 2
        return cls(states, sparse.csr_array((shares, (source, target)), shape=(size, size)))

    def chances(self, page: str) -> Chances:
        return Chances(*(float(self.matrix[move]) for move in self._moves_of(page)))

    def varied(self, page: str, chances: Chances) -> Self:
        """The chain with other chances for a page.

        Each state's other moves share the rest as before. If it has none, the finish gets it.
        """
        matrix = self.matrix
        for (source, target), chance in zip(self._moves_of(page), chances, strict=True):
            old = self.row(source)
            new = old.copy()
            new[target] = 0
            if not new.any():
                new[FINISH] = 1
            new *= (1 - chance) / new.sum()
            new[target] = chance
            where = np.flatnonzero(new != old)
            cells = (np.full_like(where, source), where)
            matrix = matrix + sparse.csr_array(((new - old)[where], cells), shape=matrix.shape)
        return replace(self, matrix=matrix)

    def attempts(self, kind: Patience, last: int) -> Floats:
        """(last + 1, states): the chance of each state at each attempt, by `kind`'s moves alone."""
        moves = self.allowed(kind)
        rows = [self.row(START)]
        for _ in range(last):
            rows.append(rows[-1] @ moves)
        return np.array(rows)

    def allowed(self, kind: Patience) -> sparse.csr_array:
        """The moves that the paper's section 4.1 allows. As in its theorems, none is rescaled."""
        source, target = self._cells.coords
        # A page and its refresh differ in the last bit alone.
        refreshing = (source > FINISH) & (source ^ target == 1)
        kept = {
            Patience.FAITHFUL: refreshing,
            Patience.PARTIALLY_IMPATIENT: np.ones_like(refreshing),
            Patience.COMPLETELY_IMPATIENT: ~refreshing,
        }[kind]
        return sparse.csr_array((self._cells.data * kept, (source, target)), self.matrix.shape)

    def row(self, state: int) -> Floats:
        """(states,): where the next move leads."""
        return self.matrix[state : state + 1].toarray().ravel()

    @cached_property
    def _cells(self) -> sparse.coo_array:
        return self.matrix.tocoo()

    def _moves_of(self, page: str) -> list[tuple[int, int]]:
        state = self.states[page]
        return [(START, state), (state, state + 1), (state + 1, state)]
