"""What the operator is told, from files to sentences."""

import json
from html import unescape
from urllib.parse import quote

import pytest

from minpath.models.site.catalog import Catalog, Entry
from minpath.models.trails.steps import Cohort
from minpath.reports.comparison import compare
from minpath.reports.comparison_output import as_text
from minpath.reports.figures import figures
from minpath.reports.inputs import gather
from minpath.reports.rendering import as_json, make_report
from minpath.reports.settings import ReportSettings
from tests.support.crawling import serving
from tests.support.report import LONG_WAY, trial, write_journal, write_log

DESKTOP = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
CLICKED = "/ /sport</ /tennis</sport /scores.html</tennis"


def report_on(*paths, catalog=None, **settings):
    return make_report(paths, ReportSettings(kind="markov", **settings), 3, catalog)


def said(report, section):
    return f"{report.conclusions[section].headline}. {report.conclusions[section].detail}"


def journal(tmp_path, stories):
    return write_journal(tmp_path / "day.jsonl", [(Cohort.OBSERVED, one) for one in stories])


def log(tmp_path, stories, **options):
    return write_log(tmp_path / "access.log", stories, **options)


@pytest.mark.parametrize("write", [journal, log])
@pytest.mark.parametrize("well", [80, 0])
def test_a_landing_page_that_fails_every_new_phone_comes_first(tmp_path, write, well):
    # In a log, the others fetch assets; in a journal, they return the cookie.
    others = "/ /a.css</ /b.js</ /news.html</ /news.html</" if write is log else "/ /news /news"
    report = report_on(write(tmp_path, [others] * well + ["/offer!"] * 50))
    assert '"/offer", which failed in 50 of 50 views' in said(report, "stalls")


def test_a_landing_pages_failures_are_counted_among_all_who_landed(tmp_path):
    stories = ["/ /news"] * 20 + ["/offer!"] * 10 + ["/offer"] * 90
    assert "failed in 10 of 100 views" in said(report_on(journal(tmp_path, stories)), "stalls")


def test_without_a_crawl_no_link_into_a_checkout_is_advised(tmp_path):
    report = report_on(journal(tmp_path, ["/ /shop /tent /checkout /checkout/thanks"] * 150))
    assert 'from "/" to "/tent"' in said(report, "shortcuts")


def test_failures_outrank_refreshes_and_a_cut_list_says_so(tmp_path):
    refreshed = [f"/ /p{number} /p{number}" for number in range(11)] * 6
    report = report_on(journal(tmp_path, refreshed + ["/ /checkout!"] * 5))
    assert '"/checkout", which failed in 5 of 5 views' in said(report, "stalls")
    assert "Not listed: 2 more pages that stalled" in report.html


def test_a_broken_page_outranks_the_odd_failures_of_a_busy_one(tmp_path):
    stories = ["/ /news"] * 300 + ["/ /news!"] * 8 + ["/ /checkout!"] * 5
    assert '"/checkout"' in said(report_on(journal(tmp_path, stories)), "stalls")


@pytest.mark.parametrize("visits", [5, 150])
def test_a_log_of_desktops_says_that_nobody_would_get_a_block(tmp_path, visits):
    report = report_on(log(tmp_path, [CLICKED] * visits, agent=DESKTOP))
    assert said(report, "savings") == (
        f"Nobody would get shortcuts. "
        f"Only phones get them, and they made 0% of the {visits} visits."
    )
    assert "served" not in report.conclusions
    assert "Offer 1" not in report.html
    assert "shortcuts = " not in report.html


def test_evaluate_says_so_too(tmp_path):
    settings = ReportSettings(kind="markov")
    found = gather([log(tmp_path, [CLICKED] * 150, agent=DESKTOP)], settings, print).survey
    text = as_text(compare(found, [], settings, print, 3))
    assert text.startswith("Not worth deploying: phones made 0% of the visits.")


def test_savings_come_with_the_phones_share(tmp_path):
    phones = write_log(tmp_path / "phones.log", [CLICKED] * 30)
    report = report_on(phones, log(tmp_path, [CLICKED] * 120, agent=DESKTOP))
    assert "they made 20% of the visits" in said(report, "served")


