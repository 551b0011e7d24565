"""A phone's request for a document, from its arrival to its outcome.

The proxy and the middleware both call, in this order: `revalidate`, `plan`, `mark`, `finish`.
"""

import logging
import re
import time
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING

from multidict import CIMultiDict, MultiMapping

from minpath.models.site_model import Offer
from minpath.models.trails.events import NO_PAGE, failed, shown
from minpath.proxy.editing import caching
from minpath.proxy.editing.codings import IDENTITY, coding_for, coding_of
from minpath.proxy.editing.pages import Edit
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.journal import Record
from minpath.proxy.shortcuts import replies
from minpath.proxy.shortcuts.reasons import Reason
from minpath.proxy.shortcuts.requests import Purpose
from minpath.proxy.shortcuts.rules import cohort_of
from minpath.proxy.shortcuts.tracking import Tracking
from minpath.proxy.splicing.block import Link, PageInfo
from minpath.proxy.splicing.scanner import Skip, Spot
from minpath.proxy.visitors import cookie
from minpath.proxy.visitors.entries import Label

if TYPE_CHECKING:
    from minpath.proxy.shortcuts.layer import Layer

_HOST = re.compile(r"[\w.:\[\]-]{1,260}", re.ASCII)

log = logging.getLogger(__name__)


