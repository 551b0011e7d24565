"""The life of one request. Whatever fails on the shortcut side, the visitor gets the page."""

import asyncio
import logging
import time
from functools import partial
from ipaddress import ip_network

from multidict import CIMultiDict

from minpath.models.trails.rule import ABANDONED
from minpath.proxy.editing.codings import BrokenCoding
from minpath.proxy.forwarding.callers import Caller, Proxies
from minpath.proxy.forwarding.headers import for_origin, for_visitor, refusal, wants_websocket
from minpath.proxy.forwarding.origin import FAILURES, Origin, StalledUpload, describe
from minpath.proxy.forwarding.relay import WholeBody, tunnel
from minpath.proxy.forwarding.server import Reply, Server
from minpath.proxy.forwarding.wire import Request
from minpath.proxy.records.access_log import combined_line
from minpath.proxy.records.appender import Appender
from minpath.proxy.views.endpoint import Answer, endpoint_answer, is_for_endpoint
from minpath.proxy.views.service import ShortcutService
from minpath.proxy.views.view import View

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
        self.server = Server(self.handle)
        self._proxies = Proxies(map(ip_network, service.rules.settings.trusted_proxies))
        self._quiet_until = 0.0
        self._loop = asyncio.get_running_loop()

    @property
    def draining(self) -> bool:
        return self.server.draining

    async def handle(self, request: Request, reply: Reply) -> None:
        started, caller = time.monotonic(), self._proxies.caller(request)
        view = View(self.service, request, caller)
        try:
            if is_for_endpoint(view.rules, caller):
                await reply.send(*await endpoint_answer(self.service, request, caller))
            elif refused := refusal(request.method, caller.target, request.headers):
                await reply.send(*_plain(501, refused))
            else:
                await self._forward(request, caller, view, reply)
        except StalledUpload:
            if not reply.status:
                await reply.send(*_plain(408, "The request's body did not arrive in time."))
        except (*FAILURES, BrokenCoding) as error:
            if reply.connection.is_open():  # else it is the visitor who has gone
                await self._fail(view, reply, error)
        finally:
            seconds = time.monotonic() - started
            self._loop.call_soon(self._finish, request, caller, view, reply, seconds)

    async def _forward(self, request: Request, caller: Caller, view: View, reply: Reply) -> None:
        upload = request.content if request.body_exists else None
        headers = for_origin(request.headers, caller, has_body=upload is not None)
        view.visitor.remove_cookie(headers)
        await view.begin(headers)
        fetch = partial(self.origin.fetch, request.method, caller.target, headers, upload)
        upstream = await fetch(reply.send_interim)
        if upload is None and view.asks_again(upstream.head.code, upstream.head.headers, headers):
            upstream.close()
            upstream = await fetch()
        try:
            head = upstream.head
            headers = for_visitor(head.code, head.headers, caller, self.origin.addresses)
            if head.code != 101:
                body = await view.edit(head.code, headers, upstream)
                data = await body.read()
                reply.set_head(head.code, head.reason, headers)
                while not body.ended():
                    await reply.write(data, last=False)
                    data = await body.read()
                await reply.write(data, last=True)
            elif wants_websocket(request.headers):
                reply.set_head(head.code, head.reason, headers)
                await reply.write(b"", last=True)
                await tunnel(reply.connection, upstream.connection)
            else:
                raise ConnectionError("it switched protocols unasked")
        finally:
            upstream.close()

    async def _fail(self, view: View, reply: Reply, error: Exception) -> None:
        """502, 504 or a broken connection, and never a short page that looks whole."""
        if (now := time.monotonic()) > self._quiet_until:
            self._quiet_until = now + _LOG_FAILURES_EVERY_S
            log.warning("The origin failed: %s", describe(error))
        if reply.status:
            reply.status = 502  # for the records. The server resets an unfinished reply.
            return
        if isinstance(error, TimeoutError):
            answer = _plain(504, "The site did not answer in time.")
        else:
            answer = _plain(502, "The site cannot be reached.")
        await view.edit(answer.status, answer.headers, WholeBody(answer.body))  # for the cookie
        await reply.send(*answer)

    def _finish(
        self, request: Request, caller: Caller, view: View, reply: Reply, seconds: float
    ) -> None:
        status = reply.status or ABANDONED
        self.service.metrics.served(view.tracking is not None, status, seconds)
        view.finish(status)
        if self.access_log is not None:
            self.access_log.add(combined_line(request, caller.address, status, reply.body_bytes))


def _plain(status: int, text: str) -> Answer:
    return Answer(status, CIMultiDict({"Content-Type": "text/plain"}), f"{text}\n".encode())
