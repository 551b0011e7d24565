import pytest

from minpath.models.errors import MinPathError
from minpath.models.trails.steps import Cohort
from tests.support.browsers import DESKTOP_AGENT
from tests.support.logs import Hit, text, traffic_in, trails, walk


def test_the_journal_says_what_was_offered_and_to_whom(read):
    first, second = walk("/ /wiki/Node.js")
    held_out = [hit.journal(cohort="holdout") for hit in walk("/ /a", who=2, start=1)]
    traffic = read([second.journal(), first.journal(offered=["/b", "/wiki/Node.js"]), *held_out])
    assert trails(traffic) == ["/ /wiki/Node.js", "/ /a"]
    assert [visit.cohort for visit in traffic.visits] == [Cohort.SHORTCUTS, Cohort.HOLDOUT]
    assert [visit.steps[1].taken for visit in traffic.visits] == [True, False]


def test_a_visit_belongs_to_the_cohort_in_which_it_began(read):
    before = [hit.journal(cohort="observed") for hit in walk("/ /a")]
    traffic = read(before + [hit.journal() for hit in walk("/b /c", start=5000)])
    assert [visit.cohort for visit in traffic.visits] == [Cohort.OBSERVED, Cohort.SHORTCUTS]


def test_a_person_is_someone_whose_cookie_came_back(read):
    lines = [hit.journal() for hit in (*walk("/ /a"), Hit(5, "/spam", who=2))]
    traffic = read([*lines, lines[0][:40]])
    assert trails(traffic) == ["/ /a"]
    assert traffic.tally.left_out == {"cookie never came back": 1, "broken lines": 1}


def test_posts_and_arrivals_from_elsewhere_follow_the_trail_rule(read):
    hits = [Hit(0, "/a"), Hit(9, "/a", "/a", 303, method="POST"), Hit(9.1, "/a", "/a")]
    traffic = read(hit.journal() for hit in (*hits, Hit(30, "/b", "elsewhere")))
    assert trails(traffic) == ["/a", "/b"]
    assert traffic.visits[0].steps[0].refreshes == 0


def test_version_2_tells_of_back_of_hiding_and_of_the_network(read):
    events = {
        Hit(0, "/"): "view",
        Hit(10, "/a", "/"): "view",
        Hit(15, "/a"): "hide",
        Hit(20, "/"): "back",
        Hit(30, "/b"): "view",
    }
    traffic = read(hit.journal(v=2, event=event, network=7) for hit, event in events.items())
    assert trails(traffic) == ["/ /a", "/ /b"]
    (visit,) = traffic.visits
    assert (visit.network, [step.hid for step in visit.steps]) == (7, [False, True, False])


@pytest.mark.parametrize(
    "fault", [{"time": "noon"}, {"page": "a"}, {"status": 70_000}, {"cohort": "x"}, {"host": None}]
)
def test_a_line_with_an_impossible_value_is_broken(read, fault):
    traffic = read([*(hit.journal() for hit in walk("/ /a")), Hit(30, "/b", "/a").journal(**fault)])
    assert (trails(traffic), traffic.tally.left_out) == (["/ /a"], {"broken lines": 1})


def test_a_later_version_asks_for_an_upgrade(read):
    with pytest.raises(MinPathError, match=r"version 4.*upgrade"):
        read([Hit(0, "/").journal(), Hit(9, "/a", "/").journal(v=4)])


def test_a_phone_in_both_the_journal_and_a_log_counts_once(tmp_path):
    phone = walk("/ /a", start=1000.4)
    others = walk("/ /earlier", who=2) + walk("/ /desk", who=3, start=1001, agent=DESKTOP_AGENT)
    (tmp_path / "2026-03-02.jsonl").write_text(text(hit.journal() for hit in phone))
    (tmp_path / "access.log").write_text(text(phone + others))
    traffic = traffic_in(tmp_path)
    assert trails(traffic) == ["/ /earlier", "/ /a", "/ /desk"]
    assert traffic.tally.left_out == {"also in the journal": 2}
