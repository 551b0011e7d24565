"""Going through the log in order: describe by the past, see what came next, then fill the table."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from minpath.models.predictors.arrays import Ints
from minpath.models.predictors.boosted.candidates import candidates, folders_of
from minpath.models.predictors.boosted.chances import SEED, Examples, learn_chances
from minpath.models.predictors.boosted.choice import RouteWeights
from minpath.models.predictors.boosted.counts import Members
from minpath.models.predictors.boosted.evidence import EvidenceHistory
from minpath.models.predictors.boosted.situations import Situations
from minpath.models.predictors.calibration import Calibration
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.model import Model
from minpath.models.predictors.routes import HORIZON, Routes
from minpath.models.predictors.settings import FitSettings
from minpath.models.predictors.stems import Stems
from minpath.models.predictors.table import Table

PERIODS = 12
FIRST_SHARE = 0.15  # of the visits, which are only counted: they have too little past
ROWS_AT_ONCE = 4000  # bounds the memory, and the examples that one period gives


def fit_boosted(corpus: Corpus, settings: FitSettings) -> Model:
    stems = Stems.of(corpus.pages, corpus.views, settings.stem_usage)
    starts = np.flatnonzero(corpus.improvable)
    routes = Routes.of(corpus, corpus.paths, starts, HORIZON, nearest=1).in_taps(corpus).saving()
    situations = Situations.of(corpus, routes, stems)
    past = EvidenceHistory(corpus, routes, stems, situations)
    folders = folders_of([*corpus.pages, *stems.names])

    examples = []
    for start, stop in _periods(corpus):
        rows, met = _sampled(situations.met(corpus, start, stop))
        found = candidates(corpus, past.before(start), situations.rows.at(rows), folders)
        examples.append(Examples.of(corpus, routes, found, met))
    chances = learn_chances(examples)

    evidence = past.before(len(corpus.paths.page))
    del past, examples
    weights, tables = RouteWeights(corpus, routes, situations), []
    for first in range(0, len(situations.rows.page), ROWS_AT_ONCE):
        chunk = situations.rows.at(slice(first, first + ROWS_AT_ONCE))
        found = candidates(corpus, evidence, chunk, folders)
        tables.append(weights.table(chunk, found, chances(found)))
    table, contexts = Table.stacked(tables), situations.contexts
    return Model("boosted", corpus.pages, stems.names, table, contexts, calibration=Calibration())


def _periods(corpus: Corpus) -> Iterator[tuple[int, int]]:
    """Runs of views that hold whole visits."""
    visits = np.ceil(np.linspace(FIRST_SHARE, 1, PERIODS + 1) * (corpus.visit[-1] + 1))
    return pairwise(np.unique(corpus.visit.searchsorted(visits)).tolist())


def _sampled(met: Members) -> tuple[Ints, Members]:
    """Some of the rows that were met, and their views with the rows numbered afresh."""
    rows = np.sort(np.random.default_rng(SEED).permutation(np.unique(met.group))[:ROWS_AT_ONCE])
    kept = np.isin(met.group, rows)
    return rows, Members(rows.searchsorted(met.group[kept]), met.view[kept])
