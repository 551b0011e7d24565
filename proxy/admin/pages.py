"""The pages that the operator reads, and the same as JSON."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from urllib.parse import urlencode

from aiohttp import web
from yarl import URL

from minpath.models.offers.policy import Policy
from minpath.proxy.admin.advice import failing_pins
from minpath.proxy.admin.status import status_of, when
from minpath.proxy.admin.why import Explanation, explain
from minpath.proxy.handler import Proxy
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.upkeep.listing import MOST_WORDS, Listing, Query, listing
from minpath.proxy.upkeep.published import ReportSummary, Summary, report_source, why_no_report
from minpath.reports.wording import counted, percent, readable
from minpath.templates import environment
from minpath.training.retraining.folder import DataFolder

ROWS = 30
JSON_ROWS = 200
MOST_ROWS = 1000
_WAIT_S = 9  # for a newer report, when there is an older one to show
_LONG_WAIT_S = 30
_REPORT_KEPT_S = 3600  # the status page asks for a new one after this
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_NO_SCRIPT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'"


class Pages:
    def __init__(self, proxy: Proxy, folder: DataFolder, upkeep: Launcher, preview: str) -> None:
        self._proxy, self._service = proxy, proxy.service
        self._folder, self._upkeep, self._preview = folder, upkeep, preview

    async def status(self, request: web.Request) -> web.Response:
        as_json, asked = request.path.endswith(".json"), request.query.get("page", "").strip()
        summary = await self._summary(wait=not as_json)  # a monitor is never kept waiting
        now = await status_of(self._proxy, self._folder, self._upkeep, summary)
        if as_json:
            return _json(asdict(now))
        return await _page(
            "status",
            status=now,
            report=await asyncio.to_thread(self._latest_report, _REPORT_KEPT_S),
            asked=asked,
            about=request.query.get("why", ""),
            after=request.query.get("after", ""),
            why=await self._explain(request) if asked else None,
        )

    async def why(self, request: web.Request) -> web.Response:
        return _json(asdict(await self._explain(request)))

    async def _explain(self, request: web.Request) -> Explanation:
        about = [page for page in request.query.getall("why", ()) if page.strip()]
        home = self._service.rules.site.path
        page, after = request.query.get("page", home), request.query.get("after", "").strip()
        return await explain(self._service, page, about, after)

    async def shortcuts(self, request: web.Request) -> web.Response:
        as_json = request.path.endswith(".json")
        query = _query(request, JSON_ROWS if as_json else ROWS)
        summary = await self._summary(wait=True)
        found = await asyncio.to_thread(self._listing, summary, self._service.policy, query)
        complete = summary.stamp == self._upkeep.orders.stamp
        more = query.offset + query.limit < found.total
        following = _link(query, offset=query.offset + query.limit) if more else None
        if as_json:
            return _json({"complete": complete, "next": following, **asdict(found)})
        return await _page(
            "shortcuts",
            listing=found,
            query=query,
            link=partial(_link, query),
            following=following,
            complete=complete,
            counted_at=summary.time,
            problems=[
                *filter(None, [self._upkeep.problem]),
                *failing_pins(self._service),
            ],
            settings=self._service.rules.settings,
            home=self._service.rules.site.path,
            has_model=self._service.rules.model is not None,
            preview=self._preview_for(request),
        )

    async def _summary(self, wait: bool) -> Summary:
        """`wait` is for when the upkeep has published nothing yet."""
        upkeep, until = self._upkeep, time.monotonic() + _LONG_WAIT_S
        upkeep.hurry()
        while True:
            summary = await asyncio.to_thread(lambda: upkeep.published.summary())
            if summary.time or upkeep.problem or not wait or time.monotonic() > until:
                return summary
            await asyncio.sleep(0.1)

    def _listing(self, summary: Summary, policy: Policy, query: Query) -> Listing:
        rules, lines = self._service.rules, self._upkeep.published.list_lines()
        since = summary.days[0].day if summary.days else None
        return listing(lines, since, rules.model, rules.settings.shortcuts, policy, query)

    def _preview_for(self, request: web.Request) -> str:
        """By the name that the operator reached us by, as through a tunnel."""
        if not self._preview.startswith("http:"):
            return ""
        return str(URL(self._preview).with_host(request.url.host or "localhost")).rstrip("/")

    async def report(self, request: web.Request) -> web.Response:
        upkeep, opened = self._upkeep, time.time()
        upkeep.hurry()
        source = await asyncio.to_thread(report_source, self._folder.journal, upkeep.orders.stamp)
        latest = await asyncio.to_thread(self._latest_report, 0)
        until = opened + (_WAIT_S if latest.conclusions else _LONG_WAIT_S)
        waits = not await asyncio.to_thread(self._why_no_report)
        while waits and latest.source != source and latest.time < opened and time.time() < until:
            await asyncio.sleep(0.1)
            latest = await asyncio.to_thread(upkeep.published.report_summary)
            waits = not upkeep.problem
        if not latest.refusal and (html := await asyncio.to_thread(upkeep.published.report)):
            return web.Response(body=html, content_type="text/html", headers=_PRIVATE)
        return await _page("no_report", refusal=latest.refusal or upkeep.problem)

    def _latest_report(self, kept_s: float) -> ReportSummary:
        """If it is older than `kept_s`, the upkeep is asked for a new one."""
        if refusal := self._why_no_report():
            return ReportSummary(refusal=refusal)
        latest = self._upkeep.published.report_summary()
        if not 0 <= time.time() - latest.time < kept_s:
            with suppress(OSError):
                self._upkeep.published.report_wanted.touch()
        return latest

    def _why_no_report(self) -> str:
        return why_no_report(self._service.rules.settings, self._folder.journal)


def _query(request: web.Request, usual_rows: int) -> Query:
    given = request.query
    search = given.get("q", "").strip()
    offset, limit = given.get("offset", "0"), given.get("limit", str(usual_rows))
    if not all(
        number.isascii() and number.isdigit() and len(number) < 10 for number in (offset, limit)
    ):
        raise web.HTTPBadRequest(text="offset and limit must be whole numbers.\n")
    if not 0 < int(limit) <= MOST_ROWS:
        raise web.HTTPBadRequest(
            text=f"limit must be from 1 to {MOST_ROWS}: follow next for more.\n"
        )
    if len(search.split()) > MOST_WORDS:
        raise web.HTTPBadRequest(text=f"Search for {MOST_WORDS} words at most.\n")
    return Query(search, given.get("new", "0") not in ("", "0"), int(offset), int(limit))


def _link(query: Query, offset: int = 0, only_new: bool | None = None) -> str:
    query = query if only_new is None else replace(query, only_new=only_new)
    parts = {"q": query.search, "new": int(query.only_new), "offset": offset, "limit": query.limit}
    return "?" + urlencode({name: value for name, value in parts.items() if value})


def _json(value: object) -> web.Response:
    return web.json_response(text=json.dumps(value, indent=2) + "\n", headers=_PRIVATE)


async def _page(name: str, **values: object) -> web.Response:
    words = {"counted": counted, "percent": percent, "readable": readable, "when": when}
    template = environment.get_template(f"admin/{name}.html")
    html = await asyncio.to_thread(template.render, toml=_toml, date=_date, **words, **values)
    headers = _PRIVATE | {"Content-Security-Policy": _NO_SCRIPT}
    body = html.encode(errors="replace")
    return web.Response(body=body, content_type="text/html", charset="utf-8", headers=headers)


def _toml(value: object) -> str:
    """JSON's strings and lists of them are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _date(day: str) -> str:
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%b}"
