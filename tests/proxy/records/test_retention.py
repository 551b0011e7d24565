"""What the journal keeps: through a leap of the clock, through a flood, and for how long."""

import os
import time
from datetime import UTC, datetime

import pytest

from minpath.proxy.records.journal import Retention
from tests.support.peers import eventually

DAY = 86400
NOW = time.time()


def write_days(folder, *days_ago):
    folder.mkdir(parents=True, exist_ok=True)
    for ago in days_ago:
        moment = NOW - ago * DAY
        path = folder / f"{datetime.fromtimestamp(moment, UTC):%F}.jsonl"
        path.touch()
        os.utime(path, (moment, moment))


def days_in(folder):
    return len(list(folder.iterdir()))


def test_a_busy_journal_loses_a_day_each_day(tmp_path):
    write_days(tmp_path, *range(40))
    retention = Retention(tmp_path, 30)
    retention.prune(NOW, 0)
    assert days_in(tmp_path) == 31
    retention.prune(NOW + DAY, DAY)
    assert days_in(tmp_path) == 30


@pytest.mark.parametrize("ahead", [4, 20, 40, 3650])
def test_a_clock_that_is_ahead_for_some_hours_deletes_nothing(tmp_path, ahead):
    write_days(tmp_path, *range(30))
    retention = Retention(tmp_path, 30)
    for hour in range(24):  # and so past a midnight
        retention.prune(NOW + ahead * DAY + hour * 3600, hour * 3600)
        write_days(tmp_path, -ahead)
    Retention(tmp_path, 30).prune(NOW + ahead * DAY, 0)
    Retention(tmp_path, 30).prune(NOW, 0)
    assert days_in(tmp_path) == 31


def test_a_real_pause_puts_deleting_off_by_one_day(tmp_path):
    write_days(tmp_path, 40, 41)
    retention = Retention(tmp_path, 30)
    retention.prune(NOW, 5)
    assert days_in(tmp_path) == 2
    retention.prune(NOW + DAY, 5 + DAY)
    assert days_in(tmp_path) == 0


async def test_one_start_40_days_ahead(serve, tmp_path, monkeypatch):
    journal, real = tmp_path / "data/journal", time.time
    write_days(journal, 0, 1, 2)
    monkeypatch.setattr(time, "time", lambda: real() + 40 * DAY)
    served = await serve()
    await served.phone().open("/")
    await served.journal(1)
    assert days_in(journal) == 4


async def test_journal_days_0_deletes_what_there_is_and_writes_none(serve, tmp_path):
    journal = tmp_path / "data/journal"
    write_days(journal, 0, 1, 400)
    (journal / "2020-01-01.jsonl.gz").touch()
    served = await serve(journal_days=0)
    await eventually(lambda: days_in(journal) == 0)
    assert served.proxy.service.journal is None
