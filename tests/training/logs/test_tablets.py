"""With `tablets`, the readers of logs count as phones what the proxy does."""

import pytest

from tests.support.browsers import DESKTOP_AGENT, PHONE_AGENT
from tests.support.logs import text, traffic_in, trails, walk

TABLET_AGENT = PHONE_AGENT.replace("Mobile ", "")


@pytest.mark.parametrize(("tablets", "share"), [(False, 0), (True, 0.5)])
def test_the_share_of_phones_in_a_log(read, tablets, share):
    hits = walk("/ /a", agent=TABLET_AGENT) + walk("/ /b", who=2, agent=DESKTOP_AGENT)
    assert read(hits, tablets=tablets).phone_share == share


@pytest.mark.parametrize(("tablets", "share"), [(False, 0), (True, 0.5)])
def test_the_share_of_phones_in_an_export(read, tablets, share):
    rows = [
        f"{device},{hit.at().isoformat()},{hit.target},{device}"
        for device in ("tablet", "desktop")
        for hit in walk("/ /a")
    ]
    assert read(["visitor,time,url,device", *rows], tablets=tablets).phone_share == share


def test_a_tablet_in_both_the_journal_and_a_log_counts_once(tmp_path):
    tablet = walk("/ /a", start=1000.4, agent=TABLET_AGENT)
    (tmp_path / "2026-03-02.jsonl").write_text(text(hit.journal() for hit in tablet))
    (tmp_path / "access.log").write_text(text(tablet))
    assert trails(traffic_in(tmp_path, tablets=True)) == ["/ /a"]
