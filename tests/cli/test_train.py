import pytest

from minpath.models.offers.model_file import load_model
from tests.support.crawling import corridor, page, serving, write_log
from tests.support.predictors import offers_of
from tests.support.programs import free_port, minpath


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with access.log and model.npz, the origin, and the run that made the model."""
    folder = tmp_path_factory.mktemp("trained")
    write_log(folder / "access.log", [["/", "/a", "/b", "/end"]] * 30)
    write_log(folder / "bounces.log", [["/"]] * 30)
    (folder / "empty.log").touch()
    with serving(corridor("/end") | {"/end": page("End")}) as origin:
        yield folder, origin, minpath("train", "access.log", "--origin", origin.url, cwd=folder)


def test_train_tells_its_progress_and_writes_a_model(trained):
    folder, _, run = trained
    assert run.returncode == 0
    assert "Read 4 pages" in run.stderr
    assert "Site: shop.example" in run.stderr
    assert "shortcuts on 2 pages" in run.stdout
    assert offers_of(load_model(folder / "model.npz"), ["/"], 1)[0].page == "/end"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.log --origin {url}", "missing.log"),
        ("empty.log --origin {url}", "empty"),
        ("bounces.log --origin {url}", "No usable trail"),
        ("access.log", "--origin URL"),
        ("access.log --origin {nobody}", "connection refused"),
        ("access.log --origin {url} --site {nobody},shop.example", "check --site"),
        ("access.log --origin {url} --min-people 0", "--min-people"),
        ("access.log --origin {url} --start-urls https://other.invalid/", "not on the site"),
        ("access.log --origin {url} --output nowhere/model.npz", "Cannot write"),
        ("access.log --origin {url} --output access.log", "is a log"),
        ("access.log --origin {url} --output bounces.log", "is a log"),
        ("access.log --origin {url} --output .", "not an ordinary file"),
    ],
)
def test_bad_input_gets_one_line_before_any_crawl_and_changes_no_file(trained, arguments, cause):
    folder, origin, _ = trained
    before = {path: path.read_bytes() for path in folder.iterdir()}
    origin.requests.clear()
    words = arguments.format(url=origin.url, nobody=f"http://127.0.0.1:{free_port()}").split()
    run = minpath("train", *words, cwd=folder)
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert cause in line
    assert origin.fetched == []
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_model_with_no_shortcut_is_an_error_that_names_its_cause(trained):
    folder, _, _ = trained
    with serving({"/": page("Another site")}) as origin:
        run = minpath("train", "access.log", "--origin", origin.url, "--output", "e", cwd=folder)
    assert run.returncode == 1
    assert "no public link or sitemap leads to it" in run.stderr.splitlines()[-1]
    assert not (folder / "e").exists()


def test_a_maintenance_page_does_not_replace_a_good_model(trained):
    folder, _, _ = trained
    before = (folder / "model.npz").read_bytes()
    with serving({"*": page("Back soon")}) as origin:
        run = minpath("train", "access.log", "--origin", origin.url, cwd=folder)
    assert run.returncode == 1
    assert "maintenance" in run.stderr.splitlines()[-1]
    assert (folder / "model.npz").read_bytes() == before


def test_train_counts_the_pages_that_the_list_will_show(tmp_path):
    """The pages beside the trail are linked, but nobody viewed them and the crawl stops short."""
    write_log(tmp_path / "access.log", [["/", "/a", "/b", "/end"]] * 30)
    beside = [f"/beside-{number}" for number in range(9)]
    with serving(corridor("/end") | {"/end": page("End", *beside)}) as origin:
        options = ("--origin", origin.url, "--crawl-pages", 4, "--min-chance", 0)
        run = minpath("train", "access.log", *options, cwd=tmp_path, check=True)
    listed = minpath("suggest", "model.npz", "--min-chance", 0, cwd=tmp_path, check=True)
    assert f"shortcuts on {listed.stdout.split()[0]} pages" in run.stdout
