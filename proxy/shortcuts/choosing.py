"""From a visitor's steps to the links for their page."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from typing import NamedTuple

from minpath.models.site_model import Offer, SiteModel
from minpath.models.trails.rule import Walk
from minpath.models.trails.steps import Patience
from minpath.proxy.settings import Settings
from minpath.proxy.splicing.block import Link

# Most views are early in a trail, and a few such beginnings are most of a site's traffic.
_CACHED_TRAILS = 4096
_CACHED_CHARACTERS = 400


class Choice(NamedTuple):
    offers: tuple[Offer, ...] = ()
    pages: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    language: str = ""  # of the page that they are for
    digest: str = "0"  # changes whenever the block would


NO_CHOICE = Choice()


class Chooser:
    def __init__(
        self,
        model: SiteModel,
        settings: Settings,
        excluded: Callable[[str], bool],
        fingerprint: str,
    ) -> None:
        self._settings = settings
        # A cached method would form a cycle, and keep a replaced model in memory.
        self._choose = partial(_choose, model, settings.min_savings, excluded, fingerprint)
        self._cached = lru_cache(_CACHED_TRAILS)(self._choose)
        counts = {
            Patience.FAITHFUL: settings.shortcuts_faithful,
            Patience.PARTIALLY_IMPATIENT: settings.shortcuts_partially_impatient,
            Patience.COMPLETELY_IMPATIENT: settings.shortcuts_completely_impatient,
        }
        self._counts = {kind: count for kind, count in counts.items() if count is not None}

    def choose(self, walk: Walk, withdrawn: frozenset[str]) -> Choice:
        if walk.here is None:
            return NO_CHOICE
        trail, count = walk.here.path(), self._count(walk)
        if self._settings.cookie_days and len(walk.visits) > 1:
            history = [past.pages for visit in walk.visits[:-1] for past in visit.trails()]
            return self._choose(trail, count, withdrawn, history)
        short = sum(map(len, trail)) <= _CACHED_CHARACTERS
        return (self._cached if short else self._choose)(trail, count, withdrawn)

    def _count(self, walk: Walk) -> int:
        """The count for the way in which the visitor met their latest stall, if one is set."""
        if self._counts:
            for visit in reversed(walk.visits):
                for step in reversed(visit.steps):
                    if (patience := step.patience) is not None:
                        return self._counts.get(patience, self._settings.shortcuts)
        return self._settings.shortcuts


def _choose(
    model: SiteModel,
    min_savings: float,
    excluded: Callable[[str], bool],
    fingerprint: str,
    trail: tuple[str, ...],
    count: int,
    withdrawn: frozenset[str],
    history: Sequence[tuple[str, ...]] = (),
) -> Choice:
    offers = model.offers(
        trail,
        count,
        history=history,
        min_savings=min_savings,
        barred=lambda page: page in withdrawn or excluded(page),
    )
    if not offers:
        return NO_CHOICE
    links = tuple([Link(offer.href, offer.label) for offer in offers])
    entry = model.catalog.entries.get(trail[-1])
    language = entry.language if entry else ""
    identity = "\n".join([fingerprint, language, *map(" ".join, links)])
    digest = blake2b(identity.encode(errors="replace"), digest_size=6).hexdigest()
    return Choice(tuple(offers), tuple([offer.page for offer in offers]), links, language, digest)
