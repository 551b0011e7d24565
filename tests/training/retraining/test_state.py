import subprocess
import sys

import pytest

from minpath.models.errors import MinPathError
from minpath.training.libraries import TRAINING_LIBRARIES
from minpath.training.retraining.folder import DataFolder, locked
from minpath.training.retraining.schedule import LastRun, next_run
from minpath.training.settings import RetrainSettings

SETTINGS = RetrainSettings()
HOUR, DAY = 3600, 86_400


@pytest.fixture
def folder(tmp_path):
    folder = DataFolder(tmp_path / "data")
    folder.create()
    return folder


def grow(folder, size):
    (folder.journal / "2026-01-01.jsonl").write_bytes(b"x" * size)


@pytest.mark.parametrize(
    ("has_model", "age", "size", "wait"),
    [
        (False, 0, 100, None),  # nothing new to count
        (False, 0, 150, 3),
        (False, HOUR, 150, 360),
        (False, 9 * DAY, 150, 900),
        (True, 0, 150, 3),
        (True, HOUR, 150, HOUR),
        (True, 9 * DAY, 150, DAY),
        (True, 9 * DAY, 201, 3),  # the data has doubled
        (True, 0, 100, DAY),  # only the site can have changed
    ],
)
def test_runs_come_soon_at_first_and_then_daily(has_model, age, size, wait):
    last = LastRun(time=0, young_since=-age, size=100, largest_size=100)
    assert next_run(last, size, has_model, SETTINGS) == wait


def test_early_runs_do_not_put_off_the_daily_crawl():
    last = LastRun(time=23 * HOUR, full_run=0, young_since=0, size=100, largest_size=100)
    assert next_run(last, 150, True, SETTINGS) == DAY


def test_regrowth_after_rotation_is_no_doubling():
    last = LastRun(time=0, young_since=-9 * DAY, size=10, largest_size=100)
    assert next_run(last, 100, True, SETTINGS) == DAY


def test_lowering_trails_needed_takes_effect_without_new_traffic():
    last = LastRun(time=0, young_since=0, size=100, largest_size=100, trails=10)
    assert next_run(last, 100, False, RetrainSettings(trails_needed=10)) == 3


def test_nothing_is_due_until_there_is_something_to_read(folder, tmp_path):
    settings = RetrainSettings(logs=(f"{tmp_path}/logs",))
    assert not folder.due(settings, 0)
    assert "0 of the 20 trails" in folder.status(settings).summary
    (tmp_path / "logs/2026").mkdir(parents=True)
    (tmp_path / "logs/2026/access.log").write_text("a line")
    assert folder.due(settings, 1)


def test_the_schedule_resumes_after_a_restart(folder):
    grow(folder, 150)
    folder.model.touch()
    folder.record(LastRun(time=DAY, full_run=DAY, young_since=0, size=100, largest_size=100))
    restarted = DataFolder(folder.path)
    assert restarted.status(SETTINGS).next_run == 2 * DAY
    assert not restarted.due(SETTINGS, 2 * DAY - 1)
    assert restarted.due(SETTINGS, 2 * DAY)


def test_a_run_from_the_future_does_not_stall_the_schedule(folder):
    folder.model.touch()
    folder.record(LastRun(time=365 * DAY, full_run=365 * DAY, young_since=0))
    assert folder.due(SETTINGS, DAY)


def test_a_record_sheds_the_times_of_a_clock_that_ran_ahead():
    ahead = 41 * DAY
    last = LastRun(time=ahead, young_since=ahead, full_run=ahead, seen_until={5: 4, ahead: ahead})
    now = last.as_of(DAY)
    assert (now.young_since, now.full_run, now.seen_until) == (DAY, 0, {5: 4, ahead: DAY})


def test_a_run_that_records_nothing_is_not_retried_in_a_tight_loop(folder):
    grow(folder, 1)
    assert [now for now in range(100) if folder.due(SETTINGS, now)] == [0, 11, 32, 73]


def test_the_wait_after_a_crash_counts_from_the_crash(folder):
    grow(folder, 1)
    assert folder.due(SETTINGS, 0)
    folder.record(LastRun(time=0, young_since=0, failures=1))
    assert not folder.due(SETTINGS, HOUR)
    assert folder.due(SETTINGS, HOUR + 10)


def test_nothing_is_due_during_a_run_or_a_hold(folder):
    grow(folder, 1)
    with locked(folder.run_lock):
        assert not folder.due(SETTINGS, 0)
    folder.hold.touch()
    assert not folder.due(SETTINGS, 0)
    folder.hold.unlink()
    assert folder.due(SETTINGS, 0)


@pytest.mark.parametrize("text", ["", "[]", "\xff", '{"version":2,"time":1,"young_since":1}'])
def test_an_unreadable_record_is_a_fresh_start(folder, text):
    (folder.path / "training.json").write_text(text, "latin-1")
    assert folder.status(SETTINGS).last_run is None


def test_the_folder_is_private_or_refused_in_one_line(folder):
    assert folder.path.stat().st_mode & 0o777 == folder.journal.stat().st_mode & 0o777 == 0o700
    folder.hold.touch()
    with pytest.raises(MinPathError, match=r"Cannot write to the data folder .* --data-dir"):
        DataFolder(folder.hold / "inside-a-file").create()


def test_a_worker_loads_no_training_library():
    code = "import sys, minpath.proxy.server.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(TRAINING_LIBRARIES) & set(loaded)
