"""The pages that a row might offer, each with an estimate from the counts and a description."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minpath.models.predictors.arrays import Floats, Ints, matches, pairs, ratio, top_k
from minpath.models.predictors.boosted.counts import ViewTotals
from minpath.models.predictors.boosted.evidence import Evidence
from minpath.models.predictors.boosted.situations import NONE, Rows
from minpath.models.predictors.corpus import ONWARD_PRIOR, Corpus
from minpath.models.urls.pages import MAX_DEPTH, ROOT, stems_of

CANDIDATES = 24  # of a row
# What the next broader evidence is worth to a level, in views.
BROADER = 6.0
STEM_SHARE = 0.2  # of what a page borrows, beside where its links lead


class Candidates(NamedTuple):
    """Each array has a line for each candidate, in order of row and target."""

    row: Ints
    target: Ints
    guess: Floats  # by the counts alone, the chance that the target lies on a visitor's way
    saves: Floats  # what a jump to it then saves
    features: NDArray[np.float32]  # (candidates, features)


def folders_of(names: Sequence[str]) -> Ints:
    """(names, depth) a number for each stem of a name, the broadest first, and then NONE."""
    numbers: dict[str, int] = {}
    folders = np.full((len(names), MAX_DEPTH + 1), NONE)
    for line, name in zip(folders, names, strict=True):
        stems = [stem for stem in reversed(stems_of(name)) if stem != ROOT]
        line[: len(stems)] = [numbers.setdefault(stem, len(numbers)) for stem in stems]
    return folders


def candidates(corpus: Corpus, evidence: Evidence, rows: Rows, folders: Ints) -> Candidates:
    """`folders` are those of the pages and then of the stems."""
    row, target = _proposed(corpus, evidence, rows)
    guess, saves = _estimate(evidence, rows.at(row), target)
    kept = top_k(row, guess, CANDIDATES) & (guess > 0)
    row, target, guess, saves = row[kept], target[kept], guess[kept], saves[kept]
    own = rows.at(row)
    here = np.where(own.page == NONE, corpus.size + own.stem, own.page)
    features = [
        guess,
        saves,
        own.way,
        *_of_the_row(evidence, own),
        *_of_the_target(evidence, target),
        *_of_the_jump(evidence, own, target),
        *_of_the_urls(folders[here], folders[target]),
        np.where(
            own.previous == NONE, NONE, _of_the_urls(folders[own.previous], folders[target])[0]
        ),
    ]
    return Candidates(row, target, guess, saves, np.stack(features, axis=1, dtype=np.float32))


def _proposed(corpus: Corpus, evidence: Evidence, rows: Rows) -> tuple[Ints, Ints]:
    """Pairs of a row and a target that may be offered in it."""
    sources = [
        (evidence.context.commonest, rows.context),
        (evidence.page.commonest, rows.page),
        (evidence.beyond_commonest, rows.page),
        (evidence.stem.commonest, rows.stem),
        (evidence.recent.commonest, np.zeros_like(rows.page)),
    ]
    found = []
    for commonest, group in sources:
        row, at = matches(commonest.group, group)
        found.append((row, commonest.target[at]))
    row, target, _ = pairs(*np.hstack(found))
    kept = evidence.offerable[target] & (target != rows.previous[row])
    on_page = kept & (rows.page[row] != NONE)
    kept[on_page] = corpus.allowed(rows.page[row[on_page]], target[on_page])
    return row[kept], target[kept]


def _estimate(evidence: Evidence, rows: Rows, target: Ints) -> tuple[Floats, Floats]:
    """Each level's counts, filled in from the next broader one's.

    Rates are those among visitors who go two taps on, and are scaled at last by the share who do.
    A page where trails end therefore borrows next to nothing.
    """
    site, stem, page, context = evidence.site, evidence.stem, evidence.page, evidence.context
    # (2, candidates) the chance and the savings
    rates = np.stack(site.jumps.of(np.zeros_like(target), target)) / (site.totals.onward[0] + 1)
    rates = _smoothed(stem.jumps.of(rows.stem, target), stem.totals.onward[rows.stem], rates)
    routes = page.totals.onward[rows.page]
    beyond = np.stack(evidence.beyond.of(rows.page, target))
    beyond *= ratio(page.totals.views[rows.page], np.maximum(routes, 1))
    beyond /= np.maximum(beyond[0], 1)
    rates += (1 - STEM_SHARE) * routes / (routes + 1) * (beyond - rates)
    rates = _smoothed(page.jumps.of(rows.page, target), routes, rates)
    routes = context.totals.onward[rows.context]
    rates = _smoothed(context.jumps.of(rows.context, target), routes, rates)

    onward = np.full(len(target), site.totals.onward[0] / site.totals.views[0])
    for totals, group, weight in (
        (stem.totals, rows.stem, BROADER),
        (page.totals, rows.page, ONWARD_PRIOR),
        (context.totals, rows.context, BROADER / 2),
    ):
        onward = (totals.onward[group] + weight * onward) / (totals.views[group] + weight)
    return rates[0] * onward, ratio(rates[1], rates[0])


def _smoothed(counts: tuple[Floats, Floats], routes: Floats, broader: Floats) -> Floats:
    return (np.stack(counts) + BROADER * broader) / (routes + BROADER)


def _means(totals: ViewTotals, group: Ints) -> list[Floats]:
    """Of going on, of going two taps on, and of the links ahead and behind."""
    views, *others = totals
    return [((total + total.sum() / max(views.sum(), 1)) / (views + 1))[group] for total in others]


def _of_the_row(evidence: Evidence, rows: Rows) -> list[Floats]:
    context, page, stem = evidence.context.totals, evidence.page.totals, evidence.stem.totals
    return [
        context.views[rows.context],
        page.views[rows.page],
        *_means(context, rows.context)[1:],
        *_means(page, rows.page),
        _means(stem, rows.stem)[1],
    ]


def _of_the_target(evidence: Evidence, target: Ints) -> list[Floats]:
    page, lately = evidence.page.totals, evidence.page_lately.totals
    share, recent_share = page.views / page.views.sum(), lately.views / lately.views.sum()
    going, _, _, behind = _means(page, target)
    everywhere = np.zeros_like(target)
    return [
        share[target],
        ratio(recent_share, share)[target],
        going,
        behind,
        *(
            level.jumps.of(everywhere, target)[0] / level.totals.views[0]
            for level in (evidence.site, evidence.recent)
        ),
    ]


def _of_the_jump(evidence: Evidence, rows: Rows, target: Ints) -> list[Floats]:
    views = evidence.page.totals.views + 1
    features = []
    for level, group in (
        (evidence.context, rows.context),
        (evidence.page, rows.page),
        (evidence.stem, rows.stem),
    ):
        count, _ = level.jumps.of(group, target)
        features += [count, count / (level.totals.views[group] + 1)]
    lately = evidence.page_lately
    return [
        *features,
        lately.jumps.of(rows.page, target)[0] / (lately.totals.views[rows.page] + 1),
        evidence.beyond.of(rows.page, target)[0],
        evidence.follows.of(rows.previous, target)[0] / views[rows.previous],
        evidence.links.of(rows.previous, target)[0] / views[rows.previous],
        # A target that tends to come before the page has often been seen already.
        evidence.follows.of(target, np.maximum(rows.page, 0))[0]
        * (rows.page != NONE)
        / views[rows.page],
    ]


def _of_the_urls(here: Ints, there: Ints) -> list[Ints]:
    """The folders that two (candidates, depth) URLs share, and how many more each has."""
    shared = ((here == there) & (here != NONE)).sum(axis=1)
    return [shared, (here != NONE).sum(axis=1) - shared, (there != NONE).sum(axis=1) - shared]
