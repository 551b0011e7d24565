"""The newspaper as real frameworks show it, and one walk that must come out alike on all."""

import json
from html import escape
from pathlib import Path

from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, LINKS, page_reply
from tests.support.peers import eventually, response
from tests.support.programs import missing

_PACKAGES = Path(__file__).parents[2] / "node_modules"
_SCRIPTS = {
    "react": {
        "/react.js": _PACKAGES / "react/umd/react.production.min.js",
        "/react-dom.js": _PACKAGES / "react-dom/umd/react-dom.production.min.js",
        "/app.js": Path(__file__).with_name("react_app.js"),
    },
    "turbo": {"/turbo.js": _PACKAGES / "@hotwired/turbo/dist/turbo.es2017-umd.js"},
    "htmx": {"/htmx.js": _PACKAGES / "htmx.org/dist/htmx.min.js"},
    "none": {},
}
WEATHER = "/news/local/weather"
# What the visitor does, the page that they then see, and the journal's word for it.
WALK = [
    ("open", "/", "view"),
    ("link", "/sport", "view"),
    ("link", "/sport/tennis", "view"),
    ("back", "/sport", "back"),
    ("back", "/", "back"),
    ("link", "/news", "view"),
    ("reload", "/news", "refresh"),
    ("shortcut", WEATHER, "view"),
    ("back", "/news", "back"),
]
# True in a page once its router has started.
READY = {"react": "window.hydrated", "turbo": "!!window.Turbo", "htmx": "!!window.htmx"}
_BLOCK = """[...document.querySelectorAll('#minpath')]
    .flatMap(block => [...(block.shadowRoot ?? block).querySelectorAll('a')])
    .map(a => a.getAttribute('href'))"""


def app_routes(framework, head="", headers=()):
    routes = {}
    for target, path in _SCRIPTS[framework].items():
        if not path.exists():
            missing(framework, "npm install")
        routes[target] = response(path.read_bytes(), headers={"Content-Type": "text/javascript"})
    scripts = "".join(f'<script src="{src}" defer=""></script>' for src in _SCRIPTS[framework])
    body = '<body hx-boost="true">' if framework == "htmx" else "<body>"
    for page, links in LINKS.items():
        anchors = "".join(f'<p><a href="{link}">{link}</a></p>' for link in links)
        routes[page] = page_reply(
            f'<!doctype html><html data-site="{escape(json.dumps({"links": LINKS}))}"><head>'
            '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
            f"{scripts}{head}</head>{body}<nav></nav><main><h1>{page}</h1>{anchors}<input></main>"
            "</body></html>".encode(),
            headers=headers,
        )
    return routes


async def block_becomes(browser, shortcuts):
    async def is_so():
        return await browser.evaluate(_BLOCK) == list(shortcuts)

    await eventually(is_so)


async def take(browser, url, action, page, ready="true"):
    """One move of the walk. `ready` is true in the page once its router has started."""
    if action == "open":
        await browser.open(url + page)
    elif action in ("link", "shortcut"):
        await browser.click(f'{"main" if action == "link" else "#minpath"} a[href="{page}"]')
    else:
        await getattr(browser, action)()
    heading = "document.querySelector('h1')?.firstChild.data.trim()"
    arrived = f"document.readyState == 'complete' && {heading} == '{page}' && {ready}"
    await eventually(lambda: browser.evaluate(arrived))


async def walk(browser, url, journal, ready="true"):
    """After each move, the journal has one more line and the block holds what that line offers."""
    for count, (action, page, _) in enumerate(WALK, 1):
        await take(browser, url, action, page, ready)
        await block_becomes(browser, (await journal(count))[count - 1]["offered"])
        if action == "link" and ready != "true":
            assert await browser.evaluate("window.stayed"), "the router did not take the link"
        await browser.evaluate("window.stayed = true")
    records = await journal(len(WALK))
    assert [(r["page"], r["event"], r["taken"]) for r in records] == [
        (page, event, action == "shortcut") for action, page, event in WALK
    ]
    assert len({record["visitor"] for record in records}) == 1
    offered = [record["offered"] for record in records]
    assert offered[:3] == [FRONT_PAGE_SHORTCUTS, ["/sport/tennis/scores"], []]
    assert offered[5:8] == [[WEATHER], [WEATHER], []]
    assert offered[8] in ([], [WEATHER])  # a block that comes back with its page stays
