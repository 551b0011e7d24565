"""One request, from who sent it to the record of how it ended.

    view = View(service, request, caller)
    await view.begin(headers)                     # who it is; starts the look-up
    ...                                           # the origin or the application answers
    body = await view.edit(status, headers, body)
    view.finish(status)                           # the store, the journal and the metrics

Most requests are no phone's page, and pass through all three untouched. A fault here is logged,
and never keeps the page from its visitor.
"""

import asyncio
import logging
import re
from functools import partial

from multidict import CIMultiDict, MultiMapping

from minpath.models.trails import journal
from minpath.models.trails.rule import NO_PAGE, SHOWN
from minpath.models.trails.steps import Cohort
from minpath.proxy.editing import caching
from minpath.proxy.editing.codings import coding_for, coding_of
from minpath.proxy.editing.replies import why_left_alone
from minpath.proxy.editing.script import Tag, saves_data
from minpath.proxy.editing.settings import Delivery
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.forwarding.origin import FAILURES
from minpath.proxy.forwarding.relay import Body, Source
from minpath.proxy.forwarding.wire import AnyRequest
from minpath.proxy.reasons import IN_THE_PAGE, Reason
from minpath.proxy.shortcuts.choosing import Decision
from minpath.proxy.shortcuts.rules import NO_URL
from minpath.proxy.views.additions import Additions
from minpath.proxy.views.service import ShortcutService
from minpath.proxy.views.tracking import Tracking
from minpath.proxy.views.visitor import Visitor
from minpath.proxy.visitors.store import Label
from minpath.training.http.clients import CRAWLER_USER_AGENT
from minpath.training.http.documents import kind_of_url
from minpath.training.http.purposes import Purpose, has_modern_engine, purpose_of

_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)
_NOT_FOUND = (404, 410)
_COHORTS = {None: Cohort.SHORTCUTS, Reason.HOLDOUT: Cohort.HOLDOUT}  # by why a block is withheld

log = logging.getLogger(__name__)


