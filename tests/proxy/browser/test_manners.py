"""The row at the foot of the screen is never in the way."""

import time

import pytest
from playwright.async_api import expect

from minpath.proxy.editing.block import Link
from tests.support.drivers import webkit
from tests.support.peers import eventually
from tests.support.screens import (
    ROW,
    VIEWPORT,
    links_become,
    page_app,
    reachable_controls,
    scroll_to_row,
    tappable_links,
    themed,
)
from tests.support.splicing import with_block

LINKS = (Link("/a", "Bin days"), Link("/b", "Ferry times"), Link("/c", "Term dates"))
BAR = '<nav style="position:fixed;inset:auto 0 0;height:50px"><a href="/home">Home</a></nav>'
BANNER = """<div id="it" style="position:fixed;inset:auto 0 0;padding-top:200px;z-index:999">
<button>Accept</button></div>"""
OVERLAYS = {
    "banner": BANNER,
    "drawer": '<div id="it" style="position:fixed;inset:0 20% 0 0"><a href="/">A</a></div>',
    "menu": '<ul id="it" style="position:absolute;inset:40px 0 auto;height:700px;z-index:99"></ul>',
    "frame": '<iframe id="it" style="position:fixed;bottom:0;width:95%;height:300px"></iframe>',
    "dialog": '<dialog id="it">Sure?</dialog><img src="" onerror="it.showModal()">',
    **{
        f"{mode} shadow root": f"""<div id="it"></div><img src="" onerror='
        it.attachShadow({{mode: "{mode}"}}).innerHTML = `{BANNER}`'>"""
        for mode in ("open", "closed")
    },
}
FOOT = f"visualViewport.offsetTop + visualViewport.height - {ROW}.getBoundingClientRect().bottom"


def page(css="", more="", head=VIEWPORT, scripted=True):
    return with_block(themed(css, more, head), LINKS, scripted=scripted)


async def foot_becomes(tab, height):
    await tab.wait_for_function(f"Math.abs({FOOT} - {height}) < 1")


async def test_it_sits_above_the_sites_own_bar(show):
    for bar in (BAR, BAR.replace("fixed", "sticky")):
        tab = await show(page("body{margin:0}", bar))
        await foot_becomes(tab, 50)
        assert await tappable_links(tab) == 3
        assert await reachable_controls(tab) == {0, 1, 2, 3}


async def test_it_stands_beside_a_floating_button(show):
    chat = '<button style="position:fixed;right:12px;bottom:12px;width:48px;height:48px"></button>'
    tab = await show(page(more=chat))
    await foot_becomes(tab, 0)
    await links_become(tab, 3)
    assert await reachable_controls(tab) == {0, 1, 2, 3}


async def test_it_gives_way_to_what_appears_later_and_returns_after(show):
    tab = await show(page())
    for overlay in OVERLAYS.values():
        await links_become(tab, 3)
        await tab.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", overlay)
        await links_become(tab, 0)
        await expect(tab.locator("#minpath-row")).to_have_css("opacity", "0")
        await tab.evaluate("it.remove()")


async def test_it_stays_for_what_takes_no_taps(show):
    more = '<div style="position:fixed;inset:0;pointer-events:none"></div>'
    more += '<div style="position:fixed;inset:0;z-index:-1"></div>'
    tab = await show(page(more=more))
    assert await tappable_links(tab) == 3


@pytest.mark.parametrize("shell", ["height:100vh;overflow:hidden", "position:fixed;inset:0"])
async def test_on_an_application_that_scrolls_in_a_pane(show, shell):
    css = f"body{{margin:0;display:flex;flex-direction:column;{shell}}}main{{overflow:auto}}"
    css += "footer a{display:block;height:50px}"
    tab = await show(page(css).replace(b"</main>", b'<a href="/end">End</a></main>'))
    await foot_becomes(tab, 50)
    await links_become(tab, 3)
    assert await reachable_controls(tab) == {0, 1, 2, 3}


