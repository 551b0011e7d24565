"""What is offered after a trail, and why the other pages are not.

Serving, the admin port, `suggest`, `evaluate`, `report`, `auto` and adoption all ask `select`.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from minpath.models import objections
from minpath.models.actions import is_action, is_personal
from minpath.models.choices import Checks, Choices, Pin
from minpath.models.pages import matcher
from minpath.models.site_model import SiteModel

# The model cannot vouch for such a page, but a request as a stranger can.
_DOUBTS = (objections.NO_MODEL, objections.NO_NEIGHBOUR, objections.UNKNOWN_LANGUAGE)


class Policy(NamedTuple):
    """All that decides the offers and is not in the model file."""

    min_savings: float = 0.0
    excluded: tuple[str, ...] = ()  # patterns
    withdrawn: frozenset[str] = frozenset()  # pages that have gone since training
    min_chance: float = 0.0  # of a block being used
    choices: Choices = Choices()
    checks: Checks | None = None  # away from the proxy, a pin passes unless the crawl objects
    front_door: str = ""  # the public URL, if a server there may guard pages


class Offer(NamedTuple):
    page: str
    href: str
    label: str
    savings: float
    chance: float | None = None  # that it is the one tapped; None if the model gives none
    pinned: bool = False


class Selection(NamedTuple):
    offers: list[Offer]  # best first
    left_out: dict[str, str]  # each candidate that was passed over, with the objection to it

    @property
    def chance(self) -> float | None:
        """That the block is used. None if there is no block, or the model has no chances."""
        return _sum_of([offer.chance for offer in self.offers])


def _sum_of(chances: Iterable[float | None]) -> float | None:
    known = [chance for chance in chances if chance is not None]
    return sum(known) if known else None


def select(
    model: SiteModel | None,
    trail: Sequence[str],
    count: int,
    policy: Policy,
    *,
    history: Sequence[Sequence[str]] = (),
    visited: Collection[str] = (),
    shown: Collection[str] = (),
    asked: Iterable[str] = (),
) -> Selection:
    """Up to `count` shortcuts after a trail of canonical pages. A barred page wastes no slot.

    Pins come first, and need no model. `visited` holds the pages of the whole visit, and `shown`
    the shortcuts that were offered on the trail's earlier pages. Each page in `asked` ends up
    among the offers or those left out.
    """
    left_out: dict[str, str] = {}
    if not trail:
        return Selection([], left_out)
    here, chosen = trail[-1], policy.choices.under(model)
    closed = _on(_closed(model, here, policy))

    def objected(page: str, objection: str) -> bool:
        if not objection and (page in trail or page in visited):
            objection = objections.ON_TRAIL
        if objection:
            left_out[page] = objection
        return bool(objection)

    def barred(page: str) -> bool:
        return objected(page, _why_withheld(model, here, page, policy) or closed)

    block: list[Offer] = []
    if model is not None:
        block = _learned(model, trail, count, policy, history, shown, barred, asked, left_out)
    else:
        left_out.update(dict.fromkeys(asked, objections.NO_MODEL))
    if targets := chosen.pins and chosen.pins_on(here):
        learned, pinned = {offer.page: offer for offer in block}, {}
        no_pins = _on(why_no_pins(model, here, policy))
        for target in targets:
            page, href, label, objection = pin_for(model, target, policy)
            if not objected(page, objection or no_pins):
                left_out.pop(page, None)
                offer = learned.get(page) or Offer(page, href, label, 0.0)
                pinned[page] = offer._replace(pinned=True)
        block = [*pinned.values(), *(offer for offer in block if offer.page not in pinned)]
        left_out.update((offer.page, objections.NO_ROOM) for offer in block[count:])
    if labels := chosen.labels:
        block = [offer._replace(label=labels.get(offer.page, offer.label)) for offer in block]
    return Selection(block[:count], left_out)


def _learned(
    model: SiteModel,
    trail: Sequence[str],
    count: int,
    policy: Policy,
    history: Sequence[Sequence[str]],
    shown: Collection[str],
    barred: Callable[[str], bool],
    asked: Iterable[str],
    left_out: dict[str, str],
) -> list[Offer]:
    """The model's own block. What it passes over goes into `left_out`."""
    predictor, names = model.model, [*map(model.name_of, trail)]
    past = [[*map(model.name_of, pages)] for pages in history] if history else ()
    pages, block = predictor.pages, []
    for one in predictor.ranked(names, count, history=past, barred=barred, passed=shown):
        if one.savings >= policy.min_savings:
            block.append(one)
        else:
            left_out[pages[one.target]] = objections.saves_too_little(one.savings)
    chances = predictor.chances(block, trail)
    used, offers = _sum_of(chances), []
    if used is not None and used < policy.min_chance:
        objection = objections.seldom_used(used, policy.min_chance)
        for one in block:
            left_out[pages[one.target]] = objection
    else:
        for (target, savings, _, _), chance in zip(block, chances, strict=True):
            entry = model.catalog.entries[pages[target]]
            label = entry.label_behind(policy.front_door)
            offers.append(Offer(pages[target], entry.href, label, savings, chance))

    for page in asked:
        if page in left_out or any(page == offer.page for offer in offers) or barred(page):
            continue
        alone = predictor.ranked(names, 1, history=past, barred=page.__ne__, passed=shown)
        left_out[page] = (
            objections.saves_too_little(alone[0].savings) if alone else objections.UNLIKELY
        )
    return offers


