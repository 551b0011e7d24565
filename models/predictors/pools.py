"""The routes that count in each row of `joint`, and what their jumps are worth to the choice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Floats, Ints, chunks, matches, pairs
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.greedy import Jumps, Picks
from minpath.models.predictors.routes import HORIZON, Routes, clicks_left, lone_discount
from minpath.models.predictors.table import WIDTH

JUMPS_AT_ONCE = 500_000

# (rows, routes) each route's weight in each row
Pool: TypeAlias = "sparse.csr_array[np.float64, tuple[int, int]]"


@dataclass(frozen=True)
class Valuation:
    damping: bool
    later: Ints | None = None  # (pages, count) what later pages offer, for looking ahead

    def worth(self, routes: Routes) -> Floats:
        """(jumps,) links saved, as adjusted, times the mean loads of the pages skipped."""
        start = routes.origin
        skipped = (routes.end - start - 1).astype(np.float64)
        links = self._damped(skipped)
        if self.later is not None:
            # Averaged with the plain count, since `later` was fitted on these very trails.
            clicks = clicks_left(routes.paths, self.later, HORIZON)
            spared = np.maximum(clicks[start + 1] - clicks[routes.end], 0)
            links = (links + self._damped(spared)) / 2
        return links * routes.saved / skipped

    def _damped(self, links: Floats) -> Floats:
        """In a small log, one long aimless trail would otherwise outweigh several people."""
        return np.sqrt(np.minimum(links, 3)) if self.damping else links


@dataclass(frozen=True)
class PooledRoutes:
    corpus: Corpus
    routes: Routes
    valuation: Valuation

    @cached_property
    def worth(self) -> Floats:
        return self.valuation.worth(self.routes)

    @cached_property
    def by_page(self) -> Pool:
        """Each real route, in the row of the page that it starts from."""
        corpus, start = self.corpus, self.routes.start
        page, route = corpus.paths.page[start], np.arange(len(start))
        return pool_of(corpus.shares[start], page, route, (corpus.size, len(start)))

    def jumps(self, pool: Pool) -> Jumps:
        """Every jump of every route in the pool."""
        routes = self.routes
        visitor, jump = matches(routes.route, pool.indices.astype(np.int64))
        target = routes.paths.page[routes.end[jump]]
        row, weight = _rows(pool)[visitor], pool.data[visitor]
        return Jumps(row, visitor, target, weight, self.worth[jump], routes.saved[jump])

    def real_jumps(self, pool: Pool) -> Jumps:
        """The jumps of routes that people took, in which one alone counts for little or nothing."""
        jumps = self.jumps(pool)
        if self.valuation.damping:
            jumps = jumps._replace(weight=jumps.weight * lone_discount(jumps.row, jumps.target))
        view = self.routes.start[pool.indices[jumps.visitor]]
        return jumps.where(self.corpus.vouched(jumps.row, jumps.target, view))

    def inherited(self, parents: Picks, parent: Ints, page: Ints, weight: Floats) -> Jumps:
        """What each row may offer on its `page`, of the choices of its `parent` row."""
        jumps = parents.inherited(parent, weight)
        return jumps.where(self.corpus.allowed(page[jumps.row], jumps.target))

    def ends(self, pool: Pool) -> Ints:
        """(rows,) on how many different pages each row's routes end."""
        page, _, left = self.routes.paths
        start = self.routes.start[pool.indices]
        rows, *_ = pairs(_rows(pool), page[start + left[start]])
        return np.bincount(rows, minlength=pool.shape[0])


def pool_of(weight: Floats, row: Ints, route: Ints, shape: tuple[int, int]) -> Pool:
    return sparse.csr_array((weight, (row, route)), shape=shape)


def row_chunks(pool: Pool, more_routes: Ints | int = 0) -> Iterator[slice]:
    """Runs of rows that hold a bounded number of jumps, at about four for a route."""
    return chunks(4.0 * (np.diff(pool.indptr) + more_routes) + WIDTH, JUMPS_AT_ONCE)


def _rows(pool: Pool) -> Ints:
    return np.repeat(np.arange(pool.shape[0]), np.diff(pool.indptr))
