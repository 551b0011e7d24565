import random
from collections import defaultdict

import numpy as np
import pytest
from scipy import sparse

from minpath.models import fit
from minpath.models.predictors.chains import StepCounts
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.em import cluster
from minpath.models.predictors.savings import expected_savings
from minpath.models.predictors.settings import FitSettings
from minpath.models.trails.split import as_trails
from tests.support.predictors import SPORT, markov_links, offered, table_1

EXAMPLE = ["ABCDEFGH"] * 6 + ["ABCIJHK"] * 4  # the paper, 2.3
EXACT = FitSettings(probability_threshold=0, depth_bound=6, stem_usage=0, clusters=3, positions=3)


@pytest.mark.parametrize("kind", ["markov", "markov-mixture", "markov-positional"])
def test_the_papers_worked_example(kind):
    savings = offered(fit(map(list, EXAMPLE * 200), kind), *"ABC")
    assert savings["H"] == pytest.approx(3.2, abs=0.01)
    assert savings["E"] == pytest.approx(0.6, abs=0.01)
    assert next(iter(savings)) == "H"


def test_plain_table_1_gives_the_worked_example_too():
    savings = table_1("ABC", markov_links(EXAMPLE))
    assert (savings["H"], savings["E"]) == pytest.approx((3.2, 0.6))


def test_the_depth_bound_and_the_threshold_end_the_search():
    trails = [list(trail) for trail in EXAMPLE * 200]
    shallow = fit(trails, "markov", settings=FitSettings(depth_bound=4))
    likely = fit(trails, "markov", settings=FitSettings(probability_threshold=0.5))
    assert offered(shallow, "C")["H"] == pytest.approx(0.8, abs=0.01)  # by I and J alone
    assert offered(likely, "C")["H"] == pytest.approx(2.4, abs=0.01)  # by D to G alone


def test_a_stem_gives_the_mean_of_its_pages():
    chain = sparse.csr_array(np.eye(4, k=1))  # 0, 1, 2, 3 in a row
    half_and_half = sparse.csr_array([[0.5, 0.5, 0, 0]])
    savings = expected_savings(half_and_half, [chain] * 3, np.ones(4), threshold=0)
    assert savings.toarray().tolist() == [[0, 0, 0.5, 1.5]]


def test_an_unseen_page_borrows_the_shortcuts_of_its_stem():
    shopping = [(f"/item/{item}", "/basket", "/delivery", "/pay") for item in range(30)]
    model = fit([SPORT] * 100 + shopping, "markov")
    assert offered(model, "/item/new", count=1) == {"/pay": pytest.approx(2, abs=0.2)}


def random_site(seed):
    """Trails along a site's links, cycles included, and the loads of its pages."""
    draw = random.Random(seed)
    pages = [f"/{page}" for page in range(draw.randint(3, 8))]
    links = {page: draw.sample(pages, draw.randint(1, 3)) for page in pages}
    trails = [[draw.choice(pages)] for _ in range(60)]
    for trail in trails:
        while draw.random() < 0.75:
            trail.append(draw.choice(links[trail[-1]]))
    return trails, {page: draw.choice([1, 1, 2.5]) for page in pages}


def as_links(counts, chances):
    pages, links = counts.corpus.pages, defaultdict(dict)
    for (page, onto), chance in counts.chain(chances).todok().items():
        links[pages[page]][pages[onto]] = chance
    return links


def next_links(kind, counts, mixture):
    """The chance of each link after a trail, as section 3 defines it for each kind."""
    if kind.endswith("positional"):
        layers = [as_links(counts, chances) for chances in counts.by_position(3).T]
        return lambda trail, _: layers[min(len(trail), 3) - 1][trail[-1]]
    if not kind.endswith("mixture"):
        links = as_links(counts, counts.bags.pooled())
        return lambda trail, _: links[trail[-1]]
    layers = [as_links(counts, chances) for chances in cluster(counts.bags, 3).chances.T]

    def equation_1(trail, seen):
        """The clusters' weights are revised by Bayes' rule at each page of the suffix."""
        weights = mixture.weights([counts.corpus.pages.index(page) for page in trail[:seen]], [])
        for page, onto in zip(trail[seen - 1 :], trail[seen:], strict=False):
            weights = weights * [links[page][onto] for links in layers]
        here = [links[trail[-1]] for links in layers]
        return {onto: np.average([own[onto] for own in here], weights=weights) for onto in here[0]}

    return equation_1


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "kind",
    [
        *("unconditional", "naive-bayes-mixture", "positional"),
        *("markov", "markov-mixture", "markov-positional"),
    ],
)
def test_precomputed_savings_equal_table_1_on_random_sites(kind, seed):
    trails, loads = random_site(seed)
    model = fit(trails, kind, settings=EXACT, loads=loads)
    counts = StepCounts(Corpus.of(as_trails(trails)), kind.startswith("markov"), stem_usage=0)
    follow = next_links(kind, counts, model.mixture)
    for trail in trails[:4]:
        plain = table_1(trail, lambda pages, seen=len(trail): follow(pages, seen), 6, 0, loads)  # noqa: B008
        assert offered(model, *trail) == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_with_much_data_markov_equals_table_1_on_plain_counts(seed):
    trails, _ = random_site(seed)
    model = fit(trails * 100, "markov", settings=EXACT)
    for page in {trail[0] for trail in trails}:
        plain = table_1([page], markov_links(trails), depth_bound=6, threshold=0)
        assert offered(model, page) == pytest.approx(plain, abs=0.005)
