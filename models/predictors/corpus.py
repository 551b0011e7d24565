"""Trails as arrays, and who counts for how much.

Steps that the branches of a visit share count once. With a gate, two more rules keep one
visitor from putting a link on the site: each person counts once at a page, however often they
came, and what only one person or network did is no evidence.

Among the views of one page, the recent ones weigh more. The page's total stays as it was, so a rush
on some pages takes no evidence from the others.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import (
    Bools,
    Floats,
    Ints,
    equal_shares,
    group_ranks,
    index_in,
    pairs,
    sums,
)
from minpath.models.site.gate import Gate
from minpath.models.trails.networks import FEWEST_NETWORKS
from minpath.models.trails.steps import Trail

# Visitors imagined on each page who go on as the site's do. It is small so that a page from
# which nobody goes on gets no block.
ONWARD_PRIOR = 0.1
HALVINGS = 3  # of a visit's weight, from the end of the log to its start
SHORTEST_SPAN_S = 14 * 86400  # weights within a shorter log would add noise, and tell of no change


class Paths(NamedTuple):
    """Trails or simulated walks, laid end to end. Each array is (views,)."""

    page: Ints
    position: Ints  # in its path, from 0
    left: Ints  # links that follow it

    @classmethod
    def of(cls, page: Ints, lengths: Ints) -> "Paths":
        path, position = group_ranks(lengths)
        return cls(page, position, lengths[path] - 1 - position)


class Steps(NamedTuple):
    """Each array is (steps,). The number after the last page's is the start and the sink."""

    source: Ints
    target: Ints
    weight: Floats
    view: Ints  # of the source; for a start, of the target


@dataclass
class _Verdicts:
    """What the gate has said of pairs of a page and a shortcut. Each array is (pairs,)."""

    keys: Ints  # in order
    allowed: Bools


