"""What is served under the script's path: a few files, and answers to the script's reports."""

import gzip
import json
import logging
import re
from functools import lru_cache
from typing import NamedTuple

from aiohttp import web
from multidict import CIMultiDict
from selectolax.lexbor import LexborHTMLParser, LexborNode

from minpath.models.purposes import Purpose
from minpath.proxy.delivery.replies import is_unread
from minpath.proxy.delivery.script_reports import Refused, Report, read_report
from minpath.proxy.editing.codings import coding_for
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.decision import Decision, Outcome
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.shortcuts.service import ShortcutService
from minpath.proxy.shortcuts.view import View, faults_logged
from minpath.proxy.splicing import prefetch
from minpath.proxy.splicing.block import PageInfo
from minpath.proxy.splicing.scanner import Spot, scaling
from minpath.proxy.splicing.script import script
from minpath.proxy.splicing.sheet import sheet_named

_SCRIPT_NAME = re.compile(r"minpath(\.[0-9a-f]+)?\.js")
_NO_BLOCK = b'{"block":null}'
_CACHED_ANSWERS = 1024
_CACHED_FILES = 16

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    status: int
    headers: CIMultiDict[str]
    body: bytes


async def answer(
    service: ShortcutService, name: str, request: web.BaseRequest, caller: Caller
) -> Answer:
    """`name` is what follows the script's path in the URL."""
    try:
        if _SCRIPT_NAME.fullmatch(name):
            return _file(request, "text/javascript", script().body, name == script().name)
        if sheet := sheet_named(name):
            return _file(request, "text/css", sheet.text.encode(), name == sheet.name)
        if name == prefetch.NAME:
            _only_read(request)
            return _answer(200, prefetch.CONTENT_TYPE, prefetch.RULES, "public, max-age=86400")
        if name != "view":
            raise Refused(404, "minpath serves nothing here.")
        report = await read_report(request, caller.host)
    except Refused as refusal:
        refused = _answer(refusal.status, "text/plain", f"{refusal}\n".encode())
        if refusal.status == 405:
            refused.headers["Allow"] = "POST" if name == "view" else "GET, HEAD"
        return refused
    view = None
    with faults_logged("Reading a report"):
        purpose = _purpose_of(report, service.rules, caller.host)
        view = service.view(purpose, caller, report.page, report.referer, request.headers)
    if view is None:
        return _answer(200, "application/json", _NO_BLOCK)
    return await _deliver(view, report, caller, prefetch.saves_data(request.headers))


def _answer(status: int, kind: str, body: bytes, caching: str = "no-store") -> Answer:
    headers = {"Content-Type": kind, "Cache-Control": caching, "X-Content-Type-Options": "nosniff"}
    return Answer(status, CIMultiDict(headers), body)


def _only_read(request: web.BaseRequest) -> None:
    if request.method not in ("GET", "HEAD"):
        raise Refused(405, "Send a GET.")


def _file(request: web.BaseRequest, kind: str, body: bytes, current: bool) -> Answer:
    """Any other version gets the current one, since cached pages outlive an upgrade."""
    _only_read(request)
    lifetime = "max-age=31536000, immutable" if current else "max-age=3600"
    zipped = coding_for(request.headers.get("Accept-Encoding", ""), "gzip", True) == "gzip"
    sent = _zipped(body) if zipped else body
    found = _answer(200, f"{kind}; charset=utf-8", sent, f"public, {lifetime}")
    found.headers["Vary"] = "Accept-Encoding"
    if zipped:
        found.headers["Content-Encoding"] = "gzip"
    return found


@lru_cache(_CACHED_FILES)
def _zipped(body: bytes) -> bytes:
    return gzip.compress(body, mtime=0)


def _purpose_of(report: Report, rules: Rules, host: str) -> Purpose:
    if report.event == "hide":
        return Purpose.HIDE
    page, referer = rules.site.page(report.page), rules.site.referer(report.referer, host)
    # A form that leads back to its own page, or a link to another of its URLs, is no refresh.
    stayed = report.event == "view" and rules.canonical(page) == rules.canonical(referer)
    return Purpose.BACK if stayed or report.event == "back" else Purpose.VIEW


async def _deliver(view: View, report: Report, caller: Caller, saves_data: bool) -> Answer:
    body, outcome = _NO_BLOCK, Outcome()
    try:
        shown = report.status == 200 and report.event != "hide"
        choice, reason = await view.decide() if shown else Decision(reason=Reason.STATUS)
        if reason is None and report.asks_secret and is_unread(view.rules, view.arrival.page):
            choice, reason = Decision(reason=Reason.NOT_PUBLIC)
        if reason is None:
            origin = f"{caller.scheme}://{caller.host}"
            page = PageInfo(origin, (), False, choice.language, saves_data=saves_data)
            spot = Spot(0, (), False, *scaling(report.viewport.lower().encode()))
            block = view.rules.blocks.render(choice.links, page, spot, scripted=True)
            body = _described(block, view.rules.settings.placement)
        outcome = Outcome(reason, choice.pages, cookie_sent=bool(view.tracking.new_identity))
    except Exception:
        log.exception("Answering the script failed.")
        outcome = Outcome(Reason.ERROR, cookie_sent=bool(view.tracking.new_identity))
    finally:
        view.record(report.status, outcome)
    found = _answer(200, "application/json", body)
    secure = caller.scheme == "https"
    if cookie := view.rules.set_cookie(view.arrival, view.tracking.new_identity, secure):
        found.headers["Set-Cookie"] = cookie
    return found


@lru_cache(_CACHED_ANSWERS)
def _described(block: bytes, placement: str) -> bytes:
    """The block as a tree, because a page with Trusted Types forbids the script to parse HTML."""
    root = LexborHTMLParser(b"<body>" + block).css_first("#minpath")
    described = {"block": _tree(root) if root else None, "placement": placement}
    return json.dumps(described, separators=(",", ":")).encode()


def _tree(node: LexborNode) -> object:
    if node.tag == "-text":
        return node.text_content
    attributes = {name: value or "" for name, value in node.attributes.items()}
    children = [_tree(child) for child in node.iter(include_text=True) if child.tag != "-comment"]
    return [node.tag, attributes, children]
