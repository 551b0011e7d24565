"""The first thing that a manager reads."""

import numpy as np
import pytest

from minpath.models.scoring.scores import Score
from minpath.models.site.catalog import Catalog, Entry
from minpath.reports.rendering import make_report
from minpath.reports.settings import ReportSettings
from minpath.reports.verdict import verdict_on


@pytest.mark.parametrize(
    ("after", "phone_share", "answer"),
    [
        ([2, 4] * 50, None, "yes"),
        ([2, 4] * 50, 0.05, "no"),
        ([3] + [4] * 99, 1, "no"),
        ([1] + [4] * 7, 1, "unclear"),
    ],
)
def test_it_takes_a_sure_tenth_of_the_taps_and_some_phones(after, phone_share, answer):
    score = Score(np.full(len(after), 4), np.array(after), np.arange(len(after)))
    assert verdict_on(score, phone_share).worth_deploying == answer


def lead(tmp_path, trails, taps):
    (tmp_path / "trails.txt").write_text("".join(f"{trail}\n" for trail in trails))
    links = {"/": ["/bins", "/tax"], "/bins": [], "/tax": []}
    costs = {"/": taps, "/bins": [], "/tax": []}
    catalog = Catalog({page: Entry(page) for page in links}, links, {}, taps=costs)
    report = make_report([tmp_path / "trails.txt"], ReportSettings(), 3, catalog)
    return next(iter(report.conclusions.values())).headline


def test_trails_of_one_link_count_where_that_link_is_buried(tmp_path):
    assert lead(tmp_path, ["/ /bins", "/ /tax"] * 150, taps=[3, 1]) == (
        "Worth deploying: on a phone, taps to the goal would fall from 2.0 to 1.0"
    )


def test_a_site_where_everything_is_one_tap_away_has_nothing_to_gain(tmp_path):
    assert lead(tmp_path, ["/ /bins", "/ /tax"] * 150, taps=[1, 1]) == (
        "Not worth deploying: on a phone, taps to the goal would stay at 1.0"
    )
