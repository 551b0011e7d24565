"""The admin port. It has its own socket and handler, so no public request can reach it."""

import asyncio
import time
from collections.abc import Iterator

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from minpath.models.urls.pages import is_loopback
from minpath.proxy.admin.pages import Pages
from minpath.proxy.admin.preview_links import PreviewLinks
from minpath.proxy.handler import Proxy
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.views.service import ShortcutService
from minpath.training.retraining.folder import DataFolder


def admin_app(
    proxy: Proxy, folder: DataFolder, upkeep: Launcher, links: PreviewLinks
) -> web.Application:
    service, pages = proxy.service, Pages(proxy, folder, upkeep, "")

    async def healthz(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(request: web.Request) -> web.Response:
        """Redis and the model do not count: without them visitors still get the site."""
        problem = "Shutting down." if proxy.draining else await proxy.origin.problem()
        return web.Response(status=503 if problem else 200, text=f"{problem or 'ready'}\n")

    async def metrics(request: web.Request) -> web.Response:
        scrape = _Scrape(service, folder, len(service.checker.table.withdrawn))
        body = await asyncio.to_thread(generate_latest, scrape)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    @web.middleware
    async def by_a_local_name(request: web.Request, handler: Handler) -> web.StreamResponse:
        """A web page can point its own host name at loopback (DNS rebinding), but not hide it."""
        address = service.rules.settings.admin_listen or "localhost"
        private = request.path not in ("/healthz", "/readyz", "/metrics")
        if private and is_loopback(address) and not is_loopback(request.host):
            raise web.HTTPForbidden(text="Open this page as localhost or 127.0.0.1.\n")
        return await handler(request)

    app = web.Application(middlewares=[by_a_local_name])
    routes: dict[str, Handler] = {
        **{"/healthz": healthz, "/readyz": readyz, "/metrics": metrics},
        **dict.fromkeys(("/", "/status", "/status.json"), pages.status),
        **dict.fromkeys(("/shortcuts", "/shortcuts.json"), pages.shortcuts),
        **{"/why": pages.why, "/report": pages.report},
    }
    for path, handler in routes.items():
        app.router.add_get(path, handler)
    return app


class _Scrape:
    """All workers' counts, and the state of things as this one sees it."""

    def __init__(self, service: ShortcutService, folder: DataFolder, withdrawn: int) -> None:
        self._withdrawn = withdrawn
        self._service = service
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        service = self._service
        model = service.rules.model
        yield from service.metrics.collect()
        if service.rules.settings.redis:
            yield _gauge("redis_up", "Whether Redis answers in time.", not service.store.problem)
        if service.journal:
            problem = self._folder.problem() or service.journal.problem
            yield _gauge("journal_up", "Whether the journal is written.", not problem)
        yield _gauge("model_loaded", "Whether there is a model.", model is not None)
        if model:
            yield _gauge("model_age_seconds", "Since training.", time.time() - model.trained_at)
        yield _gauge("withdrawn_pages", "No longer public.", self._withdrawn)
        yield _gauge("refused_files", "Config or model edits refused.", len(service.live.problems))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"minpath_{name}", meaning, value=float(value))
