"""The holdout trial in words."""

from collections.abc import Mapping
from typing import NamedTuple

from minpath.reports.confidence import FEWEST_VISITORS
from minpath.reports.effect import Effect, LinksVerdict
from minpath.reports.trial import Direction, Goal, HoldoutTrial, Measure
from minpath.reports.wording import Conclusion, about, counted, interval, percent, readable

YEAR = 365
_MOST_SAVED_BY_A_TAP = 5  # links, on average over a site's taps
_WHAT_TO_DO = (
    'Set mode = "observe" to take shortcuts off the site. Then use the preview to see whether they '
    "cover something or lead people astray."
)


class Unit(NamedTuple):
    name: str  # of a difference
    decimals: int
    scale: int = 1
    sign: str = ""

    def figure(self, value: float) -> str:
        return f"{value * self.scale:.{self.decimals}f}{self.sign}"

    def amount(self, value: float) -> str:
        return f"{float(f'{value * self.scale:.2g}'):g} {self.name}"

    def difference(self, measure: Measure) -> str:
        value, low, high = (part and part * self.scale for part in measure.difference)
        spec = f"+z.{self.decimals}f"
        return f"{value:{spec}} {self.name} ({interval((0, low, high), spec)})"


UNITS = {
    "links": Unit("links", 2),
    "share": Unit("percentage points", 1, 100, "%"),
    "taps": Unit("taps", 2),
    "seconds": Unit("seconds", 1),
}


def outlook(measure: Measure, unit: Unit) -> str:
    """What an open result still needs. Empty for a clear one."""
    needs = measure.needs
    if needs is None:
        return "Any effect is small." if measure.finding is Direction.UNCLEAR else ""
    more = f"about {counted(about(needs.visitors), 'more visitor')}"
    if needs.days is not None:
        time = "over a year" if needs.days > YEAR else counted(about(needs.days), "day")
        more += f" ({time} at this pace)"
    if needs.effect is None:
        return f"A first comparison takes {more}."
    return f"To show an effect of {unit.amount(needs.effect)} would take {more}."


def effect_conclusion(effect: Effect) -> Conclusion:
    comparison, use = effect.comparison, _use(effect)
    if effect.verdict is LinksVerdict.NO_HOLDOUT:
        return Conclusion(
            "There is no holdout to compare with, so the effect is unknown",
            _joined(
                "With holdout = 0.1, one visitor in ten gets no shortcuts, and the report compares "
                "them with the rest.",
                use,
            ),
        )
    unit = UNITS["links"]
    if comparison is None or effect.verdict is LinksVerdict.TOO_THIN:
        least = f"It takes {FEWEST_VISITORS} visitors with shortcuts and {FEWEST_VISITORS} held out"
        if comparison is None:
            lacking = f"{least} over the same period, and the two sides have not yet run together."
        else:
            fewest = min(comparison.with_shortcuts.visitors, comparison.held_out.visitors)
            lacking = (
                f"{least}, and the smaller side has {fewest}. {outlook(comparison.links, unit)}"
            )
        return Conclusion("The data is too thin to show an effect", _joined(lacking, use))
    links = comparison.links
    change = links.difference.value
    headline = {
        LinksVerdict.FEWER_LINKS: f"Shortcuts save {-change:.2f} links a trail",
        LinksVerdict.MORE_LINKS: f"Trails are {change:.2f} links longer with shortcuts",
        LinksVerdict.UNCLEAR: "No clear effect of shortcuts on links so far",
    }[effect.verdict]
    followed = (
        f"Visitors followed {unit.figure(links.with_shortcuts)} links a trail with shortcuts and "
        f"{unit.figure(links.held_out)} without: {unit.difference(links)}."
    )
    if effect.verdict is LinksVerdict.FEWER_LINKS and (doubt := _doubt(effect, comparison)):
        shorter = f"Trails are {-change:.2f} links shorter with shortcuts, {doubt}"
        detail = _joined(followed, use, "Visitors may be giving up.", _WHAT_TO_DO)
        return Conclusion(shorter, detail, warns=True)
    return Conclusion(headline, _joined(followed, outlook(links, unit), use))


