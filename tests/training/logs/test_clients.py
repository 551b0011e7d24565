from dataclasses import replace

import pytest

from minpath.models.errors import MinPathError
from minpath.training.http.clients import network_of
from tests.support.browsers import DESKTOP_AGENT, PHONE_AGENT
from tests.support.logs import Hit, crowd, trails, walk


def test_two_browsers_at_one_address_are_two_visitors(read):
    traffic = read(walk("/ /a") + walk("/b /c", start=5, agent=DESKTOP_AGENT))
    assert trails(traffic) == ["/ /a", "/b /c"]
    assert len({trail.visitor for trail in traffic.trails}) == 2


def test_visitors_hidden_behind_a_load_balancer_are_refused(read):
    hits = [replace(hit, agent=f"{PHONE_AGENT}.{hit.who}") for hit in crowd(20, "/ /a")]
    lines = [hit.combined(address="10.0.0.1") for hit in hits]
    with pytest.raises(MinPathError, match=r"hidden behind '10\.0\.0\.1'.*--log-format"):
        read(lines)
    assert trails(read(lines, shared_address=True)) == ["/ /a"] * 20


def test_they_are_noticed_even_if_all_use_the_same_browser(read):
    with pytest.raises(MinPathError, match="hidden behind"):
        read(hit.combined(address=f"10.0.0.{hit.who % 2}") for hit in crowd(60, "/ /a"))


def test_one_client_with_many_agents_is_no_load_balancer(read):
    disguises = [hit for n in range(50) for hit in walk("/x", agent=f"{PHONE_AGENT}.{n}")]
    assert trails(read(crowd(5, "/ /a", asset="/a.js") + disguises)).count("/ /a") == 5


def test_a_stranger_cannot_multiply_by_forging_x_forwarded_for(read):
    honest = [f'{hit.combined()} "-"' for hit in crowd(5, "/ /a")]
    forged = [f'{hit.combined()} "198.51.100.{hit.second}"' for hit in walk("/x /y /z")]
    assert [trail for trail in trails(read(honest + forged)) if "/y" in trail] == ["/x /y /z"]


@pytest.mark.parametrize(
    ("line", "network"), [(Hit.combined, "198.51"), (Hit.common, "162.158")], ids=["any", "known"]
)
def test_a_cdns_changing_addresses_are_refused_with_a_fix_that_works(read, line, network):
    hits = [replace(hit, agent=f"{PHONE_AGENT}.{hit.who}") for hit in crowd(40, "/ /a /b")]
    lines = [line(hit, address=f"{network}.{n % 7}.{n}") for n, hit in enumerate(hits)]
    with pytest.raises(MinPathError, match=r"a CDN's.*X-Forwarded-For"):
        read(lines)
    forwarded = [f'{text} "{hit.address}"' for text, hit in zip(lines, hits, strict=True)]
    assert trails(read(forwarded)) == ["/ /a /b"] * 40
    if line is Hit.combined:
        assert trails(read(lines, shared_address=True)) == ["/ /a /b"] * 40


def test_a_crowd_from_a_forum_is_no_cdn(read):
    arrivals = [Hit(n, "/a", "https://forum.example.net/", who=n) for n in range(1, 90)]
    assert len(read(arrivals + walk("/ /a /b", who=200)).visits) == 90


def test_a_visit_knows_its_network_and_the_traffic_its_share_of_phones(read):
    desktops = [hit for who in (2, 3, 300) for hit in walk("/ /a", who, who, agent=DESKTOP_AGENT)]
    traffic = read(walk("/ /a /b /c") + desktops)
    near, far = network_of("203.0.0.1"), network_of("203.0.1.44")
    assert [visit.network for visit in traffic.visits] == [near, near, near, far]
    assert traffic.phone_share == 0.25
    assert read(desktops).phone_share == 0
    assert read(hit.common() for hit in desktops).phone_share is None


def test_with_no_referers_changing_addresses_get_a_note(read):
    hits = crowd(40, "/ /a /b")
    (note,) = read(hit.common(address=f"130.176.{n}.1") for n, hit in enumerate(hits)).tally.notes
    assert "as behind a CDN" in note
    assert not read(hit.common() for hit in hits).tally.notes
