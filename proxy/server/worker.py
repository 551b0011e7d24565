"""One serving process, from its first request to the end of its drain."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import NamedTuple

from aiohttp import web

from minpath.proxy.admin.app import admin_app
from minpath.proxy.admin.preview_links import PreviewLinks
from minpath.proxy.fleet.primary import as_primary
from minpath.proxy.forwarding.origin import Origin
from minpath.proxy.forwarding.server import Server
from minpath.proxy.handler import Proxy
from minpath.proxy.records.access_log import open_access_log
from minpath.proxy.server.sockets import BACKLOG, Sockets, url_of
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.tasks import in_background
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.views.service import running_service
from minpath.training.retraining.folder import DataFolder

_DRAIN_POLL_S = 0.1


class Prepared(NamedTuple):
    """All that is checked and loaded before a worker starts."""

    live: LiveRules
    folder: DataFolder
    sockets: Sockets


async def work(prepared: Prepared, stop: asyncio.Event | None = None) -> None:
    """Serve until SIGTERM or `stop`, which wait for open requests, or SIGINT, which does not."""
    stop, hurry = stop or asyncio.Event(), asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGHUP, prepared.live.reload_soon)
    loop.add_signal_handler(signal.SIGTERM, stop.set)

    def stop_now() -> None:
        hurry.set()
        stop.set()

    loop.add_signal_handler(signal.SIGINT, stop_now)
    loop.add_signal_handler(signal.SIGQUIT, stop_now)
    async with serving(prepared, hurry):
        await stop.wait()


@asynccontextmanager
async def serving(prepared: Prepared, hurry: asyncio.Event) -> AsyncIterator[Proxy]:
    live, folder, sockets = prepared
    settings = live.rules.settings
    async with AsyncExitStack() as stack:
        origin = Origin(settings, settings.timeout_seconds)
        stack.push_async_callback(origin.close)
        access_log = None
        if settings.access_log:
            access_log = open_access_log(settings.access_log)
            stack.push_async_callback(access_log.close)
        running = running_service(live, folder.journal, has_origin=True)
        service = await stack.enter_async_context(running)
        proxy = Proxy(origin, service, access_log)

        upkeep = stack.enter_context(closing(Launcher(live, folder)))
        if not settings.replica:
            await stack.enter_async_context(in_background(upkeep.run_if_free, 0.2))
            if settings.redis:
                leading = as_primary(live, folder, service.digest_key.share_if_due)
                service.primary = await stack.enter_async_context(leading)

        links = PreviewLinks(service, url_of(sockets.public))
        app = admin_app(proxy, folder, upkeep, links)
        admin = web.AppRunner(app, access_log=None)
        await _start(stack, admin, sockets.admin)
        if sockets.preview:
            preview = web.ServerRunner(web.Server(links.redirect, access_log=None))
            await _start(stack, preview, sockets.preview)
        stack.push_async_callback(proxy.server.close)
        await proxy.server.listen(sockets.public, BACKLOG)
        yield proxy
        await _drain(proxy.server, settings.drain_seconds, hurry)


async def _start(stack: AsyncExitStack, runner: web.BaseRunner, listener: socket.socket) -> None:
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.SockSite(runner, listener, backlog=BACKLOG).start()


async def _drain(server: Server, seconds: float, hurry: asyncio.Event) -> None:
    server.drain()
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    while not hurry.is_set() and loop.time() < deadline:
        await asyncio.sleep(_DRAIN_POLL_S)  # a request may be on its way over an open connection
        if not server.is_busy():
            break
