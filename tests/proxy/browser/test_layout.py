"""How the block looks in Chromium at the size of a phone, with the script and without."""

import pytest
from playwright.async_api import expect

from minpath.proxy.editing.block import Link
from tests.support.peers import eventually
from tests.support.screens import (
    ROW,
    VIEWPORT,
    links_become,
    moved_sideways,
    package_file,
    reachable_controls,
    scroll_to_row,
    style,
    tappable_links,
    themed,
)
from tests.support.splicing import LINKS, PAGE, with_block


def labelled(*labels):
    return tuple(Link(f"/{n}", label) for n, label in enumerate(labels))


SHORT = labelled("Find your bin day", "Ferry timetable", "Term dates")
LONG = labelled("Synchronization Primitives", "Regular Expression HOWTO", "multiprocessing")
THEMES = {
    "fixed header": "header{position:fixed;inset:0 0 auto;height:99px;z-index:9999}"
    "main{padding-top:99px}",
    "flex row": "body{display:flex}",
    "flex column": "body{display:flex;flex-direction:column;min-height:100vh}",
    "grid": "body{display:grid;grid-template-columns:1fr 2fr}",
    "right to left": "html{direction:rtl}",
    "rules for any nav": "nav{display:none;width:50px}a{float:left;font-size:40px}div{margin:5em}",
    "any nav is the header": "nav{position:fixed;inset:0 0 auto;display:flex;height:99px;z-index:9;"
    "background:#fff}",
    "small rems": "html{font-size:62.5%}",
    "a body as high as the screen": "html,body{height:100%}",
    "a transformed body": "body{transform:translateZ(0)}::backdrop{background:red}",
    "a filtered body": "body{filter:grayscale(.1)}",
    "CSS zoom": "html{zoom:.9}body{zoom:1.25}",
}
SHORT_PAGES = {
    "plain": "",
    "a footer at the foot": THEMES["flex column"] + "main{flex:1}",
    "columns that fill the row": "body{display:flex}main{flex:1}",
    "centred in a row": "body{display:flex;justify-content:center;align-items:center;height:90vh}",
    "centred in a grid": "body{display:grid;place-items:center;min-height:90vh}",
    "grid": THEMES["grid"],
}
BEHIND_A_FRONT = PAGE._replace(unseen_policy=True)
# Each link's label is in its box, in two lines at most, and no word of it is broken.
WHOLE = """links => links.every(link => {
    const [box, text] = [link.getBoundingClientRect(), new Range()];
    const unbroken = [...link.textContent.matchAll(/[!-~]+/g)].every(({0: word, index}) => {
        text.setStart(link.firstChild, index);
        text.setEnd(link.firstChild, index + word.length);
        return text.getClientRects().length == 1;
    });
    text.selectNodeContents(link);
    const lines = [...text.getClientRects()];
    return unbroken && new Set(lines.map(line => line.top)).size <= 2
        && lines.every(line => line.left >= box.left && line.right <= box.right);
})"""
BOXES = f"""[document.querySelector('footer'), ...{ROW}.querySelectorAll('a')]
    .map(element => element.getBoundingClientRect().toJSON())"""
either_way = pytest.mark.parametrize("scripted", [True, False], ids=["script", "no script"])


async def box_of(tab, selector="#minpath-row"):
    return await tab.locator(selector).first.bounding_box()


async def test_the_row_can_be_tapped_at_once_and_disturbs_nothing(show):
    for name, css in THEMES.items():
        tab = await show(with_block(themed(css), SHORT, scripted=True))
        assert await tab.evaluate("minpath.offsetWidth") == 390, name
        box = await box_of(tab)
        assert await tappable_links(tab) == 3, name
        assert 50 < box["height"] <= 60, name
        assert box["y"] + box["height"] == pytest.approx(720, abs=1), name
        assert await tab.evaluate("shifted") < 0.005, name  # it may be drawn half parsed
        assert await moved_sideways(tab) == 0, name
        assert await reachable_controls(tab) == {0, 1, 2}, name


@pytest.mark.parametrize(
    ("page", "scripted"),
    [(PAGE, False), (PAGE, True), (BEHIND_A_FRONT, True)],
    ids=["plain", "the script fails", "the script fails, and the sheet is linked"],
)
async def test_without_the_script_it_follows_the_page_and_disturbs_nothing(show, page, scripted):
    for name, css in THEMES.items():
        tab = await show(with_block(themed(css), SHORT, page, scripted))
        await tab.route("**/minpath.*.js", lambda route: route.abort())
        await tab.reload()
        await scroll_to_row(tab)
        row, footer = await box_of(tab), await box_of(tab, "footer")
        assert await tappable_links(tab) == 3, name
        assert row["y"] >= footer["y"] + footer["height"], name
        assert await moved_sideways(tab) == 0, name
        assert await reachable_controls(tab) == {0, 1, 2}, name


