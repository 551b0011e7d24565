"""What visitors would be served: the links saved, the blocks that takes, and the trade between."""

from collections.abc import Sequence
from dataclasses import dataclass

from minpath.models.policy import Policy
from minpath.models.scoring.replay import as_served, replay
from minpath.models.scoring.scores import Estimate
from minpath.models.site_model import SiteModel
from minpath.models.trails.steps import Trail
from minpath.reports.wording import counted, percent

NO_PHONES = "Nobody would get a block"
THRESHOLDS = {"min_chance": (0, 0.025, 0.1, 0.2, 0.4), "min_savings": (0, 0.1, 0.2, 0.4, 0.8)}


@dataclass(frozen=True)
class Tradeoff:
    line: float  # the value of the setting
    saved: Estimate  # the share of possible savings
    links_after: float
    shown: float  # the share of views that had a block
    used: float  # the share of blocks that were tapped


@dataclass(frozen=True)
class Served:
    shortcuts: int
    links_before: float
    setting: str  # the one that is varied: min_chance, or min_savings if the model has no chances
    as_set: Tradeoff
    trade: list[Tradeoff]  # from the lowest value to the highest, with `as_set`
    phone_share: float | None  # of the visits. All are replayed as if phones had made them

    @property
    def headline(self) -> str:
        own = self.as_set
        if self.phone_share == 0:
            return NO_PHONES
        if not own.shown:
            return "No view would get a block"
        return (
            f"Shortcuts would give {own.saved.value:.0%} of the possible savings, "
            f"with a block on {percent(own.shown)} of views"
        )

    @property
    def detail(self) -> str:
        own = self.as_set
        settings = f"{counted(self.shortcuts, 'shortcut')} and {self.setting} = {own.line:g}"
        phones = phones_only(self.phone_share)
        if not own.shown:
            return f"{phones}With {settings}, no page has a block that is worth its room."
        return (
            f"{phones}Visitors who take every shortcut that helps would use "
            f"{percent(own.used)} of the blocks. A trail of two links or more would shrink from "
            f"{self.links_before:.1f} links to {own.links_after:.1f}. "
            f"These figures are for {settings}."
        )


def phones_only(share: float | None) -> str:
    """What comes before any figure of savings, unless every visit was a phone's."""
    if share == 1:
        return ""
    made = (
        "the logs name no devices" if share is None else f"they made {percent(share)} of the visits"
    )
    return f"Only phones get a block, and {made}. Suppose that every visit had been a phone's. "


def served(
    model: SiteModel,
    count: int,
    policy: Policy,
    test: Sequence[Trail],
    earlier: Sequence[Trail],
    phone_share: float | None,
) -> Served:
    by_chance = model.model.calibration is not None
    setting = "min_chance" if by_chance else "min_savings"
    own = policy.min_chance if by_chance else policy.min_savings
    trade = {}
    for line in sorted({own, *THRESHOLDS[setting]}):
        moved = policy._replace(min_chance=line) if by_chance else policy._replace(min_savings=line)
        score, blocks = replay(as_served(model, count, moved), test, earlier)
        trade[line] = Tradeoff(
            line, score.saved, score.links_after.value, blocks.shown, blocks.used
        )
    return Served(
        count, score.links_before.value, setting, trade[own], list(trade.values()), phone_share
    )