def test_too_few_trails_give_no_verdict(tmp_path):
    report = report_on(journal(tmp_path, [LONG_WAY] * 50))
    assert said(report, "verdict").startswith("Too few trails to tell")


def test_japanese_paths_are_readable_and_stay_keys_in_json(tmp_path):
    first, last = quote("/記事"), quote("/天気")
    path = journal(tmp_path, [f"{first} /a {last} {last}"] * 150)
    report = report_on(path, goals=["/天気"])
    assert 'from "/記事" to "/天気"' in said(report, "shortcuts")
    assert '"/天気"' in said(report, "stalls")
    assert "%E" not in report.html.partition('<script type="application/json">')[0]
    assert report.conclusions["goals"].headline == "Goals cannot be compared yet"
    assert last in json.loads(json_of(path))["pages"]


def json_of(*paths, **settings):
    settings = ReportSettings(kind="markov", **settings)
    return as_json(figures(gather(paths, settings, print), settings, print))


def test_a_url_that_may_be_a_file_gets_no_advice_and_no_stall_headline(tmp_path):
    stories = ["/ /sport</ /tennis</sport /get?id=7</tennis /get?id=7</tennis"] * 150
    report = report_on(log(tmp_path, stories))
    assert 'to "/tennis"' in said(report, "shortcuts")
    assert said(report, "stalls") == (
        "No known page stalled. Left out: 150 stalls at URLs that may be files."
    )
    assert "/get" not in report.html.partition('id="attempts"')[0]


def test_a_sample_is_announced(tmp_path):
    path = journal(tmp_path, [LONG_WAY] * 1_000)
    assert "read" not in report_on(path).conclusions
    assert "from a sample of " in said(report_on(path, max_views=2_000), "read")


@pytest.mark.parametrize("kind", ["journal", "log", "trails"])
def test_excluded_urls_and_secrets_are_in_no_output(tmp_path, kind):
    private = ["/staff/wages.html", "/reset.html?token=hunter2", "/u/ann@mail.test/x.html"]
    stories = [f"/ /a</ {page}</a {page} /b.html<{page}" for page in private] * 50
    if kind == "journal":
        offering = [f"/+/staff/wages.html {story[2:]}" for story in stories]
        path = write_journal(tmp_path / "day.jsonl", trial(150, offering, stories))
    elif kind == "log":
        path = log(tmp_path, stories)
        with path.open("a") as file:
            file.write(f'198.51.100.1 - - "GET {" ".join(private)}\n')
    else:
        path = tmp_path / "trails.txt"
        path.write_text("".join(f"/ /a {page} /b.html\n" for page in private) * 50)
    output = unescape(report_on(path, exclude=["/staff/"]).html) + json_of(
        path, exclude=["/staff/"]
    )
    assert "/reset.html?~hidden" in output
    assert [word for word in ("wages", "hunter2", "mail.test") if word in output] == []


@pytest.mark.parametrize(
    ("with_shortcuts", "headline"),
    [
        (["/+/scores /scores"], 'Visitors reach "/scores" in fewer taps with shortcuts'),
        (["/+/scores /scores", "/+/a /a"], 'Fewer visitors reach "/scores" with shortcuts'),
        ([LONG_WAY], 'No clear effect on reaching "/scores" so far'),
    ],
)
def test_a_goals_verdict_leads_the_report(tmp_path, with_shortcuts, headline):
    path = write_journal(tmp_path / "day.jsonl", trial(400, with_shortcuts, [LONG_WAY]))
    first, *_ = report_on(path, goals=["/scores", "/$"]).conclusions.values()
    assert first.headline == headline


def test_a_models_catalog_gives_labels_and_the_origin_is_not_asked(tmp_path):
    pages = LONG_WAY.split()
    entries = {page: Entry(page, f"The {page[1:] or 'front'} page") for page in pages}
    links = {page: pages[number + 1 : number + 2] for number, page in enumerate(pages)}
    path = journal(tmp_path, [LONG_WAY] * 150)
    with serving({}) as origin:
        report = report_on(path, catalog=Catalog(entries, links, {}), origin=origin.url)
        bare = report_on(path, origin=origin.url)
    assert 'from "The front page" to "The scores page"' in said(report, "shortcuts")
    assert 'from "/" to "/scores"' in said(bare, "shortcuts")
    assert origin.requests == []