async def test_if_its_sheet_fails_to_load_the_script_styles_it(show):
    tab = await show(with_block(themed(), SHORT, BEHIND_A_FRONT, scripted=True))
    await tab.route("**/style-*", lambda route: route.fulfill(status=404))
    await tab.reload()
    await tab.wait_for_function("minpath.shadowRoot")
    await links_become(tab, 3)
    assert await style(tab, "#minpath a", "display") == "grid"


@either_way
async def test_the_sites_ornaments_stay_off_it(show, scripted):
    css = "nav:before,nav:after,a:before{content:'x';position:absolute;inset:0;background:red}"
    tab = await show(with_block(themed(css), SHORT, scripted=scripted))
    contents = "e => [':before', ':after'].map(part => getComputedStyle(e, part).content)"
    assert await tab.locator("#minpath").evaluate(contents) == ["none", "none"]
    assert await tab.locator("#minpath a").first.evaluate(contents) == ["none", '""']


async def test_with_the_script_no_rule_of_the_sites_reaches_it(show):
    css = "body{display:flex;gap:9px;justify-content:space-between}"
    css += "nav,div,b,#minpath{display:none!important;position:static!important}"
    css += "a{font-size:40px!important}a::after{content:'(link)'}"
    tab = await show(with_block(themed(css), SHORT, scripted=True))
    assert await tappable_links(tab) == 3
    assert (await box_of(tab))["height"] <= 60
    assert await moved_sideways(tab) == 0


@pytest.mark.parametrize(
    "links",
    [LONG, labelled("ごみの収集日を調べる", "フェリー時刻表", "市民プールの利用時間と料金")],
)
async def test_three_of_the_longest_labels_show_whole_at_360(show, links):
    tab = await show(with_block(themed(), links, scripted=True), size=(360, 640))
    assert await tab.locator("#minpath a").evaluate_all(WHOLE)
    last, button = (
        await box_of(tab, "#minpath p:last-child a"),
        await box_of(tab, "#minpath button"),
    )
    assert last["x"] + last["width"] <= button["x"] + 7  # the button's glyph is further in


@either_way
async def test_more_links_scroll_sideways_or_wrap_and_each_is_large_enough(show, scripted):
    links = SHORT + labelled("A", "Donaudampfschifffahrtsgesellschaft", LINKS[0].label)
    tab = await show(with_block(themed(), links, scripted=scripted), size=(320, 568))
    assert await tab.locator("#minpath a").evaluate_all(WHOLE)
    if scripted:
        assert (await box_of(tab))["height"] <= 60
    else:
        await scroll_to_row(tab)
        assert await tappable_links(tab) == 6
    assert await tab.evaluate("document.documentElement.scrollWidth") == 320
    for target in await tab.locator("#minpath :is(a, button)").all():
        box = await target.bounding_box()
        assert min(box["width"], box["height"]) >= 44
    await tab.get_by_text(LINKS[0].label).tap()
    await tab.wait_for_url("**/2")


@either_way
async def test_text_follows_the_visitors_size_and_takes_little_room(show, scripted):
    tab = await show(with_block(themed("body{font-size:14px}"), LONG, scripted=scripted))
    session = await tab.context.new_cdp_session(tab)
    await session.send("Page.setFontSizes", {"fontSizes": {"standard": 32}})
    await tab.reload()
    await expect(tab.locator("#minpath a").first).to_have_css("font-size", "26px")
    if scripted:  # otherwise it lies over no part of the screen
        assert (await box_of(tab))["height"] <= 80
    assert await tab.locator("#minpath a").evaluate_all(WHOLE)


SECTIONS = labelled(
    "Eligibility · Single person discount",
    "Book a slot · Mill Lane recycling centre",
    "Report a missed collection of household or garden waste",
)
IN_VIEW = """link => {
    const [text, strip] = [new Range(), link.closest('div').getBoundingClientRect()];
    text.selectNodeContents(link);
    const {left, right, top, bottom} = text.getBoundingClientRect();
    return left >= strip.left && right <= strip.right && top >= strip.top && bottom <= strip.bottom;
}"""
ARROW = "list => getComputedStyle(list.nextSibling, ':after').content"