class View:
    def __init__(
        self,
        layer: "Layer",
        purpose: Purpose,
        page: str,
        caller: Caller,
        headers: MultiMapping[str],
        preview: bool,
    ) -> None:
        self.reason: Reason | Skip | None = None  # why there is no block
        self.offers: list[Offer] = []
        self._layer, self._rules = layer, layer.rules
        self._purpose, self._page, self._caller, self._preview = purpose, page, caller, preview
        self._request = headers
        self._time = round(time.time(), 6)
        self._referer = self._rules.referer(headers, caller.host)
        self._revalidating: caching.Validator | None = None
        self._untouchable = purpose is Purpose.POST
        self._download = self._has_block = self._cookie_sent = False

        tracked = self._rules.may_track(headers)
        self._identity = cookie.identity_in(headers) if tracked else None
        self._returned = self._identity is not None
        if tracked and not self._returned and purpose is Purpose.VIEW:
            self._identity = cookie.new_identity()
        # Coming from one of our pages without a cookie means that cookies are off, most likely.
        recorded = self._returned or not self._referer.startswith("/")
        self._pseudonym = cookie.pseudonym(self._identity) if self._identity and recorded else None
        self._withheld = self._rules.withholds_block(caller.host, self._pseudonym)

        event = self._rules.event(self._time, page, self._referer, purpose is Purpose.POST)
        self._tracking = Tracking(self._rules, layer.store, event)
        if self._identity and self._returned:
            self._tracking.look_up(self._identity, record=purpose is not Purpose.PREFETCH)

    async def revalidate(self, headers: CIMultiDict[str]) -> None:
        """Rewrite the conditions in the request for the origin, so that a 304 is never stale."""
        if self._untouchable or not any(name in headers for name in caching.CONDITIONS):
            return
        ours = caching.our_validator(headers.get("If-None-Match", ""))
        await self._choose()
        # A copy from before the page had shortcuts must not keep them from the visitor.
        if ours or (self.offers and not replies.is_download(self._page, 304, headers)):
            for name in caching.CONDITIONS:
                headers.popall(name, None)
        if ours and ours.block == self._digest():
            self._revalidating = ours
            headers[ours.condition] = ours.value

    async def plan(self, status: int, headers: MultiMapping[str], anonymous: bool) -> Edit | None:
        """How to edit the origin's reply; None to leave its body alone."""
        if self._untouchable:
            return None
        self.reason = replies.hands_off(self._page, status, headers)
        self._download = self.reason is Reason.NOT_HTML
        self._untouchable = self.reason is not None
        if self._untouchable or (status == 304 and self._revalidating):
            return None
        received = coding_of(headers.getall("Content-Encoding", []))
        if status != 200 or received is None:
            self.reason = Reason.STATUS if status != 200 else Reason.CODING
            return None
        await self._choose()
        if not self.offers:
            return None
        sent = coding_for(self._request.get("Accept-Encoding", ""), received, anonymous)
        xhtml = replies.is_xhtml(headers)
        origin = f"{self._caller.scheme}://{self._caller.host}"
        info = PageInfo(origin, replies.policies(headers), xhtml, self._language())
        placement = self._rules.settings.placement
        return Edit(self._page, received, sent, placement, xhtml, lambda at: self._render(info, at))

    def mark(self, status: int, headers: CIMultiDict[str], edit: Edit | None = None) -> None:
        """Add our cookie if it is due, and keep what is now personal out of shared caches."""
        revalidated = self._revalidating if status == 304 else None
        if self._untouchable and not revalidated:
            return
        if self._identity and not self._returned:
            secure, days = self._caller.scheme == "https", self._rules.settings.cookie_days
            headers.add("Set-Cookie", cookie.set_cookie(self._identity, secure, days * 86400))
            self._cookie_sent = True
        if revalidated:
            self._has_block = bool(self.offers)
            headers.popall("Content-Length", None)
            caching.make_private(headers, revalidated.etag())
        elif edit:
            caching.make_private(headers, caching.wrapped_etag(headers, self._digest()))
            headers.popall("Content-Length", None)
            headers.popall("Content-Encoding", None)
            if edit.sent != IDENTITY:
                headers["Content-Encoding"] = edit.sent
        elif self._cookie_sent:
            no_block = _digest((), self._rules.blocks.fingerprint)
            etag = headers.get("ETag") if status == 304 else caching.wrapped_etag(headers, no_block)
            caching.make_private(headers, etag)

    def finish(self, status: int) -> None:
        """Record how it ended. Nothing here waits."""
        if self._download and shown(status):
            status = NO_PAGE
        offered = tuple(offer.page for offer in self.offers) if self._has_block else ()
        self._layer.withdrawals.offered(offered)
        label, taken = Label.OTHER, False
        known = self._cookie_sent or (self._returned and self._purpose is not Purpose.PREFETCH)
        if known and self._identity and self._pseudonym:
            label, taken = self._tracking.conclude(self._identity, status, offered)
            self._write_journal(self._pseudonym, label, status, offered, taken)
        if not self._preview and self._purpose is not Purpose.POST:
            self._count(label, status, taken)

    async def _choose(self) -> None:
        if self.offers or self.reason:
            return
        rules = self._rules
        self.reason = None if self._preview else self._withheld
        if self.reason is None:
            walk = await self._tracking.walk()
            try:
                self.offers = rules.offers(walk, self._layer.withdrawals.pages.__contains__)
                self.reason = None if self.offers else Reason.NO_SHORTCUTS
            except Exception:
                log.exception("Choosing shortcuts failed.")
                self.reason = Reason.ERROR

    def _links(self) -> tuple[Link, ...]:
        return tuple(Link(offer.href, offer.label) for offer in self.offers)

    def _digest(self) -> str:
        return _digest(self._links(), self._rules.blocks.fingerprint)

    def _language(self) -> str:
        model = self._rules.model
        entry = model and model.catalog.entries.get(model.catalog.canonical(self._page))
        return entry.language if entry else ""

    def _render(self, info: PageInfo, spot: Spot) -> bytes:
        try:
            block = self._rules.blocks.render(self._links(), info, spot)
        except Exception:  # an operator's template can raise anything
            log.exception("Rendering the block failed.")
            block = b""
        self._has_block = bool(block)
        return block

    def _write_journal(
        self, visitor: str, label: Label, status: int, offered: tuple[str, ...], taken: bool
    ) -> None:
        if self._layer.journal is not None and not self._preview:
            record = Record(
                time=self._time,
                event=label,
                visitor=visitor,
                returned=self._returned,
                cohort=cohort_of(self._withheld),
                host=self._caller.host if _HOST.fullmatch(self._caller.host) else "",
                page=self._page,
                referer=self._referer,
                status=status,
                offered=offered,
                taken=taken,
                credentials="Authorization" in self._request,
            )
            self._layer.journal.add(record)

    def _count(self, label: Label, status: int, taken: bool) -> None:
        metrics = self._layer.metrics
        if self._purpose is Purpose.VIEW:
            metrics.views.inc()
        if self._has_block:
            metrics.blocks.inc()
        else:
            metrics.skipped(self.reason or Reason.STATUS)
        if label is Label.REFRESH:
            metrics.refreshes.inc()
        if failed(status):
            metrics.stalls.inc()
        if taken:
            metrics.taken.inc()


@lru_cache(maxsize=4096)
def _digest(links: tuple[Link, ...], fingerprint: str) -> str:
    return blake2b(repr((links, fingerprint)).encode(), digest_size=6).hexdigest()
