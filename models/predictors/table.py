"""Rows of shortcuts in flat arrays: compact in a worker, and loaded without parsing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minpath.models.predictors.arrays import Floats, Ints, never_rising

MAX_COUNT = 10
WIDTH = 32  # of a row: MAX_COUNT, and spares for the pages that serving bars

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


@dataclass(frozen=True)
class Table:
    """A layer is a cluster or a position. With one layer, each row is stored in order of choice.

    Where shortcuts were valued together, a page on the way to a better one adds next to nothing.
    Such a table names each entry's heir, which takes over its visitors if it is barred.
    """

    starts: Ints  # (rows + 1,) where each row's entries begin
    targets: NDArray[np.int32]  # (entries,) page numbers
    savings: NDArray[np.float32]  # (entries, layers)
    # (entries,) or empty: a page number or -1, and the most that it can take over
    heirs: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    legacies: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))

    @classmethod
    def of(cls, sizes: Ints, targets: Ints, savings: Floats) -> "Table":
        starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        return cls(starts, targets.astype(np.int32), savings.astype(np.float32))

    @classmethod
    def in_order(cls, targets: Ints, savings: Floats, heirs: Ints, legacies: Floats) -> "Table":
        """Keep the order of (rows, width) targets, which end in -1 where a row is short.

        Where a shortcut was ranked above one that saves more, the two share their mean. Savings
        then never rise along a row, so a cut at any count or at `min_savings` keeps its start.
        """
        level = never_rising(savings, targets >= 0)
        kept = (targets >= 0) & (level > 0)
        return replace(
            cls.of(kept.sum(axis=1), targets[kept], level[kept][:, None]),
            heirs=heirs[kept].astype(np.int32),
            legacies=legacies[kept].astype(np.float32),
        )

    @classmethod
    def stacked(cls, tables: Sequence["Table"]) -> "Table":
        sizes = np.concatenate([np.diff(table.starts) for table in tables])
        return cls(
            np.concatenate([[0], np.cumsum(sizes)]),
            np.concatenate([table.targets for table in tables]),
            np.concatenate([table.savings for table in tables]),
            np.concatenate([table.heirs for table in tables]),
            np.concatenate([table.legacies for table in tables]),
        )

    @property
    def layers(self) -> int:
        return int(self.savings.shape[1])

    def ranked(
        self, row: int, weights: Floats | None, barred: Callable[[int], bool]
    ) -> Iterator[tuple[int, float]]:
        """A row's allowed targets and savings, best first, with its layers blended by `weights`."""
        span = slice(*self.starts[row : row + 2].tolist())
        targets = self.targets[span]
        if weights is None:
            entries = zip(targets.data, self.savings[span, 0].data, strict=True)
        else:
            savings = self.savings[span] @ weights
            best = np.argsort(-savings, kind="stable")[: np.count_nonzero(savings)]
            entries = zip(targets[best].data, savings[best].data, strict=True)
        for target, saved in entries:
            if not barred(target):
                yield target, saved
            elif len(self.heirs):
                yield from self._succession(span, {target: saved, **dict(entries)}, barred)

    def _succession(
        self, span: slice, left: dict[int, float], barred: Callable[[int], bool]
    ) -> Iterator[tuple[int, float]]:
        """What is `left` of a row, as each barred entry leaves its savings to its heir."""
        entry_of = dict(zip(self.targets[span].data, range(span.start, span.stop), strict=True))
        settled = {-1, *entry_of.keys() - left.keys()}
        while left:
            target = max(left, key=left.__getitem__)
            saved = left.pop(target)
            settled.add(target)
            if not barred(target):
                yield target, saved
            elif target in entry_of and (heir := self.heirs.data[entry_of[target]]) not in settled:
                legacy = min(saved, self.legacies.data[entry_of[target]])
                left[heir] = max(left.get(heir, 0), legacy)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, rows: int, pages: int) -> "Table":
        starts = stored(arrays, "starts", np.int64, 1)
        targets = stored(arrays, "targets", np.int32, 1)
        savings = stored(arrays, "savings", np.float32, 2)
        require(len(starts) == rows + 1 and (np.diff(starts, prepend=0) >= 0).all(), "rows")
        require(starts[-1] == len(targets) == len(savings) and savings.shape[1], "rows and savings")
        require(within(targets, pages), "shortcuts and pages")
        heirs = stored(arrays, "heirs", np.int32, 1)
        legacies = stored(arrays, "legacies", np.float32, 1)
        require(len(heirs) == len(legacies) and len(heirs) in (0, len(targets)), "heirs")
        require(within(heirs + 1, pages + 1), "heirs and pages")
        return cls(starts, targets, savings, heirs, legacies)