@either_way
async def test_a_section_is_a_smaller_second_line(show, scripted):
    tab = await show(with_block(themed(), labelled("A · B · <Bins>"), scripted=scripted))
    link = tab.locator("#minpath a")
    assert await link.inner_text() == "A · B\n<Bins>"
    assert await link.text_content() == "A · B · <Bins>"
    assert await style(tab, "#minpath small", "fontSize") == "11.05px"


@pytest.mark.parametrize("links", [LONG, SECTIONS], ids=["long words", "sections"])
@pytest.mark.parametrize(
    ("size", "text"), [((422, 170), 100), ((844, 340), 200), ((195, 360), 100), ((320, 568), 200)]
)
async def test_with_large_text_each_label_can_be_read_whole(show, links, size, text):
    """A phone that zooms its pages to 200% has half as many CSS pixels."""
    html = themed(f"html{{font-size:{text}%}}")
    tab = await show(with_block(html, links, scripted=True), size=size)
    assert (await box_of(tab))["height"] <= size[1] / 4
    strip = tab.locator("#minpath-row div")
    hidden = await strip.evaluate("list => list.scrollWidth > list.clientWidth")
    assert hidden or size[0] > size[1]
    assert await strip.evaluate(ARROW) == ('"\u203a"' if hidden else "none")
    await tab.focus("footer a")
    for link in await tab.locator("#minpath a").all():
        await tab.keyboard.press("Tab")
        await expect(link).to_be_focused()
        assert await link.evaluate(IN_VIEW)


async def test_the_arrow_scrolls_the_links(show):
    tab = await show(with_block(themed(), LONG, scripted=True), size=(195, 360))
    await tab.tap("#minpath-row > span")
    assert await tab.locator("#minpath-row div").evaluate("list => list.scrollLeft") > 100


async def test_no_japanese_line_starts_with_a_long_vowel_mark(show):
    links = labelled("マイナンバーカードの申請", "スーパーマーケット", "コンピューターセンター")
    starts = """links => links.flatMap(({firstChild: node}) => [...node.data].filter((_, n) => {
        const pair = new Range();
        pair.setStart(node, Math.max(0, n - 1));
        pair.setEnd(node, n + 1);
        return new Set([...pair.getClientRects()].map(box => box.top)).size > 1;
    }))"""
    tab = await show(with_block(themed(root='lang="ja"'), links, scripted=True), size=(320, 568))
    found = await tab.locator("#minpath a").evaluate_all(starts)
    assert found
    assert "ー" not in found


async def test_text_follows_a_page_that_is_enlarged(show):
    tab = await show(with_block(themed("html{font-size:200%}"), LONG, scripted=True))
    assert await style(tab, "#minpath a", "fontSize") == "26px"


async def test_in_landscape_the_heading_stands_beside_the_links(show):
    tab = await show(with_block(themed(), LONG, scripted=True), size=(720, 360))
    assert (await box_of(tab))["height"] == 44
    assert await tappable_links(tab) == 3


@either_way
async def test_links_stay_large_on_a_page_that_the_phone_shrinks(show, scripted):
    tab = await show(with_block(themed(head=""), SHORT, scripted=scripted))
    scale = await tab.evaluate("visualViewport.scale")
    assert scale < 0.5
    await scroll_to_row(tab)
    assert await tappable_links(tab) == 3
    assert (await box_of(tab, "#minpath a"))["height"] * scale >= 43.9


async def test_it_takes_the_pages_font_and_colours_and_follows_its_scheme(show):
    css = "body{font-family:cursive;background:#fffaf0}a{color:#803}"
    css += "@media(prefers-color-scheme:dark){body{background:#123;color:#eee}a{color:#fc6}}"
    tab = await show(with_block(themed(css), scripted=True))
    row = tab.locator("#minpath-row")
    assert await style(tab, "#minpath a", "fontFamily") == "cursive"
    assert await style(tab, "#minpath a", "color") == "rgb(136, 0, 51)"
    await expect(row).to_have_css("background-color", "rgb(255, 250, 240)")
    await tab.emulate_media(color_scheme="dark")
    await expect(row).to_have_css("background-color", "rgb(17, 34, 51)")
    assert await style(tab, "#minpath a", "color") == "rgb(255, 204, 102)"


