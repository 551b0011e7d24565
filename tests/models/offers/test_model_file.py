import os
import random
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from minpath.models import fit
from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import load_model, save_model
from minpath.models.offers.site_model import SiteModel
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.urls.pages import Site
from tests.support.predictors import offers_of

CATALOG = Catalog(
    {
        "/": Entry("/", "Home", "en", menu_taps=2),
        "/a": Entry("/a", barred="it answered 404"),
        "/b": Entry("/b?", "Café 日本", timed=True),
    },
    {"/": ["/", "/a"], "/b": []},
    {"/old": "/b"},
    taps={"/": [1, 3], "/b": []},
)
SITE = Site(("shop.example",), ("ref",), bare_referers=True)
MODEL = SiteModel(
    fit([("/", "/a", "/b")] * 50, "markov"), CATALOG, SITE, 1.5, 50, True, {"/": ["/a"]}
)


@pytest.fixture
def path(tmp_path):
    save_model(MODEL, tmp_path / "model")
    return tmp_path / "model"


def facts(model):
    catalog = model.catalog
    links = {
        page: [(other, catalog.link_taps(page, other)) for other in catalog.links_from(page) or ()]
        for page in catalog.entries
    }
    rest = replace(model, model=None, catalog=None)
    return offers_of(model, ["/"], 3), catalog.entries, catalog.aliases, links, rest


def rewrite(path, name, write):
    with zipfile.ZipFile(path) as archive:
        others = {other: archive.read(other) for other in archive.namelist() if other != name}
    with zipfile.ZipFile(path, "w") as archive:
        for other, data in others.items():
            archive.writestr(other, data)
        with archive.open(name, "w") as member:
            write(member)


def test_a_model_comes_back_as_it_was_saved(path):
    assert facts(load_model(path)) == facts(MODEL)
    assert offers_of(load_model(path), ["/"], 3)[0].label == "Café 日本"


def test_numpy_opens_the_file(path):
    with np.load(path, allow_pickle=False) as archive:
        assert archive["links"].tolist() == [0, 1]


def test_damage_is_refused_or_changes_nothing(path):
    whole, chance = path.read_bytes(), random.Random(1)
    refused = 0
    for at in chance.sample(range(len(whole)), 400):
        path.write_bytes(
            whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        )
        try:
            assert facts(load_model(path)) == facts(MODEL)
        except MinPathError:
            refused += 1
    assert refused > 200  # the rest hit fields such as dates


@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_cut_file_is_refused(path, share):
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(MinPathError, match="damaged"):
        load_model(path)


def test_a_page_that_version_2_masked_is_found_by_its_url(path):
    masked, url = "/c/~hidden-0a1b2c3d", "/c/9f86d081884c7d659a2feaa0c55ad015"
    save_model(replace(MODEL, catalog=Catalog({masked: Entry(url)}, {masked: []}, {})), path)
    header = b'{"format": "minpath-model", "version": 2}'
    rewrite(path, "format.json", lambda member: member.write(header))
    assert load_model(path).catalog.canonical(url) == masked


@pytest.mark.parametrize("targets", [[0], [0, 99], [1, 0]])
def test_links_that_do_not_fit_are_refused(path, targets):
    rewrite(path, "links.npy", lambda member: np.save(member, np.array(targets, np.uint32)))
    with pytest.raises(MinPathError, match="damaged"):
        load_model(path)


def test_a_pickle_is_refused(path):
    rewrite(path, "model/extra.npy", lambda member: np.save(member, np.array([{}], dtype=object)))
    with pytest.raises(MinPathError, match="damaged"):
        load_model(path)


def test_a_later_version_asks_for_an_upgrade(path):
    header = b'{"format": "minpath-model", "version": 4}'
    rewrite(path, "format.json", lambda member: member.write(header))
    with pytest.raises(MinPathError, match=r"version 4 .* upgrade"):
        load_model(path)


def test_a_full_disk_leaves_the_old_model_and_no_litter(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MinPathError, match="No space left"):
        save_model(replace(MODEL, trails=51), path)
    assert load_model(path).trails == 50
    assert list(path.parent.iterdir()) == [path]


def test_saving_again_keeps_permissions_and_symbolic_links(path):
    link = path.with_name("current")
    link.symlink_to(path)
    path.chmod(0o640)
    save_model(replace(MODEL, trails=51), link)
    assert (load_model(path).trails, path.stat().st_mode & 0o777) == (51, 0o640)


def test_a_page_of_version_1_is_found_by_its_masked_name(tmp_path):
    page, path = "/commit/9f86d081884c7d659a2feaa0c55ad015", tmp_path / "old.npz"
    save_model(SiteModel.behind(None, fit([[page, "/a", "/b"]] * 30)), path)
    header = b'{"format": "minpath-model", "version": 1}'
    rewrite(path, "format.json", lambda file: file.write(header))
    assert load_model(path).catalog.canonical(Site().page(page)) == page
