"""The life of one request. Whatever fails on the shortcut side, the visitor gets the page."""

import asyncio
import logging
import time
from dataclasses import dataclass
from ipaddress import ip_network

from aiohttp import web
from multidict import CIMultiDict

from minpath.models.trails.events import ABANDONED
from minpath.proxy.access_log import combined_line
from minpath.proxy.appender import Appender
from minpath.proxy.delivery.courier import Courier, edited
from minpath.proxy.delivery.inline import PageRequest, Plan
from minpath.proxy.delivery.shared import SharedPlan
from minpath.proxy.editing.caching import is_anonymous
from minpath.proxy.editing.codings import BrokenCoding
from minpath.proxy.editing.sending import gather, send_streamed
from minpath.proxy.forwarding import wire
from minpath.proxy.forwarding.callers import Caller, Proxies
from minpath.proxy.forwarding.headers import for_origin, for_visitor, refusal, wants_websocket
from minpath.proxy.forwarding.origin import FAILURES, Exchange, Origin, describe
from minpath.proxy.forwarding.relay import relay, tunnel
from minpath.proxy.shortcuts.decision import Outcome
from minpath.proxy.shortcuts.service import ShortcutService
from minpath.proxy.shortcuts.view import View
from minpath.proxy.visitors import cookie

_LOG_FAILURES_EVERY_S = 1
_NOTHING_SENT = Outcome()

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Call:
    request: web.BaseRequest
    caller: Caller
    view: View | None = None  # None unless it is a phone's page
    reply: wire.Reply | None = None
    broken: bool = False
    outcome: Outcome = _NOTHING_SENT

    @property
    def status(self) -> int:
        if self.reply is None or not self.reply.prepared:
            return ABANDONED
        return 502 if self.broken else self.reply.status


class Proxy:
    """Forwards every request to the origin, and adds the block to the pages that phones get."""

    def __init__(
        self, origin: Origin, service: ShortcutService, access_log: Appender | None
    ) -> None:
        self.origin = origin
        self.service = service
        self.access_log = access_log
        self.draining = False
        self.open_requests = 0
        self._proxies = Proxies(map(ip_network, service.rules.settings.trusted_proxies))
        self._courier = Courier(service)
        self._quiet_until = 0.0
        self._loop = asyncio.get_running_loop()

    async def handle(self, request: web.BaseRequest, preview: bool = False) -> web.StreamResponse:
        started = time.monotonic()
        caller = self._proxies.caller(request, preview)
        call = _Call(request, caller)
        self.open_requests += 1
        try:
            if own := await self._courier.own_answer(request, caller):
                return await self._send(call, *own)
            call.view = self._courier.view_of(request, caller)
            if refused := refusal(request.method, caller.target, request.headers):
                return await self._answer(call, 501, refused)
            return await self._forward(call)
        except (*FAILURES, BrokenCoding) as error:
            return await self._fail(call, error)
        finally:
            self.open_requests -= 1
            self._loop.call_soon(self._record, call, time.monotonic() - started)

    async def _forward(self, call: _Call) -> wire.Reply:
        request, caller, view = call.request, call.caller, call.view
        body = request.content if request.body_exists else None
        headers = for_origin(request.headers, caller, has_body=body is not None)
        cookie.remove_from(headers)
        page = await self._courier.begin(view, request.method, caller, headers)

        with await self.origin.fetch(
            request.method, caller.target, headers, body, lambda m: wire.send_interim(request, m)
        ) as upstream:
            status = upstream.status
            answer = for_visitor(status, upstream.headers, caller, self.origin.addresses)
            reply = self._start_reply(call, status, upstream.reason, answer)
            if request.method == "GET":
                self.service.notice(caller, headers, status, answer)

            if status == 101:
                if not wants_websocket(request.headers):
                    raise ConnectionError("it switched protocols unasked")
                await tunnel(request, reply, upstream)
            elif page is None:
                self._courier.mark_relayed(request, caller, status, answer)
                await relay(request, reply, upstream)
            else:
                plan = await page.plan(status, answer, is_anonymous(headers, answer))
                await self._deliver(call, reply, upstream, plan)
            return reply

    async def _deliver(
        self, call: _Call, reply: wire.Reply, upstream: Exchange, plan: Plan | SharedPlan
    ) -> None:
        opening = await gather(upstream) if plan.edit else b""
        editor = self._courier.editor
        plan, whole = edited(plan, lambda edit: editor.attempt(edit, opening, upstream.ended()))
        call.outcome = outcome = plan.mark(reply.status, reply.headers)
        if plan.edit is None:
            await relay(call.request, reply, upstream, opening)
        elif whole is not None:
            reply.headers["Content-Length"] = str(len(whole))
            await reply.send(call.request, whole)
        elif reason := await send_streamed(call.request, reply, upstream, plan.edit, opening):
            call.outcome = outcome._replace(reason=reason, offered=())

    def _start_reply(
        self, call: _Call, status: int, reason: str | None, headers: CIMultiDict[str]
    ) -> wire.Reply:
        call.reply = wire.Reply(status, reason, headers)
        if self.draining:
            call.reply.force_close()
        return call.reply

    async def _fail(self, call: _Call, error: Exception) -> wire.Reply:
        """502, 504 or a broken connection, and never a short page that looks whole."""
        transport = call.request.transport
        if transport is None or transport.is_closing():
            raise asyncio.CancelledError from error  # it is the visitor who has gone
        if (now := time.monotonic()) > self._quiet_until:
            self._quiet_until = now + _LOG_FAILURES_EVERY_S
            log.warning("The origin failed: %s", describe(error))
        if call.reply is not None and call.reply.prepared:
            call.broken = True
            wire.break_connection(call.request)
            raise asyncio.CancelledError from error
        if isinstance(error, TimeoutError):
            return await self._answer(call, 504, "The site did not answer in time.")
        return await self._answer(call, 502, "The site cannot be reached.")

    async def _answer(self, call: _Call, status: int, text: str) -> wire.Reply:
        body = f"{text}\n".encode()
        headers = CIMultiDict({"Content-Type": "text/plain"})
        if call.view is not None:
            plan = await PageRequest(call.view, call.caller.scheme).plan(status, headers, False)
            call.outcome = plan.mark(status, headers)
        return await self._send(call, status, headers, body)

    async def _send(
        self, call: _Call, status: int, headers: CIMultiDict[str], body: bytes
    ) -> wire.Reply:
        headers["Content-Length"] = str(len(body))
        reply = self._start_reply(call, status, None, headers)
        await reply.send(call.request, b"" if call.request.method == "HEAD" else body)
        return reply

    def _record(self, call: _Call, seconds: float) -> None:
        status = call.status
        self.service.metrics.served(call.view is not None, status, seconds)
        if call.view is not None:
            self._courier.record(call.view, status, call.outcome)
        if self.access_log is not None:
            size = call.reply.body_bytes if call.reply else 0
            self.access_log.add(combined_line(call.request, call.caller.address, status, size))