@pytest.mark.parametrize(
    ("css", "paper", "ink"),
    [
        (
            "body{background:linear-gradient(#123,#013);color:#fff}a{color:#fc6}",
            26,
            "255, 204, 102",
        ),
        ("body{color:#123}main a{background:#06c;color:#fff}", 255, "17, 34, 51"),
    ],
    ids=["a dark picture behind the page", "a first link that looks like a button"],
)
async def test_its_colours_are_not_misled_by(show, css, paper, ink):
    tab = await show(with_block(themed(css), scripted=True))
    found = await style(tab, "#minpath-row", "backgroundColor")
    assert [int(part) for part in found[4:-1].split(",")] == pytest.approx([paper] * 3, abs=1)
    assert await style(tab, "#minpath a", "color") == f"rgb({ink})"


async def test_a_grey_breadcrumb_does_not_hide_the_colour_of_links(show):
    html = themed("a{color:#060}ol a{color:#222}")
    html = html.replace(b"<main>", b'<main><ol><a href="/">Home</a></ol>')
    tab = await show(with_block(html, scripted=True))
    assert await style(tab, "#minpath a", "color") == "rgb(0, 102, 0)"


@either_way
async def test_variables_restyle_it(show, scripted):
    css = ":root{--minpath-background:#013;--minpath-color:#fe9;--minpath-radius:2px;"
    tab = await show(with_block(themed(css + "--minpath-font:monospace}"), scripted=scripted))
    assert await style(tab, "#minpath-row", "backgroundColor") == "rgb(0, 17, 51)"
    found = [await style(tab, "#minpath a", n) for n in ("color", "borderRadius", "fontFamily")]
    assert found == ["rgb(255, 238, 153)", "2px", "monospace"]


@either_way
async def test_axe_finds_nothing_whatever_the_pages_colours(show, scripted):
    tab = await show(with_block(themed(), SHORT[:2] + labelled("A · Bins"), scripted=scripted))
    await scroll_to_row(tab)
    await tab.add_script_tag(path=package_file("axe-core/axe.min.js"))
    for paper, ink in [
        ("#fff", "#ccc"),
        ("#777", "#888"),
        ("#707070", "#fff"),
        ("#000", "#00e"),
        ("#e00", "#0a0"),
        ("oklch(.3 .1 250)", "oklch(.5 .2 20 / .5)"),
        ("#0008", "#ff0"),
    ]:
        await tab.add_style_tag(content=f"html{{background:{paper}}}body,a{{color:{ink}}}")
        await tab.wait_for_timeout(200)
        found = await tab.evaluate("axe.run('#minpath', {rules: {'target-size': {enabled: true}}})")
        assert found["violations"] == [], (paper, ink)
        assert "color-contrast" in [rule["id"] for rule in found["passes"]]


@either_way
async def test_each_label_has_its_own_direction(show, scripted):
    html = themed(root='lang="ar" dir="rtl"')
    links, page = labelled("C++?", "جدول", "PDF جدول"), PAGE._replace(language="ar")
    tab = await show(with_block(html, links, page, scripted))
    directions = "links => links.map(a => getComputedStyle(a).direction)"
    assert await tab.locator("#minpath a").evaluate_all(directions) == ["ltr", "rtl", "rtl"]
    await expect(tab.get_by_role("navigation", name="اختصارات")).to_be_visible()
    await expect(tab.get_by_label("إخفاء الاختصارات")).to_have_count(int(scripted))


@either_way
@pytest.mark.parametrize("placement", ["bottom", "top"])
async def test_it_is_not_printed(show, scripted, placement):
    tab = await show(with_block(themed(), scripted=scripted, placement=placement))
    await expect(tab.locator("#minpath a").first).to_be_visible()
    await tab.emulate_media(media="print")
    await expect(tab.locator("#minpath a").first).to_be_hidden()


@either_way
async def test_at_the_top_it_is_part_of_the_page(show, scripted):
    css = THEMES["grid"] + "body{font-family:cursive}"
    tab = await show(with_block(themed(css), SHORT, scripted=scripted, placement="top"))
    row, header = await box_of(tab), await box_of(tab, "header")
    assert row["height"] <= 60
    assert row["y"] + row["height"] <= header["y"]
    assert await style(tab, "#minpath a", "fontFamily") == "cursive"
    await expect(tab.locator("#minpath button")).to_have_count(0)
    assert await tappable_links(tab) == 3
    assert await moved_sideways(tab) == 0


