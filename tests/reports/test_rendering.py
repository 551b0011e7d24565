"""The report in a real browser."""

import json
from collections import Counter

import pytest

from minpath.models.refresh.chain import Chances, RefreshChain
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.models.trails.steps import Cohort, Patience, Step, Visit
from minpath.models.trails.traffic import Tally, Traffic
from minpath.models.urls.pages import Site
from minpath.reports.figures import figures
from minpath.reports.inputs import Inputs
from minpath.reports.rendering import as_html, as_json
from minpath.reports.settings import ReportSettings
from minpath.training.survey import Survey
from tests.support.report import LONG_WAY, MORNING, visit

# Loops that return to /tennis in several ways, from the page and from its refresh state.
STORIES = [
    LONG_WAY,
    "/ / /sport /tennis! /tennis /scores",
    "/tennis! /tennis! /live /live /sport /tennis /scores /",
    "/sport /tennis! /golf /",
    "/tennis /scores /live /tennis",
]
HOSTILE = "</script></option></svg><img src=//example.com/x onerror=alert(1)>\"'&amp;<!--"


def report_of(visits, tally=None, gate=None, site="example.com", goals=()):
    traffic = Traffic(Site((site,)), visits, tally=tally or Tally(lines=len(visits)), phone_share=1)
    return figures(
        Inputs(Survey(traffic, gate), visits),
        ReportSettings(kind="markov", goals=goals),
        lambda _: None,
    )


def visitors(stories):
    sides = (Cohort.SHORTCUTS, Cohort.HOLDOUT)
    return [visit(story, n, sides[n % 2], MORNING + n) for n, story in enumerate(stories)]


@pytest.fixture
async def opened(chromium, tmp_path):
    """Opens a report, which must raise no error and ask for nothing."""
    problems = []

    async def open_report(report, width=1200):
        path = tmp_path / "report.html"
        path.write_text(as_html(report), "utf-8")
        tab = await chromium.new_page(viewport={"width": width, "height": 800})
        tab.on("request", lambda asked: asked.url == path.as_uri() or problems.append(asked.url))
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("pageerror", lambda error: problems.append(error))
        await tab.goto(path.as_uri())
        return tab

    yield open_report
    assert problems == []


async def test_the_sliders_give_the_figures_of_the_python_chain(opened):
    visits = visitors(STORIES * 3)
    chain, tab = RefreshChain.estimate(visits), await opened(report_of(visits))

    async def assert_shows(chain, page):
        for kind in Patience:
            cells = await tab.locator(f"td[data-kind={kind}]").all_text_contents()
            shown = [float(cell.removesuffix("%")) / 100 for cell in cells]
            assert shown == pytest.approx(chain.attempts(kind, 8)[:, chain.states[page]], abs=1e-6)

    await assert_shows(chain, "/tennis")
    for page in ("/", "/scores", "/tennis"):
        await tab.get_by_role("combobox").select_option(page)
        await assert_shows(chain, page)
        for chances in (Chances(0.4, 0.75, 0.3), Chances(0, 0.5, 0), Chances(1, 1, 1)):
            for slider, chance in zip(await tab.get_by_role("slider").all(), chances, strict=True):
                await slider.fill(str(chance))
            await assert_shows(chain.varied(page, chances), page)
    faithful = await tab.locator("polyline.faithful").get_attribute("points")
    assert faithful.startswith("0,0 1,1 2,0 3,1")  # refreshing for ever: top, bottom, top
    await tab.get_by_role("button", name="measured").click()
    await assert_shows(chain, "/tennis")


async def test_text_from_logs_and_pages_stays_text_and_fits_a_phone(opened):
    pages = [f"/{name}{HOSTILE}" for name in ("a%E2%80%AE", "b", "c" * 2_000)]
    visits = []
    for number in range(120):
        steps = []
        for page in pages:
            steps.append(Step(page, MORNING, steps[-1] if steps else None, repeats=[MORNING + 3]))
        visits.append(Visit(steps, number, (Cohort.SHORTCUTS, Cohort.HOLDOUT)[number % 2]))
    entries = {page: Entry(page, f"\u202e{HOSTILE}") for page in pages}
    gate = Gate(Catalog(entries, {pages[0]: [pages[1]], pages[1]: [pages[2]]}, {}))
    tally = Tally({f"\udcff{HOSTILE}": "common"}, 500, Counter(broken=1), {"broken": HOSTILE})
    tally.notes.append(HOSTILE)
    report = report_of(visits, tally, gate, site=HOSTILE, goals=("/b", f"/none{HOSTILE}"))

    tab = await opened(report, width=320)
    for section in ("header", "#shortcuts", "#stalls", "#attempts", "#clusters", "#read"):
        assert HOSTILE in await tab.text_content(section)
    assert await tab.locator("img, a:not([href^='#'])").count() == 0
    assert "\u202e" not in await tab.inner_text("body")
    assert await tab.evaluate("document.documentElement.scrollWidth") == 320
    assert set(json.loads(as_json(report))["pages"]) == set(pages)


async def test_a_report_leads_with_its_conclusions_and_charts_them(opened):
    stories = ["/+/scores /scores", LONG_WAY] * 150
    tab = await opened(report_of(visitors(stories)))
    assert await tab.locator(".conclusions strong").all_inner_texts() == [
        "Shortcuts save 2.00 links a trail",
        "Worth deploying: on a phone, taps to the goal would fall from 3.0 to 1.0",
        "Shortcuts would give 100% of the possible savings, and appear on 50% of views",
        "Offer 1 shortcut a page",
        "One new link would have saved 600 clicks",
        "No page stalled",
    ]
    with_shortcuts, held_out = [
        (await bar.bounding_box())["width"] for bar in await tab.locator("#effect rect").all()
    ]
    assert held_out == pytest.approx(3 * with_shortcuts, rel=0.01)


async def test_a_goal_is_shown_as_text_with_its_three_measures(opened):
    report = report_of(
        visitors(["/+/scores /scores", LONG_WAY] * 50), goals=("/scores", f"/{HOSTILE}")
    )
    tab = await opened(report, width=320)
    assert await tab.locator("#goals .sides b").all_inner_texts() == [
        *("100.0%", "100.0%", "1.00", "3.00", "2.0", "18.0")
    ]
    assert f'Nobody has reached "/{HOSTILE}"' in await tab.inner_text(".conclusions")
    assert await tab.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.parametrize(
    ("stories", "effect", "savings"),
    [
        (["/"], "There is no holdout", "Too few trails to estimate savings"),
        (["/"] * 3, "The data is too thin", "Too few trails to estimate savings"),
        ([f"/{n} /{n}a /{n}b" for n in range(150)], "No clear effect", "nothing measurable"),
    ],
    ids=["one view", "three views", "no two trails alike"],
)
def test_a_report_says_what_its_data_cannot_tell(stories, effect, savings):
    html = as_html(report_of(visitors(stories)))
    assert effect in html
    assert savings in html
