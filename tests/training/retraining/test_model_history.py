import os
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from minpath.models import fit
from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import load_if_readable, load_model
from minpath.models.offers.site_model import SiteModel
from minpath.models.urls.pages import Site
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.model_history import release_hold, roll_back, serve
from tests.support.learning import CATALOG

MODEL = SiteModel(fit([["/", "/a", "/aa"]], "markov"), CATALOG, Site(), trained_at=0, trails=1)


def adopt(folder, *times):
    folder.create()
    for time in times:
        serve(folder, replace(MODEL, trained_at=time), load_if_readable(folder.model))
    return folder


def kept(folder):
    return {load_model(path).trained_at for path in folder.path.glob("*.npz")}


def test_each_rollback_goes_one_model_back_and_loses_none(tmp_path):
    folder = adopt(DataFolder(tmp_path), 1, 2, 3)
    assert [roll_back(folder).trained_at for _ in range(2)] == [2, 1]
    with pytest.raises(MinPathError, match="no earlier model"):
        roll_back(folder)
    assert load_model(folder.model).trained_at == 1
    assert kept(folder) == {1, 2, 3}


def test_a_withdrawn_model_never_comes_back(tmp_path):
    folder = adopt(DataFolder(tmp_path), 1, 2)
    roll_back(folder)
    release_hold(folder)
    assert roll_back(adopt(folder, 3)).trained_at == 1


def test_five_earlier_models_are_kept_and_a_recrawl_is_not_one_more(tmp_path):
    assert kept(adopt(DataFolder(tmp_path), *range(1, 9), 8, 8)) == {3, 4, 5, 6, 7, 8}


def test_a_rollback_passes_over_damaged_models(tmp_path):
    folder = adopt(DataFolder(tmp_path), 1, 2, 3)
    for path in (folder.model, max(tmp_path.glob("earlier-*"))):
        path.write_bytes(b"scribble")
    assert roll_back(folder).trained_at == 1


@pytest.mark.parametrize(
    ("change", "result"), [(roll_back, 1), (lambda folder: adopt(folder, 3), 3)]
)
def test_a_stop_before_any_rename_leaves_whole_models(tmp_path, monkeypatch, change, result):
    rename = os.replace
    for renames in count():
        folder, allowed = adopt(DataFolder(tmp_path / str(renames)), 1, 2), iter(range(renames))

        def dying(source, target, allowed=allowed):
            if next(allowed, None) is None:
                raise SystemExit
            rename(source, target)

        with monkeypatch.context() as patch, suppress(SystemExit):
            patch.setattr(os, "replace", dying)
            change(folder)
        assert kept(folder) >= {1, 2}
        if load_model(folder.model).trained_at == result:
            break
        assert roll_back(folder).trained_at == 1
    assert renames >= 2
