"""`follow-counts`: the pages most often viewed later in a trail (Perkowitz; the paper, 5)."""

import numpy as np

from minpath.models.predictors.arrays import counting, pairs, sums
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.model import Model
from minpath.models.predictors.routes import Routes, lone_discount
from minpath.models.predictors.table import WIDTH, Table

HORIZON = 40  # links; without one, a trail would cost the square of its length


def fit_follow_counts(corpus: Corpus) -> Model:
    """Counts decide the order. The savings are what each shortcut saved on the same trails."""
    page, _, left = corpus.paths
    routes = Routes.of(corpus, corpus.paths, np.flatnonzero(left > 1), HORIZON)
    view = routes.start[routes.route]
    weight = corpus.shares[view] * corpus.vouched(page[view], page[routes.end], view)
    rows, targets, pair = pairs(page[view], page[routes.end])
    follows = sums(pair, weight, len(rows))
    saved = sums(pair, weight * routes.saved * lone_discount(rows[pair], targets[pair]), len(rows))
    saved /= sums(page, corpus.shares, corpus.size)[rows]

    _, place = counting(np.bincount(rows))
    kept = np.lexsort((-saved, -follows, rows))[place < WIDTH]
    at = rows[kept], place[place < WIDTH]
    target, savings = np.full((corpus.size, WIDTH), -1), np.zeros((corpus.size, WIDTH))
    target[at], savings[at] = targets[kept], saved[kept]
    return Model("follow-counts", corpus.pages, [], Table.in_order(target, savings))
