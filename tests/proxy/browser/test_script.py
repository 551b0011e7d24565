"""The script in real browsers, on sites as they are built today."""

import asyncio
import json

import pytest

from tests.support.apps import READY, app_routes, block_becomes, take, walk
from tests.support.drivers import Chromium, firefox, launched_chromium, webkit
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, html, page_reply
from tests.support.peers import eventually
from tests.support.programs import free_port, nginx
from tests.support.screens import style

SCORES = "/sport/tennis/scores"
IS_A_BAR = "() => getComputedStyle(document.querySelector('#minpath') ?? document.body).position"
IS_A_BAR += " != 'static'"


@pytest.fixture
async def phone(chromium):
    return await Chromium.start(chromium)


@pytest.fixture
def site(origin, serve):
    """Gives the proxy before a framework's site, and its URL."""

    async def start(framework, head="", headers=(), **settings):
        origin.routes.update(app_routes(framework, head, headers))
        served = await serve(**settings)
        return served, f"http://127.0.0.1:{served.port}"

    return start


async def told(served, lines):
    return [(record["event"], record["page"]) for record in await served.journal(lines)]


@pytest.mark.parametrize("delivery", ["inline", "script"])
@pytest.mark.parametrize("framework", READY)
async def test_a_walk_in_chromium(phone, site, framework, delivery):
    served, url = await site(framework, delivery=delivery)
    await walk(phone, url, served.journal, READY[framework])
    assert phone.problems == []


@pytest.mark.parametrize("engine", [firefox, webkit])
async def test_a_walk_in_other_engines(site, engine, tmp_path):
    served, url = await site("turbo")
    async with engine(tmp_path) as browser:
        await walk(browser, url, served.journal, READY["turbo"])


@pytest.mark.parametrize("delivery", ["inline", "script", "plain"])
async def test_react_keeps_what_was_typed_before_it_hydrated(phone, site, delivery):
    _, url = await site("react", delivery=delivery)
    typed = asyncio.Event()

    async def late(route):
        await typed.wait()
        await route.continue_()

    await phone.tab.route("**/app.js", late)
    await phone.tab.goto(url, wait_until="commit")
    await phone.tab.fill("input", "tennis")
    await block_becomes(phone, FRONT_PAGE_SHORTCUTS)
    typed.set()
    await phone.tab.wait_for_function("window.hydrated")
    assert await phone.evaluate("document.activeElement.value") == "tennis"
    await block_becomes(phone, FRONT_PAGE_SHORTCUTS)
    assert phone.problems == []


async def test_a_search_box_an_anchor_and_a_redirect_invent_no_views(phone, site):
    served, url = await site("none")
    await phone.open(url)
    await phone.tab.wait_for_function(IS_A_BAR)
    await phone.evaluate("history.replaceState(null, '', '?q=te'); location.hash = 'top'")
    await block_becomes(phone, FRONT_PAGE_SHORTCUTS)
    await phone.evaluate("history.pushState(0, '', '/old'); history.replaceState(0, '', '/sport')")
    await block_becomes(phone, [SCORES])
    assert await told(served, 2) == [("view", "/"), ("view", "/sport")]


async def test_a_page_from_the_back_forward_cache_is_reported_as_back(site):
    served, url = await site("none")
    async with launched_chromium(back_forward_cache=True) as chromium:
        phone = await Chromium.start(chromium)
        await phone.open(url)
        await phone.evaluate("window.kept = true")
        await take(phone, url, "shortcut", SCORES)
        await phone.back()
        assert await told(served, 3) == [("view", "/"), ("view", SCORES), ("back", "/")]
        assert await eventually(lambda: phone.evaluate("window.kept"))


async def test_back_to_a_page_that_a_router_fetched(phone, site):
    """The browser's cache holds the router's copy of it, which has no script."""
    served, url = await site("htmx", headers={"Cache-Control": "max-age=600"})
    await take(phone, url, "open", "/", READY["htmx"])
    await take(phone, url, "link", "/news")
    await served.journal(2)
    await phone.open(url + "/games")
    await take(phone, url, "back", "/news")
    await block_becomes(phone, ["/news/local/weather"])


