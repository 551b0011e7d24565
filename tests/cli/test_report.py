import json
import re

from minpath.models.trails.steps import Cohort
from tests.support.crawling import page, serving
from tests.support.programs import minpath
from tests.support.report import LONG_WAY, trial, write_journal, write_log

COUNTS = ("views", "refreshes", "faithful", "partially_impatient", "completely_impatient")


def reported(*arguments, **run):
    result = minpath("report", *arguments, "--json", **run)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def counts(figures):
    return {page: [row[name] for name in COUNTS] for page, row in figures["pages"].items()}


def test_a_few_lines_give_each_pages_views_refreshes_and_kinds(tmp_path):
    stories = ["/ /a! /a! /a /b", "/ /a! /a! /b", "/ /a! /b", "/ /a /b /b"]
    figures = reported(write_log(tmp_path / "access.log", stories), cwd=tmp_path)
    assert counts(figures) == {"/a": [4, 3, 1, 1, 1], "/b": [4, 1, 1, 0, 0], "/": [4, 0, 0, 0, 0]}
    assert figures["savings"] is None
    assert not (tmp_path / "report.html").exists()


def test_a_page_that_only_a_referer_names_was_not_viewed(tmp_path):
    log = write_log(tmp_path / "access.log", ["/ /a</", "/a</cached"])
    log.write_text(re.sub(r":\d\d \+0000", ":00 +0000", log.read_text()))  # in the same second
    figures = reported(log, "--site", "example.com")
    assert counts(figures) == {"/a": [2, 0, 0, 0, 0], "/": [1, 0, 0, 0, 0]}


def test_a_log_with_no_link_followed_still_gets_its_report(tmp_path):
    log = write_log(tmp_path / "access.log", ["/a! /a"])
    result = minpath("report", "-", input=log.read_text(), cwd=tmp_path)
    assert "Too few trails to estimate savings" in result.stdout
    assert "100% of views met a stall" in (tmp_path / "report.html").read_text()


def test_a_crawl_adds_labels_and_leaves_out_what_is_private_or_linked(tmp_path):
    site = {
        "/": page("Home", "/sport", "/shop", "/basket"),
        "/sport": page("Sport", "/tennis"),
        "/tennis": page("Tennis", "/scores", "/private"),
        "/scores": page("Scores"),
        "/private": page("Private", head='<meta name="robots" content="noindex">'),
        "/shop": page("Shop", "/basket"),
        "/basket": page("Basket"),
    }
    stories = [LONG_WAY, "/ /sport /tennis /private", "/ /shop /basket"] * 50
    log, output = write_log(tmp_path / "access.log", stories), tmp_path / "out.html"
    with serving(site) as origin:
        figures = reported(log, "--origin", origin.url, "--output", output)
    assert {one["target"] for one in figures["shortcuts"]} == {"/scores", "/tennis"}
    assert "<bdi>Scores · Tennis</bdi>" in output.read_text()


def test_a_journal_shows_a_planted_effect(tmp_path):
    visitors = trial(400, ["/+/scores /scores", "/+/scores /sport /tennis /scores"], [LONG_WAY])
    effect = reported(write_journal(tmp_path / "day.jsonl", visitors))["effect"]
    difference = effect["comparison"]["difference"]
    assert effect["verdict"] == "fewer_links"
    assert difference["low"] < -1 < difference["high"]


def test_a_tap_by_someone_who_would_have_left_at_once_is_no_gain(tmp_path):
    # A visitor of one page never returns the cookie. Without those, the tappers' 2 would beat 3.
    visitors = [
        (Cohort.SHORTCUTS, LONG_WAY),
        (Cohort.HOLDOUT, LONG_WAY),
        (Cohort.SHORTCUTS, "/+/shop /shop"),
        (Cohort.HOLDOUT, "/"),
    ] * 200
    effect = reported(write_journal(tmp_path / "day.jsonl", visitors))["effect"]
    assert effect["verdict"] == "more_links"


def test_naming_the_log_as_the_output_costs_nothing(tmp_path):
    log = write_log(tmp_path / "access.log", [LONG_WAY])
    before = log.read_bytes()
    result = minpath("report", log, "--output", log)
    assert (result.returncode, result.stdout, log.read_bytes()) == (1, "", before)
    assert result.stderr.startswith(f"minpath: {log} exists")


def test_goals_are_compared_beside_the_released_keys(tmp_path):
    visitors = trial(200, ["/+/scores /scores", "/+/scores -/ /sport /tennis /scores"], [LONG_WAY])
    journal = write_journal(tmp_path / "day.jsonl", visitors)
    figures = reported(journal, "--goals", "/scores")
    assert set(figures) >= {
        *("version", "conclusions", "overview", "pages", "totals", "loads", "attempts"),
        *("savings", "shortcuts", "effect", "clusters", "labels", "read"),
    }
    effect = figures["effect"]
    assert set(effect["comparison"]["held_out"]) == {"visitors", "trails", "links"}
    assert effect["comparison"]["goals"][0]["taps"]["finding"] == "lower"
    assert effect["put_away"]["hid"] == sum("-/" in story for _, story in visitors)
