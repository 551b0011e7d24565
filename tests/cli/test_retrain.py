from minpath.models.offers.model_file import load_model
from minpath.training.retraining.folder import DataFolder
from tests.support.crawling import serving
from tests.support.learning import Crowd, append_to_journal, offered_by, site
from tests.support.programs import minpath


def test_retrain_learns_from_the_journal_of_the_proxy_with_the_same_config(tmp_path):
    folder, config = DataFolder(tmp_path / "data"), tmp_path / "minpath.toml"
    append_to_journal(folder, Crowd().browse({"/abca": 1}, 20))
    with serving(site()) as origin:
        config.write_text(f'origin = "{origin.url}"\ndata_dir = "{folder.path}"\nshortcuts = 2\n')
        result = minpath("retrain", "--config", config)
    assert result.stdout == "Adopted a first model, trained on 20 trails.\n"
    assert offered_by(load_model(folder.model), ["/"])[0] == "/abca"


def test_a_mistyped_folder_is_refused_and_not_made(tmp_path):
    with serving({}) as origin:
        result = minpath("retrain", "--origin", origin.url, "--data-dir", tmp_path / "dtaa")
    assert result.returncode == 1
    assert result.stderr.startswith("minpath: There is no data folder")
    assert not (tmp_path / "dtaa").exists()
