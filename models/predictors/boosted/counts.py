"""What followed groups of views, counted as far as any point of the log."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import Floats, Ints, index_in, matches, pairs, sums, top_k
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.routes import Routes

FAR = 8  # links; a longer way, behind or ahead, says no more


class Members(NamedTuple):
    """Which views belong to which group. A view may be in several. Each array is (members,)."""

    group: Ints
    view: Ints


class ViewTotals(NamedTuple):
    """Totals over each group's views. Each array is (groups + 1,), and the last group is empty."""

    views: Floats
    going: Floats  # followed by a link
    onward: Floats  # by a way that costs two taps or more
    ahead: Floats  # links that followed
    behind: Floats  # links that went before


@dataclass(frozen=True)
class Counts:
    """For pairs of a group and a target page. Each array is (pairs,), in order of both."""

    group: Ints
    target: Ints
    count: Floats  # views that the target followed
    saved: Floats  # what jumps to it would have saved them
    pages: int

    def of(self, group: Ints, target: Ints) -> tuple[Floats, Floats]:
        """The count and the savings of each pair, which are 0 if it was never seen."""
        at = index_in(self._keys, group * self.pages + target)
        count, saved = self._padded
        return count[at], saved[at]

    def commonest(self, most: int) -> "Counts":
        """With the `most` commonest targets of each group, and no others."""
        kept = top_k(self.group, self.count, most)
        group, target = self.group[kept], self.target[kept]
        return Counts(group, target, self.count[kept], self.saved[kept], self.pages)

    @cached_property
    def _keys(self) -> Ints:
        return self.group * self.pages + self.target

    @cached_property
    def _padded(self) -> tuple[Floats, Floats]:
        return np.append(self.count, 0), np.append(self.saved, 0)


class JumpHistory:
    """The jumps from the views of some groups. A jump counts once a second person has made it."""

    def __init__(self, corpus: Corpus, routes: Routes, members: Members, groups: int) -> None:
        self._corpus, self._members, self._groups = corpus, members, groups
        member, jump = matches(routes.origin, members.view)
        view = members.view[member]
        group = members.group[member]
        del member
        group, target, pair = pairs(group, corpus.paths.page[routes.end[jump]])
        since = corpus.vouched_since(pair, view, len(group))
        ever = since < len(corpus.person)
        self._group, self._target, self._since = group[ever], target[ever], since[ever]
        kept = ever[pair]
        # These have a line for every jump, and take most of a fit's memory.
        self._pair = (np.cumsum(ever, dtype=np.int32) - 1)[pair[kept]]
        self._view, self._jump = view[kept].astype(np.int32), jump[kept].astype(np.int32)
        self._saved = routes.saved

    def counts(self, weight: Floats, cut: int) -> Counts:
        """Of the views before `cut`, each at its (views,) `weight`."""
        past, size = self._view < cut, len(self._group)
        pair, own = self._pair[past].astype(np.int64), weight[self._view[past]]
        count, saved = sums(pair, own, size), sums(pair, own * self._saved[self._jump[past]], size)
        kept = self._since < cut
        return Counts(
            self._group[kept], self._target[kept], count[kept], saved[kept], self._corpus.size
        )

    def totals(self, weight: Floats, cut: int) -> ViewTotals:
        group, view = self._members
        _, position, left = self._corpus.paths
        own, behind, ahead = weight[view] * (view < cut), position[view], left[view]
        onward = self._corpus.improvable[view]
        terms = (1, ahead > 0, onward, np.minimum(ahead, FAR), np.minimum(behind, FAR))
        return ViewTotals._make(sums(group, own * term, self._groups + 1) for term in terms)
