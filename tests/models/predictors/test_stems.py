import numpy as np
import pytest

from minpath.models.predictors.stems import Stems, symbols_of
from minpath.models.urls.pages import MAX_DEPTH, stems_of


@pytest.mark.parametrize(
    ("page", "stems"),
    [
        ("/", [""]),
        ("/a/b/", ["/a/b", "/a", ""]),
        ("/index.php?path=/a/b", ["/index.php", ""]),
        ("name", ["name", ""]),
    ],
)
def test_stems_go_from_the_page_up_to_the_root(page, stems):
    assert stems_of(page) == stems


def test_a_very_deep_url_has_few_stems():
    assert len(stems_of("/a" * 1000)) == MAX_DEPTH + 1


VIEWS = {"/a/big": 60, "/a/b/1": 6, "/a/b/2": 6, "/a/c/1": 6, "/a/d": 6, "/e/1": 8, "/f": 8}


def test_rare_pages_are_pooled_at_the_most_specific_stem_with_enough_usage():
    symbols = symbols_of(list(VIEWS), np.array(list(VIEWS.values())), usage=0.1)
    assert symbols.tolist() == [0, 1, 1, 2, 2, 3, 3]  # itself, /a/b, /a and the root


def test_a_stem_gets_a_row_if_it_has_several_pages_and_enough_usage():
    stems = Stems.of(list(VIEWS), np.array(list(VIEWS.values())), usage=0.2)
    assert [stems.names[stem] for stem in stems.nearest] == ["/a"] * 5 + [""] * 2
