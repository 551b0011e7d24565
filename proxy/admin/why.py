"""Why a page gets its shortcuts, or none: a new phone's view, put to each test in turn."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from minpath.models.offers.coverage import SOME_PAGE
from minpath.models.offers.explanations import parse_typed, passed_over, pattern_for, why_none
from minpath.models.offers.policy import Check
from minpath.models.offers.selection import Offer
from minpath.models.site import objections
from minpath.models.trails.rule import Event
from minpath.models.urls.actions import is_action
from minpath.models.urls.hidden import looks_secret
from minpath.proxy.checks.script_policy import why_script_is_refused
from minpath.proxy.editing.editor import Editor
from minpath.proxy.editing.replies import why_left_alone
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.views.service import ShortcutService
from minpath.training.crawl.addresses import Address
from minpath.training.crawl.findings import shape_of
from minpath.training.crawl.inspection import Inspection
from minpath.training.http.documents import is_xhtml

_NEVER_FETCHED = (
    *(objections.ACTION, objections.SECRET, objections.EXCLUDED),
    *(objections.ROBOTS, objections.NOFOLLOW, objections.UNTRIED),
)
_ALL_HELD_OUT = "The setting holdout = 1 holds out every tracked visitor: set it to 0.1, say."
_NOT_FETCHED = (
    "minpath cannot tell: it did not fetch this address, as that might change something on the "
    "site. If it gives a public page, a phone gets these shortcuts there."
)
_USE_PREVIEW = "Open the page in the preview, and see."
_NEXT_STEPS = {
    Reason.OFF: 'To show shortcuts, set mode = "on" in the config file.',
    Reason.NO_MODEL: "Wait for more visits, or pin a link on this page.",
    Reason.COUNT_IS_ZERO: "To show shortcuts, set shortcuts = 3 in the config file.",
    Reason.EXCLUDED: "Nothing, if that is meant. If not, take the pattern out of the config file.",
    Reason.NO_BLOCK: "Nothing, if that is meant. Otherwise undo it: Changes shows where it is set.",
    Reason.NO_SHORTCUTS: "Nothing: many pages need none. To show a link here anyway, pin it.",
    Reason.NOT_PUBLIC: "Nothing, unless the page is public: only such pages get shortcuts.",
    Reason.NOT_HTML: "Nothing: only web pages get shortcuts.",
    Reason.STATUS: "Check the address. If it is right, mend the page on your site.",
    Reason.NO_MARKER: "Put that comment in the page's template, or choose another placement.",
    **dict.fromkeys(
        (Reason.NO_SITE, Reason.OTHER_HOST, Reason.OTHER_PATH, Reason.HOLDOUT, Reason.ERROR),
        "Pass this on to whoever runs the server.",
    ),
}
_OTHER_NEXT_STEP = "Nothing, unless this page needs shortcuts. Then tell whoever builds the site."

Refusal = tuple[Reason, str]  # with its cause, if there is more to say


@dataclass(frozen=True)
class Explanation:
    page: str
    block: bool
    reason: str  # as in the metric minpath_skips_total; empty when there is a block
    explanation: str
    next_step: str
    certain: bool = True  # if not, `block` is False and there is no reason
    shortcuts: list[dict[str, object]] = field(default_factory=list)  # shown or not
    not_offered: list[dict[str, str]] = field(default_factory=list)


async def explain(
    service: ShortcutService, url: str, about: Sequence[str], after: str
) -> Explanation:
    """For a phone that starts on `url`, or comes there from `after`.

    `about` names pages that one would expect among the shortcuts.
    """
    rules = service.rules
    settings = rules.settings
    host, target = parse_typed(url, rules.site)
    page, moved = rules.site.page(target), ""

    def no(reason: Reason, cause: str = "") -> Explanation:
        return Explanation(page, False, reason.label, _sentence(reason, cause), _next_step(reason))

    if settings.mode is Mode.OFF:
        return no(Reason.OFF)
    if refusal := _left_alone(rules, page):
        return no(*refusal)
    if reason := rules.refuses_host(host):
        return no(reason)
    address = address_to_fetch(rules, page)
    found = await service.checker.inspect(address) if address else None
    here = rules.canonical(page)
    withdrawn = service.policy.why_withdrawn(here) == objections.WITHDRAWN
    if found and rules.canonical(found.page) != here and not withdrawn:
        here = found.page  # a phone follows the move too
    if here != page:
        how = (
            "has moved to" if here != rules.canonical(page) else "has moved to, or is the same as,"
        )
        page, moved = here, f"{page} {how} {here}, so this answer is for that page. "
    if refusal := _left_alone(rules, page) or (found and _refusal(rules, found)):
        answer = no(*refusal)
    else:
        answer = _decided(service, page, about, after, fetched=address is not None)
    if settings.mode is Mode.OBSERVE and answer.certain:
        outcome = "them." if answer.block else f"none either. {answer.explanation}"
        said = f"{Reason.OBSERVING.value} With the mode on, this page would get {outcome}"
        answer = replace(answer, block=False, reason=Reason.OBSERVING.label, explanation=said)
    return replace(answer, explanation=moved + answer.explanation)


def _left_alone(rules: Rules, page: str) -> Refusal | None:
    reason, settings = rules.refuses_page(page), rules.settings
    return reason and (reason, pattern_for(page, exclude=settings.exclude, ignore=settings.ignore))


def _decided(
    service: ShortcutService, page: str, about: Sequence[str], after: str, fetched: bool
) -> Explanation:
    """For a page whose reply allows a block."""
    rules, policy = service.rules, service.policy
    settings, here = rules.settings, rules.canonical(page)
    if fetched:  # which is all that a pin would wait for
        service.checker.viewed(page, ())
        path = here.partition("?")[0]
        passed = Check(path, path, "", withdrawn=policy.why_withdrawn(path))
        if path not in rules.chosen.pinned:
            policy = policy._replace(checks={**(policy.checks or {}), path: passed})

    def named(url: str) -> str:
        return rules.canonical(rules.site.page(parse_typed(url, rules.site)[1]))

    before = after if after in ("", SOME_PAGE) else named(after)
    journey = rules.journey([Event(time.time(), here, before)])
    reason, offers, *_ = rules.decide(journey, policy)
    trail = journey.here.path() if journey.here else (here,)
    view = rules.model, trail, settings.shortcuts, policy

    if not settings.shortcuts:
        reason, said = Reason.COUNT_IS_ZERO, Reason.COUNT_IS_ZERO.value
    elif reason:
        said = _sentence(reason, why_none(*view))
    elif settings.holdout == 1:
        reason, said = Reason.HOLDOUT, _ALL_HELD_OUT
    elif not fetched:
        said = _NOT_FETCHED
    else:
        holdout = " Visitors in the holdout do not." if settings.holdout else ""
        way = f"comes here from {before}" if before else "starts on this page"
        said = f"A phone that {way} gets shortcuts.{holdout}"
    others = passed_over(*view, asked=[*map(named, about)])
    certain = fetched or reason is not None
    return Explanation(
        *(page, certain and reason is None, reason.label if reason else "", said),
        next_step=_next_step(reason) if certain else _USE_PREVIEW,
        certain=certain,
        shortcuts=list(map(_described, offers)),
        not_offered=[{"page": other, "cause": cause} for other, cause in others],
    )


def _next_step(reason: Reason | None) -> str:
    return _NEXT_STEPS.get(reason, _OTHER_NEXT_STEP) if reason else ""


def _sentence(reason: Reason, cause: str) -> str:
    if cause.startswith("http"):  # a URL keeps its case
        return f"{cause}."
    return f"{cause[0].upper()}{cause[1:].removesuffix('.')}." if cause else reason.value


def address_to_fetch(rules: Rules, page: str) -> Address | None:
    """None if the page may be an action, as any query may that the site is not navigated by."""
    page = rules.canonical(page)
    entry = rules.model.catalog.entries.get(page) if rules.model else None
    if entry is None:
        plain = not (looks_secret(page) or is_action(page)) and _navigates(rules, page)
        return Address(page, page) if plain else None
    unread = entry.barred in objections.UNREAD and not entry.listed
    if entry.barred in _NEVER_FETCHED or (unread and not _navigates(rules, page)):
        return None
    return Address.linked_as(page, entry.href)


def _navigates(rules: Rules, page: str) -> bool:
    """Whether it has no query, or one of a shape that the crawl found to name pages."""
    path, mark, _ = page.partition("?")
    entries = rules.model.catalog.entries if rules.model else {}
    return not mark or any(
        objections.is_plain_page(entry.barred) and shape_of(other) == shape_of(page)
        for other, entry in entries.items()
        if other.startswith(path + mark)
    )


def _refusal(rules: Rules, found: Inspection) -> Refusal | None:
    """The crawl's verdict on the reply, and then the delivery's."""
    page, reply, objection, *_ = found
    if objection == objections.ROBOTS:
        return Reason.NOT_PUBLIC, objection
    if not reply.status:
        door = rules.settings.front_door
        fix = "check site, or see crawl_origin" if door else "check origin"
        return Reason.STATUS, f"{door or 'the origin'} gave no answer ({reply.error}): {fix}"
    if reply.status != 200:
        return Reason.STATUS, objection
    if reason := why_left_alone(page, reply.status, reply.headers):
        return reason, ""
    if objections.bars_a_block(objection):
        return Reason.NOT_PUBLIC, objection
    if cause := why_script_is_refused(rules.settings, reply):
        return Reason.ERROR, cause
    xhtml = is_xhtml(reply.headers["Content-Type"])
    editor = Editor(lambda *_: b"<nav/>", None, rules.settings.placement, xhtml)
    list(editor.feed(reply.body, last=True))
    return editor.reason and (editor.reason, "")


def _described(offer: Offer) -> dict[str, object]:
    savings, chance = round(offer.savings, 2), offer.chance and round(offer.chance, 2)
    figures = {"savings": savings, "chance": chance, "pinned": offer.pinned}
    return {"href": offer.href, "label": offer.label, **figures, "trending": offer.trending}
