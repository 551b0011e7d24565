"""The delivery that the settings name, as the proxy and the middleware both use it."""

from collections.abc import Callable
from typing import TypeVar

from aiohttp import web
from multidict import CIMultiDict

from minpath.models.purposes import Purpose, has_modern_engine, purpose_of
from minpath.proxy.delivery import endpoint
from minpath.proxy.delivery.blockless import BlocklessPages
from minpath.proxy.delivery.inline import PageRequest, Plan
from minpath.proxy.delivery.shared import SharedPlan, SharedRequest
from minpath.proxy.editing import caching
from minpath.proxy.editing.edit import Edit
from minpath.proxy.editing.pages import Editor
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.decision import Arrival, Outcome
from minpath.proxy.shortcuts.service import ShortcutService
from minpath.proxy.shortcuts.view import View, faults_logged
from minpath.proxy.splicing.prefetch import saves_data
from minpath.proxy.splicing.script import Tag, script
from minpath.proxy.splicing.settings import Delivery

Body = TypeVar("Body")


class Courier:
    """Call `own_answer` first. If it gives none: `view_of`, `begin`, `edited` and `record`."""

    def __init__(self, service: ShortcutService) -> None:
        self.editor = Editor()
        self._service = service
        self._blockless = BlocklessPages()
        script()  # built now, so that no page waits for it

    async def own_answer(self, request: web.BaseRequest, caller: Caller) -> endpoint.Answer | None:
        """None unless the request is for the script, the style sheet or the endpoint."""
        rules = self._service.rules
        folder = rules.script_folder
        if not caller.target.startswith(folder) or rules.settings.delivery is Delivery.PLAIN:
            return None
        name = caller.target.removeprefix(folder).partition("?")[0]
        return await endpoint.answer(self._service, name, request, caller)

    def view_of(self, request: web.BaseRequest, caller: Caller) -> View | None:
        """None for a request that is not tracked, or whose view the script will report."""
        service, method, headers = self._service, request.method, request.headers
        if service.rules.settings.delivery is Delivery.SCRIPT and method != "POST":
            return None
        purpose = purpose_of(method, headers, frames_too=caller.preview)
        if purpose is Purpose.OTHER or not caller.target.startswith("/"):
            return None
        return service.view(purpose, caller, caller.target, headers.get("Referer", ""), headers)

    async def begin(
        self, view: View | None, method: str, caller: Caller, headers: CIMultiDict[str]
    ) -> PageRequest | SharedRequest | None:
        """None if the reply is only relayed. May change the `headers` for the origin."""
        rules = view.rules if view else self._service.rules
        delivery, preview = rules.settings.delivery, caller.preview
        if view is not None:
            modern = has_modern_engine(headers.get("User-Agent", ""))
            scripted = modern and delivery is Delivery.INLINE
            seen = view.arrival.purpose is Purpose.VIEW
            prefetch = rules.settings.prefetch and not saves_data(headers)
            tag = Tag(rules.script_folder, seen, preview, prefetch) if scripted else None
            codings = headers.get("Accept-Encoding", "")
            unseen_policy = rules.front_may_refuse_style(caller, self._service.met_strict_policy)
            request = PageRequest(view, caller.scheme, codings, tag, not modern, unseen_policy)
            return await request.begin(headers, self._blockless)
        if delivery is not Delivery.SCRIPT or method != "GET":
            return None
        with faults_logged("Looking at a request"):
            page = rules.site.page(caller.target)
            off = rules.settings.mode is Mode.OFF or rules.refuses_host(caller.host, caller.local)
            if (preview or not off) and not rules.refuses_page(page):
                origin, held = f"{caller.scheme}://{caller.host}", headers.get("If-None-Match", "")
                tag = Tag(rules.script_folder, preview=preview, prefetch=rules.settings.prefetch)
                return SharedRequest(page, origin, tag, rules.settings, held)
        return None

    def mark_relayed(
        self, request: web.BaseRequest, caller: Caller, status: int, headers: CIMultiDict[str]
    ) -> None:
        """A page that a phone's router fetched has no script, so it must not serve a navigation."""
        rules = self._service.rules
        if (
            status == 200
            and headers.get("Content-Type", "").startswith("text/html")
            and request.method == "GET"
            and rules.settings.delivery is Delivery.INLINE
            and caching.invites_reuse(headers)
        ):
            with faults_logged("Looking at a request"):
                arrival = rules.admit(Purpose.OTHER, caller, caller.target, "", request.headers)
                if isinstance(arrival, Arrival):
                    caching.vary_by(headers, "Accept")

    def record(self, view: View, status: int, outcome: Outcome) -> None:
        self._blockless.note(view.arrival.page, status, outcome.reason)
        view.record(status, outcome)


def edited(
    plan: Plan | SharedPlan, attempt: Callable[[Edit], Body | Reason]
) -> tuple[Plan | SharedPlan, Body | None]:
    """As much of a plan as the body has a place for, and the result of its edit if one is left."""
    while plan.edit is not None:
        result = attempt(plan.edit)
        if not isinstance(result, Reason):
            return plan, result
        plan = plan.after_refusal(result)
    return plan, None
