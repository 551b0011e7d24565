import subprocess
import threading

import pytest

from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import load_if_readable, load_model
from minpath.training.retraining import model_history
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import INTERRUPTED, run_once
from minpath.training.settings import RetrainSettings
from tests.support.crawling import Answer, file, page, redirect, serving, write_log
from tests.support.learning import Crowd, append_to_journal, offered_by, site
from tests.support.programs import MINPATH


class Learner:
    def __init__(self, path, origin):
        self.folder, self.origin, self.crowd = DataFolder(path), origin, Crowd()
        self.settings = RetrainSettings(origin=origin.url, data_dir=path)

    def visit(self, goal, people):
        model = load_if_readable(self.folder.model)
        append_to_journal(self.folder, self.crowd.browse({goal: 1}, people, model))

    def run(self, force=False, scheduled=False, **settings):
        settings = self.settings.model_copy(update=settings)
        return run_once(settings, lambda stage: None, force=force, scheduled=scheduled)

    @property
    def status(self):
        return self.folder.status(self.settings)

    @property
    def model(self):
        return load_model(self.folder.model)

    @property
    def offered(self):
        return offered_by(self.model, ["/"])


@pytest.fixture
def learner(tmp_path):
    with serving(site()) as origin:
        yield Learner(tmp_path / "data", origin)


@pytest.fixture
def trained(learner):
    learner.visit("/aaaa", 40)
    learner.run()
    return learner


def test_the_site_is_left_alone_until_there_are_enough_trails(learner):
    learner.visit("/aaaa", 19)
    learner.visit("/a", 30)  # one link can seldom be shortened
    assert "19 of the 20 trails" in learner.run()
    assert (learner.status.trails, learner.status.trails_needed) == (19, 20)
    assert learner.origin.fetched == []

    learner.visit("/aaaa", 1)
    assert learner.run() == learner.status.summary == "Adopted a first model, trained on 50 trails."
    assert learner.offered[0] == "/aaaa"


def test_a_model_as_good_as_the_old_is_adopted_and_refitted_on_everything(trained):
    trained.visit("/aaaa", 30)
    assert trained.run().startswith("Adopted a new model, trained on 70 trails. On 15 trails")
    assert trained.offered[0] == "/aaaa"


def test_a_new_model_is_not_adopted_untested(trained):
    trained.visit("/bbbb", 19)
    assert "too few trails" in trained.run()
    assert trained.model.trails == 40

    trained.visit("/bbbb", 1)
    assert "Adopted" in trained.run()


def test_an_early_run_crawls_only_if_a_new_model_could_come_of_it(trained):
    trained.visit("/aaaa", 19)
    trained.run(scheduled=True)
    assert trained.origin.fetched.count("/robots.txt") == 1
    trained.run(scheduled=True, retrain_hours=1e-9)
    assert trained.origin.fetched.count("/robots.txt") == 2
    trained.visit("/aaaa", 1)
    assert "Adopted" in trained.run(scheduled=True)


def test_a_journal_of_first_views_alone_is_no_failure(learner):
    learner.visit("/", 3)
    assert learner.run().startswith("Waiting for traffic: 0 of the 20")


def test_a_worse_model_is_set_aside(trained):
    """A passing crowd fills the training trails, and the usual visitors come back for the test."""
    trained.visit("/bbbb", 100)
    trained.visit("/aaaa", 100)
    assert trained.run().startswith("Kept the model. On 100 trails that neither saw")
    assert trained.offered[0] == "/aaaa"
    assert offered_by(load_model(trained.folder.path / "rejected.npz"), ["/"])[0] == "/bbbb"


def test_shortcuts_follow_new_goals_while_the_old_trails_still_outnumber_them(learner):
    for goal, days in (("/aaaa", 19), ("/bbbb", 11)):
        for _ in range(days):
            learner.visit(goal, 10)
            learner.crowd.clock += 86400
        learner.run()
    assert learner.offered[0] == "/bbbb"


@pytest.fixture
def settled(learner):
    for _ in range(10):
        for goal in ("/aaaa", "/bbbb", "/bcab"):
            learner.visit(goal, 5)
        learner.crowd.clock += 2 * 86400
    learner.run()
    return learner


def test_a_short_surge_is_left_to_trending_and_a_lasting_one_is_learned(settled):
    def blocks():
        return [offered_by(settled.model, [page]) for page in ("/", "/a", "/b", "/bc", "/c")]

    before = blocks()
    settled.visit("/cccc", 100)
    settled.run(force=True)
    assert blocks() == before
    assert "/cccc" not in settled.model.views  # or the trend would end, as no news

    for _ in range(3):
        settled.crowd.clock += 86400
        settled.visit("/cccc", 100)
    settled.run()
    assert settled.offered[0] == "/cccc"


def test_without_trending_a_surge_is_learned_and_takes_no_shortcut_from_other_pages(settled):
    before = {page: offered_by(settled.model, [page]) for page in ("/a", "/b", "/bc")}
    settled.visit("/cccc", 100)
    assert settled.run(trending=False).startswith("Adopted a new model, trained on 250 trails")
    assert "/cccc" in settled.offered
    for here, block in before.items():
        assert block
        assert offered_by(settled.model, [here])[: len(block)] == block


def test_a_page_that_turns_noindex_leaves_even_a_model_that_is_kept(trained):
    trained.visit("/bbbb", 20)
    trained.run(force=True)
    trained.origin.pages["/aaaa"] = page("Gone", "/", head="<meta name=robots content=noindex>")
    assert "Kept" in trained.run()
    assert "/aaaa" not in trained.offered
    assert "/bbbb" in trained.offered


