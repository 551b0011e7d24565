import os
import stat

import pytest

from minpath.models.errors import MinPathError
from minpath.reports.rendering import check_output, write_report


def test_a_report_replaces_a_public_one_and_is_for_its_owner_alone(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    path.chmod(0o644)
    check_output(path)
    write_report("new", path)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_leaves_the_old_report_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MinPathError, match="No space left"):
        write_report("new", path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_log_or_a_folder_is_never_replaced(tmp_path):
    log = tmp_path / "access.log"
    log.write_text("198.51.100.1 - -")
    for path in (log, tmp_path):
        with pytest.raises(MinPathError, match="exists and is not an HTML file"):
            check_output(path)


def test_a_missing_folder_is_named_before_the_work(tmp_path):
    with pytest.raises(MinPathError, match=r"missing/report\.html \(No such file"):
        check_output(tmp_path / "missing" / "report.html")
