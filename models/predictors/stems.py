"""URL stems (the paper, 3.1): rare and unseen pages behave like their neighbours."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minpath.models.predictors.arrays import Floats, Ints
from minpath.models.urls.pages import MAX_DEPTH, ROOT, stems_of


@dataclass(frozen=True)
class Stems:
    """The root, and each stem that holds several pages and enough of the traffic."""

    names: list[str]  # the root first
    stem: Ints  # (memberships,)
    page: Ints  # (memberships,) a page below that stem
    nearest: Ints  # (pages,) each page's most specific stem

    @classmethod
    def of(cls, pages: Sequence[str], views: Floats, usage: float) -> "Stems":
        chains = [stems_of(page) if usage else [ROOT] for page in pages]
        held = Counter(stem for chain in chains for stem in chain)
        traffic: defaultdict[str, float] = defaultdict(float)
        for chain, share in zip(chains, (views / views.sum()).tolist(), strict=True):
            for stem in chain:
                traffic[stem] += share
        busy = (stem for stem in held if stem and held[stem] > 1 and traffic[stem] >= usage)
        numbers = {stem: number for number, stem in enumerate([ROOT, *busy])}
        above = [[numbers[stem] for stem in chain if stem in numbers] for chain in chains]
        return cls(
            names=list(numbers),
            stem=np.array([stem for stems in above for stem in stems]),
            page=np.repeat(np.arange(len(pages)), [len(stems) for stems in above]),
            nearest=np.array([stems[0] for stems in above]),
        )


def symbols_of(pages: Sequence[str], views: Floats, usage: float) -> Ints:
    """(pages,) numbers, equal for pages that are pooled.

    A page with `usage` of the views stands alone. The rest move up the URL tree, and stop at the
    first stem where together they have that much.
    """
    shares = views / views.sum()
    symbols = np.arange(len(pages))
    rare = {page: stems_of(pages[page])[::-1] for page in np.flatnonzero(shares < usage).tolist()}
    for depth in reversed(range(MAX_DEPTH + 2)):
        pools = defaultdict(list)
        for page, stems in rare.items():
            if depth < len(stems):
                pools[stems[depth]].append(page)
        for stem, pool in pools.items():
            if stem == ROOT or shares[pool].sum() >= usage:
                symbols[pool] = pool[0]
                for page in pool:
                    del rare[page]
    return np.unique(symbols, return_inverse=True)[1]
