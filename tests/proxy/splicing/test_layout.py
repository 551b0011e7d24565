"""The block in Chromium, at the size of a phone."""

import pytest
from aiohttp import web

from minpath.proxy.splicing.block import Link
from tests.support.browsers import PHONE_SCREEN
from tests.support.splicing import (
    LINKS,
    PAGE,
    moved_sideways,
    reachable_controls,
    tappable_links,
    with_block,
)

VIEWPORT = '<meta name="viewport" content="width=device-width, initial-scale=1">'
BODY = """<header><button>Menu</button></header>
<main><a href="/first">First</a><p style="height:1500px">Text</p></main>
<footer><a href="/last">Last</a></footer>"""
THEMES = {
    "fixed header": "header{position:fixed;inset:0 0 auto;height:99px;z-index:9999}"
    "main{padding-top:99px}",
    "flex row": "body{display:flex;gap:9px;justify-content:space-between}",
    "flex column": "body{display:flex;flex-direction:column;min-height:100vh}",
    "grid": "body{display:grid;grid-template-columns:1fr 2fr}",
    "right to left": "html{direction:rtl}",
    "rules for any nav": "nav{display:none;width:50px}a{float:left;font-size:40px}div{margin:5em}",
    "wider than the screen": "main{width:700px}",
}


def themed(css="", head=VIEWPORT):
    return f"<!doctype html><head>{head}<style>{css}</style></head><body>{BODY}</body>".encode()


@pytest.fixture
def show(chromium, aiohttp_server):
    """Serve a page at every path, and open it."""

    async def show(html, headers=(), **screen):
        async def answer(request):
            return web.Response(body=html, headers={"Content-Type": "text/html", **dict(headers)})

        app = web.Application()
        app.router.add_get("/{path:.*}", answer)
        server = await aiohttp_server(app)
        tab = await chromium.new_page(**PHONE_SCREEN | screen)
        await tab.add_init_script(
            "violations = []; addEventListener('securitypolicyviolation', e => violations.push(1))"
        )
        await tab.goto(str(server.make_url("/")))
        return tab

    return show


async def style(tab, selector, name):
    return await tab.eval_on_selector(selector, f"element => getComputedStyle(element).{name}")


@pytest.mark.parametrize("css", THEMES.values(), ids=THEMES)
async def test_the_bar_can_be_tapped_at_once_and_disturbs_nothing(show, css):
    tab = await show(with_block(themed(css)))
    assert await tappable_links(tab) == 3
    assert await moved_sideways(tab) == 0
    assert await reachable_controls(tab) == {0, 1, 2}


@pytest.mark.parametrize(("count", "share"), [(1, 0.12), (3, 0.12), (10, 0.34)])
async def test_links_are_large_and_the_bar_is_small(show, count, share):
    links = tuple(
        Link(f"/{n}", "Donaudampfschifffahrtsgesellschaft " * n + "A") for n in range(count)
    )
    tab = await show(with_block(themed(), links))
    assert await tappable_links(tab) == count
    for link in await tab.locator("#minpath a").all():
        box = await link.bounding_box()
        assert min(box["width"], box["height"]) >= 48
    assert (await tab.locator("#minpath").bounding_box())["height"] < share * 720
    assert await reachable_controls(tab) == {0, 1, 2}


async def test_links_stay_large_on_a_page_that_the_phone_shrinks(show):
    tab = await show(with_block(themed(head="")))
    scale = await tab.evaluate("visualViewport.scale")
    assert scale < 0.5
    assert await tappable_links(tab) == 3
    assert (await tab.locator("#minpath a").first.bounding_box())["height"] * scale >= 48


async def test_the_bar_is_at_the_foot_of_a_wide_page_that_the_phone_zooms_out_of(show):
    head = '<meta name="viewport" content="width=device-width">'
    tab = await show(with_block(themed("body{margin:0}main{width:780px}", head)))
    box = await tab.locator("#minpath").bounding_box()
    assert await tab.evaluate("visualViewport.scale") == 0.5
    assert (box["width"], box["y"] + box["height"]) == pytest.approx((2 * 390, 2 * 720), abs=1)


async def test_the_bar_closes_without_script_to_uncover_the_sites_own(show):
    tab = await show(with_block(themed("footer{position:fixed;bottom:0}")))
    assert await reachable_controls(tab) == {0, 1}
    await tab.tap("#minpath summary")
    assert await reachable_controls(tab) == {0, 1, 2}


async def test_a_consent_banner_comes_before_the_bar(show):
    tab = await show(with_block(themed("footer{position:fixed;bottom:0;z-index:9999}")))
    assert await reachable_controls(tab) == {0, 1, 2}


async def test_a_dark_theme_does_not_change_its_colours(show):
    css = ":root{color-scheme:dark}nav{background:#fff}a,summary{color:#223}"
    tab = await show(with_block(themed(css)), color_scheme="dark")
    assert await style(tab, "#minpath", "backgroundColor") == "rgb(34, 34, 51)"
    assert await style(tab, "#minpath a", "color") == "rgb(153, 204, 255)"
    assert await style(tab, "#minpath summary", "color") == "rgb(255, 255, 255)"


async def test_at_the_top_it_takes_a_row_of_a_grid(show):
    tab = await show(with_block(themed(THEMES["grid"]), placement="top"))
    assert await tappable_links(tab) == 3
    assert await moved_sideways(tab) == 0


@pytest.mark.parametrize("where", ["header", "meta"])
@pytest.mark.parametrize(
    ("policy", "position", "padding"),
    [
        ("default-src 'none'", "static", "0px"),
        ("style-src 'unsafe-inline' 'nonce-a+b/c='", "fixed", "0px"),
        ("style-src 'self'; style-src-attr 'unsafe-inline'", "static", "14px 0px"),
    ],
)
async def test_no_policy_is_violated(show, where, policy, position, padding):
    headers = {"Content-Security-Policy": policy} if where == "header" else {}
    meta = "" if headers else f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    html = f"<!doctype html>{VIEWPORT}{meta}<body><p>Text".encode()
    page = PAGE._replace(policies=tuple(headers.values()))
    tab = await show(with_block(html, page=page), headers)
    assert await tappable_links(tab) == 3
    assert await style(tab, "#minpath", "position") == position
    assert await style(tab, "#minpath a", "padding") == padding
    assert await tab.evaluate("violations") == []


async def test_a_violation_would_be_seen(show):
    tab = await show(with_block(b"<body>"), {"Content-Security-Policy": "default-src 'none'"})
    await tab.wait_for_function("() => violations.length")


async def test_links_resolve_to_this_site_under_a_foreign_base(show):
    html = themed(head='<base href="https://cdn.example/">')
    tab = await show(with_block(html, (Link("/a", "A"), Link("//b/c", "B"))))
    hrefs = await tab.eval_on_selector_all("#minpath a", "links => links.map(a => a.href)")
    assert hrefs == ["https://example.com/a", "https://example.com//b/c"]


async def test_a_tap_follows_the_link_in_xhtml_too(show):
    html = b'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>Text</p></body></html>'
    tab = await show(
        with_block(html, page=PAGE._replace(xhtml=True)), {"Content-Type": "application/xhtml+xml"}
    )
    await tab.get_by_role("navigation", name="Shortcuts").get_by_text(LINKS[2].label).tap()
    await tab.wait_for_url(lambda url: url.endswith(LINKS[2].href))
