"""What is served under the script's path: a few files, and answers to the script's reports."""

import asyncio
import gzip
import json
import logging
import re
import string
import time
from collections.abc import Mapping
from contextlib import nullcontext
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple
from urllib.parse import parse_qsl, quote

from aiohttp import web
from lxml import html
from multidict import CIMultiDict, MultiMapping
from pydantic import BaseModel, Field, ValidationError

from minpath.models.urls.pages import host_of, split_url
from minpath.proxy.editing.block import PageInfo, sheet_named
from minpath.proxy.editing.codings import coding_for
from minpath.proxy.editing.markup import NOTHING_DECLARED
from minpath.proxy.editing.script import (
    PREFETCH_NAME,
    PREFETCH_RULES,
    PREFETCH_TYPE,
    saves_data,
    script,
)
from minpath.proxy.editing.settings import Delivery
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.forwarding.wire import AnyRequest
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.choosing import Decision
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.views.service import ShortcutService
from minpath.proxy.views.view import View
from minpath.proxy.visitors import cookie, preview
from minpath.training.http.purposes import Purpose

MAX_BYTES = 8192
WAIT_S = 10
MOST_SHOWN = 10  # links of one block that a report is believed for


class ScriptReport(BaseModel, strict=True):
    event: Literal["view", "reload", "back", "hide", "undo"]
    page: Annotated[str, Field(pattern=r"^/[!-~]*$")]  # browsers escape all else
    referer: Annotated[str, Field(pattern=r"^[!-~]*$")] = ""
    status: Literal[200] | Annotated[int, Field(ge=400, le=599)] = 200
    viewport: str = ""  # the content of the page's <meta>
    asks_secret: bool = False  # the page has a field for a password or a card number
    missing: bool = False  # its title or heading says that it was not found
    corrects: bool = False  # it replaces the record that was just undone
    shown: tuple[str, ...] | None = None  # the links of a block that is on the page, and stays


class Refused(Exception):
    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status


async def read_report(request: AnyRequest, host: str) -> ScriptReport:
    """Raises Refused. Another site's page cannot send JSON without a preflight, which fails."""
    if request.method != "POST":
        raise Refused(405, "Send a POST.")
    if not _is_from_own_page(request, host):
        raise Refused(403, "Only the site's own pages may report.")
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json" or "content-encoding" in request.headers:
        raise Refused(415, "Send application/json, uncompressed.")
    try:
        return ScriptReport.model_validate_json(await _small_body(request))
    except ValidationError:
        raise Refused(400, 'Send an object such as {"event": "view", "page": "/"}.') from None


