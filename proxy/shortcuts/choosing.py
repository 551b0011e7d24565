"""From a visitor's steps to the links for their page."""

from collections.abc import Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from typing import NamedTuple

from minpath.models.offers.policy import Policy, why_no_block
from minpath.models.offers.selection import Judge, Offer, select, why_barred
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.models.trails.rule import Journey
from minpath.models.trails.steps import Patience
from minpath.proxy.editing.block import LIKELY, Link
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Settings

# Most views are early in a trail, and a few such beginnings are most of a site's traffic.
_CACHED_TRAILS = 16384
_CACHED_CHARACTERS = 400


class Decision(NamedTuple):
    """The links for a view, or else the reason why there are none."""

    reason: Reason | None = None
    offers: tuple[Offer, ...] = ()
    pages: tuple[str, ...] = ()
    pinned: tuple[str, ...] = ()  # those of `pages` that the operator pinned
    links: tuple[Link, ...] = ()
    language: str = ""  # of the page that they are for
    digest: str = "0"  # changes whenever the block would


_NOT_PUBLIC = Decision(Reason.NOT_PUBLIC)
_WITHOUT_OFFERS = {
    "": Decision(Reason.NO_SHORTCUTS),
    objections.NO_MODEL: Decision(Reason.NO_MODEL),
    objections.NO_BLOCK: Decision(Reason.NO_BLOCK),
    objections.EDITOR_NO_BLOCK: Decision(Reason.NO_BLOCK),
}


class Chooser:
    """Asks `select` with the visitor's own count of links, and remembers common answers."""

    def __init__(self, model: SiteModel | None, settings: Settings, fingerprint: str) -> None:
        self._model, self._settings, self._fingerprint = model, settings, fingerprint
        counts = {
            Patience.FAITHFUL: settings.shortcuts_faithful,
            Patience.PARTIALLY_IMPATIENT: settings.shortcuts_partially_impatient,
            Patience.COMPLETELY_IMPATIENT: settings.shortcuts_completely_impatient,
        }
        self._counts = {kind: count for kind, count in counts.items() if count is not None}
        self._follow(settings.policy)

    def _follow(self, policy: Policy) -> None:
        """Answers are remembered only for as long as the policy that gave them holds."""
        self._policy = policy
        # A cached method would form a cycle, and keep a replaced model in memory.
        decide = partial(_decide, self._model, policy, self._fingerprint)
        judge = partial(why_barred, self._model, policy)
        self._decide = partial(decide, judge)
        self._remembered = lru_cache(_CACHED_TRAILS)(
            partial(decide, lru_cache(_CACHED_TRAILS)(judge))
        )

    def decide(self, journey: Journey, policy: Policy) -> Decision:
        """For the page that the visitor stands on, if nothing withholds their block."""
        here = journey.here
        if here is None:
            return _WITHOUT_OFFERS[""]
        if policy is not self._policy:
            self._follow(policy)
        *earlier, visit = journey.visits
        visited = frozenset([step.page for step in visit.steps])
        asked = (here.path(), visited, here.offered_before(), self._count(journey))
        if earlier and self._settings.cookie_days:
            return self._decide(*asked, [past.pages for one in earlier for past in one.trails()])
        short = sum(map(len, visited)) <= _CACHED_CHARACTERS
        return (self._remembered if short else self._decide)(*asked)

    def _count(self, journey: Journey) -> int:
        """The count for the way in which the visitor met their latest stall, if one is set."""
        if self._counts:
            for visit in reversed(journey.visits):
                for step in reversed(visit.steps):
                    if (patience := step.patience) is not None:
                        return self._counts.get(patience, self._settings.shortcuts)
        return self._settings.shortcuts


def _decide(
    model: SiteModel | None,
    policy: Policy,
    fingerprint: str,
    judge: Judge,
    trail: tuple[str, ...],
    visited: frozenset[str],
    shown: frozenset[str],
    count: int,
    history: Sequence[tuple[str, ...]] = (),
) -> Decision:
    offers, _ = select(
        model, trail, count, policy, history=history, visited=visited, shown=shown, judge=judge
    )
    if not offers:
        return _WITHOUT_OFFERS.get(why_no_block(model, trail[-1], policy), _NOT_PUBLIC)
    links = tuple([Link(one.href, one.label, (one.chance or 0) >= LIKELY) for one in offers])
    language = model.gate.language_of(trail[-1]) if model else ""
    pages, digest = tuple([one.page for one in offers]), _digest(fingerprint, language, links)
    pinned = tuple([one.page for one in offers if one.pinned])
    return Decision(None, tuple(offers), pages, pinned, links, language, digest)


@lru_cache(_CACHED_TRAILS)
def _digest(fingerprint: str, language: str, links: tuple[Link, ...]) -> str:
    """Many trails lead to one block."""
    identity = "\n".join([fingerprint, language, *map(repr, links)])
    return blake2b(identity.encode(errors="replace"), digest_size=6).hexdigest()