@pytest.mark.parametrize("scripted", [True, False])
async def test_on_a_page_that_is_all_positioned(show, scripted):
    """As the Read the Docs theme is."""
    css = "html,body{height:100%;margin:0;overflow-x:hidden}#all{position:absolute;inset:0}"
    html = (
        themed(css)
        .replace(b"<body>", b'<body><div id="all">')
        .replace(b"</body>", b"</div></body>")
    )
    tab = await show(with_block(html, LINKS, scripted=scripted))
    assert await reachable_controls(tab) == {0, 1, 2}


async def test_it_slips_away_while_the_visitor_reads_on(show):
    tab = await show(page())
    for to, links in [(300, 0), (500, 0), (450, 3), (600, 0), (9999, 3)]:
        # Two scrolls within one frame would reach the script as one.
        await tab.evaluate(f"new Promise(ok => {{ onscroll = () => ok(); scrollTo(0, {to}) }})")
        await links_become(tab, links)
    last, row = [await tab.locator(name).bounding_box() for name in ("footer", "#minpath-row")]
    assert last["y"] + last["height"] <= row["y"]


@pytest.mark.parametrize("css", ["body{filter:invert(1)}", "html{will-change:transform}"])
async def test_it_does_not_scroll_with_a_page_that_holds_what_is_fixed(show, css):
    tab = await show(page(css))
    await foot_becomes(tab, 0)
    # Measured before the script can hear of the scroll.
    assert await tab.evaluate(f"scrollTo(0, 40), {FOOT}") == pytest.approx(0, abs=1)


async def test_it_keeps_clear_of_the_home_indicator(show):
    tab = await show(page(head=VIEWPORT.replace("=1", "=1, viewport-fit=cover")))
    session = await tab.context.new_cdp_session(tab)
    await session.send("Emulation.setSafeAreaInsetsOverride", {"insets": {"bottom": 34}})
    await expect(tab.locator("#minpath-row")).to_have_css("padding-bottom", "34px")


@pytest.mark.parametrize("head", [VIEWPORT, '<meta name="viewport" content="width=device-width">'])
async def test_it_is_at_the_foot_of_a_wide_page_that_is_dragged(show, head):
    tab = await show(page("main{width:700px}p{height:3000px!important}", head=head))
    session = await tab.context.new_cdp_session(tab)
    await foot_becomes(tab, 0)
    for across, down in [(40, 40), (100, 300), (0, -80)]:
        drag = {"x": 200, "y": 400, "xDistance": -across, "yDistance": -down, "speed": 3000}
        await session.send("Input.synthesizeScrollGesture", drag)
    assert await tab.evaluate("visualViewport.pageTop") > 100
    await links_become(tab, 3)
    await foot_becomes(tab, 0)
    side = f"{ROW}.getBoundingClientRect().left - visualViewport.offsetLeft"
    assert await tab.evaluate(side) == pytest.approx(0, abs=1)


async def test_put_away_it_stays_away_behind_a_handle(show):
    tab = await show(
        page("main{position:relative}main a::after{content:'';position:absolute;inset:0}")
    )
    button = await tab.get_by_role("button", name="Hide shortcuts").bounding_box()
    await tab.mouse.dblclick(button["x"] + 22, button["y"] + 22)
    handle = tab.get_by_role("button", name="Show shortcuts")
    await expect(handle).to_be_focused()
    assert not tab.url.endswith("/first")
    await tab.touchscreen.tap(100, 700)  # where a shortcut was
    await tab.wait_for_url("**/first")
    box = await handle.bounding_box()
    assert (box["height"], await tappable_links(tab)) == (44, 0)
    assert await handle.evaluate("e => getComputedStyle(e, ':after').content") == '"Shortcuts"'
    await handle.tap()
    await links_become(tab, 3)
    await tab.reload()
    await links_become(tab, 3)


