"""`delivery = "inline"` and `"plain"`: the decision goes in the page itself.

Each stage gives the value that the next one needs:

PageRequest.begin   before the origin is asked
PageRequest.plan    when the head of its reply has come
Plan.mark           before that head goes out; gives the Outcome to record
"""

from functools import partial
from typing import NamedTuple

from multidict import CIMultiDict, MultiMapping

from minpath.models.purposes import Purpose
from minpath.proxy.delivery import replies
from minpath.proxy.delivery.blockless import BlocklessPages
from minpath.proxy.editing import caching
from minpath.proxy.editing.codings import IDENTITY, coding_for, coding_of
from minpath.proxy.editing.edit import Edit
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.decision import Choice, Decision, Outcome
from minpath.proxy.shortcuts.view import View
from minpath.proxy.splicing.block import Blocks, PageInfo, placement_for
from minpath.proxy.splicing.scanner import Spot
from minpath.proxy.splicing.script import Tag
from minpath.proxy.splicing.settings import Placement
from minpath.proxy.splicing.splicer import Render


class PageRequest(NamedTuple):
    """A view whose request is for the page."""

    view: View
    scheme: str
    accepted_codings: str = ""
    tag: Tag | None = None  # None if the phone gets no script
    feature_phone: bool = False
    unseen_policy: bool = False  # as in PageInfo
    decision: Decision | None = None  # if it was needed before the origin was asked
    revalidating: caching.Validator | None = None  # the browser's copy, if it is current

    def digest(self, choice: Choice) -> str:
        """Of all that we add to the page."""
        return f"{choice.digest}{self.unseen_policy:d}{self.tag.digest if self.tag else ''}"

    async def begin(self, headers: CIMultiDict[str], blockless: BlocklessPages) -> "PageRequest":
        """Rewrites the conditions in the `headers` for the origin, so that a 304 is never stale."""
        arrival = self.view.arrival
        conditional = "If-None-Match" in headers or "If-Modified-Since" in headers
        if arrival.purpose is Purpose.POST or not conditional:
            return self
        ours = caching.our_validator(headers.get("If-None-Match", ""))
        # A copy that we did not mark would keep the script, the block or the next view from us.
        if ours or arrival.page not in blockless:
            for name in caching.CONDITIONS:
                headers.popall(name, None)
        if ours is None:
            return self
        decision = await self.view.decide()
        if ours.block != self.digest(decision.choice):
            return self._replace(decision=decision)
        headers[ours.condition] = ours.value
        return self._replace(decision=decision, revalidating=ours)

    async def plan(self, status: int, headers: MultiMapping[str], anonymous: bool) -> "Plan":
        view = self.view
        if view.arrival.purpose is Purpose.POST:
            return Plan(self, Decision(), untouched=True)
        if status == 304 and self.revalidating and self.decision:
            return Plan(self, self.decision)
        if reason := replies.hands_off(view.arrival.page, status, headers):
            return Plan(self, Decision(reason=reason), untouched=True)
        received = coding_of(headers.getall("Content-Encoding", []))
        if status != 200 or received is None:
            return Plan(self, Decision(reason=Reason.STATUS if status != 200 else Reason.CODING))
        choice, reason = decision = self.decision or await view.decide()
        settings, origin = view.rules.settings, f"{self.scheme}://{view.arrival.host}"
        info = replies.page_info(
            origin, headers, settings, choice.language, self.feature_phone, self.unseen_policy
        )
        tag = partial(self.tag.render, info) if self.tag and self.tag.may_run(info) else None
        if reason and tag is None:
            return Plan(self, decision, private=True)
        block = None if reason else partial(_block, view.rules.blocks, choice, info, tag)
        placement = placement_for(settings.placement, info) if block else Placement.TOP
        sent = coding_for(self.accepted_codings, received, anonymous)
        page = view.arrival.page
        unread = not reason and replies.is_unread(view.rules, page)
        edit = Edit(page, received, sent, placement, info.xhtml, block, tag, unread)
        return Plan(self, decision, edit, private=True)


def _block(blocks: Blocks, choice: Choice, info: PageInfo, tag: Render | None, spot: Spot) -> bytes:
    return blocks.render(choice.links, info, spot, scripted=bool(tag and tag(spot)))


class Plan(NamedTuple):
    """What to do with the origin's reply."""

    request: PageRequest
    decision: Decision
    edit: Edit | None = None  # None to leave the body alone
    untouched: bool = False  # and the headers too
    # With or without a block, so that every cohort's browsers come back to us equally often.
    private: bool = False

    def after_refusal(self, reason: Reason) -> "Plan":
        """For a body with no place for the block. It may still have one for the script."""
        edit = self.edit
        if edit is None or edit.block is None or edit.tag is None:
            return Plan(self.request, Decision(reason=reason))
        tag_alone = edit._replace(block=None, placement=Placement.TOP)
        return self._replace(decision=Decision(reason=reason), edit=tag_alone)

    def mark(self, status: int, headers: CIMultiDict[str]) -> Outcome:
        """Add our cookie if it is due, and keep what is now personal out of shared caches."""
        request, (choice, reason) = self.request, self.decision
        if self.untouched:
            return Outcome(reason)
        view, revalidating = request.view, request.revalidating
        identity = view.tracking.new_identity
        if cookie := view.rules.set_cookie(
            view.arrival, identity, secure=request.scheme == "https"
        ):
            headers.add("Set-Cookie", cookie)
        if self.edit:
            headers.popall("Content-Length", None)
            headers.popall("Content-Encoding", None)
            if self.edit.sent != IDENTITY:
                headers["Content-Encoding"] = self.edit.sent
            if self.edit.tag and request.tag:
                request.tag.mark(headers)
        if status == 304 and revalidating:
            caching.make_private(headers, revalidating.etag())
            headers.popall("Content-Length", None)
        elif status == 304 and cookie:
            caching.make_private(headers, headers.get("ETag"))  # which names the browser's copy
        elif cookie or self.private:
            caching.make_private(headers, caching.wrapped_etag(headers, request.digest(choice)))
        return Outcome(reason, choice.pages, cookie_sent=bool(identity))
