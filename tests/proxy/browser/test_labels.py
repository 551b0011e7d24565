"""Labels as a visitor reads them, after a real crawl and through the proxy."""

import pytest
from playwright.async_api import expect

from tests.support.browsers import PHONE_SCREEN
from tests.support.crawling import page, serving, write_log
from tests.support.programs import minpath
from tests.support.screens import VIEWPORT

REPORT = "Annual report and accounts of the harbour trust"
TITLES = {
    "/reports/a": f"{REPORT} 2023",
    "/reports/b": f"{REPORT} 2024",
    "/products?page=2": "All products",
}
LABELS = [f"{REPORT} 2023", f"{REPORT} 2024", "All products · 2"]


@pytest.fixture
def site():
    pages = {
        "/": page("Home", "/a", head=VIEWPORT),
        "/a": page("A", *TITLES, "/products"),
        "/products": page("All products", "/products?page=2"),
    }
    for target, title in TITLES.items():
        pages[target] = page(title, head=f'<link rel="canonical" href="{target}">')
    with serving(pages) as origin:
        yield origin.url


async def test_labels_tell_the_pages_apart_and_say_where_they_lead(site, serve, chromium, tmp_path):
    ends = [end for end, people in zip(TITLES, (40, 35, 30), strict=True) for _ in range(people)]
    write_log(tmp_path / "access.log", [["/", "/a", end] for end in [*ends, "/products"]])
    assert minpath("train", "access.log", "--origin", site, cwd=tmp_path).returncode == 0
    served = await serve(origin=site, model=tmp_path / "model.npz")
    url = f"http://127.0.0.1:{served.port}"
    for label, target in zip(LABELS, TITLES, strict=True):
        tab = await chromium.new_page(**PHONE_SCREEN | {"viewport": {"width": 360, "height": 640}})
        await tab.goto(url)
        await expect(tab.locator("#minpath a")).to_have_text(LABELS)
        await tab.get_by_role("link", name=label.replace(" · ", " ")).tap()
        await tab.wait_for_url(url + target)