def test_shortcuts_to_a_page_now_barred_do_not_count_for_the_old_model(trained):
    trained.visit("/aaaa", 30)
    trained.origin.pages["/robots.txt"] = file("User-agent: *\nDisallow: /aaaa")
    assert "Adopted" in trained.run()
    assert "/aaaa" not in trained.offered


def test_a_thin_journal_takes_no_shortcut_from_the_model_that_is_kept(trained):
    for day in trained.folder.journal.iterdir():
        day.unlink()
    trained.visit("/bbbb", 2)
    assert "Kept" in trained.run()
    assert trained.offered[0] == "/aaaa"


def rename(origin, old, new):
    origin.pages[new], origin.pages[old] = origin.pages[old], redirect(new, 301)
    origin.pages[old[:-1]] = page("Parent", "/", new)


@pytest.mark.parametrize("force", [False, True])
def test_a_shortcut_follows_a_renamed_page(trained, force):
    rename(trained.origin, "/aaaa", "/renamed")
    for _ in range(2):  # the journal still has the old name at the second run
        assert ("Adopted" if force else "Kept") in trained.run(force=force)
        assert trained.offered[0] == "/renamed"


def test_a_rollback_brings_back_no_dead_link_and_follows_a_renamed_page(learner):
    learner.visit("/aaaa", 30)
    learner.visit("/bbbb", 30)
    learner.run()
    del learner.origin.pages["/aaaa"]
    rename(learner.origin, "/bbbb", "/renamed")
    learner.run(force=True)
    model_history.roll_back(learner.folder)
    assert learner.offered[0] == "/renamed"
    assert "/aaaa" not in learner.offered


def test_a_model_with_no_shortcut_says_why(learner):
    learner.visit("/aaaa", 30)
    learner.origin.pages["/"] = page("No links")
    assert "no shortcut on any page, as 4 of the 5 pages viewed" in learner.run()


def test_a_crawl_that_loses_most_pages_fails_unless_forced(trained):
    before = trained.folder.model.read_bytes()
    for name in [name for name in trained.origin.pages if name.startswith("/aa")]:
        del trained.origin.pages[name]
    with pytest.raises(MinPathError, match="retrain --force"):
        trained.run()
    assert trained.folder.model.read_bytes() == before
    assert trained.status.summary.startswith("Training failed. The crawl found only 2 of the 5")
    assert "Adopted" in trained.run(force=True)


def test_an_origin_that_is_down_is_tried_again_after_ever_longer_waits(learner):
    learner.visit("/aaaa", 20)
    learner.origin.pages["/robots.txt"] = Answer(status=503)
    for wait in (10, 20, 40):
        with pytest.raises(MinPathError, match="Cannot crawl"):
            learner.run()
        assert learner.status.next_run == learner.status.last_run + wait
    assert learner.status.trails == 20


def test_named_logs_are_read_and_a_missing_or_empty_one_is_only_noted(learner, tmp_path):
    write_log(tmp_path / "access.log.1", [["/", "/c", "/cc", "/ccc"]] * 20)
    (tmp_path / "access.log").touch()
    outcome = learner.run(logs=(f"{tmp_path}/access.log*", f"{tmp_path}/other.log"))
    assert outcome.endswith(f"20 trails. The log {tmp_path}/other.log is missing or empty.")
    assert learner.offered[0] == "/ccc"


def test_a_log_of_another_site_says_why_it_gives_no_trails(learner, tmp_path):
    log = write_log(tmp_path / "access.log", [["/", "/c", "/cc", "/ccc"]] * 20)
    outcome = learner.run(logs=(str(log),), site=(learner.origin.url,))
    assert "0 of the 20 trails" in outcome
    assert "The Referers suggest that the site is shop.example" in outcome


def test_a_named_file_that_is_no_log_does_not_stop_learning(learner, tmp_path):
    learner.visit("/aaaa", 20)
    (tmp_path / "error.log").write_text("Something broke\n")
    outcome = learner.run(logs=(f"{tmp_path}/error.log",))
    assert "Adopted" in outcome
    assert "error.log" in outcome


def test_a_damaged_model_is_replaced_and_kept_for_a_look(trained):
    trained.folder.model.write_bytes(b"scribble")
    assert "Adopted" in trained.run()
    assert (trained.folder.path / "withdrawn-unreadable.npz").read_bytes() == b"scribble"


def test_a_rollback_during_a_run_stands(trained):
    first = trained.model.trained_at
    trained.run(force=True)

    def robots(request):
        model_history.roll_back(trained.folder)
        return Answer(status=404)

    trained.origin.pages["/robots.txt"] = robots
    with pytest.raises(MinPathError, match="rolled back"):
        trained.run(force=True)
    assert trained.model.trained_at == first


def test_a_run_that_is_killed_leaves_the_model_and_frees_the_lock(trained):
    trained.visit("/aaaa", 20)
    before = trained.folder.model.read_bytes()
    crawling, killed = threading.Event(), threading.Event()

    def robots(request):
        crawling.set()
        killed.wait(60)
        return Answer(status=404)

    trained.origin.pages["/robots.txt"] = robots
    places = ["--origin", trained.origin.url, "--data-dir", trained.folder.path]
    with subprocess.Popen([*MINPATH, "retrain", *places]) as process:
        assert crawling.wait(60)
        assert trained.status.running
        process.kill()
    killed.set()
    assert (trained.status.running, trained.status.summary) == (False, INTERRUPTED)
    assert trained.folder.model.read_bytes() == before
    assert "Adopted" in trained.run()