def _doubt(effect: Effect, trial: HoldoutTrial) -> str:
    """Why shorter trails are no saving, if they are not: someone who gives up has a short one."""
    if any(goal.rate.finding is Direction.LOWER for goal in trial.goals):
        return "but fewer visitors reach a goal"
    taps, least = effect.taps.taps if effect.taps else 0, -(trial.links.difference.high or 0)
    if taps * _MOST_SAVED_BY_A_TAP < least * trial.with_shortcuts.trails:
        return "but too few were tapped to explain that" if taps else "but none was tapped"
    return ""


def goals_conclusion(effect: Effect | None, viewed: Mapping[str, bool]) -> Conclusion:
    """On the goal whose finding matters most. `viewed` says which goals anybody has reached."""
    missed = ", ".join(_quoted(pattern) for pattern, seen in viewed.items() if not seen)
    advice = "check the pattern in goals, and that neither exclude nor ignore covers it."
    if not any(viewed.values()):
        return Conclusion("Nobody has reached a goal", f"No page matches {missed}: {advice}")
    warning = missed and f"Nobody has reached {missed}: {advice}"
    compared = effect.comparison.goals if effect and effect.comparison else []
    goals = [goal for goal in compared if viewed[goal.pattern]]
    if not goals:
        return Conclusion(
            "Goals cannot be compared yet",
            _joined(
                "It takes the proxy's journal, with visitors on both sides of a holdout.", warning
            ),
        )
    goal = min(goals, key=lambda goal: _headline(goal)[0])
    share, rate = UNITS["share"], goal.rate
    reach = (
        f"{share.figure(rate.with_shortcuts)} of visitors reach it with shortcuts and "
        f"{share.figure(rate.held_out)} without"
    )
    if rate.finding is not Direction.TOO_THIN:
        reach += f": {share.difference(rate)}"
    if rate.finding is Direction.UNCLEAR:
        reach += ", which may be chance"
    way = ""
    if goal.taps and goal.seconds and goal.taps.finding is not Direction.TOO_THIN:
        way = (
            f"It takes {goal.taps.with_shortcuts:.1f} taps and {goal.seconds.with_shortcuts:.0f} "
            f"seconds with them, and {goal.taps.held_out:.1f} taps and "
            f"{goal.seconds.held_out:.0f} seconds without."
        )
    clear = any(one.is_clear for one in goal.measures)
    needs = "" if clear else outlook(rate, share)
    warns = rate.finding is Direction.LOWER
    detail = _joined(f"{reach}.", way, needs, warning, _WHAT_TO_DO * warns)
    return Conclusion(_headline(goal)[1], detail, warns)


def _headline(goal: Goal) -> tuple[int, str]:
    """The first that is true of a goal, with its rank: getting there comes first, then harm."""
    name, rate = _quoted(goal.pattern), goal.rate.finding
    taps, seconds = (one and one.finding for one in (goal.taps, goal.seconds))
    headlines = [
        (rate is Direction.LOWER, f"Fewer visitors reach {name} with shortcuts"),
        (rate is Direction.HIGHER, f"More visitors reach {name} with shortcuts"),
        (taps is Direction.HIGHER, f"Visitors take more taps to reach {name} with shortcuts"),
        (seconds is Direction.HIGHER, f"Visitors take longer to reach {name} with shortcuts"),
        (taps is Direction.LOWER, f"Visitors reach {name} in fewer taps with shortcuts"),
        (seconds is Direction.LOWER, f"Visitors reach {name} sooner with shortcuts"),
        (rate is Direction.UNCLEAR, f"No clear effect on reaching {name} so far"),
        (rate is Direction.TOO_THIN, f"Too few visitors to show an effect on reaching {name}"),
    ]
    return next((rank, headline) for rank, (true, headline) in enumerate(headlines) if true)


def _use(effect: Effect) -> str:
    taps, away = effect.taps, effect.put_away
    if taps is None or away is None:
        return "Nobody has been shown a shortcut."
    taken = f"Where shortcuts were shown, one was tapped {percent(taps.rate.value)} of the time"
    if not away.hid:
        return f"{taken}."
    return f"{taken}, and {percent(away.hid / away.shown)} of visitors closed them."


def _quoted(pattern: str) -> str:
    return f'"{readable(pattern)}"'


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
