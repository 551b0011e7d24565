"""The folder `fleet-1` holds version 1 of a fleet's keys and of intake.json. Never rewrite it.

A primary served `2/model.npz`, which is left out of keys.json, and an editor had removed /bcab.
A phone opened / on a replica. The primary wrote that and was killed, and another phone opened /a.
"""

import json
import shutil
import zlib
from base64 import b64decode
from contextlib import aclosing
from pathlib import Path

from redis import Redis

from minpath.proxy.config import Config
from minpath.proxy.fleet.intake import write_once
from minpath.proxy.fleet.keys import Batch, FleetKeys
from minpath.proxy.fleet.members import Report
from minpath.proxy.fleet.replica import as_replica
from minpath.proxy.records.metrics import Metrics
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.training.retraining.folder import DataFolder

STORED = Path(__file__).parent / "fleet-1"


def restore(url):
    """The members' reports count as just heard."""
    with Redis.from_url(url) as client:
        client.set("minpath:{fleet}:1:source:model", (STORED / "../2/model.npz").read_bytes())
        for key, value in json.loads((STORED / "keys.json").read_text()).items():
            if "string" in value:
                client.set(key, value["string"])
            for field, text in value.get("hash", {}).items():
                client.hset(key, field, text.replace("1798790609 ", f"{client.time()[0]} "))
            for id, fields in value.get("stream", {}).items():
                client.xadd(key, {"lines": b64decode(fields["lines"])}, id)


async def test_a_replica_takes_what_was_published(redis_url):
    restore(redis_url)
    live = LiveRules(Config({"redis": redis_url, "replica": True}), learns=False)
    async with as_replica(live, Metrics()) as replica:
        assert replica.problems == []
    rules = live.rules
    assert (rules.settings.shortcuts, rules.settings.exclude) == (2, ("/private/",))
    assert (rules.model.trails, len(rules.preview_key)) == (24, 64)
    assert [choice.page for choice in rules.editors] == ["/bcab"]


async def test_a_primary_reads_the_reports_and_writes_only_the_waiting_lines(redis_url, tmp_path):
    restore(redis_url)
    shutil.copy(STORED / "intake.json", tmp_path)
    settings, folder = Settings(redis=redis_url), DataFolder(tmp_path)
    async with aclosing(FleetKeys(settings)) as keys:
        state = await keys.report(Report.of_this_process(settings, started=1))
        written = Batch("1798790609580-0", zlib.compress(b'{"page": "/"}\n'))
        write_once(folder, [written, *await keys.read_lines()])
    assert [(one.name, one.model[:8]) for one in state.reports if one.replica] == [
        ("web2:48527", "c6b70f6d")
    ]
    (day,) = folder.journal.iterdir()
    assert [json.loads(line)["page"] for line in day.read_text().splitlines()] == ["/a"]