class View:
    def __init__(self, service: ShortcutService, request: AnyRequest, caller: Caller) -> None:
        self.rules = rules = service.rules  # a reload does not change them for a request under way
        self._service, self._caller = service, caller
        self._method, self._asked = request.method, request.headers
        self.visitor = Visitor(rules, caller, self._asked)
        self.page = self._referer = NO_URL  # for a request whose reply is only relayed
        self.purpose: Purpose = "other"
        self.tracking: Tracking | None = None  # None unless it is a phone's
        self.decision: Decision | None = None
        self.reported = False  # by the script, so the page and its status are only claims
        self.reloaded = False  # as the script says
        self.counted = False  # the metrics have it from an earlier request, which this one corrects
        self._additions: Additions | None = None  # None unless it asks for a page
        self._withheld: Reason | None = None  # why this visitor gets no block on any page

    async def begin(self, headers: CIMultiDict[str]) -> None:
        """`headers` are for the origin. Their conditions are changed so that no 304 is stale."""
        try:
            rules, caller = self.rules, self._caller
            if "no-transform" in caching.directives(self._asked) and self._method == "GET":
                return
            if rules.settings.delivery is Delivery.SCRIPT and self._method != "POST":
                self._begin_script_delivery()
                return
            purpose = purpose_of(self._method, self._asked, frames_too=self.visitor.previews)
            if purpose == "other" or not caller.target.startswith("/"):
                return
            self.arrive(purpose, caller.target, self._asked.get("referer", ""))
            if self.tracking and purpose != "post":
                self._additions = self._for_phone()
                if "if-none-match" in headers or "if-modified-since" in headers:
                    await self._revalidate(self._additions, headers)
        except Exception:
            self.page, self.tracking, self._additions = NO_URL, None, None
            log.exception("Tracking a request failed.")

    def arrive(self, purpose: Purpose, target: str, referer_url: str) -> None:
        """Start to track a phone on `target`, unless the rules refuse. The endpoint begins here."""
        service, rules, caller, asked = self._service, self.rules, self._caller, self._asked
        visitor = self.visitor
        reason = None if visitor.previews else rules.refuses_client(asked, caller)
        if reason := reason or (page := rules.page(target)).refusal:
            is_ours = asked.get("user-agent") == CRAWLER_USER_AGENT
            if purpose in ("view", "prefetch") and not is_ours:
                service.metrics.skipped(reason)
            return
        referer = rules.referer(referer_url, caller.host)
        self.purpose, self.page, self._referer = purpose, page, referer
        if consents := rules.may_track(asked):
            visitor.identify(purpose, referer, service.shares)
        else:
            visitor.forget()
        if purpose == "view" and not visitor.previews:
            service.consents.note(rules.settings.consent_cookie, asked, consents)
        self._withheld = rules.withholds_block(visitor.pseudonym)
        identity, name = visitor.identity, service.naming.in_list
        self.tracking = Tracking(rules, service.store, identity, page, referer, purpose, name)
        if visitor.has_cookie:
            self.tracking.look_up(prefetch=purpose == "prefetch")

    async def decide(self) -> Decision:
        """Waits for the visitor's trail only if they may get a block."""
        if self.decision is None:
            if self.tracking is None or (self._withheld and not self.visitor.previews):
                self.decision = Decision(self._withheld)
                return self.decision
            try:
                journey = await self.tracking.journey()
                decide = self.rules.decide_for_report if self.reported else self.rules.decide
                self.decision = decide(journey, self._service.policy)
                if self.decision.pinned and self._may_be_draft():
                    self.decision = Decision(Reason.NOT_PUBLIC)
            except Exception:
                log.exception("Choosing shortcuts failed.")
                self.decision = Decision(Reason.ERROR)
        return self.decision

    def asks_again(self, status: int, reply: MultiMapping[str], headers: CIMultiDict[str]) -> bool:
        """Whether the origin must be asked for the whole page. If so, `headers` now do that."""
        additions = self._additions
        if not (status in (206, 304) and additions and additions.need_whole_page(status, reply)):
            return False
        additions.browser_copy = None
        for name in ("Range", "If-Range", *caching.CONDITIONS):
            headers.popall(name, None)
        return True

    async def edit(self, status: int, headers: CIMultiDict[str], body: Source) -> Body:
        """The body to send. The reply's `headers` are changed to suit it."""
        self.notice(status, headers)
        if (additions := self._additions) is None:
            return body
        if status == 304 and additions.browser_copy:
            headers.popall("content-length", None)
            self.visitor.add_cookie(headers)
            caching.make_private(headers, additions.browser_copy.etag())
            return body
        if reason := why_left_alone(self.page.url, status, headers):
            self.decision = Decision(reason)
            return body
        try:
            edited = await self._edited(additions, status, headers, body)
        except FAILURES:  # of the origin, while its body was read
            raise
        except Exception:
            log.exception("Editing a page failed.")
            edited, self.decision = None, Decision(Reason.ERROR)
        if self.tracking or self.visitor.previews:
            self._mark_personal(additions, status, headers, is_page=edited is not None)
        elif edited or (status == 304 and self._is_weak_match(headers)):
            caching.make_equivalent(headers)
        return edited or body

    def notice(self, status: int, headers: CIMultiDict[str]) -> None:
        """Look at any reply, even one whose body cannot be edited."""
        if self._method != "GET":
            return
        try:
            anonymous, location = not self.visitor.has_credentials, headers.get("location", "")
            self._service.checker.notice(self._caller, anonymous, status, location)
            if status == 200 and self.page is NO_URL and self._is_routers_page(headers):
                caching.vary_by(headers, "Accept")
        except Exception:
            log.exception("Looking at a reply failed.")

    def finish(self, status: int) -> None:
        """Nothing here waits. If the visitor's list is still on its way, the record follows it."""
        if self.tracking is None:
            return
        try:
            editor = self._additions and self._additions.editor
            if editor and editor.reason and status == 200:  # found only as the page streamed
                self.decision = Decision(editor.reason)
            decision = self.decision = self.decision or Decision(Reason.STATUS)
            if status == 200 and decision.reason in IN_THE_PAGE:
                self._service.blockless[hash(self.page.url)] = True
            if status in SHOWN and decision.reason is Reason.NOT_HTML:
                status = NO_PAGE
            if self.reported and status != 200:
                status = self._believed(status)
            if status in SHOWN:
                self._service.checker.viewed(self._page_to_check(), decision.pages)
            record = partial(self._record, status, decision)
            if self.visitor.pseudonym and self.visitor.has_cookie and self.purpose != "prefetch":
                self.tracking.conclude(status, decision.pages, record)
            else:
                record(None, False)
        except Exception:
            log.exception("Recording a view failed.")

    # Before the origin is asked

    def _begin_script_delivery(self) -> None:
        """With `delivery = "script"` everyone gets the same tag, since a cache may share it."""
        rules, caller, previews = self.rules, self._caller, self.visitor.previews
        off = rules.is_off or rules.refuses_host(caller.host, caller.local)
        if self._method == "GET" and (previews or not off):
            page = rules.page(caller.target)
            if not page.refusal:
                tag = Tag(rules.script_folder, False, previews, rules.settings.prefetch)
                self.page, self._additions = page, Additions(rules, page, caller.origin, tag)

    def _for_phone(self) -> Additions:
        rules, caller, settings = self.rules, self._caller, self.rules.settings
        feature_phone, tag = not has_modern_engine(self._asked.get("user-agent", "")), None
        if settings.delivery is Delivery.INLINE and not feature_phone:
            prefetch = settings.prefetch and not saves_data(self._asked)
            seen, local = self.purpose == "view", rules.only_local and not self.visitor.previews
            tag = Tag(rules.script_folder, seen, self.visitor.previews, prefetch, local)
        unseen = rules.front_may_refuse_style(caller, self._service.checker.met_strict_policy)
        return Additions(rules, self.page, caller.origin, tag, feature_phone, unseen)

    async def _revalidate(self, additions: Additions, headers: CIMultiDict[str]) -> None:
        ours, url = caching.our_validator(headers.get("if-none-match", "")), self.page.url
        # A copy that we did not mark would keep the script, the block or the next view from us.
        if ours or not (kind_of_url(url) or hash(url) in self._service.blockless):
            for name in caching.CONDITIONS:
                headers.popall(name, None)
        if ours and ours.block == additions.digest(await self.decide()):
            headers[ours.condition], additions.browser_copy = ours.value, ours

    def _may_be_draft(self) -> bool:
        """A check asks for the path alone, so it cannot vouch for an editor's `/?p=7`."""
        return self.visitor.has_credentials and "?" in self.page.url and self.page.is_unread

    # When its reply has come

    async def _edited(
        self, additions: Additions, status: int, headers: CIMultiDict[str], body: Source
    ) -> Body | None:
        """None if the reply is no page that we can edit."""
        service, received = self._service, coding_of(headers.getall("content-encoding", []))
        if status != 200 or received is None:
            self.decision = Decision(Reason.STATUS if status != 200 else Reason.CODING)
            # A page that was not found gets the script, as a router may lead on from it.
            if received is None or not (status in _NOT_FOUND and additions.tag):
                return None
        sent = received
        if self.tracking:
            # The length of a compressed personal page could give away its secrets (BREACH).
            is_public = not self.visitor.has_credentials and caching.is_for_anyone(headers)
            accepted = self._asked.get("accept-encoding", "")
            sent = coding_for(accepted, received, service.compresses and is_public)
        decision = await self.decide()
        # Redis answers for many views at once. Letting them all decide before any is edited keeps
        # each step's code in the processor's cache, which saves 4% under load.
        await asyncio.sleep(0)
        edited = await additions.add_to(headers, body, decision, (received, sent), service.edits)
        if edited is None:
            return body if self.tracking else None
        if edited.reason and status == 200:
            self.decision = Decision(edited.reason)
        return edited.body

    def _mark_personal(
        self, additions: Additions, status: int, headers: CIMultiDict[str], is_page: bool
    ) -> None:
        """Every page is private, block or no block, so that all cohorts' browsers cache alike."""
        self.visitor.add_cookie(headers)
        if status == 304 and self.visitor.due_cookie:
            caching.make_private(headers, headers.get("etag"))  # which names the browser's copy
        elif is_page or self.visitor.due_cookie:
            etag = None
            if caching.has_validator(headers):
                etag = caching.wrapped_etag(headers, additions.digest(self.decision or Decision()))
            caching.make_private(headers, etag)

    def _is_weak_match(self, headers: MultiMapping[str]) -> bool:
        """Whether a cache revalidates a page that we edited. It takes a 304's headers for it."""
        return f"W/{headers.get('etag')}" in self._asked.get("if-none-match", "")

    def _is_routers_page(self, headers: MultiMapping[str]) -> bool:
        """A page that a phone's router fetched has no script, so it must not serve a navigation."""
        rules, caller = self.rules, self._caller
        return (
            headers.get("content-type", "").startswith("text/html")
            and rules.settings.delivery is Delivery.INLINE
            and (self.visitor.previews or not rules.refuses_client(self._asked, caller))
            and caching.invites_reuse(headers)
            and not rules.page(caller.target).refusal
        )

    # After it has gone out

    def _believed(self, status: int) -> int:
        """A reported error is no step. It is the page's failure only if several people say so."""
        visitor = self.visitor
        if status < 500 or visitor.pseudonym is None:
            return 404
        people, claim = self._service.people, ("failed", self.page.url)
        people.add(claim, visitor.pseudonym, visitor.network, visitor.due_cookie is None)
        return status if people.are_several(claim) else 404

    def _page_to_check(self) -> str:
        """One client's word never makes the proxy fetch a URL."""
        page = self.page.url
        is_sure = not self.reported or self.rules.catalog.was_read(page)
        return page if is_sure or self._service.naming.is_common(page) else ""

    def _record(self, status: int, decision: Decision, label: Label | None, taken: bool) -> None:
        """`label` is None for a request that has no line in the journal."""
        visitor, purpose = self.visitor, self.purpose
        if visitor.previews:
            return
        if label and self._service.journal:
            self._service.journal.add(self._line(status, decision, label, taken))
        if purpose == "back" and label not in (None, "back"):
            purpose = "view"  # the page was new to this visit
        if not self.counted:
            self._service.metrics.count(purpose, status, label, taken, decision.reason)

    def _line(self, status: int, decision: Decision, label: Label, taken: bool) -> journal.Record:
        rules, naming, page, visitor = self.rules, self._service.naming, self.page, self.visitor
        assert self.tracking is not None
        assert visitor.pseudonym is not None
        host, returned = self._caller.host, visitor.due_cookie is None
        # With cookies off, each reload would pass for one more person who knows the URL.
        cookieless_reload = not returned and (self.reloaded or "cache-control" in self._asked)
        if not (page.is_known or cookieless_reload):
            naming.note(rules, page.url, visitor.pseudonym, visitor.network, returned)
        record: journal.Record = {
            "v": journal.VERSION,
            "time": self.tracking.event.time,
            "event": label,
            "visitor": visitor.pseudonym,
            "returned": returned,
            "cohort": _COHORTS.get(self._withheld) or Cohort.OBSERVED,
            "host": host if _HOST.fullmatch(host) else "",
            "page": naming.in_journal(rules, page),
            "referer": naming.in_journal(rules, self._referer),
            "status": status,
            "offered": decision.pages,
            "taken": taken,
            "credentials": "authorization" in self._asked,
            "network": visitor.network,
        }
        if not page.is_known and record["page"] == page.url:
            record["digest"] = naming.digest(page.url)
        if self.reported:
            record["reported"] = True
        if decision.pinned:
            record["pinned"] = decision.pinned
        return record
