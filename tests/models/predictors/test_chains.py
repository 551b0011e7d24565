import pytest

from minpath.models import fit
from minpath.models.predictors.chains import StepCounts
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.settings import FitSettings
from minpath.models.trails.split import as_trails
from tests.support.predictors import gate_of, offered


def links_from(page, trails, sequential, gate=None, stem_usage=0):
    corpus = Corpus.of(as_trails(map(list, trails)), gate)
    counts = StepCounts(corpus, sequential, stem_usage)
    row = counts.chain(counts.bags.pooled()).toarray()[corpus.pages.index(page)]
    return {name: chance for name, chance in zip(corpus.pages, row, strict=True) if chance}


def test_unconditional_shares_a_pages_links_by_their_requests():
    trails = ["AB", "AC", "C", "C", "D", "D"] * 100
    assert links_from("A", trails, False) == pytest.approx({"B": 1 / 4, "C": 3 / 4}, abs=0.001)


def test_markov_counts_links_and_leaves_the_rest_to_the_sink():
    trails = ["AB", "AB", "AC", "A", "C", "C"] * 100
    assert links_from("A", trails, True) == pytest.approx({"B": 1 / 2, "C": 1 / 4}, abs=0.001)


def test_the_crawls_links_are_what_chances_are_renormalised_over():
    """A has no link to C. Nobody followed its link to D, which has the prior's chance."""
    links = links_from("A", ["AB", "AC", "BD"] * 100, True, gate_of("ABD", "AD", "C"))
    assert links.keys() == {"B", "D"}
    assert links["B"] == pytest.approx(1, abs=0.002)


def test_rare_pages_of_a_stem_share_their_counts():
    trails = [["/item/1", "/buy"]] + [[f"/item/{item}"] for item in (2, 3, 4)] + [["/buy"]] * 5
    alone, pooled = (links_from("/item/1", trails, True, stem_usage=usage) for usage in (0, 0.3))
    assert alone["/buy"] > 0.9
    assert pooled["/buy"] == pytest.approx(1 / 4, abs=0.01)


@pytest.mark.parametrize("kind", ["positional", "markov-positional"])
def test_positional_kinds_tell_a_first_page_from_a_later_one(kind):
    model = fit(map(list, ["HAB", "XYHCD"] * 100), kind)
    assert list(offered(model, "H", count=1)) == ["B"]
    assert list(offered(model, *"XYH", count=1)) == ["D"]
    merged = fit(map(list, ["HAB", "XYHCD"] * 100), kind, settings=FitSettings(positions=1))
    assert offered(merged, "H") == offered(merged, *"XYH")
