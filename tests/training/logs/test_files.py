"""Files as operators have them give the trails of the clean log."""

import bz2
import gzip
import io
import json
import lzma
import random
import zipfile

import pytest

from minpath.models.errors import MinPathError
from minpath.training.logs import files
from tests.support.logs import Hit, crowd, text, traffic_in, trails, walk
from tests.support.zstd import zstd

CLEAN = text(walk("/ /a /b") + walk("/c /d", who=2, start=50)).encode()
TRAILS = ["/ /a /b", "/c /d"]
ERROR_LOG = '2026/03/02 12:00:00 [error] 7#7: *1 open() "/srv/x" failed (2: No such file)\n'


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("access.log", content)
    return file.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(content, name="access.log"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CLEAN),
        gzip.compress(CLEAN[:300]) + gzip.compress(CLEAN[300:]),
        zstd.compress(CLEAN),
        b"\x50\x2a\x4d\x18\x04\0\0\0size" + zstd.compress(CLEAN),
        bz2.compress(CLEAN),
        lzma.compress(CLEAN),
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        b"\0" * 5000 + CLEAN,
        CLEAN.replace(b"Pixel", b"Pi\xffxel", 1),
        CLEAN.rstrip(),
    ],
    ids=[
        "gzip",
        "two members",
        "zstd",
        "pzstd",
        "bzip2",
        "xz",
        "crlf",
        "cr",
        "bom",
        "nuls",
        "stray",
        "no line end",
    ],
)
def test_the_wrapping_makes_no_difference(save, content):
    traffic = traffic_in(save(content))
    assert trails(traffic) == TRAILS
    assert (traffic.tally.lines, traffic.tally.left_out) == (5, {})


@pytest.mark.slow
def test_a_last_line_cut_anywhere_is_left_out(save):
    last = Hit(99, "/e", "/d", who=2).combined().encode()
    for length in range(1, len(last), 11):
        traffic = traffic_in(save(CLEAN + last[:length]))
        assert trails(traffic) == TRAILS
        assert traffic.tally.left_out.total() == 1


def test_a_last_line_that_lost_just_its_user_agent_is_broken_and_no_bots(save):
    cut = Hit(99, "/e", who=2).common().encode()
    assert traffic_in(save(CLEAN + cut)).tally.left_out == {"broken lines": 1}


def test_broken_lines_are_counted_with_the_first_as_an_example(save):
    bad_date = Hit(0, "/x").combined().replace("02/Mar", "31/Feb")
    traffic = traffic_in(save(b"\xfe\x01 junk\n" + CLEAN + bad_date.encode()))
    assert trails(traffic) == TRAILS
    assert traffic.tally.left_out == {"broken lines": 2}
    assert traffic.tally.examples == {"broken lines": "%fe\x01 junk"}


def test_lines_survive_the_seams_between_blocks(save, monkeypatch):
    monkeypatch.setattr(files, "_PIECES_A_BLOCK", 1)
    monkeypatch.setattr(files, "_READS_A_PIECE", 1)
    assert trails(traffic_in(save(text(crowd(400, "/ /a /b"))))) == ["/ /a /b"] * 400


def test_files_in_any_order_and_zone_are_one_log(save):
    hits = [Hit(0, "/"), Hit(9, "/z"), Hit(9, "/y"), Hit(9, "/x"), Hit(30, "/w"), Hit(40, "/v")]
    older = save(text(hit.common() for hit in hits[:3]), "b.log")
    newer = save(text(hit.common() for hit in (hits[3], hits[5])), "a.log")
    abroad = save(text([hits[4].common(zone=-8)]), "c.log")
    assert trails(traffic_in(abroad, newer, older)) == ["/ /z /y /x /w /v"]


def test_a_folder_gives_its_logs_once_and_names_the_rest(save, tmp_path):
    save(CLEAN, "2026/access.log")
    save(gzip.compress(CLEAN), "access.log.1.gz")
    save(ERROR_LOG, "error.log")
    save(b"PK\x03\x04" + bytes(range(256)), "model.npz")
    save("/srv/www\n", "root.txt")
    save("", "lock")
    save('{"version": 1}', "training.json")
    traffic = traffic_in(tmp_path)
    assert trails(traffic) == TRAILS
    assert [note.removeprefix(f"Skipped {tmp_path}/") for note in traffic.tally.notes] == [
        "error.log, which is not a log.",
        "root.txt, which is not a log.",
    ]


