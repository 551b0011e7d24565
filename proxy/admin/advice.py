"""The status page's two sentences: what is going on, and what to do next."""

from collections import Counter
from typing import NamedTuple

from minpath.proxy.reasons import Reason
from minpath.proxy.records.metrics import Metrics
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.rules import Rules
from minpath.reports.wording import counted


class Visitors(NamedTuple):
    any_phone: bool
    skips: Counter[Reason]
    untracked: bool  # none of them meets consent_cookie


def since_start(metrics: Metrics) -> tuple[Counter[str], Counter[Reason]]:
    """Each counter by its short name, and the skips by their reason."""
    totals: Counter[str] = Counter()
    skips: Counter[Reason] = Counter()
    for metric in metrics.collect():
        for sample in metric.samples:
            if sample.name == "minpath_skips_total":
                skips[Reason[sample.labels["reason"].upper()]] += int(sample.value)
            elif sample.name.endswith("_total"):
                totals[metric.name.removeprefix("minpath_")] += int(sample.value)
    return totals, skips


def doing(rules: Rules, listed: int | None, visitors: Visitors) -> str:
    """`listed` is the number of pages with a block, if it is known."""
    settings = rules.settings
    if settings.mode is Mode.OFF:
        return "Switched off: your site is passed on unchanged, and nothing is learned"
    if rules.model is None and visitors.untracked:
        return "Not learning: no visitor meets consent_cookie"
    if rules.model is None and not rules.chosen.pins:
        return "Learning where visitors go: there is no model yet"
    if settings.mode is Mode.OBSERVE or not settings.shortcuts:
        return "Observing: minpath learns where visitors go, and shows them no shortcuts"
    if settings.holdout == 1 and not visitors.untracked:
        return "Holding out every tracked visitor: none of them gets shortcuts"
    if rules.model is None:
        return "Showing your pins alone: there is no model yet"
    if listed == 0:
        return "Adding no shortcuts: no page has any to offer"
    pages = counted(listed, "page") if listed else "your pages"
    untracked = ", but tracking nobody" if visitors.untracked else ""
    return f"Adding up to {counted(settings.shortcuts, 'shortcut')} to {pages} on phones{untracked}"


def next_step(rules: Rules, listed: int | None, visitors: Visitors, has_problems: bool) -> str:
    settings = rules.settings
    if has_problems:
        return "Start with what is wrong, above."
    if settings.mode is Mode.OFF:
        return 'To learn without changing any page, set mode = "observe" in the config file.'
    if not settings.shortcuts:
        return "To show shortcuts, set shortcuts = 3 in the config file. It is 0 now."
    if not visitors.any_phone:
        return _no_phone_yet(visitors.skips)
    if rules.model is None:
        return "Wait for more visits. To be quicker, name your server's access logs in logs."
    if listed == 0:
        return "Check your busiest page below to see why it has none. A pin needs no visits."
    if settings.mode is Mode.OBSERVE:
        return (
            'Look over the destinations, and try the preview. If you like them, set mode = "on" '
            "in the config file."
        )
    if not settings.holdout:
        return (
            "To find out whether shortcuts help, set holdout = 0.1 in the config file. One "
            "visitor in ten then gets none, for comparison."
        )
    if not settings.goals:
        return (
            "To see whether more visitors reach the pages that matter most, name those pages as "
            "goals in the config file."
        )
    return "Nothing. Look over the newest destinations and the report now and then."


def _no_phone_yet(skips: Counter[Reason]) -> str:
    for reason in (Reason.OTHER_HOST, Reason.OTHER_PATH, Reason.EXCLUDED):
        if skips[reason]:
            return f"Phones have come, but none was tracked. {reason.value}"
    if others := skips[Reason.NOT_A_PHONE]:
        return (
            f"No phone has come yet, only other browsers (views: {others:,}). If a CDN stands in "
            "front, check that it passes the User-Agent on."
        )
    return "No phone has come yet. Send the site's traffic through the proxy, or open it on one."
