"""The status page's sentences: what is really going on, and what to do about it."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minpath.models.offers.policy import pin_for
from minpath.models.site import objections
from minpath.models.urls.pages import Site
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.views.service import ShortcutService
from minpath.reports.wording import counted

_LATELY_S = 900
_FEWEST_REQUESTS = 10
_MOST_NAMED = 5


class Visitors(NamedTuple):
    any_phone: bool
    skips: Counter[Reason]
    untracked: bool  # none of them meets consent_cookie


def doing(rules: Rules, listed: int | None, visitors: Visitors) -> str:
    """`listed` is the number of pages with a block, if it is known."""
    settings = rules.settings
    if settings.mode is Mode.OFF:
        return "Forwarding only: the mode is off"
    if rules.model is None and visitors.untracked:
        return "Not learning: no visitor meets consent_cookie"
    if rules.model is None and not rules.chosen.pins:
        return "Learning: there is no model yet"
    if settings.mode is Mode.OBSERVE or not settings.shortcuts:
        return "Observing: trails are recorded, and no page gets a block"
    if settings.holdout == 1 and not visitors.untracked:
        return "Holding out every tracked visitor: none of them gets a block"
    if rules.model is None:
        return "Showing your pins alone: there is no model yet"
    if listed == 0:
        return "Adding no shortcuts: no page has any to offer"
    untracked = ", but tracking nobody" if visitors.untracked else ""
    return f"Adding up to {counted(settings.shortcuts, 'shortcut')} to phones' pages{untracked}"


def next_step(rules: Rules, listed: int | None, visitors: Visitors, has_problems: bool) -> str:
    settings = rules.settings
    if has_problems:
        return "Start with what is wrong, above."
    if settings.mode is Mode.OFF:
        return 'Set mode = "observe" to learn without changing any page.'
    if not visitors.any_phone:
        return _no_phone_yet(visitors.skips)
    if rules.model is None:
        return "Wait for more visits. Access logs that you already have are quicker: see logs."
    if not settings.shortcuts:
        return "Set shortcuts to 3, say, to show a block."
    if listed == 0:
        return "Ask below why your busiest page gets no block. Pins need no traffic."
    if settings.mode is Mode.OBSERVE:
        return 'Review the shortcuts. If you like them, set mode = "on" and holdout = 0.1.'
    if not settings.holdout:
        return "Set holdout = 0.1, so that the report can show whether shortcuts pay."
    if not settings.goals:
        return "Name the pages that matter in goals, so that the report can compare them too."
    return "Nothing. Look over new shortcuts and the report now and then."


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


def slips_in_settings(rules: Rules) -> Iterator[str]:
    """Settings that are valid, but cannot be what was meant."""
    settings, chosen = rules.settings, rules.chosen
    if settings.holdout == 1 and settings.mode is Mode.ON:
        yield (
            "holdout = 1 holds out every tracked visitor, and leaves nobody to compare them with. "
            "It is a share: 0.01 is one in a hundred, and 0.1 is usual."
        )
    folder = rules.site.path
    if astray := [on for on in settings.pins if not _may_match_in(rules.site, on)]:
        yield f"These pins match no page, as the site's paths start with {folder}: {_some(astray)}"
    if rules.model is not None:
        known, pinned = rules.model.catalog.entries, {pin.page for pin in chosen.pins.values()}
        if idle := [page for page in chosen.labels if page not in known and page not in pinned]:
            named = _some(idle)
            yield f"These labels name no page that the crawl found, so check their paths: {named}"


def _may_match_in(site: Site, pattern: str) -> bool:
    start = site.page(pattern.partition("*")[0].removesuffix("$") or "/")
    is_whole = pattern.endswith("$") and "*" not in pattern
    return site.holds(start) or (site.path.startswith(start) and not is_whole)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (" and more" if names[_MOST_NAMED:] else "")


def failing_pages(latest: Sequence[tuple[float, int]]) -> str:
    """From the times and statuses of the journal's last lines. The home page may be in a cache."""
    lately = [status for at, status in latest if at > time.time() - _LATELY_S]
    failed = [status for status in lately if status >= 500]
    if len(lately) < _FEWEST_REQUESTS or 2 * len(failed) <= len(lately):
        return ""
    ((commonest, _),) = Counter(failed).most_common(1)
    return (
        f"{len(failed)} of the last {len(lately)} requests of phones failed, most with "
        f"{commonest}: check the application behind the origin."
    )


def unconfirmed_pages(service: ShortcutService) -> str:
    rules, count = service.rules, service.checker.table.unconfirmed
    door, home = rules.settings.front_door, rules.canonical(rules.site.path)
    if service.policy.why_withdrawn(home) == objections.WITHDRAWN:
        return (
            f"{door or 'The origin'} no longer gives strangers the home page, so few pages or none "
            f"are offered: check {'site' if door else 'origin'}, and ask below about {home}."
        )
    if not count:
        return ""
    waiting = f"Pages not offered until {door or 'the origin'} has given them to a stranger"
    advice = (
        " If this machine cannot reach it, and nothing in front of the origin guards a page, "
        "set crawl_origin = true."
    )
    return f"{waiting}: {count:,}.{advice if door else ''}"


def failing_pins(service: ShortcutService) -> list[str]:
    rules, policy = service.rules, service.policy
    pins = {target: pin_for(rules.model, target, policy) for target in rules.chosen.pins}
    return [
        f"The pin {target} is not shown: {pin.objection}."
        for target, pin in pins.items()
        if pin.objection not in ("", objections.UNCONFIRMED)
    ]
