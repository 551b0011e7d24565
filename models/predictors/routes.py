"""What followed a page: the rest of a trail or of a simulated walk, and the jumps along it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minpath.models.predictors.arrays import Floats, Ints, group_ranks, pairs, sums, total_between
from minpath.models.predictors.corpus import Corpus, Paths

HORIZON = 13  # links; `joint` and `boosted` consider no longer jump, but for one to a trail's end
WALK_LINKS = 8
# A jump that was seen once recurs far less often than its share of the log suggests.
LONE_WEIGHT = 0.25


class Routes(NamedTuple):
    """A route is the rest of a path. A jump leads from the route's start to one of its pages."""

    paths: Paths
    start: Ints  # (routes,) a view
    route: Ints  # (jumps,) rising
    end: Ints  # (jumps,) a view
    saved: Floats  # (jumps,) loads of the pages that it skips, or taps

    @classmethod
    def of(
        cls, corpus: Corpus, paths: Paths, start: Ints, horizon: int, nearest: int = 2
    ) -> "Routes":
        """The allowed jumps of `nearest` links or more: fewer than `horizon`, or to the end."""
        page, position, left = paths
        sizes = np.minimum(left[start], horizon) - nearest + 1
        route, place = group_ranks(sizes)
        origin = start[route]
        end = origin + np.where(place == sizes[route] - 1, left[origin], place + nearest)
        # A visitor who meets a page twice takes its shortcut to the later place.
        *_, pair = pairs(route, page[end])
        farthest = np.zeros(len(end), dtype=np.int64)
        np.maximum.at(farthest, pair, end)
        kept = end == farthest[pair]
        if corpus.gate is not None:  # serving offers no page of the trail so far
            views = np.arange(len(page))
            *_, pair = pairs(views - position, page)
            kept &= np.unique(pair, return_index=True)[1][pair[end]] > origin
        kept[kept.copy()] = corpus.allowed(page[origin[kept]], page[end[kept]])
        route, origin, end = route[kept], origin[kept], end[kept]
        loads = np.cumsum(corpus.loads[page])
        return cls(paths, start, route, end, loads[end - 1] - loads[origin])

    def in_taps(self, corpus: Corpus) -> "Routes":
        """Of real trails: a jump also saves the taps of finding the links that it replaces."""
        finding = total_between(np.maximum(corpus.taps - 1, 0), self.origin, self.end)
        return self._replace(saved=self.saved + finding)

    def saving(self) -> "Routes":
        """Without the jumps that save nothing, as to a next page whose link is in plain sight."""
        kept = self.saved > 0
        return self._replace(route=self.route[kept], end=self.end[kept], saved=self.saved[kept])

    @property
    def origin(self) -> Ints:
        """(jumps,) the view that each starts from."""
        return self.start[self.route]


def lone_discount(row: Ints, target: Ints) -> Floats:
    """(jumps,) LONE_WEIGHT for a row's only jump to its target, and else 1."""
    *_, pair = pairs(row, target)
    return np.where(np.bincount(pair)[pair] > 1, 1, LONE_WEIGHT)


@dataclass(frozen=True)
class Walker:
    """The first-order Markov model as a source of walks, which join parts of different trails."""

    bounds: Floats  # (links,) rising: a link's source plus the chances of its links up to this one
    target: Ints  # (links,)
    sink: int

    @classmethod
    def of(cls, corpus: Corpus) -> "Walker":
        steps = corpus.steps(np.arange(corpus.size))
        source, target, link = pairs(steps.source, steps.target)
        weight = sums(link, steps.weight, len(source))
        bounds = np.cumsum(weight / np.bincount(source, weight)[source])
        # Rounding must not let a draw reach the links of the next page.
        last = np.diff(source, append=corpus.size + 1) > 0
        return cls(np.where(last, source + 1.0, bounds), target, corpus.size)

    def walks(self, origins: Ints, random: np.random.Generator) -> Paths:
        """One from each of the pages `origins`, less those that end within one link."""
        pages = np.full((len(origins), WALK_LINKS + 1), self.sink)
        pages[:, 0] = origins
        for link in range(WALK_LINKS):
            going = np.flatnonzero(pages[:, link] != self.sink)
            draws = pages[going, link] + random.random(len(going))
            pages[going, link + 1] = self.target[self.bounds.searchsorted(draws, "right")]
        pages = pages[pages[:, 2] != self.sink]
        return Paths.of(pages[pages != self.sink], (pages != self.sink).sum(axis=1))


def clicks_left(paths: Paths, offered: Ints, horizon: int) -> Floats:
    """(views,) links to the end of the path, given the (pages, count) `offered` shortcuts."""
    page, _, left = paths
    views = np.arange(len(page))
    onto = views + (left > 0)
    for distance in range(2, horizon + 1):
        far = np.flatnonzero(left >= distance)
        taken = far[(offered[page[far]] == page[far + distance, None]).any(axis=1)]
        onto[taken] = taken + distance
    clicks: Floats = (onto != views).astype(np.float64)
    while left[onto].any():  # each pass doubles the number of clicks that `onto` stands for
        clicks, onto = clicks + clicks[onto], onto[onto]
    return clicks
