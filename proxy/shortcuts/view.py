"""A phone's request for a document, from its arrival to its outcome.

The proxy and the middleware both call, in this order: `revalidate`, `plan`, `mark`, `finish`.
"""

import logging
from functools import partial
from typing import TYPE_CHECKING

from multidict import CIMultiDict, MultiMapping

from minpath.models.trails.events import NO_PAGE, SHOWN
from minpath.proxy.editing import caching
from minpath.proxy.editing.codings import IDENTITY, coding_for, coding_of
from minpath.proxy.editing.pages import Edit
from minpath.proxy.shortcuts import replies
from minpath.proxy.shortcuts.choosing import NO_CHOICE
from minpath.proxy.shortcuts.reasons import IN_THE_PAGE, Reason
from minpath.proxy.shortcuts.requests import Purpose
from minpath.proxy.shortcuts.rules import cohort_of
from minpath.proxy.shortcuts.tracking import Asked, Tracking
from minpath.proxy.splicing.block import PageInfo
from minpath.proxy.splicing.scanner import Skip, Spot
from minpath.proxy.visitors import cookie

if TYPE_CHECKING:
    from minpath.proxy.shortcuts.layer import Layer

log = logging.getLogger(__name__)


class View:
    def __init__(self, asked: Asked, layer: "Layer", preview: bool) -> None:
        self.reason: Reason | Skip | None = None  # why there is no block
        self._asked, self._layer, self._rules, self._preview = asked, layer, layer.rules, preview
        self._tracking = Tracking(asked, self._rules, layer.store)
        self._withheld = self._rules.withholds_block(asked.caller.host, self._tracking.pseudonym)
        self._choice = NO_CHOICE
        self._revalidating: caching.Validator | None = None
        self._hands_off = asked.purpose is Purpose.POST
        self._has_block = self._cookie_sent = False

    async def revalidate(self, headers: CIMultiDict[str]) -> None:
        """Rewrite the conditions in the request for the origin, so that a 304 is never stale."""
        if self._hands_off or not ("If-None-Match" in headers or "If-Modified-Since" in headers):
            return
        ours = caching.our_validator(headers.get("If-None-Match", ""))
        await self._choose()
        page = self._asked.page
        blockless = replies.names_a_file(page) or hash(page) in self._layer.blockless
        # A copy from before the page had shortcuts must not keep them from the visitor.
        if ours or (self._choice.links and not blockless):
            for name in caching.CONDITIONS:
                headers.popall(name, None)
        if ours and ours.block == self._choice.digest:
            self._revalidating = ours
            headers[ours.condition] = ours.value

    async def plan(self, status: int, headers: MultiMapping[str], anonymous: bool) -> Edit | None:
        """How to edit the origin's reply; None to leave its body alone."""
        if self._hands_off or (status == 304 and self._revalidating):
            return None
        _, page, caller, request = self._asked
        received = coding_of(headers.getall("Content-Encoding", []))
        if reason := replies.hands_off(page, status, headers):
            self.reason, self._hands_off = reason, True
        elif status != 200 or received is None:
            self.reason = Reason.STATUS if status != 200 else Reason.CODING
        else:
            await self._choose()
        if self.reason or received is None:
            return None
        sent = coding_for(request.get("Accept-Encoding", ""), received, anonymous)
        xhtml, origin = replies.is_xhtml(headers), f"{caller.scheme}://{caller.host}"
        info = PageInfo(origin, replies.policies(headers), xhtml, self._choice.language)
        placement = self._rules.settings.placement
        return Edit(page, received, sent, placement, xhtml, partial(self._render, info))

    def mark(self, status: int, headers: CIMultiDict[str], edit: Edit | None = None) -> None:
        """Add our cookie if it is due, and keep what is now personal out of shared caches.

        `edit` is given if it has been made.
        """
        if self._hands_off:
            return
        if identity := self._tracking.new_identity:
            secure, days = self._asked.caller.scheme == "https", self._rules.settings.cookie_days
            headers.add("Set-Cookie", cookie.set_cookie(identity, secure, days * 86400))
            self._cookie_sent = True
        if edit:
            caching.make_private(headers, caching.wrapped_etag(headers, self._choice.digest))
            headers.popall("Content-Length", None)
            headers.popall("Content-Encoding", None)
            if edit.sent != IDENTITY:
                headers["Content-Encoding"] = edit.sent
        elif status == 304 and self._revalidating:
            caching.make_private(headers, self._revalidating.etag())
            headers.popall("Content-Length", None)
            self._has_block = bool(self._choice.links)
        elif status == 304 and self._cookie_sent:
            caching.make_private(headers, headers.get("ETag"))  # which names the browser's copy
        elif self._cookie_sent:
            caching.make_private(headers, caching.wrapped_etag(headers, NO_CHOICE.digest))

    def finish(self, status: int) -> None:
        """Record how it ended. Nothing here waits."""
        try:
            self._record(status)
        except Exception:
            log.exception("Recording a view failed.")

    def _record(self, status: int) -> None:
        layer, purpose = self._layer, self._asked.purpose
        if status == 200 and self.reason in IN_THE_PAGE:
            layer.blockless[hash(self._asked.page)] = True
        if self.reason is Reason.NOT_HTML and status in SHOWN:
            status = NO_PAGE
        offered = self._choice.pages if self._has_block else ()
        layer.withdrawals.offered(offered)
        cohort = cohort_of(self._withheld)
        record = self._tracking.conclude(status, offered, cohort, self._cookie_sent)
        if self._preview:
            return
        if record is not None and layer.journal is not None:
            layer.journal.add(record)
        if purpose is Purpose.VIEW:
            layer.metrics.viewed(status, record)
        if self._has_block:
            layer.metrics.block_added()
        elif purpose is not Purpose.POST:
            layer.metrics.skipped(self.reason or Reason.STATUS)

    async def _choose(self) -> None:
        if self._choice.links or self.reason:
            return
        if self._withheld and not self._preview:
            self.reason = self._withheld
            return
        try:
            walk = await self._tracking.walk()
            self._choice = self._rules.choose(walk, self._layer.withdrawals.pages)
            self.reason = None if self._choice.links else Reason.NO_SHORTCUTS
        except Exception:
            log.exception("Choosing shortcuts failed.")
            self.reason = Reason.ERROR

    def _render(self, info: PageInfo, spot: Spot) -> bytes:
        try:
            block = self._rules.blocks.render(self._choice.links, info, spot)
        except Exception:  # an operator's template can raise anything
            log.exception("Rendering the block failed.")
            block = b""
        self._has_block = bool(block)
        return block