async def test_put_away_it_is_away_in_every_tab_until_the_visit_ends(show):
    tab = await show(page())
    await tab.get_by_role("button", name="Hide shortcuts").tap()
    async with tab.expect_popup() as opening:
        await tab.evaluate("open('/other', '', 'noopener')")
    other = await opening.value
    await expect(other.get_by_role("button", name="Show shortcuts")).to_be_visible()
    await other.clock.set_fixed_time(time.time() + 31 * 60)
    await other.reload()
    await expect(other.get_by_role("button", name="Hide shortcuts")).to_be_visible()


TOAST = "position:fixed;bottom:8px;left:20%;right:20%;padding:9px;background:#333"
LAYER = "position:fixed;inset:0;pointer-events:none"
MESSAGES = [
    f'<p id="it" style="{TOAST};pointer-events:none">Saved</p>',
    f'<div style="{LAYER}"><p id="it" style="{TOAST};position:absolute"><b>Saved</b></p></div>',
]


@pytest.mark.parametrize("message", MESSAGES, ids=["alone", "in a layer"])
async def test_a_message_that_takes_no_taps_is_seen(show, message):
    tab = await show(page())
    await links_become(tab, 3)
    await tab.locator("main").evaluate("(e, m) => e.insertAdjacentHTML('beforeend', m)", message)
    await tab.wait_for_function(f"{FOOT} >= innerHeight - it.getBoundingClientRect().top - 1")
    await links_become(tab, 3)
    await tab.evaluate("it.style.opacity = 0")
    await foot_becomes(tab, 0)


async def test_a_row_that_has_to_move_cannot_be_tapped_as_it_does(show):
    tab = await show(page())
    await links_become(tab, 3)
    takes_taps_once_moved = f"""bar => new Promise(done => {{
        new MutationObserver(() => {FOOT} > 1 && done(getComputedStyle({ROW}).pointerEvents))
            .observe({ROW}, {{attributes: true}});
        document.body.insertAdjacentHTML('beforeend', bar);
    }})"""
    assert await tab.evaluate(takes_taps_once_moved, BAR) == "none"
    await links_become(tab, 3)


async def test_on_a_low_screen_it_hides_for_a_menu_and_does_not_jump_over_it(show):
    tab = await show(page(), size=(422, 170))
    await links_become(tab, 3)
    menu = BAR.replace("50px", "70px")
    await tab.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", menu)
    await links_become(tab, 0)
    await foot_becomes(tab, 0)


@pytest.mark.parametrize("mode", ["open", "closed"])
async def test_it_rests_while_nothing_changes_and_still_sees_into_shadow_roots(show, mode):
    tab = await show(page(more='<div id="it"></div>'))
    await tab.clock.install()
    await tab.reload()
    await tab.wait_for_function("minpath.shadowRoot")
    await tab.evaluate(f"void (root = it.attachShadow({{mode: '{mode}'}}))")
    await tab.evaluate("""looks = 0; styleOf = getComputedStyle;
        void (getComputedStyle = (...given) => (looks++, styleOf(...given)))""")

    async def a_minute_passes_with_no_look():
        await tab.evaluate("looks = 0")
        await tab.clock.run_for(60_000)
        return await tab.evaluate("looks") == 0

    await eventually(a_minute_passes_with_no_look)
    await tab.evaluate("html => { root.innerHTML = html }", BANNER)
    await links_become(tab, 0)


async def test_a_field_that_only_has_the_focus_does_not_keep_it_away(show):
    tab = await show(page().replace(b"<h1>", b"<input autofocus><select><option>A</select><h1>"))
    await expect(tab.locator("input")).to_be_focused()
    await links_become(tab, 3)
    await tab.tap("input")
    await tab.focus("select")
    await links_become(tab, 0)
    await tab.evaluate("scrollTo(0, 9999)")
    await links_become(tab, 3)
    await expect(tab.locator("select")).to_be_focused()


async def test_it_stays_away_for_as_long_as_a_keyboard_is_up(show):
    tab = await show(page().replace(b"<h1>", b"<input autofocus><h1>"))
    await expect(tab.locator("input")).to_be_focused()
    for height, links in [(720, 3), (400, 0), (720, 3)]:
        await tab.set_viewport_size({"width": 390, "height": height})
        await links_become(tab, links)


