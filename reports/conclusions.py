"""What the figures come to, in a few sentences. Where the data cannot tell, they say so."""

from minpath.reports.effect_wording import effect_conclusion, goals_conclusion
from minpath.reports.figures import Figures
from minpath.reports.savings import FEWEST_TRAILS, NO_PHONES, served_conclusion
from minpath.reports.verdict import TOO_FEW_TRAILS, verdict_conclusion
from minpath.reports.wording import Conclusion, counted, interval, legible, percent, readable


def conclusions(figures: Figures) -> dict[str, Conclusion]:
    """By the section that gives the evidence, the most important first."""
    effect, served, overview = figures.effect, figures.served, figures.overview
    measured = {
        "goals": goals_conclusion(effect, overview.goals) if overview.goals else None,
        "effect": effect and effect_conclusion(effect),
    }
    verdict, as_served = TOO_FEW_TRAILS, None
    if served:
        verdict = verdict_conclusion(served.verdict, overview.phone_share, overview.crawled)
        if overview.phone_share != 0:
            as_served = served_conclusion(served)
    estimated = {"verdict": verdict}
    found = {
        # What a holdout measured outranks what a replay estimates.
        **(measured | estimated if effect and effect.comparison else estimated | measured),
        "served": as_served,
        "savings": _savings(figures),
        "shortcuts": _shortcuts(figures),
        "stalls": _stalls(figures),
        "read": _sample(figures.read.sampled),
    }
    return {section: one for section, one in found.items() if one}


def _savings(figures: Figures) -> Conclusion:
    savings = figures.savings
    if figures.overview.phone_share == 0:
        visits = counted(figures.overview.visits, "visit")
        return Conclusion(NO_PHONES, f"Only phones get them, and they made 0% of the {visits}.")
    if savings is None:
        return Conclusion(
            "Too few trails to estimate savings",
            f"It takes {FEWEST_TRAILS} trails that follow a link among the latest fifth.",
        )
    if (choice := savings.choice) is None:
        return Conclusion(
            "Shortcuts would save nothing measurable",
            "No number of shortcuts surely shortened the trails that the model had not seen.",
        )
    return Conclusion(
        f"Offer {counted(choice.shortcuts, 'shortcut')} a page",
        f"That gives {choice.taps_saved.value:.0%} of the possible savings "
        f"({interval(choice.taps_saved, '.0%')}).",
    )


def _shortcuts(figures: Figures) -> Conclusion:
    if not figures.shortcuts:
        return Conclusion(
            "No missing link stands out",
            "Too few people went the long way round between the same two pages.",
        )
    best = figures.shortcuts[0]
    way = "the long way round or by a shortcut" if figures.effect else "the long way round"
    return Conclusion(
        f"One new link would have saved {counted(best.links_saved, 'click')}",
        f"{counted(best.trails, 'trail')} went from {_name(best.page, figures)} to "
        f"{_name(best.target, figures)}, {way}.",
    )


def _stalls(figures: Figures) -> Conclusion:
    if figures.overview.start is None:
        return Conclusion(
            "Trails files record no stalls", "Give access logs or a journal to see them."
        )
    stalls = figures.stalls
    known, unproven = stalls.totals, stalls.unproven
    if not known.views and unproven.stalls:
        return Conclusion(
            f"{percent(unproven.stalls / unproven.views)} of views met a stall",
            "Nothing in the logs tells pages from files, so no URL is named.",
        )
    if not stalls.worst:
        if not unproven.stalls:
            views = counted(figures.totals.views, "view")
            return Conclusion(
                "No page stalled", f"Nobody met a failure or pressed refresh in {views}."
            )
        return Conclusion(
            "No known page stalled",
            f"Left out: {counted(unproven.stalls, 'stall')} at URLs that may be files.",
        )
    page = stalls.worst[0]
    worst = figures.pages[page]
    what = (
        f"failed in {worst.failed_views:,}"
        if worst.failed_views
        else f"was refreshed in {worst.stalls:,}"
    )
    return Conclusion(
        f"{percent(known.stalls / known.views)} of views met a stall",
        f"That is a failure or a refresh. The worst page is {_name(page, figures)}, which {what} "
        f"of {counted(worst.views, 'view')}.",
    )


def _sample(share: float) -> Conclusion | None:
    if share == 1:
        return None
    return Conclusion(
        f"These figures are from a sample of {percent(share)} of the visitors",
        "The logs hold more than max_views. Shares and averages stand for all the traffic, but "
        "counts are those of the sample.",
    )


def _name(page: str, figures: Figures) -> str:
    return f'"{legible(figures.labels[page]) if page in figures.labels else readable(page)}"'
