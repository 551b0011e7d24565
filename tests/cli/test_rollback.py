import pytest

from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import load_model
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings
from tests.support.crawling import serving
from tests.support.learning import Crowd, append_to_journal, site
from tests.support.programs import minpath


def test_a_rollback_holds_the_previous_model_until_it_is_released():
    with serving(site()) as origin:
        settings, crowd = RetrainSettings(origin=origin.url), Crowd()
        folder = DataFolder(settings.data_folder)
        for goal in ("/aaaa", "/bbbb"):
            append_to_journal(folder, crowd.browse({goal: 1}, 30))
            run_once(settings, print)
        assert load_model(folder.model).trails == 60

        assert "trained on 30 trails" in minpath("rollback", "--origin", origin.url).stdout
        assert folder.status(settings).held
        with pytest.raises(MinPathError, match="rollback --release"):
            run_once(settings, print)
        assert load_model(folder.model).trails == 30

        assert "Released" in minpath("rollback", "--release", "--data-dir", folder.path).stdout
        assert "Adopted" in run_once(settings, print)
