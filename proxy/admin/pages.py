"""The pages that editors and operators read, and the same as JSON."""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import segno
from aiohttp import web

from minpath.models.offers.explanations import parse_typed
from minpath.models.urls.pages import is_loopback, split_url
from minpath.proxy.admin.preview_links import PreviewLinks
from minpath.proxy.admin.problems import Problem, find_problems
from minpath.proxy.admin.rendering import PERIODS, PRIVATE, as_json, as_page, render
from minpath.proxy.admin.status import USUAL_PERIOD, first_day, status_of
from minpath.proxy.admin.why import Explanation, explain
from minpath.proxy.handler import Proxy
from minpath.proxy.upkeep.destinations import ORDERS, Destination, Offered, destinations
from minpath.proxy.upkeep.index import searchable
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.upkeep.listing import MOST_WORDS, Query, listing
from minpath.proxy.upkeep.published import ReportSummary, Summary, report_source, why_no_report
from minpath.proxy.visitors.preview import LIFETIME_S
from minpath.training.retraining.folder import DataFolder, bytes_in

ROWS = 30
JSON_ROWS = 200
MOST_ROWS = 1000
_DESTINATION_ROWS = 100
_TOP_ROWS = 6
_WAIT_S = 2  # for newer figures, when there are older ones to show
_LONG_WAIT_S = 30
_REPORT_KEPT_S = 3600  # the status page asks for a new one after this
_REFRESH_S = 5


