"""The folder `3` holds the formats that have a version 3, as a proxy stored them. Never rewrite it.

It learned from 60 simulated visits, on a site whose folded menu links to /a/b/c. Then a phone
opened /, took the shortcut to that page, and opened it again with a query of its own.
"""

from pathlib import Path

import pytest

from minpath.models.offers.model_file import load_model
from tests.support.logs import traffic_in
from tests.support.predictors import offers_of

STORED = Path(__file__).parent / "3"


def test_the_model_file():
    model = load_model(STORED / "model.npz")
    assert [(offer.page, offer.label, offer.chance) for offer in offers_of(model, ["/"], 2)] == [
        ("/a/b/c", "Page a b c", pytest.approx(0.66, abs=0.01)),
        ("/x/y/z", "Page x y z", pytest.approx(0.33, abs=0.01)),
    ]
    assert [model.catalog.link_taps("/", page) for page in ("/a", "/a/b/c", "/x/y")] == [1, 2, 0]


def test_the_journal():
    (visit,) = traffic_in(STORED / "journal.jsonl").visits
    assert [(step.page, step.taken) for step in visit.steps] == [
        ("/", False),
        ("/a/b/c", True),
        ("/a/b/c?~hidden-d93636cd6e4fb738", False),
    ]
