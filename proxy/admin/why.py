"""Why a page gets the block that it gets, or none: a new phone's view, put to each test in turn."""

import time
from dataclasses import dataclass, field

from minpath.models.crawl.client import Reply
from minpath.models.pages import split_url
from minpath.models.site_model import Offer
from minpath.proxy.editing.codings import IDENTITY
from minpath.proxy.editing.pages import Edit, Editor
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts import replies
from minpath.proxy.shortcuts.layer import Layer
from minpath.proxy.shortcuts.reasons import Reason, label, meaning_of
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.shortcuts.stranger import Stranger
from minpath.proxy.splicing.scanner import Skip


@dataclass(frozen=True)
class Explanation:
    page: str
    block: bool
    reason: str  # as in the metric minpath_skips_total; empty when there is a block
    explanation: str
    shortcuts: list[dict[str, object]] = field(default_factory=list)  # shown or not


async def explain(layer: Layer, stranger: Stranger, url: str) -> Explanation:
    rules = layer.rules
    host, target = split_url(url) or ("localhost", "/" + url.removeprefix("/"))
    page = rules.site.page(target)
    walk = rules.walk([rules.event(time.time(), page, "")])
    offers = rules.choose(walk, layer.withdrawals.pages).offers

    reason: Reason | Skip | None = (
        (Reason.OFF if rules.settings.mode is Mode.OFF else None)
        or rules.refuses_page(page)
        or rules.withholds_block(host, None)
        or (None if offers else Reason.NO_SHORTCUTS)
    )
    # As in the crawl, a URL that no public page leads to is never fetched: it may be an action.
    catalog = rules.model.catalog if rules.model else None
    crawled = catalog is not None and catalog.links_from(rules.canonical(page)) is not None
    if reason is None and crawled:
        reason = _refusal(rules, page, await stranger.get(page))
    if reason is not None:
        name = label(reason)
        return Explanation(page, False, name, meaning_of(name), list(map(_described, offers)))
    verdict = "A phone that starts on this page gets a block"
    caveat = "" if crawled else ", if the reply allows one: the crawl has not read this page"
    holdout = " Visitors in the holdout do not." if rules.settings.holdout else ""
    return Explanation(
        page, True, "", f"{verdict}{caveat}.{holdout}", list(map(_described, offers))
    )


def _refusal(rules: Rules, page: str, reply: Reply) -> Reason | Skip | None:
    if reply.status != 200:
        return Reason.STATUS
    if reason := replies.hands_off(page, reply.status, reply.headers):
        return reason
    xhtml = replies.is_xhtml(reply.headers)
    trial = Edit(page, IDENTITY, IDENTITY, rules.settings.placement, xhtml, lambda spot: b"<nav/>")
    result = Editor().whole(trial, reply.body)
    return None if isinstance(result, bytes) else result


def _described(offer: Offer) -> dict[str, object]:
    return {"href": offer.href, "label": offer.label, "savings": round(offer.savings, 2)}
