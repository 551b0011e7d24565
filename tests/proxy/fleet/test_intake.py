"""Each of a replica's lines reaches the journal once, wherever the primary is stopped."""

import zlib

import pytest

from minpath.proxy.fleet import intake
from minpath.proxy.fleet.keys import Batch
from minpath.proxy.records.appender import append
from minpath.proxy.records.journal import todays_file
from minpath.training.retraining.folder import DataFolder

FIRST, SECOND = Batch("1-0", zlib.compress(b"{a}\n{b}\n")), Batch("2-0", zlib.compress(b"{c}\n"))


class Killed(BaseException):
    pass


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path)


def whole_lines(folder):
    lines = b"".join(path.read_bytes() for path in folder.journal.iterdir()).splitlines()
    return sorted(line for line in lines if line.endswith(b"}"))


@pytest.mark.parametrize("bytes_written", range(9))
def test_killed_in_the_middle_of_a_write_twice(folder, monkeypatch, bytes_written):
    def append_some(path, data, mode):
        append(path, data[:bytes_written], mode)
        raise Killed

    with monkeypatch.context() as dying:
        dying.setattr(intake, "append", append_some)
        for _ in range(2):
            with pytest.raises(Killed):
                intake.write_once(folder, [FIRST])
    append(todays_file(folder.journal), b"{own}\n", 0o600)
    if bytes_written % 2:
        monkeypatch.setattr(intake, "todays_file", lambda journal: journal / "2999-01-01.jsonl")
    intake.write_once(folder, [FIRST, SECOND])
    assert whole_lines(folder) == [b"{a}", b"{b}", b"{c}", b"{own}"]


def test_a_batch_whose_acknowledgement_was_lost_is_not_written_again(folder):
    for batches in ([FIRST], [SECOND], [FIRST, SECOND]):
        intake.write_once(folder, batches)
    assert whole_lines(folder) == [b"{a}", b"{b}", b"{c}"]


def test_a_damaged_batch_holds_up_no_other(folder, caplog):
    intake.write_once(folder, [Batch("1-0", b"junk"), SECOND])
    assert whole_lines(folder) == [b"{c}"]
    assert "damaged" in caplog.text
