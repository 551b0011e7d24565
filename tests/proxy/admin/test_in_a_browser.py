"""An editor at the admin pages, with a phone beside them."""

import time
from datetime import date, timedelta

import pytest
from playwright.async_api import expect

from minpath.models.offers.trends import TRENDS, Trend
from tests.support.browsers import PHONE_SCREEN
from tests.support.newspaper import CROSSWORD, FRONT_PAGE_SHORTCUTS
from tests.support.peers import eventually
from tests.support.screens import package_file

LOG_IN = {"http_credentials": {"username": "editor", "password": "secret"}}
USUAL = ["Scores", "Weather", "Tennis"]
HOSTILE = "<img src=x> & 'co'"


async def test_each_kind_of_change_is_made_and_undone_twice_and_seen_on_a_phone(serve, chromium):
    served = await serve(admin_password="secret", mode="observe")
    desk, phone = await chromium.new_page(**LOG_IN), await chromium.new_page(**PHONE_SCREEN)
    await desk.goto(f"http://127.0.0.1:{served.admin_port}/preview")
    preview = await desk.get_by_role("link", name="Open the preview").get_attribute("href")

    async def phone_shows(labels):
        async def look():
            await phone.goto(preview)
            shown = await phone.locator("#minpath").get_by_role("link").all_inner_texts()
            return [" ".join(label.split()) for label in shown] == labels

        await eventually(look)

    async def press(role, name):
        await desk.get_by_role(role, name=name, exact=True).click()

    async def rename():
        await press("link", "Destinations")
        await press("link", "Rename: Scores")
        await desk.get_by_label("The link's words").fill(" ")
        await press("button", "Rename it")
        await expect(desk.get_by_label("The link's words")).to_be_focused()
        await desk.get_by_label("The link's words").fill(HOSTILE)
        await press("button", "Rename it")
        return [HOSTILE, *USUAL[1:]]

    async def pin():
        await press("link", "Pages")
        await press("link", "Pin a link: Front page")
        await desk.get_by_label("The page that the link leads to").fill("games")
        await desk.get_by_label("Last day").fill(str(date.today() + timedelta(7)))
        await press("button", "Pin it")
        return ["Games", *USUAL[:2]]

    async def never_offer():
        await press("link", "Destinations")
        await press("button", "Never offer: Tennis")
        return [*USUAL[:2], "Local"]

    async def no_shortcuts():
        await press("link", "Pages")
        await press("button", "No shortcuts here: Front page")
        return []

    for again in (False, True):
        for change in (rename, pin, never_offer, no_shortcuts):
            labels = await change()
            await expect(desk.get_by_text("Saved.")).to_be_visible()
            await phone_shows(labels)
            if again:  # from the list, and not from the message
                await press("link", "Changes")
            await desk.get_by_role("button", name="Undo").click()
            await expect(desk.get_by_text("The change is undone.")).to_be_visible()
            await phone_shows(USUAL)
    assert not list(served.data_dir.glob("journal/*"))


@pytest.mark.parametrize("screen", [PHONE_SCREEN, {"color_scheme": "dark"}], ids=["phone", "desk"])
async def test_axe_finds_nothing_and_nothing_overflows(
    serve, chromium, tmp_path, redis_url, screen
):
    empty = await serve(model=None, data_dir=tmp_path / "empty")
    busy = await serve(
        admin_password="secret", pins={"/news$": ["/games"]}, no_block="/typo", redis=redis_url
    )
    await serve(redis=redis_url, replica=True, model=None, data_dir=tmp_path / "none")
    now = time.time()
    trends = tuple(
        Trend(route[-1], now, now + 3000, "/", 30, 60, 20, 0.02, on=("/",), routes=(route,))
        for route in (CROSSWORD, ("/", "/gone"))
    )
    busy.proxy.service.live.take("trends", TRENDS.dump_json(trends), "a test")
    for goal in FRONT_PAGE_SHORTCUTS:
        phone = busy.phone()
        await phone.open("/")
        await phone.open(goal)
    await busy.journal(6)
    tab = await chromium.new_page(**screen, **LOG_IN, bypass_csp=True)

    async def check():
        await tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        await tab.add_script_tag(path=package_file("axe-core/axe.min.js"))
        found = (await tab.evaluate("axe.run()"))["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == [], tab.url
        assert (
            await tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]
        )

    await tab.goto(f"http://127.0.0.1:{busy.admin_port}/")
    for section in ("Replicas", "Held back", "Offered on 1 page"):
        await expect(tab.get_by_text(section, exact=True)).to_be_attached(timeout=60_000)
    tabs = ("", "destinations", "shortcuts", "choices", "preview", "report")
    for served, paths in ((empty, tabs), (busy, (*tabs[:-1], "?page=/", "change?kind=pin"))):
        for path in paths:
            await tab.goto(f"http://127.0.0.1:{served.admin_port}/{path}")
            await check()
    await tab.get_by_role("button", name="Pin it").click()
    await expect(tab.locator(".error")).to_be_visible()
    await check()
    await tab.goto(f"http://127.0.0.1:{busy.admin_port}/destinations")
    await tab.get_by_role("button", name="Never offer: Tennis").click()
    await expect(tab.get_by_text("Saved.")).to_be_visible()
    await tab.get_by_role("link", name="Changes").click()
    await tab.wait_for_url("**/choices")
    await check()
    await tab.get_by_role("link", name="Report").click()
    final = tab.get_by_text("This report was made").filter(has_not_text="A newer one")
    await expect(final).to_be_visible(timeout=160_000)  # until then, the page reloads itself
    await check()


async def test_the_overview_updates_itself(served, chromium):
    tab = await chromium.new_page()
    await tab.goto(f"http://127.0.0.1:{served.admin_port}/")
    await expect(tab.get_by_text("No visits to show yet")).to_be_visible()
    await served.phone().open("/")
    await expect(tab.locator(".figures .views b")).to_have_text("1", timeout=60_000)
    await expect(tab.get_by_text("Last counted just now")).to_be_visible()
