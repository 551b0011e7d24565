"""The pages that the operator reads, and the same as JSON."""

import asyncio
import json
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from urllib.parse import urlencode

from aiohttp import web
from yarl import URL

from minpath.models.policy import Policy
from minpath.proxy.admin.status import latest_report, problems_now, status_of, when
from minpath.proxy.admin.why import Explanation, explain
from minpath.proxy.handler import Proxy
from minpath.proxy.review.listing import MOST_WORDS, Listing, Query, listing
from minpath.proxy.review.reviewer import Reviewer
from minpath.proxy.review.runner import Freshness
from minpath.proxy.shortcuts.anonymous_client import AnonymousClient
from minpath.reports.wording import counted, percent, readable
from minpath.templates import environment
from minpath.training.retraining.state import DataFolder

ROWS = 30
JSON_ROWS = 200
MOST_ROWS = 1000
_PATIENCE_S = 3  # for newer figures, when there are older ones to show
_LONG_PATIENCE_S = 30
_LARGE_SITE = 10_000  # URLs, from which newer figures take too long to wait for
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_NO_SCRIPT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'"


class Pages:
    def __init__(
        self,
        proxy: Proxy,
        anonymous: AnonymousClient,
        folder: DataFolder,
        reviewer: Reviewer,
        preview: str,
    ) -> None:
        self._proxy, self._service = proxy, proxy.service
        self._anonymous, self._folder, self._reviewer = anonymous, folder, reviewer
        self._preview = preview

    @property
    def _patience_s(self) -> float:
        model = self._service.rules.model
        return 0 if model and len(model.catalog.entries) > _LARGE_SITE else _PATIENCE_S

    async def status(self, request: web.Request) -> web.Response:
        reviewer, as_json = self._reviewer, request.path.endswith(".json")
        asked = request.query.get("page", "").strip()
        if not (as_json or asked):
            await reviewer.ledger.catch_up(self._patience_s)
            await reviewer.report.nudge(older_than_s=3600)
        else:  # a monitor is never kept waiting
            await reviewer.ledger.nudge()
        found = await problems_now(self._proxy)
        now = await asyncio.to_thread(status_of, self._proxy, self._folder, reviewer, found)
        if as_json:
            return _json(asdict(now))
        return await _page(
            "status",
            status=now,
            report=await asyncio.to_thread(latest_report, reviewer),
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
        return await explain(self._service, self._anonymous, page, about, after)

    async def shortcuts(self, request: web.Request) -> web.Response:
        as_json = request.path.endswith(".json")
        query = _query(request, JSON_ROWS if as_json else ROWS)
        freshness = await self._index(with_counts=not (query.search or query.offset))
        found = await asyncio.to_thread(self._listing, self._service.policy, query)
        complete = freshness.same_rules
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
            counted_at=freshness.time,
            problems=[
                *filter(None, [self._reviewer.ledger.problem]),
                *self._service.pins.problems(),
            ],
            settings=self._service.rules.settings,
            home=self._service.rules.site.path,
            has_model=self._service.rules.model is not None,
            preview=self._preview_for(request),
        )

    async def _index(self, with_counts: bool) -> Freshness:
        """Wait a little for the ledger, and longer if it has nothing to show yet."""
        ledger = self._reviewer.ledger
        if with_counts or not (await asyncio.to_thread(ledger.freshness)).same_rules:
            await ledger.catch_up(self._patience_s)
        for _ in range(_LONG_PATIENCE_S * 5):
            ready = await asyncio.to_thread(self._reviewer.has_index)
            if ready or ledger.problem:
                break
            await ledger.start(eagerly=True)
            await asyncio.sleep(0.2)
        return await asyncio.to_thread(ledger.freshness)

    def _listing(self, policy: Policy, query: Query) -> Listing:
        rules = self._service.rules
        with self._reviewer.reading() as ledger:
            return listing(ledger, rules.model, rules.settings.shortcuts, policy, query)

    def _preview_for(self, request: web.Request) -> str:
        """By the name that the operator reached us by, as through a tunnel."""
        if not self._preview.startswith("http:"):
            return ""
        return str(URL(self._preview).with_host(request.url.host or "localhost")).rstrip("/")

    async def report(self, request: web.Request) -> web.Response:
        reviewer = self._reviewer
        html = await asyncio.to_thread(reviewer.report_page)
        await reviewer.report.catch_up(_LONG_PATIENCE_S if html is None else 3 * _PATIENCE_S)
        summary = await asyncio.to_thread(latest_report, reviewer)
        if not summary.refusal and (html := await asyncio.to_thread(reviewer.report_page)):
            return web.Response(body=html, content_type="text/html", headers=_PRIVATE)
        return await _page("no_report", refusal=summary.refusal or reviewer.report.problem)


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
