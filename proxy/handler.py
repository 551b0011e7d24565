"""The life of one request. Whatever fails on the shortcut side, the visitor gets the page."""

import asyncio
import logging
import time
from functools import partial
from ipaddress import ip_network

from aiohttp import web
from multidict import CIMultiDict

from minpath.models.trails.rule import ABANDONED
from minpath.proxy.editing.codings import BrokenCoding
from minpath.proxy.forwarding import wire
from minpath.proxy.forwarding.callers import Caller, Proxies
from minpath.proxy.forwarding.headers import for_origin, for_visitor, refusal, wants_websocket
from minpath.proxy.forwarding.origin import FAILURES, Origin, describe
from minpath.proxy.forwarding.relay import WholeBody, send, tunnel
from minpath.proxy.records.access_log import combined_line
from minpath.proxy.records.appender import Appender
from minpath.proxy.views.endpoint import Answer, endpoint_answer, is_for_endpoint
from minpath.proxy.views.service import ShortcutService
from minpath.proxy.views.view import View
from minpath.proxy.visitors import cookie

_LOG_FAILURES_EVERY_S = 1

log = logging.getLogger(__name__)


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
        self._quiet_until = 0.0
        self._loop = asyncio.get_running_loop()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        started, caller = time.monotonic(), self._proxies.caller(request)
        view, reply = View(self.service, request, caller), wire.Reply()
        self.open_requests += 1
        try:
            if is_for_endpoint(view.rules, caller):
                await self._answer(
                    request, reply, await endpoint_answer(self.service, request, caller)
                )
            elif refused := refusal(request.method, caller.target, request.headers):
                await self._answer(request, reply, _plain(501, refused))
            else:
                await self._forward(request, caller, view, reply)
        except (*FAILURES, BrokenCoding) as error:
            await self._fail(request, view, reply, error)
        finally:
            self.open_requests -= 1
            seconds = time.monotonic() - started
            self._loop.call_soon(self._finish, request, caller, view, reply, seconds)
        return reply

    async def _forward(
        self, request: web.BaseRequest, caller: Caller, view: View, reply: wire.Reply
    ) -> None:
        body = request.content if request.body_exists else None
        headers = for_origin(request.headers, caller, has_body=body is not None)
        cookie.remove_from(headers)
        await view.begin(headers)
        with await self.origin.fetch(
            request.method, caller.target, headers, body, partial(wire.send_interim, request)
        ) as upstream:
            status = upstream.status
            headers = for_visitor(status, upstream.headers, caller, self.origin.addresses)
            reply.set_head(status, upstream.reason, headers, last=self.draining)
            if status != 101:
                await send(request, reply, await view.edit(status, headers, upstream))
            elif wants_websocket(request.headers):
                await tunnel(request, reply, upstream)
            else:
                raise ConnectionError("it switched protocols unasked")

    async def _fail(
        self, request: web.BaseRequest, view: View, reply: wire.Reply, error: Exception
    ) -> None:
        """502, 504 or a broken connection, and never a short page that looks whole."""
        if request.transport is None or request.transport.is_closing():
            raise asyncio.CancelledError from error  # it is the visitor who has gone
        if (now := time.monotonic()) > self._quiet_until:
            self._quiet_until = now + _LOG_FAILURES_EVERY_S
            log.warning("The origin failed: %s", describe(error))
        if reply.prepared:
            reply.break_off(request)
            raise asyncio.CancelledError from error
        if isinstance(error, TimeoutError):
            answer = _plain(504, "The site did not answer in time.")
        else:
            answer = _plain(502, "The site cannot be reached.")
        await view.edit(answer.status, answer.headers, WholeBody(answer.body))  # for the cookie
        await self._answer(request, reply, answer)

    async def _answer(self, request: web.BaseRequest, reply: wire.Reply, answer: Answer) -> None:
        answer.headers["Content-Length"] = str(len(answer.body))
        reply.set_head(answer.status, None, answer.headers, last=self.draining)
        await reply.send(request, b"" if request.method == "HEAD" else answer.body)

    def _finish(
        self,
        request: web.BaseRequest,
        caller: Caller,
        view: View,
        reply: wire.Reply,
        seconds: float,
    ) -> None:
        status = reply.status if reply.prepared else ABANDONED
        self.service.metrics.served(view.tracking is not None, status, seconds)
        view.finish(status)
        if self.access_log is not None:
            self.access_log.add(combined_line(request, caller.address, status, reply.body_bytes))


def _plain(status: int, text: str) -> Answer:
    return Answer(status, CIMultiDict({"Content-Type": "text/plain"}), f"{text}\n".encode())
