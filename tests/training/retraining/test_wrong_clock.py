import time

import pytest

from minpath.models.offers.model_file import load_model
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings
from tests.support.crawling import serving
from tests.support.learning import Crowd, append_to_journal, offered_by, site

HOUR, DAY = 3600, 86400


@pytest.mark.parametrize("record_lost", [False, True])
def test_learning_goes_on_after_a_run_40_days_ahead(tmp_path, monkeypatch, record_lost):
    folder, start = DataFolder(tmp_path), time.time()
    with serving(site()) as origin:
        settings = RetrainSettings(origin=origin.url, data_dir=tmp_path)

        def learn(hours, goal, people):
            """People come a minute apart from `hours` on, and a run follows the last."""
            crowd = Crowd(clock=start + hours * HOUR)
            append_to_journal(folder, crowd.browse({goal: 1}, people))
            monkeypatch.setattr(time, "time", lambda: crowd.clock + 60)
            assert DataFolder(tmp_path).due(settings, time.time())
            return run_once(settings, lambda stage: None, scheduled=True)

        assert "Adopted" in learn(40 * DAY / HOUR, "/aaaa", 120)
        if record_lost:
            (tmp_path / "training.json").unlink()
        learn(0, "/aaaa", 1)
        assert "Adopted" in learn(30, "/bbbb", 200)
        assert offered_by(load_model(folder.model), ["/"])[0] == "/bbbb"