@pytest.mark.parametrize(
    ("theme", "page", "placement"),
    [
        *((theme, PAGE, "bottom") for theme in SHORT_PAGES),
        ("a footer at the foot", BEHIND_A_FRONT, "bottom"),
        ("columns that fill the row", BEHIND_A_FRONT, "bottom"),
        ("plain", PAGE, "top"),
        ("plain", BEHIND_A_FRONT, "top"),
    ],
)
async def test_a_late_script_moves_nothing(show, theme, page, placement):
    html = themed(SHORT_PAGES[theme]).replace(b"1500px", b"9px")
    tab = await show(with_block(html, LONG[:2] + labelled("FAQ"), page, True, placement=placement))
    held = []
    await tab.route("**/minpath.*.js", lambda route: held.append(route))
    await tab.reload(wait_until="domcontentloaded")
    await tab.wait_for_timeout(600)  # a shift counts only this long after any input
    before = await tab.evaluate(BOXES)
    assert await tappable_links(tab) == 3
    await tab.evaluate("shifted = 0")  # what moved while the page was loading is not its doing
    await (await eventually(lambda: held))[0].continue_()
    await tab.wait_for_function("Symbol.for('minpath') in window")
    await links_become(tab, 3)
    assert await tab.evaluate(BOXES) == before
    assert await tab.evaluate("shifted") == 0
    if (theme, placement) == ("plain", "bottom"):  # it floats once it is pushed off the screen
        await tab.locator("main").evaluate("main => main.innerHTML += '<p style=height:3000px>'")
        await expect(tab.get_by_role("button", name="Hide shortcuts")).to_be_in_viewport()


async def test_a_row_that_floats_at_once_leaves_the_footer_where_it_was(show):
    html = themed(SHORT_PAGES["a footer at the foot"]).replace(b"1500px", b"9px")
    tab, held = await show(with_block(html, SHORT, scripted=True)), []
    await tab.route("**/minpath.*.js", lambda route: held.append(route))
    await tab.reload(wait_until="domcontentloaded")
    await tab.wait_for_function("performance.getEntriesByType('paint').length")
    await tab.evaluate("void (performance.now = () => 0)")  # so the script is not late
    before = await box_of(tab, "footer")
    await (await eventually(lambda: held))[0].continue_()
    await tab.wait_for_function("minpath.shadowRoot")
    assert await box_of(tab, "footer") == before


@pytest.mark.parametrize("where", ["header", "meta"])
@pytest.mark.parametrize(
    ("policy", "display", "padding"),
    [
        ("default-src 'none'", "inline", "0px"),
        ("default-src 'none'; style-src 'self'", "grid", "0px"),
        ("style-src 'unsafe-inline' 'nonce-a+b/c='", "grid", "0px"),
        ("style-src 'none'; style-src-attr 'unsafe-inline'", "block", "14px"),
    ],
)
async def test_no_policy_is_violated(show, where, policy, display, padding):
    headers = {"Content-Security-Policy": policy} if where == "header" else {}
    meta = "" if headers else f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    html = f"<!doctype html>{VIEWPORT}{meta}<body>{'<p>Text' * 50}".encode()
    page = PAGE._replace(policies=tuple(headers.values()))
    tab = await show(with_block(html, SHORT, page), headers)
    assert await style(tab, "#minpath a", "display") == display
    await tab.evaluate("scrollTo(0, 9999)")
    assert await tappable_links(tab) == 3
    assert await style(tab, "#minpath a", "paddingTop") == padding
    assert await tab.evaluate("violations") == []


async def test_a_violation_would_be_seen(show):
    tab = await show(with_block(b"<body>"), {"Content-Security-Policy": "default-src 'none'"})
    await tab.wait_for_function("() => violations.length")


async def test_links_resolve_to_this_site_under_a_foreign_base(show):
    html = themed(head='<base href="https://cdn.example/">')
    tab = await show(with_block(html, (Link("/a", "A"), Link("//b/c", "B"))))
    hrefs = await tab.eval_on_selector_all("#minpath a", "links => links.map(a => a.href)")
    assert hrefs == ["https://example.com/a", "https://example.com//b/c"]


@either_way
async def test_a_tap_follows_the_link_in_xhtml_too(show, scripted):
    html = (
        b'<html xmlns="http://www.w3.org/1999/xhtml"><head></head><body><p>Text</p></body></html>'
    )
    html = with_block(html, page=PAGE._replace(xhtml=True), scripted=scripted)
    tab = await show(html, {"Content-Type": "application/xhtml+xml"})
    assert await style(tab, "#minpath a", "display") == "grid"
    await tab.get_by_role("navigation", name="Shortcuts").get_by_text(LINKS[2].label).tap()
    await tab.wait_for_url(lambda url: url.endswith(LINKS[2].href))