def why_not_offered(model: SiteModel | None, page: str, policy: Policy) -> str:
    """The settings' objection to a page as a shortcut anywhere, if they have one."""
    if policy.excluded and matcher(policy.excluded)(page):
        return objections.EXCLUDED
    if not policy.choices.site.holds(page):  # the model may be older than that setting
        return objections.OUTSIDE
    vetoed = policy.choices.never_offer and policy.choices.under(model).never_offer(page)
    return objections.NEVER_OFFER if vetoed else ""


def _why_withheld(model: SiteModel | None, here: str, page: str, policy: Policy) -> str:
    return (
        (model.gate.why_withheld(here, page) if model else objections.NO_MODEL)
        or why_not_offered(model, page, policy)
        or (objections.WITHDRAWN if page in policy.withdrawn else "")
    )


def why_no_block(model: SiteModel | None, page: str, policy: Policy) -> str:
    """Empty if the page may carry the model's shortcuts."""
    return _closed(model, page, policy) or (
        model.gate.why_no_block(page) if model else objections.NO_MODEL
    )


def _closed(model: SiteModel | None, page: str, policy: Policy) -> str:
    if policy.choices.no_block and policy.choices.under(model).no_block(page):
        return objections.NO_BLOCK
    if policy.excluded and matcher(policy.excluded)(page):
        return objections.EXCLUDED
    # A withdrawn page may have turned into a log-in form.
    return objections.WITHDRAWN if page in policy.withdrawn else ""


def _on(objection: str) -> str:
    return objection and f"the current page carries no block: {objection}"


def why_no_pins(model: SiteModel | None, page: str, policy: Policy) -> str:
    """Empty if the page may carry pins. UNCONFIRMED until a stranger has asked for its path."""
    objection = why_no_block(model, page, policy)
    if objection and objection not in _DOUBTS:
        return objection
    if is_personal(page):
        return objections.PERSONAL
    if objection and is_action(page):
        return objections.ACTION
    if not objection or policy.checks is None:
        return ""
    return policy.checks.pages.get(page.partition("?")[0], objections.UNCONFIRMED)


def pin_for(model: SiteModel | None, target: str, policy: Policy) -> Pin:
    """A target of the `pins` setting, with any objection that holds on every page."""
    pin = policy.choices.under(model).pins[target]
    objection = why_not_offered(model, pin.page, policy)
    if policy.checks is not None:
        pin = policy.checks.pins.get(target) or pin._replace(objection=objections.UNCONFIRMED)
        objection = objection or why_not_offered(model, pin.page, policy)  # it may have moved
    return pin._replace(objection=objection) if objection else pin


def shown_before(model: SiteModel, trail: Sequence[str], count: int, policy: Policy) -> set[str]:
    """What a visitor was offered on the earlier pages of a trail, where there is no record."""
    shown: set[str] = set()
    for pages in range(1, len(trail)):
        offers, _ = select(model, trail[:pages], count, policy, shown=shown)
        shown.update(offer.page for offer in offers)
    return shown