def test_a_compressed_file_that_breaks_off_is_read_that_far(save):
    packed = gzip.compress(text(crowd(300, "/ /a")).encode())
    traffic = traffic_in(save(packed[: len(packed) // 2]))
    assert trails(traffic)[:100] == ["/ /a"] * 100
    assert "breaks off" in traffic.tally.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (ERROR_LOG, "no known log format.*--log-format"),
        (CLEAN.decode().encode("utf-16"), "save it as UTF-8"),
        (gzip.compress(CLEAN)[:-8] + bytes(8), "is damaged"),
        (gzip.compress(CLEAN)[:10] + b"\xff" * 50, "is damaged"),
        (bz2.compress(CLEAN)[:20] + bytes(200), "is damaged"),
        (lzma.compress(CLEAN)[:40] + bytes(200), "is damaged"),
        (zipped(CLEAN), "is a zip file: unzip it"),
        (gzip.compress(gzip.compress(CLEAN)), "is compressed twice"),
        (b"# Pages\nPage path,Views,Users\n/,10,3\n/a,5,2\n", "has totals for each page"),
        (b"2026/03/02 12:00:00.1\tINFO\thttp.log.access\thandled request\t{}\n", "format json"),
        (random.Random(1).randbytes(5000), "is not text: give a log"),
        (b'[{"time": 1}]', "one JSON array.*jq"),
        (gzip.compress(b"x" * 2 * files.LONGEST_LINE), "a line of over 8 MB"),
        (text([Hit(0, "/a.css"), Hit(1, "/old", status=301)]), "2 lines.*assets: 1, redirects: 1"),
    ],
    ids=[
        "empty",
        "blank",
        "errors",
        "utf-16",
        "checksum",
        "deflate",
        "bzip2",
        "xz",
        "zip",
        "twice",
        "totals",
        "caddy's console",
        "noise",
        "array",
        "endless",
        "no trail",
    ],
)
def test_a_useless_file_is_refused_with_the_cause(save, content, message):
    with pytest.raises(MinPathError, match=message):
        traffic_in(save(content))


def test_a_named_file_must_be_a_log_even_among_good_ones(save, tmp_path):
    with pytest.raises(MinPathError, match=r"error\.log is in no known"):
        traffic_in(save(CLEAN), save(ERROR_LOG, "error.log"))
    with pytest.raises(MinPathError, match=r"Cannot read .*gone\.log"):
        traffic_in(save(CLEAN), tmp_path / "gone.log")


def test_a_name_says_nothing_of_compression(save):
    assert trails(traffic_in(save(CLEAN, "access.log.gz"))) == TRAILS


@pytest.mark.parametrize("part", [slice(3), slice(2, None), slice(1, 4)])
def test_files_that_overlap_give_each_request_once(save, tmp_path, part):
    lines = text([*walk("/ /a /b"), Hit(40, "/b", "/a"), Hit(60, "/c", "/b")]).splitlines(True)
    save("".join(lines))
    save("".join(lines[part]), "access.log.bak")
    traffic = traffic_in(tmp_path)
    assert [step.refreshes for step in traffic.visits[0].steps] == [0, 0, 1, 0]
    assert traffic.tally.left_out == {"also in another file": 3}


def test_a_copy_of_a_trails_file_adds_nothing(save):
    assert trails(traffic_in(save("/ /a\n/ /a\n"), save("/ /a\n/ /a\n", "copy"))) == ["/ /a"] * 2


def test_files_that_overlap_may_be_joined_into_one(save):
    hits = walk("/ /a /b", gap=100)
    traffic = traffic_in(save(text(hits + hits[:2])))
    assert (trails(traffic), traffic.tally.left_out) == (["/ /a /b"], {"also in another file": 2})


def test_pages_that_end_in_a_number_are_no_totals(save):
    assert trails(traffic_in(save("/a,1\n/b,2\n"))) == ["/a,1", "/b,2"]


@pytest.mark.parametrize("count", [1, 30])
def test_archives_in_a_folder_are_named_as_such_in_one_line(save, tmp_path, count):
    save(CLEAN)
    for number in range(count):
        save(zipped(CLEAN), f"{number}.zip")
    (note,) = traffic_in(tmp_path).tally.notes
    assert note.endswith(
        "0.zip is a zip file: unzip it or, if it is a spreadsheet, save it as CSV."
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("visitor,time,url", "{0},{1},{2}"),
        ("#Fields: c-ip time sc-status cs-uri", "{0} {1} 200 {2}"),
    ],
)
def test_a_compressed_file_that_breaks_off_gives_no_part_of_a_url(save, header, row):
    rows = (
        row.format(f"203.0.113.{n}", 1772452800 + n, f"/{'long-' * 40}name") for n in range(200)
    )
    packed = gzip.compress(text([header, *rows]).encode(), compresslevel=0)
    assert set(trails(traffic_in(save(packed[:30_000])))) == {f"/{'long-' * 40}name"}
    with pytest.raises(MinPathError, match="is damaged"):
        traffic_in(save(packed[:20]))


