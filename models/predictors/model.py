"""A fitted model: tables of shortcuts, worked out in training, and the way to a trail's row."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Shortcut(NamedTuple):
    page: str
    savings: float


@dataclass
class Model:
    kind: str
    pages: list[str]
    starts: NDArray[Any]
    targets: NDArray[Any]
    savings: NDArray[Any]

    def __post_init__(self) -> None:
        self._rows = {page: row for row, page in enumerate(self.pages)}

    def shortcuts(
        self,
        trail: Sequence[str],
        count: int,
        *,
        history: Sequence[Sequence[str]] = (),
        barred: Callable[[str], bool] | None = None,
    ) -> list[Shortcut]:
        if not trail or trail[-1] not in self._rows:
            return []
        row = self._rows[trail[-1]]
        span = slice(self.starts[row], self.starts[row + 1])
        pages = [self.pages[target] for target in self.targets[span]]
        found = map(Shortcut, pages, self.savings[span].tolist())
        return [one for one in found if not (barred and barred(one.page))][:count]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        names = np.frombuffer(json.dumps([self.kind, self.pages]).encode(), np.uint8)
        return dict(names=names, starts=self.starts, targets=self.targets, savings=self.savings)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Model":
        try:
            kind, pages = json.loads(arrays["names"].tobytes())
            return cls(kind, pages, arrays["starts"], arrays["targets"], arrays["savings"])
        except KeyError as error:
            raise ValueError(f"the array {error} is missing") from error
