"""A fit's memory is bounded, although long trails take more of it for each view."""

import pytest

from minpath.models.trails.steps import Trail
from minpath.training import train
from minpath.training.settings import TrainingSettings
from tests.support.predictors import gate_of

OLD, NEW = (Trail(tuple(f"/{age}/{n}" for n in range(9))) for age in ("old", "new"))
GATE = gate_of(OLD.pages, NEW.pages)


@pytest.fixture
def fitted(monkeypatch):
    """The pages that a model knows, and what was said. 100 views give room for ten such trails."""
    monkeypatch.setattr(train, "_LEAST_ROOM", 100)

    def fitted(max_views):
        settings, said = TrainingSettings(kind="markov", max_views=max_views), []
        model = train.fit_site([OLD] * 5 + [NEW] * 10, {}, GATE, settings, said.append)
        return set(model.model.pages), " ".join(said)

    return fitted


def test_only_the_latest_of_too_many_long_trails_are_fitted(fitted):
    pages, said = fitted(max_views=100)
    assert pages == set(NEW.pages)
    assert "the latest 10 of 15" in said


@pytest.mark.parametrize("max_views", [0, 150])
def test_max_views_makes_room_for_all(fitted, max_views):
    assert fitted(max_views) == ({*OLD.pages, *NEW.pages}, "")
