"""Shortcuts for a site that is an aiohttp application already, with no proxy in front."""

from collections.abc import AsyncIterator
from contextlib import suppress
from ipaddress import ip_network
from os import PathLike
from pathlib import Path
from typing import Any

from aiohttp import BytesPayload, web
from aiohttp.typedefs import Handler

from minpath.models.trails.events import ABANDONED
from minpath.models.training.state import DataFolder
from minpath.proxy.config import Config
from minpath.proxy.forwarding.callers import Proxies
from minpath.proxy.shortcuts.layer import Layer, running_layer
from minpath.proxy.shortcuts.sources import Sources
from minpath.proxy.shortcuts.view import View
from minpath.proxy.visitors import cookie

LAYER = web.AppKey("minpath", Layer)


def setup(
    app: web.Application, *, config: str | PathLike[str] | None = None, **settings: Any
) -> None:
    """Add the shortcut middleware to `app`, outside those that it has.

    `settings` are those of `minpath serve`, and outrank MINPATH_* variables and the TOML file
    `config`. Raises MinPathError if one is wrong or the model cannot be read.
    """
    sources = Sources(Config(settings, Path(config) if config else None), learns=False)
    at_start = sources.rules.settings
    proxies = Proxies(map(ip_network, at_start.trusted_proxies))
    journal = DataFolder(at_start.data_dir).journal if at_start.data_dir else None

    async def lifetime(app: web.Application) -> AsyncIterator[None]:
        async with running_layer(sources, journal) as app[LAYER]:
            yield

    @web.middleware
    async def shortcuts(request: web.Request, handler: Handler) -> web.StreamResponse:
        return await _handle(app[LAYER], proxies, request, handler)

    app.cleanup_ctx.append(lifetime)
    app.middlewares.insert(0, shortcuts)


async def _handle(
    layer: Layer, proxies: Proxies, request: web.Request, handler: Handler
) -> web.StreamResponse:
    caller = proxies.caller(request)
    view = layer.view_of(request.method, request.headers, caller)
    headers, inner = request.headers.copy(), request
    status = ABANDONED
    try:
        if view is not None:
            await view.revalidate(headers)
            if headers != request.headers:
                with suppress(UnicodeEncodeError):  # aiohttp cannot clone a Latin-1 cookie
                    inner = request.clone(headers=headers)
        try:
            response = await handler(inner)
        except web.HTTPException as raised:
            response = raised
        except Exception:
            status = 500
            raise
        finally:
            if inner is not request:
                request.update(inner)  # on_response_prepare is given the first, and may read it
        if request.method == "GET":
            cookie.remove_from(headers)
            layer.notice(caller, headers, response.status, response.headers)
        if view is not None and isinstance(response, web.Response) and not response.prepared:
            await _edit(layer, view, response)
        status = response.status
    finally:
        if view is not None:
            view.finish(status)
    if isinstance(response, web.HTTPException):
        raise response
    return response


async def _edit(layer: Layer, view: View, response: web.Response) -> None:
    # Whether to compress a plain page is for the application to say.
    edit = await view.plan(response.status, response.headers, anonymous=False)
    body = response.body
    if isinstance(body, BytesPayload):  # as `web.Response(body="...")` makes it
        body = await body.as_bytes()
    if edit is not None and isinstance(body, bytes | bytearray):
        edited = layer.editor.whole(edit, bytes(body))
        if isinstance(edited, bytes):
            response.body = edited
            view.mark(response.status, response.headers, edit)
            return
        view.reason = edited
    view.mark(response.status, response.headers)
