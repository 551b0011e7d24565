"""What visitors would be served: the taps saved, the blocks that takes, and the trade between."""

from collections.abc import Sequence
from dataclasses import dataclass

from minpath.models.scoring.scores import Estimate
from minpath.reports.backtest import Backtest
from minpath.reports.verdict import Verdict, verdict_on
from minpath.reports.wording import Conclusion, counted, percent

NO_PHONES = "Nobody would get shortcuts"
THRESHOLDS = {"min_chance": (0, 0.025, 0.1, 0.2, 0.4), "min_savings": (0, 0.1, 0.2, 0.4, 0.8)}


@dataclass(frozen=True)
class Tradeoff:
    line: float  # the value of the setting
    saved: Estimate  # the share of possible savings, in links
    taps_saved: Estimate  # and in taps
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
    verdict: Verdict


def served_conclusion(served: Served) -> Conclusion:
    own, share = served.as_set, served.phone_share
    settings = f"{counted(served.shortcuts, 'shortcut')} and {served.setting} = {own.line:g}"
    if own.shown:
        headline = (
            f"Shortcuts would give {own.taps_saved.value:.0%} of the possible savings, "
            f"and appear on {percent(own.shown)} of views"
        )
        detail = (
            "Visitors who take every shortcut that helps would tap one "
            f"{percent(own.used)} of the times shown. These figures are for {settings}."
        )
    else:
        headline = "No view would get shortcuts"
        detail = f"With {settings}, no page has shortcuts that are worth their room."
    return Conclusion(NO_PHONES if share == 0 else headline, _phones_only(share) + detail)


def _phones_only(share: float | None) -> str:
    """What comes before any figure of savings, unless every visit was a phone's."""
    if share == 1:
        return ""
    made = (
        "the logs name no devices" if share is None else f"they made {percent(share)} of the visits"
    )
    return f"Only phones get shortcuts, and {made}. Suppose that every visit had been a phone's. "


def served(backtest: Backtest, count: int, phone_share: float | None) -> Served:
    setting = "min_chance" if backtest.model.model.calibration else "min_savings"
    own = getattr(backtest.policy, setting)
    trade, replays = {}, {}
    for line in sorted({own, *THRESHOLDS[setting]}):
        links, taps, blocks = replays[line] = backtest.replay(count, **{setting: line})
        trade[line] = Tradeoff(
            line, links.saved, taps.saved, links.mean_after.value, blocks.shown, blocks.used
        )
    before, verdict = links.mean_before.value, verdict_on(replays[own].taps, phone_share)
    return Served(count, before, setting, trade[own], list(trade.values()), phone_share, verdict)


MOST_SHORTCUTS = 6  # more do not fit on a phone
FEWEST_TRAILS = 20
ENOUGH = 0.1  # of the best savings, for one more shortcut


@dataclass(frozen=True)
class Saving:
    shortcuts: int
    saved: Estimate  # the share of possible savings, in links
    taps_saved: Estimate  # and in taps
    links_after: float


@dataclass(frozen=True)
class Savings:
    kind: str
    test_trails: int
    links_before: float
    by_count: list[Saving]
    choice: Saving | None  # None if no count surely saves anything


def savings_by_count(backtest: Backtest) -> Savings:
    by_count = []
    for count in range(1, MOST_SHORTCUTS + 1):
        links, taps, _ = backtest.replay(count)
        by_count.append(Saving(count, links.saved, taps.saved, links.mean_after.value))
    return Savings(
        backtest.model.model.kind, len(links), links.mean_before.value, by_count, choose(by_count)
    )


def choose(by_count: Sequence[Saving]) -> Saving | None:
    """Each link takes room on a small screen, so the last one must add enough to earn it."""
    shares = [0.0, *(one.taps_saved.value for one in by_count)]
    worthy = [
        one
        for one, fewer in zip(by_count, shares, strict=False)
        if one.taps_saved.value - fewer >= ENOUGH * max(shares) and one.taps_saved.surely_positive
    ]
    return worthy[-1] if worthy else None
