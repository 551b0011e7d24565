"""`delivery = "script"`: everyone's page gets the same tag, and keeps the origin's caching."""

from functools import partial
from typing import NamedTuple

from multidict import CIMultiDict, MultiMapping

from minpath.proxy.delivery import replies
from minpath.proxy.editing import caching
from minpath.proxy.editing.codings import coding_of
from minpath.proxy.editing.edit import Edit
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.decision import Outcome
from minpath.proxy.splicing.script import Tag
from minpath.proxy.splicing.settings import BlockSettings, Placement


class SharedRequest(NamedTuple):
    """Anyone's GET. Nothing about the client bears on the body, as a cache may give it to all."""

    page: str
    origin: str
    tag: Tag
    settings: BlockSettings
    if_none_match: str

    async def plan(self, status: int, headers: MultiMapping[str], anonymous: bool) -> "SharedPlan":
        coding = coding_of(headers.getall("Content-Encoding", []))
        if status != 200 or coding is None or replies.hands_off(self.page, status, headers):
            return SharedPlan(self)
        info = replies.page_info(self.origin, headers, self.settings)
        if not self.tag.may_run(info):
            return SharedPlan(self)
        tag = partial(self.tag.render, info)
        return SharedPlan(
            self, Edit(self.page, coding, coding, Placement.TOP, info.xhtml, None, tag)
        )


class SharedPlan(NamedTuple):
    request: SharedRequest
    edit: Edit | None = None

    def after_refusal(self, reason: Reason) -> "SharedPlan":
        return SharedPlan(self.request)

    def mark(self, status: int, headers: CIMultiDict[str]) -> Outcome:
        if self.edit:
            caching.make_equivalent(headers)
            headers.popall("Content-Length", None)
            self.request.tag.mark(headers)
        elif status == 304 and f"W/{headers.get('ETag')}" in self.request.if_none_match:
            caching.make_equivalent(headers)  # a cache takes these headers for its copy's
        return Outcome()
