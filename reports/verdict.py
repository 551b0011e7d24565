"""Whether minpath is worth deploying, by the taps that a replay saves."""

from dataclasses import dataclass
from typing import Literal

from minpath.models.scoring.scores import Estimate, Score
from minpath.reports.wording import Conclusion, interval, percent

# Of all taps. Real visitors overlook many shortcuts, so nobody would notice a smaller gain.
WORTHWHILE = 0.1
FEWEST_PHONES = 0.1  # of the visits

Answer = Literal["yes", "no", "unclear"]
_ANSWERS = {"yes": "Worth deploying", "no": "Not worth deploying", "unclear": "Too close to call"}
_ADVICE = {
    "yes": "Real visitors overlook some shortcuts, so expect less, and measure it with a holdout.",
    "no": f"It takes {WORTHWHILE:.0%} to be worth the room on a phone's screen.",
    "unclear": f"It takes {WORTHWHILE:.0%} to be worth deploying, and a longer log would tell.",
}
TOO_FEW_TRAILS = Conclusion(
    "Too few trails to tell whether minpath is worth deploying",
    "Give a longer log. If nearly all visitors leave from the page that they land on, shortcuts "
    "have nothing to save.",
)


@dataclass(frozen=True)
class Verdict:
    """Taps are means over the trails that follow a link. A trail's goal is its last page."""

    worth_deploying: Answer
    taps_before: float
    taps_after: float
    fewer_taps: Estimate  # as a share of those before


def verdict_on(taps: Score, phone_share: float | None) -> Verdict:
    _, low, high = fewer = taps.reduction
    answer: Answer = "unclear"
    if _has_few_phones(phone_share) or (high is not None and high < WORTHWHILE):
        answer = "no"
    elif low is not None and low >= WORTHWHILE:
        answer = "yes"
    return Verdict(answer, taps.mean_before.value, taps.mean_after.value, fewer)


def _has_few_phones(share: float | None) -> bool:
    return share is not None and share < FEWEST_PHONES


def verdict_conclusion(verdict: Verdict, phone_share: float | None, crawled: bool) -> Conclusion:
    answer, fewer = verdict.worth_deploying, verdict.fewer_taps
    before, after = f"{verdict.taps_before:.1f}", f"{verdict.taps_after:.1f}"
    change = f"stay at {before}" if before == after else f"fall from {before} to {after}"
    if _has_few_phones(phone_share):
        return Conclusion(
            f"{_ANSWERS[answer]}: phones made {percent(phone_share or 0)} of the visits",
            f"Only phones get shortcuts. On a phone, taps to the goal would {change}.",
        )
    rough = "" if crawled else " With no crawl, folded menus are not counted: add --origin."
    return Conclusion(
        f"{_ANSWERS[answer]}: on a phone, taps to the goal would {change}",
        f"That is {percent(fewer.value)} fewer ({interval(fewer, '.0%')}), for visitors who go "
        f"beyond their first page. {_ADVICE[answer]}{rough}",
    )