async def test_putting_the_block_away_is_recorded(phone, site):
    served, url = await site("none")
    await phone.open(url)
    await phone.tab.wait_for_function(IS_A_BAR)
    await phone.click("#minpath button")
    assert await told(served, 2) == [("view", "/"), ("hide", "/")]


@pytest.mark.parametrize("kind", ["prefetch", "prerender"])
async def test_a_page_fetched_ahead_counts_when_it_is_shown(origin, phone, site, kind):
    rules = json.dumps({kind: [{"urls": ["/sport", "/news"]}]})
    served, url = await site("none", f'<script type="speculationrules">{rules}</script>')
    await phone.open(url)
    await eventually(lambda: origin.requests_for("/sport") and origin.requests_for("/news"))
    await take(phone, url, "link", "/sport")
    await served.journal(2)
    await take(phone, url, "shortcut", SCORES)
    assert await told(served, 3) == [("view", "/"), ("view", "/sport"), ("view", SCORES)]
    assert (await served.journal(3))[2]["taken"]
    assert "prefetch" in origin.requests_for("/sport")[0].headers["Sec-Purpose"]


@pytest.mark.parametrize("failure", [{"status": 502, "body": "Down"}, {"body": "<html>"}, None])
async def test_a_failing_endpoint_harms_nothing_and_leaves_no_stale_block(phone, site, failure):
    _, url = await site("react")
    await phone.tab.route("**/view", lambda route: failure and route.fulfill(**failure))
    await take(phone, url, "open", "/", READY["react"])
    await block_becomes(phone, FRONT_PAGE_SHORTCUTS)
    await take(phone, url, "link", "/sport")
    await block_becomes(phone, [])
    await take(phone, url, "link", "/sport/tennis")
    assert [problem for problem in phone.problems if "502" not in problem] == []


async def test_without_scripts_the_block_is_a_row_that_works(chromium, site):
    phone = await Chromium.start(chromium, java_script_enabled=False)
    served, url = await site("none")
    await phone.open(url)
    assert await style(phone.tab, "#minpath-row", "display") == "flex"
    await phone.click("#minpath a")
    assert await told(served, 2) == [("view", "/"), ("view", SCORES)]


@pytest.mark.parametrize("delivery", ["inline", "script"])
@pytest.mark.parametrize(
    "policy",
    [
        "default-src 'self'; img-src data:",
        "script-src 'nonce-a' 'strict-dynamic'; style-src 'none'; "
        "require-trusted-types-for 'script'",
    ],
)
async def test_a_strict_policy_gets_a_styled_block(phone, site, policy, delivery):
    _, url = await site("none", headers={"Content-Security-Policy": policy}, delivery=delivery)
    await phone.open(url)
    await eventually(lambda: phone.evaluate(IS_A_BAR))
    await phone.evaluate("history.pushState(null, '', '/sport')")
    await block_becomes(phone, [SCORES])
    assert await phone.evaluate(IS_A_BAR)
    assert phone.problems == []


@pytest.mark.parametrize("delivery", ["inline", "script"])
@pytest.mark.parametrize("placement", ["bottom", "top", "marker"])
async def test_an_operators_template_and_placement(
    origin, phone, site, tmp_path, delivery, placement
):
    (tmp_path / "own.html").write_text(
        '<div id="minpath"><style>#minpath a{order:7}</style><svg viewBox="0 0 9 9"></svg>'
        '{% for link in links %}<a href="{{ link.href }}">&lt;{{ link.label }}</a>{% endfor %}'
        "</div>"
    )
    _, url = await site(
        "none", delivery=delivery, placement=placement, template=tmp_path / "own.html"
    )
    origin.routes["/"] = origin.routes["/"].replace(b"<nav></nav><main>", b"<p><!--minpath-->")
    await phone.open(url)
    await block_becomes(phone, FRONT_PAGE_SHORTCUTS)
    await phone.evaluate("history.pushState(null, '', '/sport')")
    await block_becomes(phone, [SCORES])
    neighbour = {"bottom": "nextSibling", "top": "previousSibling"}.get(placement)
    assert await phone.evaluate(f"""[
        minpath.innerText, getComputedStyle(minpath.lastChild).order,
        minpath.firstChild.viewBox.baseVal.width,
        {f"!minpath.{neighbour}" if neighbour else "minpath.previousSibling.data == 'minpath'"},
    ]""") == ["<Scores", "7", 9, True]


