"""The admin port. It has its own socket and handler, so no public request can reach it."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from minpath.proxy.admin.access import guard
from minpath.proxy.admin.changes import Changes
from minpath.proxy.admin.pages import Pages
from minpath.proxy.admin.preview_links import PreviewLinks
from minpath.proxy.admin.problems import Kind, Problem, problems_of_replica
from minpath.proxy.admin.rendering import PRIVATE, as_json
from minpath.proxy.handler import Proxy
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.views.service import ShortcutService
from minpath.templates import environment
from minpath.training.retraining.folder import DataFolder


def admin_app(
    proxy: Proxy, folder: DataFolder, upkeep: Launcher, links: PreviewLinks
) -> web.Application:
    service, pages = proxy.service, Pages(proxy, folder, upkeep, links)
    changes = Changes(service, folder)

    async def healthz(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(request: web.Request) -> web.Response:
        """Redis and the model do not count: without them visitors still get the site."""
        problem = "Shutting down." if proxy.draining else await proxy.origin.problem()
        return web.Response(status=503 if problem else 200, text=f"{problem or 'ready'}\n")

    async def metrics(request: web.Request) -> web.Response:
        problems = await (problems_of_replica(proxy) if service.replica else pages.problems())
        scrape = _Scrape(service, folder, len(service.checker.table.withdrawn), problems)
        body = await asyncio.to_thread(generate_latest, scrape)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def script(request: web.Request) -> web.Response:
        source = environment.get_template("admin/live.js").render()
        return web.Response(text=source, content_type="text/javascript", headers=PRIVATE)

    async def replica_status(request: web.Request) -> web.Response:
        problems = [problem.text for problem in await problems_of_replica(proxy)]
        doing = "This is a replica. The primary has the admin pages for the whole fleet"
        return as_json({"doing": doing, "problems": problems})

    app = web.Application(middlewares=[guard(lambda: service.rules)])
    app.add_routes(web.get(f"/{one.__name__}", one) for one in (healthz, readyz, metrics))
    status_paths = "/", "/status", "/status.json"
    if service.replica:
        app.add_routes(web.get(path, replica_status) for path in status_paths)
        return app
    routes: dict[str, Handler] = {
        **dict.fromkeys(status_paths, pages.status),
        **dict.fromkeys(("/destinations", "/destinations.json"), pages.destinations),
        **dict.fromkeys(("/shortcuts", "/shortcuts.json"), pages.shortcuts),
        **{"/why": pages.why, "/preview": pages.preview, "/report": pages.report},
        **{"/choices": changes.choices, "/change": changes.form, "/live.js": script},
    }
    app.add_routes(web.get(path, handler) for path, handler in routes.items())
    app.add_routes([web.post("/change", changes.make), web.post("/undo", changes.undo)])
    return app


class _Scrape(NamedTuple):
    """All workers' counts, and the state of things as this one sees it."""

    service: ShortcutService
    folder: DataFolder
    withdrawn: int
    problems: list[Problem]

    def collect(self) -> Iterator[Metric]:
        service = self.service
        model = service.rules.model
        yield from service.metrics.collect()
        if service.rules.settings.redis:
            yield _gauge("redis_up", "Whether Redis answers in time.", not service.store.problem)
        if service.journal:
            problem = service.journal.problem or (not service.replica and self.folder.problem())
            yield _gauge("journal_up", "Whether the journal is written.", not problem)
        yield _gauge("model_loaded", "Whether there is a model.", model is not None)
        if model:
            yield _gauge("model_age_seconds", "Since training.", time.time() - model.trained_at)
        yield _gauge("withdrawn_pages", "No longer public.", self.withdrawn)
        yield _gauge("refused_files", "Config or model edits refused.", len(service.live.problems))
        problems = GaugeMetricFamily("minpath_problems", "On the status page.", labels=["kind"])
        for kind in Kind:
            problems.add_metric([kind.label], sum(one.kind is kind for one in self.problems))
        yield problems


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"minpath_{name}", meaning, value=float(value))
