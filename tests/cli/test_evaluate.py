import json

import pytest

from tests.support.crawling import corridor, page, serving, write_log
from tests.support.programs import minpath


def evaluate(folder, trails, *arguments):
    (folder / "trails.txt").write_text("".join(f"{trail}\n" for trail in trails))
    return minpath("evaluate", "trails.txt", *arguments, cwd=folder)


def saved(results):
    return {(row["kind"], row["shortcuts"]): row["saved"]["value"] for row in results}


def test_the_table_gives_each_kind_and_count_against_the_default(tmp_path):
    """With one shortcut, follow counts offer /b, where more people go, and joint offers /d."""
    run = evaluate(tmp_path, ["/ /a /b /c /d"] * 99 + ["/ /a /b"] + ["/ /a /b /c /d"] * 25)
    rows = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert "Fitted on 100 trails. Scored on 25 later ones of two links or more." in rows
    assert "Links per trail before: 4.00 (4.00 to 4.00). Ranges are 95% intervals." in rows
    assert "auto (boosted) 3 1.00 (1.00 to 1.00) 100.0 (100.0 to 100.0) 50.0 100.0" in rows
    assert "auto (joint) 3 1.00 (1.00 to 1.00) 100.0 (100.0 to 100.0)" in rows
    assert "follow-counts 1 2.00 (2.00 to 2.00) 66.7 (66.7 to 66.7) -33.3 (-33.3 to -33.3)" in rows


def test_it_leads_with_what_would_be_served_and_the_trade(tmp_path):
    """Three in ten go on from / to /end, and the rest leave. A tap takes two views."""
    trails = (["/ /a /b /end"] * 3 + ["/"] * 7) * 30
    lines = evaluate(tmp_path, trails, "--kinds", "auto").stdout.splitlines()
    assert lines[0] == "Worth deploying: on a phone, taps to the goal would fall from 3.0 to 1.0."
    assert "100% of the possible savings, and appear on 77% of views." in " ".join(lines)

    run = evaluate(tmp_path, trails, "--kinds", "auto", "--json", "--min-chance", "0.15")
    served = json.loads(run.stdout)["as_served"]
    by_line = {one["line"]: one for one in served["trade"]}
    assert (served["setting"], served["as_set"]) == ("min_chance", by_line[0.15])
    assert (by_line[0.15]["shown"], by_line[0.15]["used"]) == pytest.approx((10 / 13, 0.3))
    # Nothing on /, so the visitor goes on to /a, where the goal is certain.
    assert (by_line[0.4]["shown"], by_line[0.4]["used"]) == pytest.approx((3 / 16, 1))
    assert by_line[0.4]["saved"]["value"] == pytest.approx(0.5)


def test_where_every_goal_is_one_tap_away_it_says_not_to_deploy(tmp_path):
    run = evaluate(tmp_path, ["/ /a"] * 50, "--kind", "markov", "--kinds", "markov")
    assert run.stdout.startswith("Not worth deploying: on a phone, taps to the goal would stay")


def test_without_a_crawl_a_page_that_people_step_straight_to_is_no_shortcut(tmp_path):
    trails = (["/ /a /b"] * 9 + ["/ /b"]) * 10
    figures = json.loads(evaluate(tmp_path, trails, "--json").stdout)
    assert set(saved(figures["paper"]).values()) == {1}
    assert set(saved(figures["served"]).values()) == {0}


def test_json_has_both_scores_for_the_kinds_asked_for(tmp_path):
    """The loop ends on /, which is never served on it, so a jump to /c leaves two links."""
    run = evaluate(tmp_path, ["/ /a /b /c /"] * 50, "--json", "--kinds", "joint,markov")
    figures = json.loads(run.stdout)
    assert figures["version"] == 1
    assert figures["links_before"] == {"value": 4, "low": 4, "high": 4}
    kinds = {(kind, count) for kind in ("auto", "joint", "markov") for count in (1, 3, 5)}
    assert saved(figures["paper"]).keys() == saved(figures["served"]).keys() == kinds
    assert saved(figures["served"])["auto", 3] == pytest.approx(2 / 3)
    assert [row["against_default"] for row in figures["paper"][:3]] == [None] * 3


def test_nothing_is_learned_from_the_later_trails(tmp_path):
    run = evaluate(tmp_path, ["/ /a /b"] * 40 + ["/x /y /z"] * 10, "--json", "--kinds", "all")
    scores = saved(json.loads(run.stdout)["paper"])
    assert len(scores) == 10 * 3
    assert set(scores.values()) == {0}


def test_with_an_origin_the_served_score_obeys_the_gates(tmp_path):
    write_log(tmp_path / "access.log", [["/", "/a", "/b", "/end"]] * 50)
    hidden = page("End", head='<meta name="robots" content="noindex">')
    with serving(corridor("/end") | {"/end": hidden}) as origin:
        run = minpath("evaluate", "access.log", "--json", "--origin", origin.url, cwd=tmp_path)
    figures = json.loads(run.stdout)
    assert figures["crawled"]
    assert set(saved(figures["paper"]).values()) == {1}
    assert set(saved(figures["served"]).values()) == {0.5}


@pytest.mark.parametrize(
    ("trails", "arguments", "cause"),
    [
        (["/ /a /b"] * 9, ["--kinds", "markoff"], "choose from auto, joint"),
        (["/ /a /b"], [], "Give a longer log"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, trails, arguments, cause):
    run = evaluate(tmp_path, trails, *arguments)
    assert run.returncode == 1
    assert cause in run.stderr.splitlines()[-1]
    assert not run.stdout
