"""The list by destination: each page that is offered anywhere, once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from minpath.models.offers.policy import Policy, why_not_offered
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.proxy.upkeep.counts import DayCounts
from minpath.proxy.upkeep.index import Index, title_of

_MOST_PLACES = 20
_MOST_WANTED = 10
_MOST_TAPPED = 20  # the status page shows fewer, once those that are no longer offered are left out


class Offered(NamedTuple):
    """What the upkeep publishes of a destination."""

    page: str
    on: list[str]  # the first few pages that offer it, busiest first
    places: int  # how many do
    new: bool  # the previous model offered it nowhere
    days: dict[str, tuple[int, int]]  # how often it was shown, and taken


@dataclass(frozen=True)
class Destination:
    page: str
    href: str
    label: str
    on: list[str]
    places: int
    shown: int
    taken: int
    first_shown: str | None  # the day, as far back as the journal goes
    new: bool
    pinned: bool
    withdrawn: bool  # strangers no longer get it

    @property
    def rate(self) -> float:
        return self.taken / self.shown if self.shown else 0


ORDERS: dict[str, Callable[[Destination], tuple[float | str, ...]]] = {
    "most_used": lambda one: (-one.taken, -one.shown, -one.places),
    "least_used": lambda one: (one.rate, -one.shown),
    "newest": lambda one: (not one.new, -int((one.first_shown or "9" * 8).replace("-", ""))),
    "label": lambda one: (one.label.casefold(),),
}


def offered(index: Index, days: Mapping[str, DayCounts], model: SiteModel | None) -> list[Offered]:
    """Also the pages that visitors were shown in place of one that they had seen."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for page, targets in index.offers():
        for target in targets:
            places[target][page] = None
    counts: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    shown_on: dict[str, dict[str, None]] = defaultdict(dict)
    for day, own in days.items():
        for (what, page, target), count in own.counts.items():
            if what == "shown" and count > 0:
                shown, taken = counts[target].get(day, (0, 0))
                counts[target][day] = shown + count, taken + own.counts["taken", page, target]
                shown_on[target][page] = None
    entries = model.catalog.entries if model else {}
    others = {to: on for to, on in shown_on.items() if to in entries and not entries[to].barred}
    new = index.new_targets()
    return [
        Offered(page, [*on][:_MOST_PLACES], len(on), page in new, counts.get(page, {}))
        for page, on in (others | places).items()
    ]


def most_wanted(published: Iterable[Offered], model: SiteModel | None) -> list[str]:
    views = model.views if model else {}
    ranked = sorted(published, key=lambda one: (-views.get(one.page, 0), -one.places))
    return [one.page for one in ranked[:_MOST_WANTED]]


def most_tapped(published: Sequence[Offered]) -> list[Offered]:
    """Those that lead in some period up to today, so that the status page need not read all."""
    taps: dict[str, Counter[int]] = defaultdict(Counter)
    for number, one in enumerate(published):
        for day, (_, taken) in one.days.items():
            if taken:
                taps[day][number] = taken
    totals, leaders = Counter[int](), set[int]()
    for day in sorted(taps, reverse=True):
        totals.update(taps[day])
        leaders.update(number for number, _ in totals.most_common(_MOST_TAPPED))
    return [published[number] for number in sorted(leaders)]


def destinations(
    published: Iterable[Offered], since: str, model: SiteModel | None, policy: Policy
) -> list[Destination]:
    """With the counts from the day `since` on, and all that the worker knows by now."""
    entries, pinned = model.catalog.entries if model else {}, policy.choices.under(model).pinned
    found = []
    for page, on, places, new, days in published:
        known = entries.get(page) or (policy.checks or {}).get(page) or pinned.get(page)
        if known and not why_not_offered(model, page, policy):
            counts = [both for day, both in days.items() if day >= since]
            found.append(
                Destination(
                    *(page, known.href, title_of(model, page, policy) or known.label, on, places),
                    shown=sum(shown for shown, _ in counts),
                    taken=sum(taken for _, taken in counts),
                    first_shown=min(days, default=None),
                    new=new,
                    pinned=page in pinned,
                    withdrawn=policy.why_withdrawn(page) == objections.WITHDRAWN,
                )
            )
    return found
