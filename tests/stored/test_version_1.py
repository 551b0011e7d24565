"""The folder `1` holds what a proxy stored in version 1 of each format. Never rewrite it.

It learned from 24 simulated visits. Then a phone opened /, took the shortcut to /aaaa and reloaded.
An editor made `choices.json` with the buttons, on another site.
"""

from datetime import date
from pathlib import Path

import pytest
from redis import Redis

from minpath.models.offers.editor_choices import parse_choices
from minpath.models.offers.model_file import load_model
from minpath.models.trails.rule import Journey
from minpath.proxy.visitors.redis_store import RedisStore
from minpath.proxy.visitors.store import events_in
from minpath.training.retraining.folder import DataFolder
from tests.support.logs import traffic_in
from tests.support.predictors import offers_of

STORED = Path(__file__).parent / "1"
STEPS = [("/", ("/aaaa", "/bcab"), False, 0), ("/aaaa", (), True, 1)]


def steps_of(visit):
    return [(step.page, step.offered, step.taken, step.refreshes) for step in visit.steps]


def test_the_model_file():
    model = load_model(STORED / "model.npz")
    assert [offer[:4] for offer in offers_of(model, ["/"], 2)] == [
        ("/aaaa", "/aaaa", "Page aaaa", pytest.approx(1.98, abs=0.01)),
        ("/bcab", "/bcab", "Page bcab", pytest.approx(1.01, abs=0.01)),
    ]
    assert offers_of(model, ["/"], 1, withdrawn={"/aaaa"})[0].page == "/aaa"
    assert model.catalog.links_to("/a", "/ab")


def test_the_editors_choices():
    choices = parse_choices((STORED / "choices.json").read_bytes(), "the sample")
    assert [(one.kind, one.page, one.on, one.below, one.until, one.label) for one in choices] == [
        ("pin", "/parking/fines/", "/parking/", True, date(2099, 2, 1), ""),
        ("label", "/parking/fines/", "", False, None, "Fines · Café"),
        ("never_offer", "/council-tax/your-bill/", "", False, None, ""),
        ("no_block", "/bins/", "", False, None, ""),
    ]
    assert choices[1].replaced.label == "Fines"


def test_the_journal():
    (visit,) = traffic_in(STORED / "journal.jsonl").visits
    assert steps_of(visit) == STEPS


async def test_a_visitors_list_in_redis(redis_url, patient):
    with Redis.from_url(redis_url) as client:
        client.rpush("minpath:1:visitor:old", *(STORED / "redis-list.txt").read_text().splitlines())
    store = RedisStore(redis_url, "minpath", ttl_s=600)
    (visit,) = Journey(events_in(await store.read("visitor:old")), idle_s=600).visits
    await store.close()
    assert steps_of(visit) == STEPS


def test_the_training_record():
    last = DataFolder(STORED).last_run()
    assert (last.trails, last.size) == (24, 55020)
    assert list(last.seen_until) == [load_model(STORED / "model.npz").trained_at]
