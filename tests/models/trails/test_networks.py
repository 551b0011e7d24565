from collections import Counter
from random import Random

import pytest

from minpath.models import fit
from minpath.models.offers.site_model import SiteModel
from minpath.models.site.catalog import Catalog
from minpath.models.site.gate import Gate
from minpath.models.trails.networks import FREE_EVENTS, PERIOD_S, Shares, within_shares
from minpath.models.trails.steps import Step, Visit
from tests.support.predictors import offers_of

STRANGER = 4000


def visits(networks, pages="/ /a /b"):
    def visit(network):
        steps = []
        for page in pages.split():
            steps.append(Step(page, 0, steps[-1] if steps else None))
        return Visit(steps, network=network)

    return [visit(network) for network in networks]


def shuffled(items):
    return Random(1).sample(items, len(items))


def kept(traffic):
    return Counter(visit.network for visit in within_shares(traffic))


@pytest.mark.parametrize("others", [range(1000), [None] * 1000], ids=["known", "unknown"])
def test_the_latest_visits_cannot_all_be_one_networks(others):
    real, made_up = visits(others), visits([STRANGER] * 15)
    assert within_shares(real + made_up) == real + made_up[-2:]


def test_a_busy_network_is_thinned_to_its_share_and_not_shut_out():
    traffic = shuffled(visits([*range(1000), *[STRANGER] * 3000]))
    counts = kept(traffic)
    assert 20 <= counts.pop(STRANGER) <= 22
    assert counts.total() == 1000


def test_two_networks_do_not_vouch_for_each_other():
    counts = kept(shuffled(visits([*range(1000), *[STRANGER, STRANGER + 1] * 3000])))
    assert max(counts.values()) <= 22


def test_a_share_of_the_site_cannot_be_spent_on_one_quiet_page():
    quiet = visits([*range(50), *[STRANGER] * 60], "/quiet /a /b")
    assert kept(shuffled(visits(range(3000)) + quiet))[STRANGER] <= 7


@pytest.mark.parametrize(
    "networks",
    [[1] * 500, [1] * 500 + [2, 3, 4], [1] * 200 + [2] * 200, [None] * 500],
    ids=["a local trial", "an office", "a front that moved", "a trails file"],
)
def test_nothing_is_left_out_without_a_crowd_to_compare_with(networks):
    traffic = visits(networks)
    assert within_shares(traffic) == traffic


def test_visitors_who_all_share_carriers_addresses_count_nearly_in_full():
    carriers = Random(1).choices(range(20), weights=range(10, 30), k=2000)
    assert kept(visits(carriers)).total() > 1950


def test_the_proxy_turns_away_a_flood_until_the_next_period_and_no_busy_sites_carriers():
    shares = Shares()
    assert all(shares.admits(number % 20, False, number / 100) for number in range(20_000))
    flood = [shares.admits(STRANGER, False, 300 + number / 100) for number in range(20_000)]
    assert sum(flood) == FREE_EVENTS + 5 * 1000
    assert shares.admits(1, False, 500)
    assert shares.admits(STRANGER, False, PERIOD_S)


@pytest.mark.parametrize(("walkers", "planted"), [([STRANGER] * 7, False), (range(7), True)])
def test_what_only_one_network_did_on_a_quiet_page_is_no_evidence(walkers, planted):
    traffic = visits(range(50)) + visits(walkers, "/quiet /x /b") + visits(range(50))
    trails = [trail for visit in traffic for trail in visit.trails()]
    gate = Gate(Catalog.of_pages(["/", "/a", "/b", "/quiet", "/x"]))
    model = SiteModel.behind(gate, fit(trails, "markov", gate=gate))
    assert ("/b" in [one.page for one in offers_of(model, ["/quiet"], 3)]) == planted
