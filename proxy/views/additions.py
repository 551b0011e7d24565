"""What one page gets besides the origin's bytes, and what that means for the browser's copy."""

from functools import partial

from multidict import CIMultiDict, MultiMapping

from minpath.proxy.editing import caching
from minpath.proxy.editing.block import Link, PageInfo, placement_for
from minpath.proxy.editing.cache import EditCache
from minpath.proxy.editing.codings import IDENTITY, describe_body
from minpath.proxy.editing.editor import Edited, Editor, start_editing
from minpath.proxy.editing.frame import Frame
from minpath.proxy.editing.replies import why_left_alone
from minpath.proxy.editing.script import Tag
from minpath.proxy.forwarding.relay import Source, WholeBody
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.choosing import Decision
from minpath.proxy.shortcuts.rules import Page, Rules
from minpath.training.http.csp import policies_of, scripting
from minpath.training.http.documents import is_xhtml


class Additions:
    """The script's tag is chosen before the origin is asked, and the block afterwards."""

    def __init__(
        self,
        rules: Rules,
        page: Page,
        origin: str,
        tag: Tag | None,
        feature_phone: bool = False,
        unseen_policy: bool = False,
    ) -> None:
        self.tag = tag  # None if the page gets no script
        self.browser_copy: caching.Validator | None = None  # if its block is still right
        self.editor: Editor | None = None
        self._rules, self._page, self._origin = rules, page, origin
        self._feature_phone, self._unseen_policy = feature_phone, unseen_policy

    def digest(self, decision: Decision) -> str:
        return f"{decision.digest}{self._unseen_policy:d}{self.tag.digest if self.tag else ''}"

    def need_whole_page(self, status: int, reply: MultiMapping[str]) -> bool:
        """Whether a 206 or a 304 would leave the browser with a wrong page.

        Part of a page cannot be joined to an edited copy. A 304 may bring a new policy, which what
        we added to the browser's copy would violate.
        """
        if status == 206:
            return why_left_alone(self._page.url, 200, reply) is None
        if not (policies := policies_of(reply)):
            return False
        if self.browser_copy:
            return self.browser_copy.policies != caching.policies_digest(policies)
        return self.tag is not None and scripting(policies, self._origin) is None

    async def add_to(
        self,
        headers: CIMultiDict[str],
        body: Source,
        decision: Decision,
        codings: tuple[str, str],
        cache: EditCache,
    ) -> Edited | None:
        """None if there is nothing to add. `codings` are the one received and the one to send."""
        page, info, tag = self._page.url, self._page_info(headers, decision), self.tag
        if tag and not tag.may_run(info):
            tag = None
        if not (decision.links or tag):
            return None
        opening, unread = await body.opening(), self._page.is_unread
        links, (received, sent) = decision.links, codings

        def edit(coding: str) -> Edited:
            self.editor = self._new_editor(links, info, tag, (received, coding), unread)
            return start_editing(self.editor, body, opening)

        # A page with no validator is most likely made anew for each request.
        if not (caching.has_validator(headers) and body.ended()):
            edited = edit(sent)
        else:
            takes_frame = bool(links) and sent == "gzip"
            key = takes_frame or decision.digest, info, tag, codings, unread
            if (kept := cache.get(page, opening, key)) is None:
                frame = await self._frame(edit(IDENTITY), links, info) if takes_frame else None
                kept = frame or edit(sent)
                cache.put(page, opening, key, kept)
            edited = self._framed(kept, links, info) if isinstance(kept, Frame) else kept
        if edited.body:
            describe_body(headers, sent, edited.length)
            if tag:
                tag.mark(headers)
        return edited

    async def _frame(self, plain: Edited, links: tuple[Link, ...], info: PageInfo) -> Frame | None:
        """None unless the whole page has got its block."""
        editor = self.editor
        if not (editor and isinstance(editor.verdict, int) and plain.body and plain.length):
            return None
        declared, scripted = editor.scanner.page.declared, editor.tag_bytes > 0
        html, start = await plain.body.read(), editor.verdict + editor.tag_bytes
        end = start + len(self._rules.blocks.render(links, info, declared, scripted))
        return Frame(html[:start], html[end:], declared, scripted)

    def _framed(self, frame: Frame, links: tuple[Link, ...], info: PageInfo) -> Edited:
        block = self._rules.blocks.render(links, info, frame.declared, frame.scripted)
        page = frame.around(block)
        return Edited(WholeBody(page), None if block else Reason.ERROR, len(page))

    def _page_info(self, headers: MultiMapping[str], decision: Decision) -> PageInfo:
        policies, xhtml = policies_of(headers), is_xhtml(headers["Content-Type"])
        if front_policy := self._rules.settings.front_policy:
            policies += (front_policy,)
        known = self._origin, policies, xhtml, decision.language, self._feature_phone
        return PageInfo(*known, unseen_policy=self._unseen_policy)

    def _new_editor(
        self,
        links: tuple[Link, ...],
        info: PageInfo,
        tag: Tag | None,
        codings: tuple[str, str],
        unread: bool,
    ) -> Editor:
        script = partial(tag.render, info) if tag else None
        block = partial(self._rules.blocks.render, links, info) if links else None
        placement = placement_for(self._rules.settings.placement, info)
        return Editor(block, script, placement, info.xhtml, *codings, unread)
