"""Rows of shortcuts in flat arrays: compact in a worker, and loaded without parsing."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minpath.models.predictors.arrays import Floats, Ints, isotonic

MAX_COUNT = 10
WIDTH = 32  # of a row: MAX_COUNT, and spares for the pages that serving bars

# The share of visitors who miss a shortcut that would have helped them, or who do not trust it.
_MISSED = 0.25

Arrays = Mapping[str, NDArray[Any]]


def stored(arrays: Arrays, name: str, dtype: type[np.generic], dimensions: int) -> NDArray[Any]:
    """An array from a file, which may be damaged."""
    array = arrays.get(name)
    if array is None or array.dtype != dtype or array.ndim != dimensions:
        raise ValueError(f"the model's array {name} is missing or of the wrong type")
    if not np.isfinite(array).all():
        raise ValueError(f"the model's array {name} holds values that are not numbers")
    return array


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"the model's {what} do not fit together")


def within(numbers: NDArray[Any], limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


class Ranked(NamedTuple):
    """The chances are 0 in a table that has none."""

    target: int
    savings: float
    served: float  # the chance that it is of use when those before it are not
    taken: float  # the chance that it is of more use than those


# For each barred target: its share of the visitors, and its fallback.
_Unserved = dict[int, tuple[float, int]]


def _take_over(unserved: _Unserved, nearer: int, most: float) -> float:
    """Take up to `most` from the barred pages on the way, starting with the `nearer` one."""
    claimed = 0.0
    for _ in range(len(unserved)):  # fallbacks may form a circle
        if nearer not in unserved:
            break
        left, fallback = unserved[nearer]
        share = max(0, min(left, most - claimed))
        unserved[nearer] = left - share, fallback
        claimed, nearer = claimed + share, fallback
    return claimed


@dataclass(frozen=True)
class Table:
    """A layer is a cluster or a position. With one layer, each row is stored in order of choice.

    Where shortcuts were valued together, a page on the way to a better one adds next to nothing.
    Such a table names each entry's fallback, which takes over its visitors if it is barred.
    """

    starts: Ints  # (rows + 1,) where each row's entries begin
    targets: NDArray[np.int32]  # (entries,) page numbers
    savings: NDArray[np.float32]  # (entries, layers)
    # (entries,) or empty: a page number or -1, and the most that it can take over
    fallbacks: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    fallback_savings: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    # (entries, 3) or empty: `served` and `taken` as in Ranked, and the most that its fallback gets
    chances: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 3), np.float32))

    @classmethod
    def of(cls, sizes: Ints, targets: Ints, savings: Floats) -> "Table":
        starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        return cls(starts, targets.astype(np.int32), savings.astype(np.float32))

    @classmethod
    def in_order(
        cls,
        targets: Ints,
        savings: Floats,
        fallbacks: Ints,
        fallback_savings: Floats,
        chances: Floats | None = None,
    ) -> "Table":
        """Keep the order of (rows, width) targets, which end in -1 where a row is short.

        Where a shortcut was ranked above one that saves more, the two share their mean. Savings
        then never rise along a row, so a cut at any count or at `min_savings` keeps its start.
        """
        level = isotonic(savings, targets >= 0)
        kept = (targets >= 0) & (level > 0)
        return replace(
            cls.of(kept.sum(axis=1), targets[kept], level[kept][:, None]),
            fallbacks=fallbacks[kept].astype(np.int32),
            fallback_savings=fallback_savings[kept].astype(np.float32),
            chances=(np.empty((0, 3)) if chances is None else chances[kept]).astype(np.float32),
        )

    @classmethod
    def stacked(cls, tables: Sequence["Table"]) -> "Table":
        sizes = np.concatenate([np.diff(table.starts) for table in tables])
        return cls(
            np.concatenate([[0], np.cumsum(sizes)]),
            np.concatenate([table.targets for table in tables]),
            np.concatenate([table.savings for table in tables]),
            np.concatenate([table.fallbacks for table in tables]),
            np.concatenate([table.fallback_savings for table in tables]),
            np.concatenate([table.chances for table in tables]),
        )

    @property
    def layers(self) -> int:
        return int(self.savings.shape[1])

    def ranked(
        self,
        row: int,
        weights: Floats | None,
        barred: Callable[[int], bool],
        shown: Container[int | None] = (),
    ) -> Iterator[Ranked]:
        """A row's allowed entries, best first, with its layers blended by `weights`.

        `shown` are targets that the visitor was offered before, and did not take.
        """
        start, stop = self.starts.data[row : row + 2]
        if len(self.fallbacks):
            return self._with_fallbacks(start, stop, barred, shown if len(self.chances) else ())
        targets = self.targets[start:stop]
        if weights is None:
            entries = zip(targets.data, self.savings[start:stop, 0].data, strict=True)
        else:
            savings = self.savings[start:stop] @ weights
            best = np.argsort(-savings, kind="stable")[: np.count_nonzero(savings)]
            entries = zip(targets[best].data, savings[best].data, strict=True)
        return (Ranked(target, saved, 0, 0) for target, saved in entries if not barred(target))

    def _with_fallbacks(
        self, start: int, stop: int, barred: Callable[[int], bool], shown: Container[int | None]
    ) -> Iterator[Ranked]:
        """A barred entry leaves its visitors to its fallback, and one that was shown drops back.

        Those whom the fallback does not serve count for the entries that lie beyond it.
        """
        # Few entries are looked at, and a memory view gives single numbers fastest.
        targets, savings = self.targets.data, self.savings.data
        chances: Any = self.chances.data if len(self.chances) else defaultdict(float)
        queue: list[tuple[float, int, int, float, float]] = []
        unserved: _Unserved = {}
        settled, turns, place = {-1}, count(), start

        def enter(target: int, saved: float, served: float, taken: float) -> None:
            if target in shown:  # by Bayes' rule, so that a near certainty stays likely
                left = _MISSED / (1 - (1 - _MISSED) * min(taken, 1))
                saved, served, taken = saved * left, served * left, taken * left
            heappush(queue, (-saved, next(turns), target, served, taken))

        while queue or place < stop:
            if place < stop and (not queue or savings[place, 0] > -queue[0][0]):
                enter(targets[place], savings[place, 0], chances[place, 0], chances[place, 1])
                place += 1
                continue
            loss, _, target, served, taken = heappop(queue)
            if target in unserved:  # it is the fallback of more than one
                unserved[target] = unserved[target][0] + served, unserved[target][1]
            if target in settled:
                continue
            settled.add(target)
            allowed, fallback, its_savings, most = not barred(target), -1, 0.0, 0.0
            if (unserved or not allowed) and target in (row := targets[start:stop].tolist()):
                at = start + row.index(target)
                fallback, its_savings = self.fallbacks.data[at], self.fallback_savings.data[at]
                most = chances[at, 2]
                served += _take_over(unserved, fallback, min(most, taken - served))
            if allowed:
                yield Ranked(target, -loss, served, taken)
            else:
                enter(fallback, min(-loss, its_savings), min(served, most), min(taken, most))
                unserved[target] = served - min(served, most), fallback

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The model file calls fallbacks heirs, and their savings legacies."""
        return {
            "starts": self.starts,
            "targets": self.targets,
            "savings": self.savings,
            "heirs": self.fallbacks,
            "legacies": self.fallback_savings,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, rows: int, pages: int) -> "Table":
        starts = stored(arrays, "starts", np.int64, 1)
        targets = stored(arrays, "targets", np.int32, 1)
        savings = stored(arrays, "savings", np.float32, 2)
        require(len(starts) == rows + 1 and (np.diff(starts, prepend=0) >= 0).all(), "rows")
        require(starts[-1] == len(targets) == len(savings) and savings.shape[1], "rows and savings")
        require(within(targets, pages), "shortcuts and pages")
        fallbacks = stored(arrays, "heirs", np.int32, 1)
        fallback_savings = stored(arrays, "legacies", np.float32, 1)
        require(
            len(fallbacks) == len(fallback_savings) and len(fallbacks) in (0, len(targets)),
            "fallbacks",
        )
        require(within(fallbacks + 1, pages + 1), "fallbacks and pages")
        return cls(starts, targets, savings, fallbacks, fallback_savings)

    def with_chances(self, arrays: Arrays) -> "Table":
        chances = stored(arrays, "chances", np.float32, 2)
        require(chances.shape == (len(self.fallbacks), 3) and (chances >= 0).all(), "chances")
        return replace(self, chances=chances)