async def test_held_out_browsers_are_seen_as_often_as_the_others(phone, site):
    dated = {"Last-Modified": "Thu, 01 Jan 2015 00:00:00 GMT"}
    served, url = await site("none", headers=dated, holdout=1)
    pages = ["/", "/sport", "/", "/sport"]
    for page in pages:
        await phone.open(url + page)
    assert await told(served, 4) == [("view", page) for page in pages]


CACHE = """proxy_cache_path cache keys_zone=pages:1m;
server {{ listen 127.0.0.1:{port}; location / {{
  proxy_pass http://127.0.0.1:{minpath}; proxy_set_header Host $http_host; proxy_cache pages;
}} }}"""
# No proxy in the pages' path: the site writes the tag.
BESIDE = """server {{ listen 127.0.0.1:{port};
  location / {{ proxy_pass http://127.0.0.1:{origin}; }}
  location /_minpath/ {{ proxy_pass http://127.0.0.1:{minpath}; proxy_set_header Host $http_host; }}
}}"""


async def test_a_cache_serves_the_page_and_each_visitor_has_their_own_block(
    origin, chromium, site, tmp_path
):
    public = {"Cache-Control": "public, max-age=600"}
    served, _ = await site("none", headers=public, delivery="script", site=origin.url)
    url = f"http://127.0.0.1:{(port := free_port())}"
    with nginx(tmp_path, CACHE.format(port=port, minpath=served.port), port):
        first, second = await Chromium.start(chromium), await Chromium.start(chromium)
        await first.open(url + SCORES)
        await served.journal(1)
        await first.open(url, referer=url + SCORES)
        await block_becomes(first, ["/news/local/weather", "/sport/tennis", "/news/local"])
        await second.open(url)
        await block_becomes(second, FRONT_PAGE_SHORTCUTS)
    assert len(origin.requests_for("/")) == 1
    one, also_one, two = [record["visitor"] for record in await served.journal(3)]
    assert one == also_one != two


async def test_a_site_that_writes_the_tag_itself(origin, phone, site, tmp_path):
    tag = '<script async src="/_minpath/minpath.js"></script>'
    served, _ = await site("none", tag, delivery="script", site=origin.url)
    port = free_port()
    with nginx(tmp_path, BESIDE.format(port=port, minpath=served.port, origin=origin.port), port):
        await walk(phone, f"http://127.0.0.1:{port}", served.journal)
    assert phone.problems == []


async def test_no_page_of_the_visit_is_offered_again(phone, site):
    _, url = await site("none")
    await take(phone, url, "open", "/")
    await take(phone, url, "shortcut", SCORES)
    await take(phone, url, "back", "/")
    await take(phone, url, "link", "/sport")
    await block_becomes(phone, [])


async def test_a_new_page_that_asks_for_a_password_gets_no_block(origin, phone, site):
    served, url = await site("none", delivery="script")
    for name, kind in [("search", b"text"), ("secret", b"password")]:
        body = html("/sport").replace(b"<button>", b"<input type=%b><button>" % kind)
        origin.routes[f"/sport/{name}"] = page_reply(body)
    await phone.open(url + "/sport/search")
    await served.journal(1)
    await phone.open(url + "/sport/secret")
    assert [bool(record["offered"]) for record in await served.journal(2)] == [True, False]
