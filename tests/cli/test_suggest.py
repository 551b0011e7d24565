import re

import pytest

from tests.support.crawling import corridor, page, serving, write_log
from tests.support.programs import minpath


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suggest")
    site = corridor("/end", "/draft") | {
        "/end": page("[bold]The end"),
        "/draft": page("Draft", head='<meta name="robots" content="noindex">'),
    }
    trails = [["/", "/a", "/b", end] for end in ("/end", "/end", "/end", "/draft", "/secret")]
    log = write_log(folder / "access.log", trails * 20)
    with serving(site) as origin:
        minpath("train", log, "--origin", origin.url, cwd=folder, check=True)
    return folder / "model.npz"


def test_shortcuts_come_with_savings_and_barred_pages_with_reasons(model):
    output = minpath("suggest", model, "https://shop.example/?utm_source=x").stdout
    assert re.search(r"1\.\d\d  /end  \[bold\]The end · B\n", output)  # 60% save two links
    assert "/draft: it is marked noindex" in output
    assert "only the logs know): no public link" in output
    assert "/secret" not in output


def test_any_page_can_be_asked_about(model):
    asked = ("--why", "/a", "--why", "/b", "--why", "/secret")
    output = minpath("suggest", model, "/", "--shortcuts", "1", *asked).stdout
    assert "/a: the current page already links to it" in output
    assert "/b: it would save only" in output
    assert "/secret: no public link" in output


def test_a_page_without_shortcuts_says_so(model):
    assert minpath("suggest", model, "/b", "/end").stdout.startswith("No shortcuts on /end: ")


def test_a_file_that_is_no_model_gets_one_line(model):
    run = minpath("suggest", model.with_name("access.log"), "/")
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert "minpath train" in line
