"""`follow-counts`: the pages most often viewed later in a trail (Perkowitz; the paper, 5).

This is the baseline as published, so the very next page takes a slot although it saves nothing.
"""

import numpy as np

from minpath.models.predictors.arrays import group_ranks, pairs, sums
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.model import Model
from minpath.models.predictors.routes import Routes, lone_discount
from minpath.models.predictors.table import WIDTH, Table

HORIZON = 40  # links; without one, a trail would cost the square of its length


def fit_follow_counts(corpus: Corpus) -> Model:
    """Rows are in order of count. The savings are what each shortcut saved on the same trails."""
    page, _, left = corpus.paths
    routes = Routes.of(corpus, corpus.paths, np.flatnonzero(left > 0), HORIZON, nearest=1)
    view = routes.origin
    source, target = page[view], page[routes.end]
    weight = corpus.shares[view] * corpus.vouched(source, target, view)
    rows, targets, pair = pairs(source, target)
    follows = sums(pair, weight, len(rows))
    saved = sums(pair, weight * routes.saved * lone_discount(source, target), len(rows))
    saved /= sums(page, corpus.shares, corpus.size)[rows]

    # A tie goes to the page that saves more; among pages that few reached, to the one seen first.
    seen = routes.end[np.unique(pair, return_index=True)[1]]
    order = np.lexsort((seen, np.where(follows > 2, -saved, 0), -follows, rows))
    _, place = group_ranks(np.bincount(rows))
    kept = order[(place < WIDTH) & (follows[order] > 0)]
    sizes = np.bincount(rows[kept], minlength=corpus.size)
    return Model(
        "follow-counts", corpus.pages, [], Table.of(sizes, targets[kept], saved[kept, None])
    )