class Pages:
    def __init__(
        self, proxy: Proxy, folder: DataFolder, upkeep: Launcher, links: PreviewLinks
    ) -> None:
        self._proxy, self._service = proxy, proxy.service
        self._folder, self._upkeep, self._links = folder, upkeep, links

    async def problems(self, summary: Summary | None = None) -> list[Problem]:
        summary = summary or await asyncio.to_thread(lambda: self._upkeep.published.summary())
        return await find_problems(self._proxy, self._folder, self._upkeep, summary)

    async def status(self, request: web.Request) -> web.Response:
        period = _one_of(request, "period", PERIODS, USUAL_PERIOD)
        summary = await self._summary(wait=not _wants_json(request))  # a monitor never waits
        problems = await self.problems(summary)
        listed = summary.listed if self._is_current(summary) else None
        facts = self._service, self._folder, summary, listed, problems, period
        now = await asyncio.to_thread(status_of, *facts)
        if _wants_json(request):
            if self._service.rules.settings.holdout:  # only then can a report raise a problem
                await asyncio.to_thread(self._report_for_status)
            return as_json(asdict(now))
        report, is_renewing = await asyncio.to_thread(self._report_for_status)
        found = await self._destinations(summary.most_tapped, period, "most_used")
        return await as_page(
            "status",
            request,
            self._service,
            status=now,
            problems=problems,
            period=period,
            top=found[:_TOP_ROWS],
            report=report,
            is_renewing=is_renewing,
            query=request.query,
            why=await self._explain(request) if request.query.get("page", "").strip() else None,
        )

    async def why(self, request: web.Request) -> web.Response:
        return as_json(asdict(await self._explain(request)))

    async def _explain(self, request: web.Request) -> Explanation:
        about = [page for page in request.query.getall("why", ()) if page.strip()]
        home = self._service.rules.site.path
        page, after = request.query.get("page", home), request.query.get("after", "").strip()
        return await explain(self._service, page, about, after)

    async def shortcuts(self, request: web.Request) -> web.Response:
        query, summary = _query(request, ROWS), await self._summary(wait=True)
        rules, lines = self._service.rules, self._upkeep.published.list_lines()
        since = summary.days[0].day if summary.days else None
        view = rules.model, rules.settings.shortcuts, self._service.policy
        found = await asyncio.to_thread(listing, lines, since, *view, query)
        return await self._list("shortcuts", request, query, summary, asdict(found))

    async def destinations(self, request: web.Request) -> web.Response:
        query, summary = _query(request, _DESTINATION_ROWS), await self._summary(wait=True)
        period = _one_of(request, "period", PERIODS, USUAL_PERIOD)
        sort = _one_of(request, "sort", ORDERS, "most_used")
        words = [searchable((split_url(word) or ("", word))[1]) for word in query.search.split()]
        found = [
            one
            for one in await self._destinations(self._upkeep.published.offered(), period, sort)
            if all(word in searchable(f"{one.label} {one.href}") for word in words)
        ]
        rows = [asdict(one) for one in found[query.offset : query.offset + query.limit]]
        listed = {"total": len(found), "period": period, "sort": sort, "destinations": rows}
        return await self._list("destinations", request, query, summary, listed)

    async def preview(self, request: web.Request) -> web.Response:
        rules, base = self._service.rules, await self._links.base(request)
        page = parse_typed(request.query.get("page") or rules.site.path, rules.site)[1]
        url = self._links.link(base, page[:1000])  # a QR code holds little more
        with suppress(segno.DataOverflowError):
            code = segno.make(url, micro=False).svg_data_uri(border=4, light="#fff", omitsize=True)
            values = {"url": url, "code": code, "base": base, "end": self._links.link_to_end(base)}
            facts = {"is_local": is_loopback(base.partition("//")[2]), "lasts_s": LIFETIME_S}
            return await as_page("preview", request, self._service, page=page, **facts, **values)
        raise web.HTTPBadRequest(text="That address is too long for a QR code.\n")

    async def report(self, request: web.Request) -> web.Response:
        """The latest at once. While a newer one is made, the page reloads itself until `since`."""
        published, given = self._upkeep.published, request.query.get("since", "")
        since = int(given) if _is_number(given) else int(time.time())
        self._upkeep.hurry()
        refusal = await asyncio.to_thread(self._why_no_report)
        source = await asyncio.to_thread(
            report_source, self._folder.journal, self._upkeep.orders.stamp
        )
        latest, started = await asyncio.to_thread(published.report_summary), time.monotonic()

        def is_old() -> bool:
            return not refusal and latest.source != source and latest.time < since

        if is_old() and not given:
            await asyncio.to_thread(self._ask_for_report)
        # A program, unlike a browser, would not reload.
        wait_s = _WAIT_S if "text/html" in request.headers.get("Accept", "") else _LONG_WAIT_S
        while is_old() and not self._upkeep.problem and time.monotonic() < started + wait_s:
            await asyncio.sleep(0.1)
            latest = await asyncio.to_thread(published.report_summary)
        refusal = refusal or (self._upkeep.problem if is_old() else latest.refusal)
        values = {"report": latest, "is_renewing": is_old(), "refusal": refusal}
        if not latest.refusal and (html := await asyncio.to_thread(published.report)):
            tabs = await render("above_report", request, self._service, **values)
            html = html.replace(b"<body>", b"<body>" + tabs, 1)
            reply = web.Response(body=html, content_type="text/html", headers=PRIVATE)
        else:
            reply = await as_page("no_report", request, self._service, **values)
        if is_old():
            reply.headers["Refresh"] = f"{_REFRESH_S}; url=report?since={since}"
        return reply

    async def _list(
        self, name: str, request: web.Request, query: Query, summary: Summary, found: dict[str, Any]
    ) -> web.Response:
        complete, end = self._is_current(summary), query.offset + query.limit
        following = request.rel_url.update_query(offset=end, limit=query.limit).raw_query_string
        listed = {"complete": complete, "next": f"?{following}" if end < found["total"] else None}
        if _wants_json(request):
            return as_json(listed | found)
        return await as_page(
            name,
            request,
            self._service,
            list=listed | found,
            query=query,
            counted_at=summary.time,
            failure=self._upkeep.problem,
            has_model=self._service.rules.model is not None,
        )

    async def _destinations(
        self, offered: Iterable[Offered], period: str, sort: str
    ) -> list[Destination]:
        view = first_day(period), self._service.rules.model, self._service.policy
        return await asyncio.to_thread(
            lambda: sorted(destinations(offered, *view), key=ORDERS[sort])
        )

    def _is_current(self, summary: Summary) -> bool:
        return summary.stamp == self._upkeep.orders.stamp

    async def _summary(self, wait: bool) -> Summary:
        """`wait` is for when the upkeep has published nothing yet, or has yet to see a change."""
        upkeep, started = self._upkeep, time.monotonic()
        upkeep.hurry()
        while True:
            summary = await asyncio.to_thread(lambda: upkeep.published.summary())
            is_late = time.monotonic() > started + (_WAIT_S if summary.time else _LONG_WAIT_S)
            if self._is_current(summary) or upkeep.problem or not wait or is_late:
                return summary
            await asyncio.sleep(0.1)

    def _report_for_status(self) -> tuple[ReportSummary, bool]:
        """With whether a new one was asked for, as it is old or the journal has doubled since."""
        if refusal := self._why_no_report():
            return ReportSummary(refusal=refusal), False
        latest, journal = self._upkeep.published.report_summary(), self._folder.journal
        is_old = not 0 <= time.time() - latest.time < _REPORT_KEPT_S
        is_old = is_old or bytes_in(journal) > 2 * latest.journal_bytes
        is_old = is_old and latest.source != report_source(journal, self._upkeep.orders.stamp)
        if is_old:
            self._ask_for_report()
        return latest, is_old

    def _ask_for_report(self) -> None:
        with suppress(OSError):
            self._upkeep.published.report_wanted.touch()

    def _why_no_report(self) -> str:
        return why_no_report(self._service.rules.settings, self._folder.journal)


def _wants_json(request: web.Request) -> bool:
    return request.path.endswith(".json")


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 12


def _one_of(request: web.Request, name: str, options: Collection[str], usual: str) -> str:
    if (given := request.query.get(name) or usual) not in options:
        raise web.HTTPBadRequest(text=f"{name} must be one of {', '.join(options)}.\n")
    return given


def _query(request: web.Request, rows: int) -> Query:
    given, usual_rows = request.query, JSON_ROWS if _wants_json(request) else rows
    search = given.get("q", "").strip()
    offset, limit = given.get("offset", "0"), given.get("limit", str(usual_rows))
    if not (_is_number(offset) and _is_number(limit)):
        raise web.HTTPBadRequest(text="offset and limit must be whole numbers.\n")
    if not 0 < int(limit) <= MOST_ROWS:
        raise web.HTTPBadRequest(
            text=f"limit must be from 1 to {MOST_ROWS}: follow next for more.\n"
        )
    if len(search.split()) > MOST_WORDS:
        raise web.HTTPBadRequest(text=f"Search for {MOST_WORDS} words at most.\n")
    return Query(search, given.get("new", "0") not in ("", "0"), int(offset), int(limit))
