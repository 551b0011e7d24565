"""A fitted model: a table of shortcuts, worked out in training, and the way to a trail's row.

The table has a row for each page, then for each URL stem, then for each context. A context is a
page with the page before it.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minpath.models.predictors.arrays import Floats, Ints, one_hot
from minpath.models.predictors.calibration import Calibration
from minpath.models.predictors.mixture import MAX_PAGES, UNKNOWN, Mixture
from minpath.models.predictors.settings import KINDS
from minpath.models.predictors.table import Arrays, Ranked, Table, require, stored
from minpath.models.urls.pages import stems_of


class Shortcut(NamedTuple):
    page: str
    savings: float  # links, or page loads, that a view of the current page can expect to save


@dataclass(eq=False, repr=False)
class Model:
    kind: str  # never auto, which gives the kind that it chose
    pages: list[str]
    stems: list[str]
    table: Table
    # (contexts,) sorted: previous * len(pages) + page. Before a trail's start comes len(pages).
    contexts: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    mixture: Mixture | None = None
    calibration: Calibration | None = None  # None if the table has no chances

    def __post_init__(self) -> None:
        self._numbers = {page: number for number, page in enumerate(self.pages)}
        self._stem_rows = {stem: row for row, stem in enumerate(self.stems, len(self.pages))}

    def shortcuts(
        self,
        trail: Sequence[str],
        count: int,
        *,
        history: Sequence[Sequence[str]] = (),
        barred: Callable[[str], bool] | None = None,
    ) -> list[Shortcut]:
        """Up to `count` shortcuts for the trail's last page, best first, and never that page.

        `history` holds the visitor's past trails, for mixtures. A `barred` page wastes no slot.
        """
        best = self.ranked(trail, count, history=history, barred=barred)
        return [Shortcut(self.pages[one.target], one.savings) for one in best]

    def ranked(
        self,
        trail: Sequence[str],
        count: int,
        *,
        history: Sequence[Sequence[str]] = (),
        barred: Callable[[str], bool] | None = None,
        shown: Iterable[str] = (),
    ) -> list[Ranked]:
        """As `shortcuts`, with the table's chances. `shown` were offered earlier in the trail."""
        row, pages = self._row(trail) if trail and count > 0 else None, self.pages
        if row is None:
            return []
        ranked = self.table.ranked(
            row,
            self._weights(trail, history),
            lambda target: bool(barred and barred(pages[target])),
            {*map(self._numbers.get, shown)},
        )
        best = list(islice(ranked, count))
        if self.kind == "follow-counts":  # its rows are in order of count
            return sorted((one for one in best if one.savings), key=lambda one: -one.savings)
        return best

    def chances(self, block: Sequence[Ranked], trail: Sequence[str]) -> Sequence[float | None]:
        """That each shortcut of a block is the one tapped. Their sum is the block's chance."""
        if self.calibration is None or not block:
            return [None] * len(block)
        used = self.calibration.chance(sum([one.served for one in block]), len(trail))
        taken = sum([one.taken for one in block]) or 1
        return [used * one.taken / taken for one in block]

    def _row(self, trail: Sequence[str]) -> int | None:
        """The most specific row that there is: the context's, the page's or a stem's."""
        page, pages = self._numbers.get(trail[-1]), len(self.pages)
        if page is None:
            rows = self._stem_rows
            return next((rows[stem] for stem in stems_of(trail[-1]) if stem in rows), None)
        previous = self._numbers.get(trail[-2]) if len(trail) > 1 else pages
        if previous is None:
            return page
        key, contexts = previous * pages + page, self.contexts.data
        at = bisect_left(contexts, key)
        found = at < len(contexts) and contexts[at] == key
        return pages + len(self.stems) + at if found else page

    def _weights(self, trail: Sequence[str], history: Sequence[Sequence[str]]) -> Floats | None:
        """(layers,) how much each of the table's clusters or positions counts."""
        layers = self.table.layers
        if layers == 1:
            return None
        if self.mixture is None:
            return one_hot(min(len(trail), layers) - 1, layers)
        return self.mixture.weights(self._numbered(trail), [*map(self._numbered, history)])

    def _numbered(self, trail: Sequence[str]) -> list[int]:
        numbers = [self._numbers.get(page, UNKNOWN) for page in trail[-MAX_PAGES:]]
        return numbers if len(trail) <= MAX_PAGES else [UNKNOWN, *numbers]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Plain numeric arrays, which can be stored without pickle."""
        names = json.dumps([self.kind, self.pages, self.stems]).encode()
        chances = {"chances": self.table.chances, "calibration": np.array(self.calibration)}
        return {
            "names": np.frombuffer(names, np.uint8),
            "contexts": self.contexts,
            **self.table.to_arrays(),
            **(chances if self.calibration else {}),
            **(self.mixture.to_arrays() if self.mixture else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Model":
        """Raises ValueError unless the arrays make a model that can answer every trail."""
        match json.loads(stored(arrays, "names", np.uint8, 1).tobytes()):
            case [str(kind), list(pages), list(stems)] if kind in KINDS:
                require(all(isinstance(name, str) for name in pages + stems), "names")
            case _:
                raise ValueError("the model's kind or its names cannot be read")
        contexts = stored(arrays, "contexts", np.int64, 1)
        table = Table.from_arrays(arrays, len(pages) + len(stems) + len(contexts), len(pages))
        mixed = kind.endswith("-mixture") and table.layers > 1
        mixture = Mixture.from_arrays(arrays, len(pages), table.layers) if mixed else None
        if kind != "boosted":
            return cls(kind, pages, stems, table, contexts, mixture)
        weights = stored(arrays, "calibration", np.float64, 1).tolist()
        require(len(weights) == len(Calibration._fields), "calibration's weights")
        table = table.with_chances(arrays)
        return cls(kind, pages, stems, table, contexts, calibration=Calibration(*weights))
