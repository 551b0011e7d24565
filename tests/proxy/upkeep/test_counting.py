import gzip
import json
from itertools import pairwise

import pytest

from minpath.models.site.catalog import Catalog
from minpath.proxy.upkeep.counts import Day, JournalCounts

NOON = 1_767_268_800  # 2026-01-01


def line(seconds, visitor, page, referer="", offered=(), event="view", status=200):
    record = {"v": 2, "time": NOON + seconds, "event": event, "visitor": visitor, "returned": True}
    record |= {"cohort": "shortcuts", "host": "", "page": page, "referer": referer}
    record |= {"status": status, "offered": offered, "taken": False, "credentials": False}
    return json.dumps(record).encode() + b"\n"


# No line says `taken`, as when Redis is down.
LINES = [
    line(0, "ann", "/", offered=["/a", "/b"]),
    line(9, "ann", "/b", "/"),  # a worker wrote this before the next two
    line(3, "ann", "/a", "/"),
    line(6, "ann", "/", event="back"),
    b"not a record\n",
    line(10, "bob", "/", offered=["/a"]),
    line(12, "bob", "/", offered=["/a"], event="refresh"),
    line(13, "bob", "/", event="hide"),
    line(14, "bob", "/missing", "/", event="other", status=404),
]
COUNTS = [Day("2026-01-01", views=4, blocks=2, taps=2, hidden=1)]


@pytest.fixture
def start(tmp_path):
    """Counts of the journal in `tmp_path`, as at a start of the proxy."""
    (tmp_path / "kept").mkdir()
    return lambda: JournalCounts(tmp_path, tmp_path / "kept")


def count(counts):
    while counts.count_new_lines(600, Catalog.of_pages(())):
        pass
    return counts.by_day()


def all_text(counts, folder):
    return str(counts.totals()) + "".join(path.read_text() for path in folder.glob("kept/*"))


@pytest.mark.parametrize("step", [10_000, 170, 23])
def test_the_counts_are_the_same_however_the_lines_arrive(start, tmp_path, step):
    data, counts = b"".join(LINES), start()
    for _, end in pairwise(range(0, len(data) + step, step)):
        (tmp_path / "2026-01-01.jsonl").write_bytes(data[:end])
        count(counts)
    assert count(counts) == COUNTS
    uses = [counts.totals()[what, "/", to] for to in ("/a", "/b") for what in ("shown", "taken")]
    assert uses == [2, 1, 1, 1]


def test_a_day_that_is_compressed_later_counts_once(start, tmp_path):
    (plain := tmp_path / "2026-01-01.jsonl").write_bytes(b"".join(LINES[:3]))
    count(counts := start())
    plain.unlink()
    (tmp_path / "2026-01-01.jsonl.gz").write_bytes(gzip.compress(b"".join(LINES)))
    assert count(counts) == COUNTS


def test_a_day_that_leaves_the_journal_leaves_no_url_behind(start, tmp_path):
    (old := tmp_path / "2026-01-01.jsonl").write_bytes(line(0, "ann", "/private", offered=["/a"]))
    (tmp_path / "2026-01-02.jsonl").write_bytes(line(86400, "bob", "/"))
    count(counts := start())
    assert "/private" in (tmp_path / "kept/2026-01-01.json").read_text()
    old.unlink()
    assert count(counts) == [Day("2026-01-02", views=1)]
    assert "/private" not in all_text(counts, tmp_path)


def test_a_restart_reads_a_past_day_again_only_if_its_counts_are_damaged(start, tmp_path):
    (past := tmp_path / "2026-01-01.jsonl").write_bytes(b"".join(LINES))
    (tmp_path / "2026-01-02.jsonl").write_bytes(b"")
    (tmp_path / "kept/2026-01-01.json").write_bytes(b"damaged" * 1000)
    assert count(start()) == COUNTS
    past.write_bytes(b"\n" * past.stat().st_size)
    assert count(start()) == COUNTS


def test_what_version_1_did_not_mask_stays_out_of_the_counts(start, tmp_path):
    old = line(0, "ann", "/thanks?to=jane@example.org").replace(b'"v": 2', b'"v": 1')
    (tmp_path / "2026-01-01.jsonl").write_bytes(old)
    assert count(counts := start()) == [Day("2026-01-01", views=1)]
    assert "jane" not in all_text(counts, tmp_path)
