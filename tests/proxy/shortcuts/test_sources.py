import weakref

import pytest

from minpath.proxy.config import Config
from minpath.proxy.shortcuts.sources import Sources
from tests.support import newspaper


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "minpath.toml"
    path.write_text("shortcuts = 2")
    return path


@pytest.fixture
def model(tmp_path):
    return newspaper.write_model(tmp_path / "model.npz")


@pytest.fixture
def sources(config, model):
    return Sources(Config({"model": model}, config), learns=False)


def settle(sources):
    sources.poll()
    sources.poll()
    return sources.rules


def test_an_edit_takes_effect(sources, config):
    config.write_text('shortcuts = 5\nmode = "observe"\nholdout = 0.5\nexclude = ["/sport"]')
    rules = settle(sources)
    assert (rules.settings.shortcuts, rules.settings.mode, rules.settings.holdout) == (
        5,
        "observe",
        0.5,
    )
    assert rules.excluded("/sport/tennis")


def test_a_half_written_file_does_not(sources, config):
    config.write_text("")
    sources.poll()
    assert sources.rules.settings.shortcuts == 2
    config.write_text("shortcuts = 1")
    assert settle(sources).settings.shortcuts == 1


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ("shortcuts = -1", "shortcuts"),
        ("shortcuts = 5\nholdot = 0.1", "holdot"),
        ("shortcuts = ", "line 1"),
        ('shortcuts = 5\ntemplate = "missing.html"', "missing.html"),
    ],
)
def test_an_invalid_edit_is_refused_by_name(sources, config, caplog, edit, named):
    config.write_text(edit + "\n")
    assert settle(sources).settings.shortcuts == 2
    assert named in sources.problems["config"]
    assert named in caplog.text
    config.write_text("shortcuts = 1")
    settle(sources)
    assert not sources.problems


def test_what_needs_a_restart_is_named_and_the_rest_applied(sources, config):
    config.write_text('shortcuts = 5\nlisten = "127.0.0.1:9"')
    settings = settle(sources).settings
    assert (settings.shortcuts, settings.listen) == (5, "127.0.0.1:8080")
    assert sources.problems == {"config": "Restart the proxy to change listen."}


def test_a_new_model_is_followed_and_a_bad_one_refused(sources, model):
    newspaper.write_model(model, [newspaper.WEATHER] * 7)
    assert settle(sources).model.trails == 7
    for damage in (lambda: model.write_bytes(model.read_bytes()[:-99]), model.unlink):
        damage()
        assert settle(sources).model.trails == 7
        assert "The old model stays" in sources.problems.pop("model")


def test_a_replaced_model_is_freed_without_the_collector(sources, model):
    """The server freezes its heap, so the collector would never free the first one."""
    old = weakref.ref(sources.rules.model)
    newspaper.write_model(model, [newspaper.CROSSWORD] * 100)
    settle(sources)
    assert old() is None
