import subprocess

import pytest
from playwright.async_api import expect

from tests.support.browsers import DESKTOP_AGENT, PHONE_SCREEN, PROMPT_SCRIPT
from tests.support.programs import MINPATH, free_port, running


@pytest.fixture(scope="module")
def demo():
    port = free_port()
    with running([*MINPATH, "demo", "--listen", port], port, stdout=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}"


async def test_a_phone_reaches_the_most_wanted_page_in_one_tap(demo, chromium):
    page = await chromium.new_page(**PHONE_SCREEN)
    await page.goto(demo)
    await expect(page.get_by_text("simulated visits")).to_be_visible()
    await page.locator("#minpath").get_by_text("Find your bin day").tap()
    await expect(page.get_by_text("4 taps")).to_be_visible()


async def test_a_desktop_gets_the_plain_site_and_a_way_to_the_phones_view(demo, chromium):
    page = await chromium.new_page(user_agent=DESKTOP_AGENT)
    await page.add_init_script(PROMPT_SCRIPT)
    await page.goto(demo)
    await expect(page.locator("#minpath")).to_have_count(0)
    await page.get_by_text("See it as a phone does").click()
    await expect(page.frame_locator("iframe").locator("#minpath a")).to_have_count(3)
    for width, height in [(1920, 1000), (1366, 640), (1024, 560), (800, 600)]:
        await page.set_viewport_size({"width": width, "height": height})
        await expect(page.locator("iframe")).to_be_in_viewport(ratio=0.99)
        await expect(page.get_by_role("heading")).to_be_in_viewport(ratio=0.99)
    phone = page.frame_locator("iframe")
    await phone.get_by_role("button", name="Hide shortcuts").click()
    await expect(phone.get_by_role("button", name="Show shortcuts")).to_be_visible()


async def test_a_surge_changes_the_phones_row(demo, chromium):
    page = await chromium.new_page(user_agent=DESKTOP_AGENT)
    await page.goto(f"{demo}/phone/")
    first = page.frame_locator("iframe").locator("#minpath a").first
    await expect(first).to_contain_text("Find your bin day")
    await page.get_by_role("button", name="Close the schools").click()
    await expect(page.get_by_role("status")).to_contain_text("is first", timeout=60_000)
    await expect(first).to_contain_text("School closures")
