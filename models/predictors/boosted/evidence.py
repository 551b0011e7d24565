"""All that the trails before some point of the log tell about where visitors go."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from minpath.models.predictors.arrays import Bools, Floats, Ints, ratio
from minpath.models.predictors.boosted.counts import Counts, JumpHistory, Members, ViewTotals
from minpath.models.predictors.boosted.situations import Situations
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.routes import HORIZON, Routes
from minpath.models.predictors.stems import Stems

COMMONEST = 20  # the targets that each kind of evidence proposes for a row
LINKS_FOLLOWED = 30  # of a page, in working out where its links lead
FEW_PEOPLE = 5
HALF_LIFE = 0.1  # of the log so far, for what is recent


class Level(NamedTuple):
    """What followed the views of each context, page or stem, or of the whole site."""

    totals: ViewTotals
    jumps: Counts
    commonest: Counts


@dataclass(frozen=True)
class Evidence:
    context: Level
    page: Level
    stem: Level
    site: Level
    recent: Level  # the site, and mostly its latest views
    page_lately: Level
    follows: Counts  # every later page, whether or not it may be offered
    links: Counts  # the next page
    beyond: Counts  # as a share of a page's views: what follows the pages that it leads to
    beyond_commonest: Counts
    offerable: Bools  # (pages,)


class EvidenceHistory:
    """Prepares once what `before` needs."""

    def __init__(self, corpus: Corpus, routes: Routes, stems: Stems, situations: Situations):
        page, _, left = corpus.paths
        views, size = np.arange(len(page)), corpus.size
        by_page = Members(page, views)
        self._corpus = corpus
        self._context = JumpHistory(corpus, routes, situations.members, len(situations.contexts))
        self._page = JumpHistory(corpus, routes, by_page, size)
        self._stem = JumpHistory(
            corpus, routes, Members(stems.nearest[page], views), len(stems.names)
        )
        self._site = JumpHistory(corpus, routes, Members(np.zeros_like(views), views), 1)
        going, ungated = np.flatnonzero(left > 0), replace(corpus, gate=None)
        later = Routes.of(ungated, corpus.paths, going, HORIZON, nearest=1).in_taps(corpus)
        self._follows = JumpHistory(corpus, later, by_page, size)
        step = Routes(corpus.paths, going, np.arange(len(going)), going + 1, np.zeros(len(going)))
        self._links = JumpHistory(corpus, step.in_taps(corpus), by_page, size)

    def before(self, cut: int) -> Evidence:
        corpus = self._corpus
        shares = corpus.shares_before(cut)
        age = np.maximum(1 - np.arange(len(shares)) / cut, 0)
        lately = shares * 0.5 ** (age / HALF_LIFE)

        def level(history: JumpHistory, weight: Floats = shares) -> Level:
            jumps = history.counts(weight, cut)
            return Level(history.totals(weight, cut), jumps, jumps.commonest(COMMONEST))

        page = level(self._page)
        follows, links = self._follows.counts(shares, cut), self._links.counts(shares, cut)
        beyond = _beyond(links, follows, page.totals.views[:-1], corpus.loads)
        # The gate has seen the whole log. That it lets through a page which few had viewed by
        # then would give away that more were to come.
        people = np.bincount(corpus.paths.page, shares)
        fewest = people[corpus.offerable].min(initial=FEW_PEOPLE)
        offerable = corpus.offerable & (page.totals.views[:-1] >= fewest - 1e-6)
        return Evidence(
            context=level(self._context),
            page=page,
            stem=level(self._stem),
            site=level(self._site),
            recent=level(self._site, lately),
            page_lately=level(self._page, lately),
            follows=follows,
            links=links,
            beyond=beyond,
            beyond_commonest=beyond.commonest(COMMONEST),
            offerable=offerable,
        )


def _beyond(links: Counts, follows: Counts, views: Floats, loads: Floats) -> Counts:
    """One step of the Markov model and then what followed there, which joins parts of trails."""
    links, follows = links.commonest(LINKS_FOLLOWED), follows.commonest(LINKS_FOLLOWED)

    def rates(counts: Counts, values: Floats) -> "sparse.csr_array[np.float64, tuple[int, int]]":
        shares = ratio(values, views[counts.group])
        return sparse.csr_array((shares, (counts.group, counts.target)), shape=(len(views),) * 2)

    step = rates(links, links.count)
    reached = step @ rates(follows, follows.count)
    saved = step @ rates(follows, follows.saved + follows.count * loads[follows.group])
    saved = saved + rates(links, links.saved) @ rates(follows, follows.count)
    reached.sort_indices()
    saved.sort_indices()
    group: Ints = np.repeat(np.arange(len(views)), np.diff(reached.indptr))
    return Counts(group, reached.indices.astype(np.int64), reached.data, saved.data, len(views))
