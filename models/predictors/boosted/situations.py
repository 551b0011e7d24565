"""The rows of the table: a page, and what is known of how the visitor came to it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import Bools, Ints, pairs, sums, top_k
from minpath.models.predictors.boosted.counts import Members
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.routes import Routes
from minpath.models.predictors.stems import Stems

MAX_CONTEXTS = 100_000  # bounds a worker's memory
TAPPED = 8  # the commonest jumps from a page are taken to become its shortcuts
NONE = -1  # as an index it finds the last of a row of totals, which is kept empty


class Way(IntEnum):
    """How a visitor came to a page."""

    START = 0
    LINK = 1
    TAP = 2
    UNKNOWN = 3


class Rows(NamedTuple):
    """Each array is (rows,), and holds NONE for what a row does not know."""

    page: Ints
    stem: Ints
    context: Ints
    previous: Ints
    way: Ints

    def at(self, rows: Ints | slice) -> "Rows":
        return Rows._make(column[rows] for column in self)


@dataclass(frozen=True)
class Situations:
    """A row for each page, then for each stem, then for each context, as `Model` has them."""

    rows: Rows
    contexts: Ints  # (contexts,) keys, as in `Model`
    members: Members  # of the contexts
    tapped: Bools  # (members,) the view is imagined to have come by a shortcut
    since: Ints  # (contexts,) the view from which each has a row

    @classmethod
    def of(cls, corpus: Corpus, routes: Routes, stems: Stems) -> "Situations":
        page, position, _ = corpus.paths
        size, views = corpus.size, len(page)
        origin, end = _taps(corpus, routes)
        view = np.concatenate([np.arange(views), end])
        before = np.concatenate([np.where(position > 0, np.roll(page, 1), size), page[origin]])
        tapped = np.arange(len(view)) >= views

        previous, here, pair = pairs(before, page[view])
        since = np.where(previous == size, 0, corpus.vouched_since(pair, view, len(here)))
        traffic = sums(pair, corpus.shares[view], len(here)) * (since < views)
        kept = top_k(np.zeros_like(here), traffic, MAX_CONTEXTS) & (traffic > 0)
        by_tap = sums(pair, 2.0 * tapped - 1, len(here)) > 0
        way = np.select([previous == size, by_tap], [Way.START, Way.TAP], Way.LINK)
        previous, here, member = previous[kept], here[kept], kept[pair]

        pages, named = np.arange(size), np.arange(len(stems.names))
        kinds: list[tuple[Ints | int, ...]] = [
            (pages, stems.nearest, NONE, NONE, Way.LINK),
            (NONE, named, NONE, NONE, Way.UNKNOWN),
            (
                here,
                stems.nearest[here],
                np.arange(len(here)),
                np.where(previous == size, NONE, previous),
                way[kept],
            ),
        ]
        rows = Rows._make(np.hstack([np.broadcast_arrays(*kind) for kind in kinds]))
        members = Members((np.cumsum(kept) - 1)[pair[member]], view[member])
        return cls(rows, previous * size + here, members, tapped[member], since[kept])

    def met(self, corpus: Corpus, start: int, stop: int) -> Members:
        """The rows in which a model of the views before `start` would meet those up to `stop`."""
        page = corpus.paths.page[start:stop]
        known = np.bincount(corpus.paths.page[:start], minlength=corpus.size) > 0
        row = np.where(known[page], page, corpus.size + self.rows.stem[page])
        context, view = self.members
        met = (view >= start) & (view < stop) & (self.since[context] < start)
        met &= known[corpus.paths.page[view]]
        own = len(self.rows.page) - len(self.contexts) + context
        row[view[met & ~self.tapped] - start] = own[met & ~self.tapped]
        taps = met & self.tapped
        return Members(np.append(row, own[taps]), np.append(np.arange(start, stop), view[taps]))


def _taps(corpus: Corpus, routes: Routes) -> tuple[Ints, Ints]:
    """The views at both ends of the jumps that are likely to be offered."""
    # After a jump to the next page, the context is the one that the visitor had anyway.
    far = routes.end > routes.origin + 1
    page, origin, end = corpus.paths.page, routes.origin[far], routes.end[far]
    source, _, pair = pairs(page[origin], page[end])
    likely = top_k(source, sums(pair, corpus.shares[origin], len(source)), TAPPED)[pair]
    # A visitor who passes the first page twice still arrives once.
    *_, arrival = pairs(pair[likely], end[likely])
    first = np.flatnonzero(likely)[np.unique(arrival, return_index=True)[1]]
    return origin[first], end[first]
