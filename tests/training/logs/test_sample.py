from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

from minpath.models.trails.steps import Cohort
from minpath.models.trails.traffic import Tally
from minpath.training.logs import files, journal, sample
from minpath.training.logs.summary import summary
from tests.support.logs import Hit, text, traffic_in, trails, walk

DAY = 86_400


def journal_line(hit):
    return hit.journal(cohort="holdout" if hit.who % 2 else "shortcuts")


@pytest.fixture
def days(tmp_path, monkeypatch):
    """600 visitors who each make a visit on each of two days, in a file a day."""
    monkeypatch.setattr(files, "_PIECES_A_BLOCK", 4)
    monkeypatch.setattr(files, "_READS_A_PIECE", 2)

    def write(line):
        for day, pages in enumerate(["/ /a /b", "/c /d"]):
            hits = (hit for who in range(600) for hit in walk(pages, who, day * DAY + who))
            (tmp_path / f"{day}.log").write_text(text(map(line, hits)))
        return sorted(tmp_path.iterdir())

    return write


@pytest.mark.parametrize("line", [journal_line, Hit.combined])
def test_beyond_the_limit_whole_visitors_are_sampled_in_any_order_of_files(days, line):
    paths = days(line)
    traffic = traffic_in(*paths, max_views=1000)
    assert Counter(trails(traffic)) == {"/ /a /b": 200, "/c /d": 200}
    assert set(Counter(visit.visitor for visit in traffic.visits).values()) == {2}
    assert traffic.tally.sampled == pytest.approx(1 / 3, abs=0.07)
    assert (traffic.tally.lines, traffic.tally.left_out) == (3000, {sample.UNSAMPLED: 2000})
    assert "% of the visitors" in summary(traffic)[-1]
    again = traffic_in(*reversed(paths), max_views=1000)
    assert [visit.start for visit in again.visits] == [visit.start for visit in traffic.visits]


def test_both_sides_of_a_holdout_are_sampled_alike(days):
    cohorts = Counter(v.cohort for v in traffic_in(*days(journal_line), max_views=1000).visits)
    assert cohorts[Cohort.HOLDOUT] == pytest.approx(cohorts[Cohort.SHORTCUTS], rel=0.35)


@pytest.mark.parametrize("max_views", [0, 3000])
def test_within_the_limit_nothing_is_sampled(days, max_views):
    traffic = traffic_in(*days(journal_line), max_views=max_views)
    assert (len(traffic.visits), traffic.tally.sampled, traffic.tally.notes) == (1200, 1, [])


def test_one_visitors_flood_does_not_take_the_room_of_the_rest(read):
    flood = [Hit(n, "/spam", "/", who=999) for n in range(2000)]
    people = [hit for who in range(100) for hit in walk("/ /a", who)]
    assert trails(read(map(journal_line, flood + people), max_views=300)).count("/ /a") == 100


def test_nor_does_one_networks_with_a_new_cookie_each_time(read):
    flood = [Hit(n, "/spam", "/", who=1000 + n).journal(network=999) for n in range(2000)]
    people = [hit.journal(network=who) for who in range(100) for hit in walk("/ /a", who)]
    assert trails(read(flood + people, max_views=300)).count("/ /a") == 100


def test_lines_that_follow_a_flood_are_read():
    people = [hit.journal(network=who) for who in range(100) for hit in walk("/ /a", who)]
    flood = [Hit(n, f"/spam/{n}", "/", who=1000 + n).journal(network=999) for n in range(2000)]
    tally, taken = Tally(), sample.Sample(max_views=1000)
    for lines in (people[:100] + flood, people[100:]):
        taken.add(journal.parse(pl.Series(lines)), tally)
    assert (taken.finished(tally)["target"] == "/a").sum() == 100


def searches(length):
    return [Hit(n, f"/search?q={n}".ljust(length, "+"), "/", who=1000 + n) for n in range(500)]


@pytest.mark.parametrize("line", [journal_line, Hit.combined])
def test_a_flood_of_very_long_urls_goes_before_anybodys_visit(read, line):
    people = [hit for who in range(100) for hit in walk("/ /a", who)]
    traffic = read(map(line, searches(2000) + people), max_views=300)
    assert (trails(traffic).count("/ /a"), traffic.tally.sampled) == (100, 1)
    assert traffic.tally.left_out[sample.OVERLONG] >= 495


def test_distinct_text_counts_towards_the_limit_and_repeated_text_does_not(read):
    hits = searches(900)
    assert read(map(journal_line, hits), max_views=600).tally.sampled < 0.2
    alike = (replace(hit, target=hits[0].target) for hit in hits)
    assert read(map(journal_line, alike), max_views=600).tally.sampled == 1


def test_the_text_of_rows_that_were_left_out_is_not_held():
    tally, taken = Tally(), sample.Sample(max_views=100)
    lines = pl.Series(map(journal_line, searches(2000)))
    for start in range(0, len(lines), 100):
        taken.add(journal.parse(lines.slice(start, 100)), tally)
    held = taken.parts[0]["target"].dtype.categories.to_series()
    assert 0 < held.str.starts_with("/search").sum() < 10
