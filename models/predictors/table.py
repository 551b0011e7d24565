"""Rows of shortcuts in flat arrays: compact in a worker, and loaded without parsing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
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
    """A layer is a cluster or a position. With one layer, each row is stored in order of choice."""

    starts: Ints  # (rows + 1,) where each row's entries begin
    targets: NDArray[np.int32]  # (entries,) page numbers
    savings: NDArray[np.float32]  # (entries, layers)

    @classmethod
    def of(cls, sizes: Ints, targets: Ints, savings: Floats) -> "Table":
        starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        return cls(starts, targets.astype(np.int32), savings.astype(np.float32))

    @classmethod
    def in_order(cls, targets: Ints, savings: Floats) -> "Table":
        """Keep the order of (rows, width) targets, which end in -1 where a row is short.

        Where a shortcut was ranked above one that saves more, the two share their mean. Savings
        then never rise along a row, so a cut at any count or at `min_savings` keeps its start.
        """
        level = never_rising(savings, targets >= 0)
        kept = (targets >= 0) & (level > 0)
        return cls.of(kept.sum(axis=1), targets[kept], level[kept][:, None])

    @classmethod
    def stacked(cls, tables: Sequence["Table"]) -> "Table":
        sizes = np.concatenate([np.diff(table.starts) for table in tables])
        return cls(
            np.concatenate([[0], np.cumsum(sizes)]),
            np.concatenate([table.targets for table in tables]),
            np.concatenate([table.savings for table in tables]),
        )

    @property
    def layers(self) -> int:
        return int(self.savings.shape[1])

    def ranked(self, row: int, weights: Floats | None) -> Iterable[tuple[int, float]]:
        """A row's targets and savings, best first, with its layers blended by `weights`."""
        start, stop = self.starts[row : row + 2].tolist()
        targets = self.targets[start:stop]
        if weights is None:
            return zip(targets.data, self.savings[start:stop, 0].data, strict=True)
        savings = self.savings[start:stop] @ weights
        best = np.argsort(-savings, kind="stable")[: np.count_nonzero(savings)]
        return zip(targets[best].data, savings[best].data, strict=True)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"starts": self.starts, "targets": self.targets, "savings": self.savings}

    @classmethod
    def from_arrays(cls, arrays: Arrays, rows: int, pages: int) -> "Table":
        starts = stored(arrays, "starts", np.int64, 1)
        targets = stored(arrays, "targets", np.int32, 1)
        savings = stored(arrays, "savings", np.float32, 2)
        require(len(starts) == rows + 1 and (np.diff(starts, prepend=0) >= 0).all(), "rows")
        require(starts[-1] == len(targets) == len(savings) and savings.shape[1], "rows and savings")
        require(within(targets, pages), "shortcuts and pages")
        return cls(starts, targets, savings)
