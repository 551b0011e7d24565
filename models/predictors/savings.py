"""MinPath's expected savings (the paper, 2.3), for every page at once.

Table 1 follows each path from a page, and credits the page at its end with the path's chance
times the pages that a shortcut would skip. Paths of one length that end on one page can go on
together, so a sparse matrix product takes each step. With a threshold of 0 the two are equal.
"""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import islice

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Floats
from minpath.models.predictors.chains import StepCounts
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.em import cluster
from minpath.models.predictors.model import Model
from minpath.models.predictors.settings import FitSettings
from minpath.models.predictors.stems import Stems
from minpath.models.predictors.table import WIDTH, Table

ROWS_AT_ONCE = 512  # powers of a chain fill in quickly, so few rows are held at a time
LAYERED_WIDTH = 3 * WIDTH  # layers share a row, and each needs its own best in it

Chains = Sequence[sparse.csr_array]  # the (pages, pages) chain for the first link, the second, ...


def fit_minpath(corpus: Corpus, settings: FitSettings) -> Model:
    """Any of the paper's six kinds."""
    kind, links = settings.kind, settings.depth_bound - 1
    counts = StepCounts(corpus, kind.startswith("markov"), settings.stem_usage)
    mixture = None
    if kind.endswith("positional"):
        chains = [*map(counts.chain, counts.by_position(settings.positions).T)]
        by_layer = [(chains + chains[-1:] * links)[first:][:links] for first in range(len(chains))]
    elif kind.endswith("mixture"):
        clustering = cluster(counts.bags, settings.clusters)
        mixture = counts.mixture(clustering, settings)
        by_layer = [[counts.chain(chances)] * links for chances in clustering.chances.T]
    else:
        by_layer = [[counts.chain(counts.bags.pooled())] * links]
    stems = Stems.of(corpus.pages, corpus.views, settings.stem_usage)
    table = _table(corpus, stems, by_layer, settings.probability_threshold)
    return Model(kind, corpus.pages, stems.names, table, mixture=mixture)


def expected_savings(
    origins: sparse.csr_array, chains_ahead: Chains, loads: Floats, threshold: float
) -> sparse.csr_array:
    """(rows, pages) savings for visitors who stand on pages as (rows, pages) `origins` say.

    An entry's real part is the chance of being on a page. Its imaginary part is that chance
    times the loads on the way there. One product moves both, and one pruning drops both.
    """
    first, *later = chains_ahead
    reach = sparse.csr_array(origins @ first, dtype=np.complex128)
    _prune(reach, threshold)
    savings = sparse.csr_array(origins.shape, dtype=np.float64)
    for chain in later:
        reach.data += 1j * reach.data.real * loads[reach.indices]
        reach = reach @ chain
        _prune(reach, threshold)
        savings = savings + reach.imag
    return savings


def _prune(reach: sparse.csr_array, threshold: float) -> None:
    reach.data[reach.data.real <= threshold] = 0
    reach.eliminate_zeros()


def _table(corpus: Corpus, stems: Stems, by_layer: Sequence[Chains], threshold: float) -> Table:
    # An unseen page is more like its stem's rare pages than its popular ones, so all count alike.
    below = sparse.csr_array((1 / np.bincount(stems.stem)[stems.stem], (stems.stem, stems.page)))
    origins = sparse.csr_array(sparse.vstack([sparse.eye_array(corpus.size), below]))
    tables = []
    for first in range(0, origins.shape[0], ROWS_AT_ONCE):
        chunk = origins[first : first + ROWS_AT_ONCE]
        layers = [
            expected_savings(chunk, chains_ahead, corpus.loads, threshold)
            for chains_ahead in by_layer
        ]
        tables.append(_best(corpus, first, layers))
    return Table.stacked(tables)


def _best(corpus: Corpus, first: int, layers: Sequence[sparse.csr_array]) -> Table:
    """For the rows from `first` on, the allowed shortcuts that save most in any layer."""
    peak = reduce(lambda one, other: one.maximum(other), layers)
    width = WIDTH if len(layers) == 1 else LAYERED_WIDTH
    rows = []
    for row in range(peak.shape[0]):
        span = slice(peak.indptr[row], peak.indptr[row + 1])
        ranked = peak.indices[span][np.lexsort((peak.indices[span], -peak.data[span]))]
        candidates = iter(ranked[corpus.offerable[ranked]].data)
        if first + row < corpus.size:
            candidates = filter(partial(corpus.allows, first + row), candidates)
        rows.append(np.fromiter(islice(candidates, width), np.int64))
    sizes, targets = np.array([len(row) for row in rows]), np.concatenate(rows)
    savings = np.zeros((len(targets), len(layers)))
    if len(targets):
        for number, layer in enumerate(layers):
            layer.sort_indices()  # so that scipy looks entries up by bisection
            savings[:, number] = layer[np.repeat(np.arange(len(rows)), sizes), targets]
    return Table.of(sizes, targets, savings)
