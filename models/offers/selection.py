"""What is offered after a trail, and why the other pages are not.

Serving, the admin port, `suggest`, `evaluate`, `report`, `auto` and adoption all ask `select`.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from minpath.models.offers.policy import (
    Policy,
    pin_for,
    trend_for,
    why_closed,
    why_no_block,
    why_no_pins,
    why_not_offered,
)
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.table import Ranked
from minpath.models.site import objections


class Offer(NamedTuple):
    page: str
    href: str
    label: str
    savings: float
    chance: float | None = None  # that it is the one tapped; None if the model gives none
    pinned: bool = False
    trending: bool = False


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


def why_barred(model: SiteModel | None, policy: Policy, here: str, page: str) -> str:
    """Why a page that the model proposes is not offered `here`, whoever the visitor is."""
    return (
        (model.gate.why_withheld(here, page) if model else objections.NO_MODEL)
        or why_not_offered(model, page, policy)
        or policy.why_withdrawn(page)
        or objections.on_this_page(why_closed(model, here, policy))
    )


Judge = Callable[[str, str], str]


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
    judge: Judge | None = None,
) -> Selection:
    """Up to `count` shortcuts after a trail of canonical pages. A barred page wastes no slot.

    Pins come first, and need no model. Then comes one trending page. `visited` holds the pages of
    the whole visit, and `shown` the shortcuts that were offered on the trail's earlier pages. Each
    page in `asked` ends up among the offers or those left out. `judge` stands in for `why_barred`,
    for a caller who remembers its answers.
    """
    if not trail:
        return Selection([], {})
    filtered = _Filter(model, trail, visited, policy, judge or partial(why_barred, model, policy))
    chosen = policy.choices.under(model)
    left_out = filtered.left_out
    block: list[Offer] = []
    if model is None:
        left_out.update(dict.fromkeys(asked, objections.NO_MODEL))
    else:
        names = [*map(model.name_of, trail)]
        past = [[*map(model.name_of, pages)] for pages in history] if history else ()
        ranked = partial(model.model.ranked, names, history=past, shown=shown)
        block = _learned(model, ranked(count, barred=filtered.bars), trail, policy, left_out)
        for page in asked:
            if not (
                page in left_out or any(page == one.page for one in block) or filtered.bars(page)
            ):
                left_out[page] = _why_not_best(page, ranked)
        if trending := policy.trending.get(trail[-1]):
            block = _with_trend(block, trending, model, filtered)
    if targets := chosen.pins and chosen.pins_on(trail[-1]):
        block = _with_pins(block, targets, filtered)
    for offer in block[count:]:
        left_out[offer.page] = objections.NO_ROOM
    if labels := chosen.labels:
        block = [offer._replace(label=labels.get(offer.page, offer.label)) for offer in block]
    return Selection(block[:count], left_out)


class _Filter:
    """Holds back the pages that may not be offered after a trail, and notes why in `left_out`."""

    def __init__(
        self,
        model: SiteModel | None,
        trail: Sequence[str],
        visited: Collection[str],
        policy: Policy,
        judge: Judge,
    ) -> None:
        self.model, self.here, self.policy = model, trail[-1], policy
        self.left_out: dict[str, str] = {}
        self._trail, self._visited, self._judge = trail, visited, judge

    def bars(self, page: str) -> bool:
        """For a page that the model proposes."""
        return self.holds_back(page, self._judge(self.here, page))

    def holds_back(self, page: str, objection: str) -> bool:
        """For `objection` if there is one, or else if the visitor has been there."""
        if not objection and (page in self._trail or page in self._visited):
            objection = objections.ON_TRAIL
        if objection:
            self.left_out[page] = objection
        return bool(objection)


def _learned(
    model: SiteModel,
    best: list[Ranked],
    trail: Sequence[str],
    policy: Policy,
    left_out: dict[str, str],
) -> list[Offer]:
    """Those of the model's best shortcuts that earn their place. The rest go into `left_out`."""
    pages, block = model.model.pages, []
    for one in best:
        if one.savings >= policy.min_savings:
            block.append(one)
        else:
            left_out[pages[one.target]] = objections.saves_too_little(one.savings)
    chances = model.model.chances(block, trail)
    used = _sum_of(chances)
    if used is not None and used < policy.min_chance:
        objection = objections.seldom_used(used, policy.min_chance)
        for one in block:
            left_out[pages[one.target]] = objection
        return []
    offers = []
    for one, chance in zip(block, chances, strict=True):
        page = pages[one.target]
        entry = model.catalog.entries[page]
        check = policy.checks.get(page) if policy.checks else None  # it may have a new title
        label = check.label if check else entry.label_behind(policy.front_door)
        offers.append(Offer(page, entry.href, label, one.savings, chance))
    return offers


def _why_not_best(page: str, ranked: Callable[..., list[Ranked]]) -> str:
    alone = ranked(1, barred=lambda other: other != page)
    return objections.saves_too_little(alone[0].savings) if alone else objections.UNLIKELY


def _with_trend(
    block: list[Offer], trending: Sequence[str], model: SiteModel, filtered: _Filter
) -> list[Offer]:
    here, policy, gate = filtered.here, filtered.policy, model.gate
    no_block = objections.on_this_page(why_no_block(model, here, policy))
    for target in trending:
        check = trend_for(model, target, policy)
        page, languages = check.page, {gate.language_of(here), check.language} - {""}
        objection = (
            check.objection
            or no_block
            or objections.OTHER_LANGUAGE * (len(languages) > 1)
            or objections.ALREADY_LINKED * gate.is_in_plain_sight(here, page)
        )
        if not filtered.holds_back(page, objection):
            filtered.left_out.pop(page, None)
            learned = {offer.page: offer for offer in block}
            offer = learned.pop(page, Offer(page, check.href, check.label, 0.0))
            return [offer._replace(trending=True), *learned.values()]
    return block


def _with_pins(block: list[Offer], targets: list[str], filtered: _Filter) -> list[Offer]:
    learned, pinned = {offer.page: offer for offer in block}, {}
    no_pins = objections.on_this_page(why_no_pins(filtered.model, filtered.here, filtered.policy))
    for target in targets:
        page, href, label, objection, *_ = pin_for(filtered.model, target, filtered.policy)
        if not filtered.holds_back(page, objection or no_pins):
            filtered.left_out.pop(page, None)
            pinned[page] = learned.get(page, Offer(page, href, label, 0.0))._replace(pinned=True)
    return [*pinned.values(), *(offer for offer in block if offer.page not in pinned)]


def shown_before(model: SiteModel, trail: Sequence[str], count: int, policy: Policy) -> set[str]:
    """What a visitor was offered on the earlier pages of a trail, where there is no record."""
    shown: set[str] = set()
    for pages in range(1, len(trail)):
        offers, _ = select(model, trail[:pages], count, policy, shown=shown)
        shown.update(offer.page for offer in offers)
    return shown