@dataclass(frozen=True)
class Corpus:
    pages: list[str]
    paths: Paths
    shared: Ints  # (views,) Trail.shared of its trail
    visit: Ints  # (views,) rising from 0
    person: Ints  # (views,) its visitor; without a gate, its visit
    network: Ints  # (views,) its network where those tell people apart, or else its person
    recency: Floats  # (views,) 1 for the latest visit, and for all if they have no times
    loads: Floats  # (pages,) expected page loads to pass through
    gate: Gate | None

    @classmethod
    def of(
        cls,
        trails: Sequence[Trail],
        gate: Gate | None = None,
        loads: Mapping[str, float] | None = None,
    ) -> "Corpus":
        numbers: dict[str, int] = {}
        page = [numbers.setdefault(page, len(numbers)) for trail in trails for page in trail.pages]
        lengths = np.array([len(trail.pages) for trail in trails])
        shared = np.array([0, *(trail.shared for trail in trails[1:])])
        visit = np.cumsum(shared == 0) - 1
        people: dict[Hashable, int] = {}  # to the number of their first visit
        person = [
            own if gate is None or trail.visitor is None else people.setdefault(trail.visitor, own)
            for trail, own in zip(trails, visit.tolist(), strict=True)
        ]
        by_network = gate and len({trail.network for trail in trails}) >= FEWEST_NETWORKS
        network = [
            -1 - trail.network if by_network and trail.network is not None else own
            for trail, own in zip(trails, person, strict=True)
        ]
        start = np.array([trail.start for trail in trails])
        # A visit is old only if both time and other visits have passed. So neither a surge, nor a
        # few visits after a long pause, can outweigh the rest.
        by_time = (start.max() - start) / max(np.ptp(start), SHORTEST_SPAN_S)
        age = np.minimum(by_time, 1 - visit / (visit[-1] or 1))
        return cls(
            pages=list(numbers),
            paths=Paths.of(np.array(page), lengths),
            shared=np.repeat(shared, lengths),
            visit=np.repeat(visit, lengths),
            person=np.repeat(person, lengths),
            network=np.repeat(network, lengths),
            recency=np.repeat(0.5 ** (HALVINGS * age), lengths),
            loads=np.array([(loads or {}).get(page, 1) for page in numbers], dtype=np.float64),
            gate=gate,
        )

    @property
    def size(self) -> int:
        return len(self.pages)

    @cached_property
    def shares(self) -> Floats:
        """(views,) weights by which a person counts once at a page."""
        return self.shares_before(len(self.person))

    def shares_before(self, cut: int) -> Floats:
        """`shares`, with recency judged among the views before `cut` alone."""
        shares, page = self._equal_shares.copy(), self.paths.page
        shares[:cut] = _by_recency(shares[:cut], self.recency[:cut], page[:cut])
        return shares

    @cached_property
    def _equal_shares(self) -> Floats:
        return equal_shares(self.person, self.paths.page)

    @cached_property
    def views(self) -> Floats:
        """(pages,) how much each was viewed."""
        counted = (self.paths.position >= self.shared).astype(np.float64)
        return sums(self.paths.page, self.shares if self.gate else counted, self.size)

    def steps(self, symbols: Ints) -> Steps:
        """Every start, link and end. Links between equal (pages,) `symbols` vouch as one."""
        page, position, left = self.paths
        edge = self.size
        starts = np.flatnonzero((position == 0) & (self.shared == 0))
        moves = np.flatnonzero(position + 1 >= self.shared)
        source = page[moves]
        target = np.where(left > 0, np.roll(page, -1), edge)[moves]
        vouched = self.vouched(symbols[source], np.append(symbols, edge)[target], moves)
        source = np.concatenate([np.full(len(starts), edge), source])
        target = np.concatenate([page[starts], np.where(vouched, target, edge)])
        view = np.concatenate([starts, moves])
        weight = equal_shares(self.person[view], source) if self.gate else np.ones(len(view))
        return Steps(source, target, _by_recency(weight, self.recency[view], source), view)

    def vouched(self, source: Ints, target: Ints, view: Ints) -> Bools:
        """Whether another person, too, went from each source to its target. True without a gate."""
        if self.gate is None:
            return np.ones(len(view), dtype=np.bool_)
        sources, _, pair = pairs(source, target)
        someone = np.empty(len(sources), dtype=np.int64)
        someone[pair] = self.network[view]
        others = np.bincount(pair[self.network[view] != someone[pair]], minlength=len(sources))
        return others[pair] > 0

    def vouched_since(self, pair: Ints, view: Ints, size: int) -> Ints:
        """(size,) the view in which a second person joined each pair, or one past the last view.

        Without a gate, the first person is enough.
        """
        never = len(self.person)
        first, second = np.full(size, never), np.full(size, never)
        np.minimum.at(first, pair, view)
        other = self.network[view] != self.network[first[pair]]
        np.minimum.at(second, pair[other], view[other])
        return second if self.gate else first

    @cached_property
    def offerable(self) -> Bools:
        """(pages,) whether each may be offered anywhere."""
        gate = self.gate
        return np.array([gate is None or not gate.why_barred(page) for page in self.pages])

    @cached_property
    def taps(self) -> Ints:
        """(views,) what the link from each to the next costs, or 0 at the end of a trail."""
        page, _, left = self.paths
        taps = (left > 0).astype(np.int64)
        if (gate := self.gate) is not None:
            going = np.flatnonzero(taps)
            source, target, link = pairs(page[going], page[going + 1])
            names = (map(self.pages.__getitem__, end.data) for end in (source, target))
            taps[going] = np.fromiter(map(gate.taps, *names), np.int64)[link]
        return taps

    @cached_property
    def improvable(self) -> Bools:
        """(views,) whether the rest of the trail costs more than the one tap of a shortcut."""
        return (self.paths.left > 1) | (self.taps > 1)

    def allows(self, page: int, shortcut: int) -> bool:
        if self.gate is None or page == shortcut:
            return page != shortcut
        return self.gate.allows(self.pages[page], self.pages[shortcut])

    @cached_property
    def _verdicts(self) -> _Verdicts:
        return _Verdicts(np.empty(0, np.int64), np.empty(0, np.bool_))

    def allowed(self, page: Ints, shortcut: Ints) -> Bools:
        """`allows` for arrays. A fit asks about most pairs many times, and the gate only once."""
        allowed: Bools = (page != shortcut) & self.offerable[shortcut]
        if self.gate is not None:
            pages, shortcuts, pair = pairs(page[allowed], shortcut[allowed])
            keys, known = pages * self.size + shortcuts, self._verdicts
            new = index_in(known.keys, keys) < 0
            verdicts = np.fromiter(map(self.allows, pages[new].data, shortcuts[new].data), np.bool_)
            at = known.keys.searchsorted(keys[new])
            known.keys = np.insert(known.keys, at, keys[new])
            known.allowed = np.insert(known.allowed, at, verdicts)
            allowed[allowed.copy()] = known.allowed[known.keys.searchsorted(keys)][pair]
        return allowed


def _by_recency(weight: Floats, recency: Floats, group: Ints) -> Floats:
    """Weight moves to the recent items of each group, whose total stays the same."""
    moved = weight * recency
    return moved * (np.bincount(group, weight)[group] / np.bincount(group, moved)[group])


def onward_share(page: Ints, weight: Floats, onward: Bools, pages: int) -> Floats:
    """(pages,) the MAP estimate of the share of each page's views that are `onward`."""
    prior = ONWARD_PRIOR * np.average(onward, weights=weight)
    share: Floats = (sums(page, weight * onward, pages) + prior) / (
        sums(page, weight, pages) + ONWARD_PRIOR
    )
    return share
