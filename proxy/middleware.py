"""Shortcuts for a site that is an aiohttp application already, with no proxy in front."""

import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from ipaddress import ip_network
from os import PathLike
from pathlib import Path
from typing import Any

from aiohttp import BytesPayload, web
from aiohttp.typedefs import Handler
from multidict import CIMultiDict

from minpath.models.trails.rule import ABANDONED
from minpath.proxy.config import Config
from minpath.proxy.editing.codings import BrokenCoding
from minpath.proxy.forwarding.callers import Proxies
from minpath.proxy.forwarding.relay import WholeBody
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.choosing import Decision
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.views.endpoint import endpoint_answer, is_for_endpoint
from minpath.proxy.views.service import ShortcutService, running_service
from minpath.proxy.views.view import View
from minpath.training.retraining.folder import DataFolder

SERVICE = web.AppKey("minpath", ShortcutService)

log = logging.getLogger(__name__)


def setup(
    app: web.Application, *, config: str | PathLike[str] | None = None, **settings: Any
) -> None:
    """Add the shortcut middleware to `app`, outside those that it has.

    `settings` are those of `minpath serve`, and outrank MINPATH_* variables and the TOML file
    `config`. Raises MinPathError if one is wrong or the model cannot be read.
    """
    live = LiveRules(Config(settings, Path(config) if config else None), learns=False)
    at_start = live.rules.settings
    proxies = Proxies(map(ip_network, at_start.trusted_proxies))
    if at_start.only_local and not at_start.replica:
        log.warning(Reason.NO_SITE.value)
    journal = DataFolder(at_start.data_dir).journal if at_start.data_dir else None

    async def lifetime(app: web.Application) -> AsyncIterator[None]:
        async with running_service(live, journal) as app[SERVICE]:
            yield

    @web.middleware
    async def shortcuts(request: web.Request, handler: Handler) -> web.StreamResponse:
        return await _handle(app[SERVICE], proxies, request, handler)

    app.cleanup_ctx.append(lifetime)
    app.middlewares.insert(0, shortcuts)


async def _handle(
    service: ShortcutService, proxies: Proxies, request: web.Request, handler: Handler
) -> web.StreamResponse:
    caller = proxies.caller(request)
    if is_for_endpoint(service.rules, caller):
        answer = await endpoint_answer(service, request, caller)
        return web.Response(status=answer.status, headers=answer.headers, body=answer.body)
    view, headers, status = View(service, request, caller), request.headers.copy(), ABANDONED
    try:
        await view.begin(headers)
        response = await _call(handler, request, headers)
        if not response.prepared and view.asks_again(response.status, response.headers, headers):
            response = await _call(handler, request, headers)
        await _edit(view, response)
        status = response.status
    except Exception:
        status = 500
        raise
    finally:
        view.finish(status)
    if isinstance(response, web.HTTPException):
        raise response
    return response


async def _call(
    handler: Handler, request: web.Request, headers: CIMultiDict[str]
) -> web.StreamResponse:
    inner = request
    if headers != request.headers:
        with suppress(UnicodeEncodeError):  # aiohttp cannot clone a Latin-1 cookie
            inner = request.clone(headers=headers)
    try:
        return await handler(inner)
    except web.HTTPException as raised:
        return raised
    finally:
        if inner is not request:
            request.update(inner)  # on_response_prepare is given the first, and may read it


async def _edit(view: View, response: web.StreamResponse) -> None:
    if not (view.page.url and isinstance(response, web.Response)) or response.prepared:
        view.notice(response.status, response.headers)
        return
    content = response.body
    if isinstance(content, BytesPayload):  # as `web.Response(body="...")` makes it
        content = await content.as_bytes()
    source = WholeBody(bytes(content) if isinstance(content, bytes | bytearray) else b"")
    headers = response.headers.copy()
    body = await view.edit(response.status, headers, source)
    if body is not source:
        try:
            pieces = [await body.read()]
            while not body.ended():
                pieces.append(await body.read())
        except BrokenCoding:
            view.decision = Decision(Reason.CODING)
            return
        response.body = b"".join(pieces)
    response.headers.clear()
    response.headers.extend(headers)
