"""The clusters of a mixture of Markov models, described for people to read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

from minpath.models.predictors.chains import StepCounts
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.em import cluster
from minpath.models.trails.split import as_trails
from minpath.models.trails.steps import Trail

MOST_CLUSTERS = 6
LISTED = 5


class Cluster(NamedTuple):
    share: float  # of the trails that follow a link
    pages: list[str]  # those that best tell it from the others
    trails: list[tuple[str, ...]]  # its commonest, those through the first of these pages first


def trail_clusters(trails: Iterable[Sequence[str] | Trail]) -> list[Cluster]:
    """The largest first."""
    linked = [trail for trail in as_trails(trails) if len(trail.pages) > 1]
    if not linked:
        return []
    corpus = Corpus.of(linked)
    bags = StepCounts(corpus, sequential=True, stem_usage=0).bags
    likeliest = cluster(bags, MOST_CLUSTERS).memberships.argmax(axis=1)  # (visits,)
    members = defaultdict(list)
    visits = corpus.visit[corpus.paths.position == 0]  # (trails,)
    for trail, number in zip(linked, likeliest[visits].tolist(), strict=True):
        members[number].append(trail.pages)
    largest = sorted(members.values(), key=len, reverse=True)
    usual = _page_shares([trail.pages for trail in linked])
    return [_described(own, len(own) / len(linked), usual) for own in largest]


def _described(trails: list[tuple[str, ...]], share: float, usual: dict[str, float]) -> Cluster:
    """A page ranks by its term in the divergence from all trails, so the home page seldom does."""
    own = _page_shares(trails)
    pages = sorted(own, key=lambda page: (-own[page] * log(own[page] / usual[page]), -own[page]))
    counts = Counter(trails)
    typical = sorted(counts, key=lambda trail: (pages[0] not in trail, -counts[trail], len(trail)))
    return Cluster(share, pages[:LISTED], typical[:LISTED])


def _page_shares(trails: list[tuple[str, ...]]) -> dict[str, float]:
    """The share of the trails that pass each page."""
    counts = Counter(page for trail in trails for page in dict.fromkeys(trail))
    return {page: count / len(trails) for page, count in counts.items()}