@pytest.mark.parametrize("end", ["", "  ", "x"])
def test_a_last_field_may_be_empty(save, end):
    hits = walk("/ /a")
    rows = [f"{hit.address}\t{hit.at().isoformat()}\t200\t{hit.target}\t{end}" for hit in hits]
    layout = r"$remote_addr\t$time_iso8601\t$status\t$request_uri\t$cookie_theme"
    assert trails(traffic_in(save(text(rows)), log_format=layout)) == ["/ /a"]
    w3c = text(["#Fields: c-ip time sc-status cs-uri x-theme", *rows])
    assert trails(traffic_in(save(w3c))) == ["/ /a"]


def test_a_file_that_proves_damaged_late_leaves_nothing_behind(save, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PIECES_A_BLOCK", 1)
    monkeypatch.setattr(files, "_READS_A_PIECE", 1)
    save(CLEAN, "a.log")
    save(gzip.compress(text(crowd(100, "/ /x")).encode())[:-8] + bytes(8), "b.log.gz")
    traffic = traffic_in(tmp_path, max_views=20)
    assert trails(traffic) == TRAILS
    assert (traffic.tally.lines, traffic.tally.left_out, traffic.tally.sampled) == (5, {}, 1)


def test_many_strays_in_a_folder_take_one_line(save, tmp_path):
    save(CLEAN)
    for number in range(94):
        save(b"\0\5\x16\7\0\2\0\0Mac OS X" + bytes(range(number)), f"__MACOSX/._{number}.log")
    (note,) = traffic_in(tmp_path).tally.notes
    assert note.startswith("Skipped 94 files that are not logs, such as")


@pytest.mark.parametrize("damage", [lambda z: z[:-8] + bytes(8), lambda z: z[:10] + b"\xff" * 50])
def test_a_damaged_day_does_not_stop_the_rest_of_a_journal(save, tmp_path, damage):
    lost = text(hit.journal() for hit in walk("/x /y", who=2)).encode()
    save(damage(gzip.compress(lost)), "2026-03-01.jsonl.gz")
    save(text(hit.journal() for hit in walk("/ /a")), "2026-03-02.jsonl")
    traffic = traffic_in(tmp_path)
    assert trails(traffic) == ["/ /a"]
    assert "2026-03-01.jsonl.gz is damaged" in traffic.tally.notes[0]


@pytest.mark.parametrize("url", ["/in?token=hunter2", "/u/hunter2@example.com", "/cart/hunter2"])
@pytest.mark.parametrize("spell", [str, json.dumps])
def test_a_quoted_line_shows_no_secret_and_no_excluded_url(save, url, spell):
    junk = f"GET {spell(url)} from https://example.com{url}\n".encode()
    (example,) = traffic_in(save(CLEAN + junk), exclude="/cart").tally.examples.values()
    with pytest.raises(MinPathError, match="a line reads") as refusal:
        traffic_in(save(junk), exclude="/cart")
    assert example.startswith("GET")
    assert "hunter2" not in example + str(refusal.value)


def test_nothing_is_said_of_our_own_files_in_a_data_folder(tmp_path):
    (tmp_path / "journal").mkdir()
    (tmp_path / "ledger.sqlite").write_bytes(b"SQLite format 3\0\x10\0\1\1" + bytes(4000))
    (tmp_path / "site.txt").write_text("https://example.com\n")
    (tmp_path / "intake.json").write_text('{"last": "1-0"}')
    with pytest.raises(MinPathError, match="is empty"):
        traffic_in(tmp_path)
    (tmp_path / "journal" / "day.jsonl").write_text(text(hit.journal() for hit in walk("/ /a")))
    assert not traffic_in(tmp_path).tally.notes
