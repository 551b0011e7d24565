"""With a gate: what may be offered, and that no one visitor decides it."""

import pytest

from minpath.models import fit
from minpath.models.predictors.corpus import Corpus
from minpath.models.predictors.settings import KINDS
from minpath.models.trails.steps import Trail
from tests.support.predictors import SPORT, gate_of, offered

SPAM = ("/", "/forum", "/thread", "/spam")


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.mark.parametrize(
    "gate",
    [
        gate_of(SPORT, barred={"/scores"}),
        gate_of(SPORT, languages={"/": "en", "/scores": "fr"}),
        gate_of(SPORT, ("/", "/scores")),
    ],
    ids=["barred", "in another language", "linked already"],
)
def test_the_best_allowed_page_takes_the_place_of_one_that_is_not(kind, gate):
    shortcuts = offered(fit([SPORT] * 100, kind, gate=gate), "/")
    assert list(shortcuts) == ["/tennis"]
    # Where the page is all that a step depends on, half of the visitors take the other link.
    assert shortcuts["/tennis"] > 0.45


def test_a_visitor_who_walks_a_path_500_times_does_not_get_its_end_offered(kind):
    pushing = [Trail(SPAM, visitor="one")] * 500
    landing = [Trail(("/spam",), visitor=person) for person in range(5)]
    model = fit([SPORT] * 20 + landing + pushing, kind, gate=gate_of(SPORT, SPAM))
    assert next(iter(offered(model, "/"))) == "/scores"
    for page in (*SPORT, *SPAM, "/unknown"):
        assert "/spam" not in offered(model, page)


def test_a_visitor_counts_once_even_where_others_go_too(kind):
    pushing = [Trail(SPAM, visitor="one")] * 500
    model = fit([SPORT] * 27 + [SPAM] * 2 + pushing, kind, gate=gate_of(SPORT, SPAM))
    shortcuts = offered(model, "/")
    assert next(iter(shortcuts)) == "/scores"
    assert shortcuts["/spam"] == pytest.approx(2 * 3 / 30, abs=0.1)


def test_trails_of_unknown_visitors_are_different_people(kind):
    assert "/spam" in offered(fit([SPAM] * 3, kind, gate=gate_of(SPAM)), "/")


def test_the_branches_of_one_unknown_visitor_are_one_person(kind):
    branches = [Trail((*SPAM, "/a")), Trail((*SPAM, "/b"), shared=4)]
    assert offered(fit(branches, kind, gate=gate_of(*(one.pages for one in branches))), "/") == {}


def test_recent_views_weigh_more_but_one_after_a_long_pause_is_no_crowd():
    def shares(days):
        return Corpus.of([Trail(("/",), start=86400 * day) for day in days]).shares

    steady, paused = shares(range(100)), shares([*range(99), 10**6])
    assert steady.sum() == pytest.approx(100)
    assert steady[-1] == pytest.approx(8 * steady[0])
    assert paused[-1] == pytest.approx(paused[-2], rel=0.03)