def _is_from_own_page(request: AnyRequest, host: str) -> bool:
    """Sec-Fetch-Site comes only over https and on loopback, but Origin with every POST."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = split_url(request.headers.get("origin", ""))
    return origin is not None and host_of(origin[0]) == host_of(host)


async def _small_body(request: AnyRequest) -> bytes:
    body, content, length = b"", request.content, int(request.headers.get("content-length", 0))
    try:
        async with nullcontext() if content.is_eof() else asyncio.timeout(WAIT_S):
            while max(len(body), length) <= MAX_BYTES:
                if not (chunk := await content.readany()):
                    return body
                body += chunk
    except TimeoutError:
        raise Refused(408, f"Send the report within {WAIT_S} seconds.") from None
    except web.RequestPayloadError:
        raise Refused(400, "The body is malformed.") from None
    raise Refused(413, f"Send at most {MAX_BYTES} bytes.")


_SCRIPT_NAME = re.compile(r"minpath(\.[0-9a-f]+)?\.js")
_MIXED_CASE = re.compile(r"\b[a-z]+[A-Z]\w*")
_ON_SITE = re.compile(r"/(?![/\\])")
_NO_BLOCK = b'{"block":null}'
_CACHED_ANSWERS = 1024
_CACHED_FILES = 16

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    status: int
    headers: CIMultiDict[str]
    body: bytes


def is_for_endpoint(rules: Rules, caller: Caller) -> bool:
    return caller.target.startswith(rules.script_folder) and (
        rules.settings.delivery is not Delivery.PLAIN
        or caller.target.partition("?")[0] == rules.script_folder + preview.ENDPOINT
    )


async def endpoint_answer(service: ShortcutService, request: AnyRequest, caller: Caller) -> Answer:
    name = caller.target.removeprefix(service.rules.script_folder).partition("?")[0]
    try:
        if _SCRIPT_NAME.fullmatch(name):
            return _file(request, "text/javascript", script().body, name == script().name)
        if sheet := sheet_named(name):
            return _file(request, "text/css", sheet.text.encode(), name == sheet.name)
        if name == PREFETCH_NAME:
            _only_read(request)
            return _answer(200, PREFETCH_TYPE, PREFETCH_RULES, "public, max-age=86400")
        if name == preview.ENDPOINT:
            _only_read(request)
            return _switch_preview(service.rules, caller, request.headers)
        if name != "view":
            raise Refused(404, "minpath serves nothing here.")
        report = await read_report(request, caller.host)
    except Refused as refusal:
        refused = _answer(refusal.status, "text/plain", f"{refusal}\n".encode())
        if refusal.status == 405:
            refused.headers["Allow"] = "POST" if name == "view" else "GET, HEAD"
        return refused
    view, found = View(service, request, caller), _answer(200, "application/json", _NO_BLOCK)
    view.reported, view.reloaded, status = True, report.event == "reload", report.status
    view.counted = report.corrects
    try:
        view.arrive(_purpose_of(report, view.rules, caller.host), report.page, report.referer)
        view.visitor.add_cookie(found.headers)
        if report.missing and not view.rules.catalog.was_read(view.page.canonical):
            status = 404
        if view.tracking and status == 200 and view.purpose in ("view", "back"):
            return found._replace(body=await _block(view, report, caller, request.headers))
    except Exception:
        log.exception("Answering the script failed.")
        view.decision = Decision(Reason.ERROR)
    finally:
        view.finish(status)
    return found


def _answer(status: int, kind: str, body: bytes, caching: str = "no-store") -> Answer:
    headers = {"Content-Type": kind, "Cache-Control": caching, "X-Content-Type-Options": "nosniff"}
    return Answer(status, CIMultiDict(headers), body)


def _only_read(request: AnyRequest) -> None:
    if request.method not in ("GET", "HEAD"):
        raise Refused(405, "Send a GET.")


def _file(request: AnyRequest, kind: str, body: bytes, current: bool) -> Answer:
    """Any other version gets the current one, since cached pages outlive an upgrade."""
    _only_read(request)
    lifetime = "max-age=31536000, immutable" if current else "max-age=3600"
    zipped = coding_for(request.headers.get("accept-encoding", ""), "gzip", True) == "gzip"
    sent = _zipped(body) if zipped else body
    found = _answer(200, f"{kind}; charset=utf-8", sent, f"public, {lifetime}")
    found.headers["Vary"] = "Accept-Encoding"
    if zipped:
        found.headers["Content-Encoding"] = "gzip"
    return found


@lru_cache(_CACHED_FILES)
def _zipped(body: bytes) -> bytes:
    return gzip.compress(body, 9, mtime=0)


def _switch_preview(rules: Rules, caller: Caller, asked: MultiMapping[str]) -> Answer:
    """A link with a token starts the preview, and one with none ends it."""
    query = dict(parse_qsl(caller.target.partition("?")[2]))
    token, page = query.get("token", ""), quote(query.get("page", ""), string.punctuation)
    left_s = preview.seconds_left(rules.preview_key, token, time.time())
    if token and not left_s:
        raise Refused(410, "This preview link has expired. Get a new one from the admin pages.")
    found = _answer(303, "text/plain", b"")
    found.headers["Location"] = page if left_s and _ON_SITE.match(page) else rules.site.path
    if left_s or cookie.values_of(asked, preview.COOKIE):
        # The visit starts afresh, and with no page that the browser kept from the other side.
        secure, folder = caller.scheme == "https", rules.site.path
        found.headers.add("Set-Cookie", cookie.set_cookie("", secure, 0, folder))
        switch = cookie.set_cookie(token, secure, left_s, folder, preview.COOKIE)
        found.headers.extend({"Set-Cookie": switch, "Clear-Site-Data": '"cache"'})
    return found


def _purpose_of(report: ScriptReport, rules: Rules, host: str) -> Purpose:
    if report.event != "view":
        return "view" if report.event == "reload" else report.event
    page, referer = rules.site.page(report.page), rules.site.referer(report.referer, host)
    # A form that leads back to its own page, or a link to another of its URLs, is no refresh.
    return "back" if rules.canonical(page) == rules.canonical(referer) else "view"


async def _block(
    view: View, report: ScriptReport, caller: Caller, asked: MultiMapping[str]
) -> bytes:
    decision = await view.decide()
    if report.shown is not None:
        view.decision = _as_shown(decision, report.shown, view.rules)
        return _NO_BLOCK
    if decision.links and report.asks_secret and view.page.is_unread:
        decision = view.decision = Decision(Reason.NOT_PUBLIC)
    if decision.reason:
        return _NO_BLOCK
    page = PageInfo(caller.origin, (), False, decision.language, saves_data=saves_data(asked))
    declared = NOTHING_DECLARED.with_viewport(report.viewport.encode())
    block = view.rules.blocks.render(decision.links, page, declared, scripted=True)
    return _described(block, view.rules.settings.placement)


def _as_shown(decision: Decision, hrefs: tuple[str, ...], rules: Rules) -> Decision:
    """The record is of the block that the visitor has, which may be an earlier one."""
    named = dict.fromkeys(rules.canonical(rules.site.page(href)) for href in hrefs[:MOST_SHOWN])
    pages = tuple(page for page in named if page in decision.pages or rules.entry(page))
    if pages == decision.pages or decision.reason is Reason.HOLDOUT:
        return decision
    return Decision(pages=pages, pinned=tuple(one for one in decision.pinned if one in pages))


@lru_cache(_CACHED_ANSWERS)
def _described(block: bytes, placement: str) -> bytes:
    """The block as a tree, because a page with Trusted Types forbids the script to parse HTML."""
    text = block.decode()
    # The parser puts names in lower case, and SVG's are case-sensitive, as viewBox is.
    spellings = {name.lower(): name for name in _MIXED_CASE.findall(text)}
    tree = _tree(html.fragment_fromstring(text), spellings) if text else None
    return json.dumps({"block": tree, "placement": placement}, separators=(",", ":")).encode()


def _tree(node: html.HtmlElement, spellings: Mapping[str, str]) -> object:
    children: list[object] = [node.text]
    for child in node:
        children += _tree(child, spellings) if isinstance(child.tag, str) else None, child.tail
    attributes = {spellings.get(name, name): value for name, value in node.items()}
    return [spellings.get(str(node.tag), node.tag), attributes, [*filter(None, children)]]
