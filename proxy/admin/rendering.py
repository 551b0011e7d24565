"""The admin port's replies, and the words that all of its pages share."""

import asyncio
import json
import re
import time
from datetime import UTC, date, datetime
from functools import partial
from urllib.parse import urlencode

from aiohttp import web

from minpath.models.offers.policy import Policy, trend_for
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.upkeep.index import title_of
from minpath.proxy.views.service import ShortcutService
from minpath.reports.wording import counted, percent, readable
from minpath.templates import environment

PRIVATE = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
}
PERIODS = {"1": "Today", "7": "7 days", "30": "30 days", "all": "All"}
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'self'; "
    "connect-src 'self'; form-action 'self'"
)
# Words of the docs and the settings, which a page explains wherever one of them turns up.
_TERMS = {
    r"trails?": "A trail is one visitor's path through the site, from link to link.",
    r"holdout|held out": "The holdout is the visitors who get no shortcuts, for comparison.",
    r"models?": "The model is what minpath has learned from visits.",
    r"crawl": "The crawl is minpath reading your public pages.",
    r"strangers?": "A stranger is a visitor who is not logged in.",
    r"origin": "The origin is your site's own server.",
    r"journal": "The journal is minpath's record of visits.",
    r"95% interval": "The true figure very likely lies within the 95% interval.",
}


def as_json(value: object) -> web.Response:
    return web.json_response(text=json.dumps(value, indent=2) + "\n", headers=PRIVATE)


async def as_page(
    name: str, request: web.Request, service: ShortcutService, /, **values: object
) -> web.Response:
    html = await render(name, request, service, **values)
    headers = PRIVATE | {"Content-Security-Policy": _POLICY}
    return web.Response(body=html, content_type="text/html", charset="utf-8", headers=headers)


async def render(
    name: str, request: web.Request, service: ShortcutService, /, **values: object
) -> bytes:
    """`templates/admin/NAME.html`. `link` there is this page's URL, with some of its query new."""
    rules, policy = service.rules, service.policy
    query = {key: value for key, value in request.query.items() if key != "done"}
    done = request.query.get("done", "")
    shared = {
        "settings": rules.settings,
        "periods": PERIODS,
        "home": rules.site.path,
        "site_name": next(iter(rules.site.hosts), ""),
        "link": partial(_link, request.path[1:] or "./", query),
        "name_of": partial(name_of, rules, policy),
        "trending": trending(rules, policy),
        "done": next((choice for choice in rules.editors if choice.id == done), None),
        "undone": done == "undone",
        **{one.__name__: one for one in (counted, percent, readable, when, ago, day, terms_in)},
    }
    template = environment.get_template(f"admin/{name}.html")
    return (await asyncio.to_thread(template.render, shared | values)).encode(errors="replace")


def _link(path: str, query: dict[str, str], /, **changes: object) -> str:
    kept = {name: value for name, value in (query | changes).items() if value}
    return f"{path}?{urlencode(kept)}" if kept else path


def name_of(rules: Rules, policy: Policy, page: str) -> str:
    """A page's label, as far as it is known. A pin that the crawl never saw has its check's."""
    page = rules.canonical(page)
    check = policy.checks.get(page) if policy.checks else None
    return title_of(rules.model, page, policy) or (check.label if check else readable(page))


def trending(rules: Rules, policy: Policy) -> list[dict[str, object]]:
    """Each trend, with its label and any objection to offering it."""
    return [
        {name: value for name, value in trend._asdict().items() if name not in ("until", "routes")}
        | {"label": name_of(rules, policy, page)}
        | {"objection": trend_for(rules.model, page, policy).objection}
        for page, trend in rules.trends.items()
    ]


def terms_in(text: str) -> str:
    return " ".join(said for term, said in _TERMS.items() if re.search(rf"(?i)\b({term})\b", text))


def when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"


def ago(moment: float) -> str:
    for unit, seconds in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if (count := int((time.time() - moment) // seconds)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"


def day(iso: str | date, year: bool = False) -> str:
    parsed = date.fromisoformat(str(iso))
    return f"{parsed.day} {parsed:%b}" + f" {parsed.year}" * year
