"""The folder `2` holds the formats that have a version 2, as a proxy stored them. Never rewrite it.

It learned from 24 simulated visits, and /cccc was pinned on /. Then a phone opened /, took the
shortcut to /aaaa, went Back and put the block away.
"""

from pathlib import Path

import pytest

from minpath.models.offers.model_file import load_model
from minpath.models.site.catalog import Catalog
from tests.support.logs import traffic_in
from tests.support.predictors import offers_of

STORED = Path(__file__).parent / "2"


def test_the_model_file():
    model = load_model(STORED / "model.npz")
    assert [(offer.page, offer.label, offer.chance) for offer in offers_of(model, ["/"], 2)] == [
        ("/aaaa", "Page aaaa", pytest.approx(0.64, abs=0.01)),
        ("/bcab", "Page bcab", pytest.approx(0.32, abs=0.01)),
    ]
    assert model.catalog.links_to("/a", "/ab")


def test_the_journal():
    (visit,) = traffic_in(STORED / "journal.jsonl").visits
    steps = [(step.page, step.taken, step.hid, step.refreshes) for step in visit.steps]
    assert steps == [("/", False, True, 0), ("/aaaa", True, False, 0)]
    assert visit.steps[0].pinned == ("/cccc",)
    assert visit.network == 1773


def test_a_public_page_that_the_journal_masked_is_found_by_the_crawl(tmp_path):
    page, journal = "/d/0c79b832-75de-4854-8154-d62774a8dfb8", tmp_path / "journal.jsonl"
    journal.write_text(
        (STORED / "journal.jsonl").read_text().replace("/aaaa", "/d/~hidden-a7ca0b63")
    )
    (visit,) = traffic_in(journal, catalog=Catalog.of_pages(["/", page])).visits
    assert [(step.page, step.taken) for step in visit.steps] == [("/", False), (page, True)]
