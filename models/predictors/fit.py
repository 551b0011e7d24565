"""Trails in, a finished model out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from minpath.models.predictors.model import Model
from minpath.models.predictors.settings import FitSettings
from minpath.models.trails.steps import Trail

if TYPE_CHECKING:
    from minpath.models.crawl.gate import Gate


def fit(
    trails: Iterable[Sequence[str] | Trail],
    kind: str = "auto",
    *,
    settings: FitSettings | None = None,
    gate: "Gate | None" = None,
    loads: Mapping[str, float] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Model:
    """A first-order Markov model with a sink, and MinPath's expected savings."""
    numbers: dict[str, int] = {}
    steps = []
    for trail in trails:
        pages, shared = (trail.pages, trail.shared) if isinstance(trail, Trail) else (trail, 0)
        path = [numbers.setdefault(page, len(numbers)) for page in pages]
        steps += list(zip(path, [*path[1:], -1], strict=False))[max(shared - 1, 0) :]
    names, size = list(numbers), len(numbers)
    source, target = np.array(steps, dtype=np.int64).reshape(-1, 2).T
    share = 1 / np.bincount(source, minlength=size)[source]
    on = target >= 0
    chain = sparse.csr_array((share[on], (source[on], target[on])), shape=(size, size))
    reach, total = chain, chain * 0
    for skipped in range(1, 7):
        reach = reach @ chain
        reach = reach.multiply(reach > 1e-4)
        total = total + skipped * reach
    starts, targets, savings = [0], [], []
    for row, page in enumerate(names):
        span = slice(total.indptr[row], total.indptr[row + 1])
        ranked = sorted(zip(total.data[span], total.indices[span], strict=True), reverse=True)
        for value, other in [
            (value, other)
            for value, other in ranked
            if other != row and (gate is None or gate.allows(page, names[other]))
        ][:32]:
            targets.append(other)
            savings.append(value)
        starts.append(len(targets))
    return Model("markov", names, np.array(starts), np.array(targets, np.int32), np.array(savings))