async def test_it_gives_way_to_a_field(show):
    tab = await show(page().replace(b"<h1>", b"<input><h1>"))
    await tab.tap("input")
    await links_become(tab, 0)
    await tab.tap("h1")
    await links_become(tab, 3)


@pytest.mark.parametrize("scripted", [True, False])
async def test_the_page_comes_first_for_the_tab_key_and_focus_is_always_seen(show, scripted):
    more = "".join(f'<div><a href="/{n}">Link</a></div>' for n in range(60))
    tab = await show(page("main{display:none}", more, scripted=scripted))
    focus = """() => {
        const focused = document.activeElement.shadowRoot?.activeElement ?? document.activeElement;
        const {x, y, width, height} = focused.getBoundingClientRect();
        const seen = focused.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
        return [focused.ariaLabel ?? focused.textContent, seen == focused];
    }"""
    stops = ["Menu", "Last", *["Link"] * 60, *(link.label for link in LINKS)]
    for stop in stops + ["Hide shortcuts"] * scripted:
        await tab.keyboard.press("Tab")
        assert await tab.evaluate(focus) == [stop, True]
    if scripted:
        await tab.keyboard.press("Enter")
        assert await tab.evaluate(focus) == ["Show shortcuts", True]


# In each, the site's last control is where the row is.
CLASHES = {
    "fixed, with no z-index": "body{margin:0}footer{position:fixed;inset:auto 0 20px}",
    "all positioned": "body>:not(nav){position:absolute}main{top:99px}footer{inset:40px 0 auto}",
    "overflowing its box": "html,body,main{height:100%}footer{height:0}footer a{padding-top:60px}",
}
ON_TOP = f"""(() => {{
    {ROW}.scrollIntoView();
    const control = document.querySelector('footer a');
    const {{x, y, width, height}} = {ROW}.querySelector('a').getBoundingClientRect();
    const stack = document.elementsFromPoint(x + width / 2, y + height / 2);
    return stack[0] == control && stack.includes({ROW});
}})()"""


def clashing(css, scripted=True):
    return page(css + "footer a{display:block;height:40px}", scripted=scripted)


async def test_without_the_script_it_lies_beneath_all_that_the_site_puts_there(show):
    for name, css in CLASHES.items():
        tab = await show(clashing(css), java_script_enabled=False)
        assert await tab.evaluate(ON_TOP), name


async def test_without_the_script_it_can_be_tapped_in_an_element_that_the_page_left_open(show):
    tab = await show(page("body{background:#eee}", '<div style="background:#fff">', scripted=False))
    await scroll_to_row(tab)
    assert await tappable_links(tab) == 3


async def test_without_the_script_in_webkit(aiohttp_server, tmp_path):
    async with webkit(tmp_path) as browser:

        async def show(html):
            await browser.open(str((await aiohttp_server(page_app(html))).make_url("/")))

        for css in ("", "body{display:flex}"):
            await show(page(css, scripted=False))
            await scroll_to_row(browser)
            assert await tappable_links(browser) == 3, css
        for name, css in CLASHES.items():
            await show(clashing(css, scripted=False))
            assert await browser.evaluate(ON_TOP), name


async def test_in_webkit(aiohttp_server, tmp_path):
    server = await aiohttp_server(
        page_app(page("body{transform:scale(1)}", BAR.replace("fixed", "sticky")))
    )
    async with webkit(tmp_path) as browser:
        await browser.open(str(server.make_url("/")))
        await eventually(lambda: browser.evaluate(f"Math.abs({FOOT} - 50) < 1"))
        await links_become(browser, 3)
        await browser.evaluate(f"document.body.insertAdjacentHTML('beforeend', `{BANNER}`)")
        await browser.evaluate("document.body.style.transform = 'none'")
        await links_become(browser, 0)
        await browser.evaluate("it.remove()")
        await links_become(browser, 3)
        await browser.click("#minpath button")
        await links_become(browser, 0)
