"""The models of the paper's section 3, each as the chance of following each link.

They differ in two ways. A step depends on the page that it leaves (Markov) or does not. And
there is one set of estimates, or a layer of them for each cluster or for each position.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Floats, Ints, pairs, ratio, sums
from minpath.models.predictors.corpus import ONWARD_PRIOR, Corpus, Steps, onward_share
from minpath.models.predictors.em import Bags, Clustering
from minpath.models.predictors.mixture import Mixture, step_keys
from minpath.models.predictors.settings import FitSettings
from minpath.models.predictors.stems import symbols_of


@dataclass(frozen=True)
class StepCounts:
    """A corpus as steps between symbols: pages, or the stems that pool rare ones."""

    corpus: Corpus
    sequential: bool
    stem_usage: float

    @cached_property
    def symbols(self) -> Ints:
        """(pages + 1,) the last is the start and the sink."""
        corpus = self.corpus
        return np.append(symbols_of(corpus.pages, corpus.views, self.stem_usage), corpus.size)

    @cached_property
    def steps(self) -> Steps:
        return self.corpus.steps(self.symbols[:-1])

    @cached_property
    def popularity(self) -> Floats:
        """(pages + 1,) how often each was requested."""
        return sums(self.steps.target, self.steps.weight, self.corpus.size + 1)

    @cached_property
    def links(self) -> tuple[Ints, Ints]:
        """Sources and targets, as the crawl read them or else as people followed them."""
        corpus, (source, target, _, view) = self.corpus, self.steps
        followed = (source < corpus.size) & (target < corpus.size)
        source, target, view = source[followed], target[followed], view[followed]
        if corpus.gate is None:
            return pairs(source, target)[:2]
        # Priors and stems give every link some chance, so it takes two people to open a page.
        reached = np.unique(target[corpus.vouched(target, target, view)]).tolist()
        numbers = {corpus.pages[page]: page for page in reached}
        read = np.zeros(corpus.size, dtype=np.bool_)
        sources, targets = [], []
        for page, name in enumerate(corpus.pages):
            links = corpus.gate.catalog.links_from(name)
            read[page] = links is not None
            targets.append(np.array([numbers[to] for to in links or () if to in numbers], np.int64))
            sources.append(np.full(len(targets[-1]), page))
        unread = ~read[source] & corpus.vouched(source, target, view)
        source = np.concatenate([*sources, source[unread]])
        return pairs(source, np.concatenate([*targets, target[unread]]))[:2]

    @cached_property
    def keys(self) -> Ints:
        """(steps,) sorted: what was seen, what links make possible, and the end after each page."""
        pages = np.arange(self.corpus.size)
        ends = pages, np.full(len(pages), self.corpus.size)
        possible = (self.steps[:2], self.links, ends)
        return np.unique(np.concatenate([self._keys(*step) for step in possible]))

    @cached_property
    def bags(self) -> Bags:
        edge, (source, target, weight, view) = self.corpus.size, self.steps
        entries = self.corpus.visit[view], self._columns(source, target)
        shape = self.corpus.visit[-1] + 1, len(self.keys)
        group, outcome = np.divmod(self.keys, edge + 1)
        base = sums(self.symbols, self.popularity, edge + 1)[outcome]
        base *= ONWARD_PRIOR / np.bincount(group, base)[group]
        return Bags(sparse.csr_array((weight, entries), shape=shape), group, base)

    def by_position(self, positions: int) -> Floats:
        """(steps, positions) the chances of steps out of a trail's first page, its second, ..."""
        source, target, weight, view = self.steps
        counts = np.zeros((len(self.keys), positions))
        position = np.minimum(self.corpus.paths.position[view], positions - 1)
        moves = weight * (source < self.corpus.size)
        np.add.at(counts, (self._columns(source, target), position), moves)
        return self.bags.normalised(counts + self.bags.prior())

    def chain(self, chances: Floats) -> sparse.csr_array:
        """(pages, pages) from one layer's (steps,) chances. What a row lacks of 1 goes to the sink.

        The chances are renormalised over each page's links (the paper, 3.1). The pages of a stem
        share its chance by their popularity.
        """
        size, (source, target) = self.corpus.size, self.links
        of_symbol = sums(self.symbols, self.popularity, size + 1)[self.symbols[target]]
        chance = chances[self._columns(source, target)] * self.popularity[target] / of_symbol
        chance = ratio(chance, sums(source, chance, size)[source]) * self._onward(chances)[source]
        return sparse.csr_array((chance, (source, target)), shape=(size, size))

    def mixture(self, clustering: Clustering, settings: FitSettings) -> Mixture:
        seen = self.bags.counts.sum(axis=0) > 0
        return Mixture(
            sequential=self.sequential,
            hard=settings.assignment == "hard",
            evidence=settings.condition_on,
            symbols=self.symbols[:-1],
            steps=self.keys[seen],
            log_chances=np.log(clustering.chances[seen]).astype(np.float32),
            log_shares=np.log(clustering.shares),
        )

    def _onward(self, chances: Floats) -> Floats:
        """(pages,) the chance that a trail does not end there."""
        size = self.corpus.size
        if self.sequential:
            return 1 - chances[self._columns(np.arange(size), np.full(size, size))]
        # One chance of the sink for the whole site would promise savings on pages that end trails.
        source, target, weight, _ = self.steps
        moves = source < size
        return onward_share(source[moves], weight[moves], target[moves] < size, size)

    def _keys(self, source: Ints, target: Ints) -> Ints:
        edge = self.corpus.size
        given = self.symbols[source] if self.sequential else np.full(len(source), edge)
        return step_keys(given, self.symbols[target], edge)

    def _columns(self, source: Ints, target: Ints) -> Ints:
        return self.keys.searchsorted(self._keys(source, target))
