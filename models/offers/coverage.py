"""The shortcuts that each page of a site can show, wherever its visitor came from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minpath.models.offers.policy import Policy
from minpath.models.offers.selection import Offer, select
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections

SOME_PAGE = "another page"  # stands in a trail for a page that the model knows nothing of


class Possible(NamedTuple):
    offer: Offer
    before: str  # the page that a visitor must come from to get it; empty if they start here


def possible_on(
    model: SiteModel | None, page: str, befores: Sequence[str], count: int, policy: Policy
) -> list[Possible]:
    """The block of a phone that starts on the page, then what coming from `befores` adds."""
    found: dict[str, Possible] = {}
    for before in ("", *befores):
        for offer in select(model, [before, page] if before else [page], count, policy).offers:
            found.setdefault(offer.page, Possible(offer, before))
    return list(found.values())


class Approaches:
    """The pages from which coming to a page may change its block, busiest first."""

    def __init__(self, model: SiteModel) -> None:
        self._model = model
        self._befores: dict[str, list[str]] = defaultdict(list)
        names = model.model.pages
        pairs = [divmod(context, len(names)) for context in model.model.contexts.tolist()]
        steps = [(names[one], names[page]) for one, page in pairs if one < len(names)]
        for before, page in sorted(steps, key=lambda step: -model.views.get(step[0], 0)):
            self._befores[page].append(before)

    def to(self, page: str) -> list[str]:
        return [SOME_PAGE, *self._befores.get(self._model.name_of(page), ())]


def known_pages(model: SiteModel | None, policy: Policy) -> Iterator[str]:
    """Not those that the crawl only saw a link to. A page may come twice."""
    yield from policy.choices.under(model).pinned_on
    for page, entry in model.catalog.entries.items() if model else ():
        if entry.listed or entry.viewed or entry.barred not in objections.UNREAD:
            yield page
