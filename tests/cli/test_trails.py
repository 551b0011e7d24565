import subprocess

from tests.support.logs import Hit, crowd, text, walk
from tests.support.programs import MINPATH, minpath


def test_trails_go_to_stdout_and_the_account_to_stderr():
    hits = [*walk("/ /a /b", asset="/a.css"), Hit(60, "/c", "/a"), Hit(70, "/", who=2)]
    result = minpath("trails", "-", input=text([*hits, "\x1b[2J junk"]))
    assert result.stdout == "/ /a /b\n/ /a /c\n/\n"
    assert result.stderr.splitlines() == [
        "Site: example.com",
        "Read 9 lines from 1 file (common or combined): kept 5, left out 4.",
        "          3  assets",
        r"          1  broken lines, such as '\x1b[2J junk'",
    ]


def test_a_missing_log_is_one_line_and_a_failure(tmp_path):
    result = minpath("trails", tmp_path / "gone.log")
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "gone.log (No such file or directory): check the path" in line


def test_a_reader_that_stops_early_causes_no_traceback(tmp_path):
    (tmp_path / "trails.txt").write_text("/one /two\n" * 50_000)
    command = [*MINPATH, "trails", tmp_path / "trails.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"/one /two\n"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_it_samples_when_asked_to_and_says_so():
    log = text(hit.journal() for hit in crowd(30, "/ /a"))
    result = minpath("trails", "-", "--max-views", "20", input=log)
    assert result.stdout == "/ /a\n" * 10
    assert "% of the visitors" in result.stderr


def test_each_of_several_flags_may_hold_several_patterns(tmp_path):
    (trails := tmp_path / "trails.txt").write_text("/ /a\n/admin\n/private\n/tmp\n")
    assert (
        minpath("trails", trails, "--exclude", "/admin,/private", "--exclude", "/tmp").stdout
        == "/ /a\n"
    )
