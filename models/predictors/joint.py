"""`joint`: MinPath with each shortcut valued given the others on the page.

The paper leaves this as future work. A row goes by the routes that really followed it.
Where those are few, broader evidence fills in: for a context its page, for a page the walks of
the Markov model and its URL stem, and for a stem the whole site.

Every route has two links or more. Savings are worked out for visitors who go that far, and then
scaled by the share who do, so a page where trails end borrows next to nothing.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Floats, Ints, ratio, sums
from minpath.models.predictors.corpus import Corpus, onward_share
from minpath.models.predictors.greedy import Picks, choose
from minpath.models.predictors.model import Model
from minpath.models.predictors.pools import PooledRoutes, Valuation, pool_of, row_chunks
from minpath.models.predictors.routes import HORIZON, Routes, Walker
from minpath.models.predictors.settings import USUAL_COUNT, FitSettings
from minpath.models.predictors.stems import Stems
from minpath.models.predictors.table import MAX_COUNT, Table

SEED = 0

# What the broader evidence is worth to a row, in routes. A row whose routes end on many pages
# has more ends still to see, so it leans on that evidence more, as in Witten-Bell smoothing.
SITE_WEIGHT = 10.0
STEM_WEIGHT = 1.5
WALKS_WEIGHT, WALKS_WEIGHT_PER_END = 10.0, 0.5
PAGE_WEIGHT, PAGE_WEIGHT_PER_END = 4.0, 0.5

MAX_WALKS, WALKS_PER_VIEW = 200, 32
MAX_CONTEXTS = 100_000  # bounds a worker's memory
CONTEXT_LINKS = 4  # the longest shortcut that is taken to bring a visitor to a context


def fit_joint(corpus: Corpus, settings: FitSettings) -> Model:
    page, _, left = corpus.paths
    stems = Stems.of(corpus.pages, corpus.views, settings.stem_usage)
    routes = Routes.of(corpus, corpus.paths, np.flatnonzero(left > 1), HORIZON)
    pooled = PooledRoutes(corpus, routes, Valuation(settings.damping))
    if settings.look_ahead:
        later = _by_page(pooled, stems, _by_stem(pooled, stems, USUAL_COUNT), USUAL_COUNT).target
        valuation = Valuation(settings.damping, later[:, :USUAL_COUNT].copy())
        pooled = PooledRoutes(corpus, routes, valuation)
    by_stem = _by_stem(pooled, stems, MAX_COUNT)
    by_page = _by_page(pooled, stems, by_stem, MAX_COUNT)

    onward = onward_share(page, corpus.shares, left > 1, corpus.size)
    stem_onward = np.bincount(stems.stem, onward[stems.page]) / np.bincount(stems.stem)
    tables = [_table(by_page, onward), _table(by_stem, stem_onward)]
    contexts = np.empty(0, np.int64)
    if settings.context:
        contexts, table = _by_context(pooled, by_page, onward)
        tables.append(table)
    return Model("joint", corpus.pages, stems.names, Table.stacked(tables), contexts)


def _by_stem(pooled: PooledRoutes, stems: Stems, picks: int) -> Picks:
    # Rare pages are the ones that lean on a stem, so a popular page counts no more than they do.
    alike = ratio(np.ones(len(stems.page)), pooled.by_page.sum(axis=1)[stems.page])
    pool = sparse.csr_array((alike, (stems.stem, stems.page))) @ pooled.by_page
    root, below = pool[:1], pool[1:]
    site = choose([pooled.real_jumps(root)], root.sum(axis=1), picks)
    parts = [site]
    for rows in row_chunks(below):
        own = below[rows]
        weight = np.full(own.shape[0], SITE_WEIGHT)
        jumps = [pooled.real_jumps(own), site.inherited(np.zeros(len(weight), np.int64), weight)]
        parts.append(choose(jumps, own.sum(axis=1) + weight, picks))
    return Picks.stacked(parts)


def _by_page(pooled: PooledRoutes, stems: Stems, by_stem: Picks, picks: int) -> Picks:
    walker, random = Walker.of(pooled.corpus), np.random.default_rng(SEED)
    walks = np.minimum(np.ceil(pooled.corpus.views * WALKS_PER_VIEW), MAX_WALKS).astype(np.int64)
    parts = []
    for rows in row_chunks(pooled.by_page, walks):
        own, pages = pooled.by_page[rows], np.arange(rows.start, rows.stop)
        paths = walker.walks(np.repeat(pages, walks[rows]), random)
        routes = Routes.of(pooled.corpus, paths, np.flatnonzero(paths.position == 0), HORIZON)
        row = paths.page[routes.start] - rows.start
        weight = WALKS_WEIGHT + WALKS_WEIGHT_PER_END * pooled.ends(own)[row]
        shape = len(pages), len(row)
        walked = pool_of(weight / np.bincount(row)[row], row, np.arange(len(row)), shape)
        stem_weight = np.full(len(pages), STEM_WEIGHT)
        jumps = [
            pooled.real_jumps(own),
            replace(pooled, routes=routes).jumps(walked),
            pooled.inherited(by_stem, stems.nearest[rows], pages, stem_weight),
        ]
        parts.append(choose(jumps, own.sum(axis=1) + walked.sum(axis=1) + stem_weight, picks))
    return Picks.stacked(parts)


def _by_context(pooled: PooledRoutes, by_page: Picks, onward: Floats) -> tuple[Ints, Table]:
    """The keys of the busiest contexts that two routes or more went through, and their rows."""
    corpus, start = pooled.corpus, pooled.routes.start
    key, view = _arrivals(corpus, by_page)
    keys, context = np.unique(key, return_inverse=True)
    going = corpus.paths.left[view] > 1
    route = start.searchsorted(view[going])
    pool = pool_of(corpus.shares[view[going]], context[going], route, (len(keys), len(start)))
    routes = np.diff(pool.indptr)
    busiest = np.argsort(-routes, kind="stable")[:MAX_CONTEXTS]
    kept = np.sort(busiest[routes[busiest] > 1])
    views = sums(context, corpus.shares[view], len(keys))[kept]
    keys, pool = keys[kept], pool[kept]

    tables = []
    for rows in row_chunks(pool):
        own, page = pool[rows], keys[rows] % corpus.size
        weight = PAGE_WEIGHT + PAGE_WEIGHT_PER_END * pooled.ends(own)
        jumps = [pooled.real_jumps(own), pooled.inherited(by_page, page, page, weight)]
        choices = choose(jumps, own.sum(axis=1) + weight, MAX_COUNT)
        share = (own.sum(axis=1) + PAGE_WEIGHT * onward[page]) / (views[rows] + PAGE_WEIGHT)
        tables.append(_table(choices, share))
    return keys, Table.stacked(tables)


def _arrivals(corpus: Corpus, by_page: Picks) -> tuple[Ints, Ints]:
    """Context keys, and for each a view in that context.

    Once shortcuts are served, visitors also come straight from the pages that offer this one.
    """
    page, position, _ = corpus.paths
    views = [np.arange(len(page))]
    previous = [np.where(position > 0, np.roll(page, 1), corpus.size)]
    for links in range(2, CONTEXT_LINKS + 1):
        far = np.flatnonzero(position >= links)
        offered = by_page.target[page[far - links], : USUAL_COUNT + 2]
        views.append(far[(offered == page[far, None]).any(axis=1)])
        previous.append(page[views[-1] - links])
    view = np.concatenate(views)
    return np.concatenate(previous) * corpus.size + page[view], view


def _table(choices: Picks, onward: Floats) -> Table:
    share = onward[:, None]
    return Table.in_order(
        choices.target, choices.saved * share, choices.fallback, choices.fallback_saved * share
    )
