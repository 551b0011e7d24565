"""One client that poses as a crowd, in a journal and in an access log."""

from dataclasses import replace

import pytest

from minpath.models.offers.model_file import load_model
from minpath.models.site import objections
from minpath.training.http.clients import network_of
from minpath.training.logs.read import read_logs
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings, TrainingSettings
from minpath.training.survey import survey
from tests.support.crawling import page, serving
from tests.support.learning import offered_by, site
from tests.support.logs import walk

REAL, MADE_UP = 800, 150


def visitors(numbers, goal, address_of):
    """Each hit and its address. Every visitor has a cookie and a user agent of their own."""
    pages = " ".join(goal[: length + 1] for length in range(len(goal)))
    for number in numbers:
        for hit in walk(pages, number, 60 * number, gap=10):
            referer = hit.referer if hit.referer == "-" else f"http://localhost{hit.referer}"
            yield replace(hit, referer=referer, agent=f"{hit.agent} {number}"), address_of(number)


def as_journal(hit, address):
    referer = hit.referer.removeprefix("http://localhost").strip("-")
    return hit.journal(v=2, network=network_of(address), host="localhost", referer=referer)


def as_access_log(hit, address):
    return hit.combined(address=address)


@pytest.mark.parametrize("line", [as_journal, as_access_log])
def test_made_up_visitors_from_one_address_do_not_steer_the_model(tmp_path, line):
    log, folder = tmp_path / "traffic.log", DataFolder(tmp_path / "data")

    def learn_from(hits):
        with log.open("a") as file:
            file.writelines(f"{line(*hit)}\n" for hit in hits)
        run_once(settings, print)
        return load_model(folder.model)

    with serving(site()) as origin:
        settings = RetrainSettings(
            origin=origin.url, site=origin.url + ",localhost", data_dir=folder.path, logs=str(log)
        )
        before = learn_from(visitors(range(REAL), "/aaaa", lambda n: f"198.{n // 256}.{n % 256}.1"))
        after = learn_from(visitors(range(REAL, REAL + MADE_UP), "/cccc", lambda n: "203.0.113.9"))
        found = survey(read_logs([log], settings), settings, print)

    assert offered_by(before, ["/"])[0] == "/aaaa"
    assert offered_by(after, ["/"]) == offered_by(before, ["/"])
    assert after.trails >= REAL
    assert found.gate.catalog.entries["/cccc"].barred  # too few people
    assert f"Left out {MADE_UP - 2} of {REAL + MADE_UP} visits" in found.traffic.tally.notes[-1]


@pytest.mark.parametrize(("networks", "claims"), [(1, 2), (40, 4)])
def test_views_that_one_client_claims_do_not_make_the_crawl_try_an_action(
    tmp_path, networks, claims
):
    actions = ["/korb/rein?id=1", "/korb/rein?id=2", "/thing/1/up", "/thing/2/up", "/brief?weg=1"]
    links = "".join(f'<a href="{action}">Go</a>' for action in actions)
    rare = ["/?id=1", "/?id=2"]
    trails = [("/ /a", f"198.51.{number % networks}.1") for number in range(40)]
    trails += [(f"/ {claimed}", "203.0.113.9") for claimed in (actions[0], rare[0])] * claims
    trails += [(f"/a {actions[2]} {actions[4]}", "203.0.113.9")] * 2
    log = tmp_path / "journal.jsonl"
    with log.open("w") as file:
        for number, (pages, address) in enumerate(trails):
            order = number * 7 % len(trails)  # spread among the others
            file.writelines(
                f"{as_journal(hit, address)}\n" for hit in walk(pages, number, 60 * order)
            )
    with serving({"/": page("Home", "/a", *rare, body=links), "*": page("Other")}) as origin:
        catalog = survey(
            read_logs([log], TrainingSettings()), TrainingSettings(origin=origin.url), print
        ).gate.catalog
    assert not set(actions) & set(origin.fetched)
    assert catalog.entries[actions[0]].barred == objections.UNTRIED
    assert rare[0] in origin.fetched  # its link tells it from its kin
