"""Array types, and the few operations on groups that numpy lacks."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def counting(sizes: Ints) -> tuple[Ints, Ints]:
    """The group of each item and its place there: sizes 2, 3 give 0 0 1 1 1 and 0 1 0 1 2."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]
