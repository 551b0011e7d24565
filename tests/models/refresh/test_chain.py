"""Section and theorem numbers, and the names p and q, are those of the refresh paper."""

import random
from itertools import groupby

import numpy as np
import pytest
from scipy import sparse

from minpath.models.refresh.chain import FINISH, START, Chances, RefreshChain
from minpath.models.trails.steps import Patience, Step, Visit
from tests.support.report import visit

FAITHFUL, PARTIALLY, COMPLETELY = Patience
A, B, C = 2, 4, 6  # the states of the first three pages that a chain meets
P = {A: 0.4, B: 0.35, C: 0.25}
Q = {
    A: {B: 0.2, C: 0.1, A + 1: 0.6, FINISH: 0.1},
    B: {A: 0.3, C: 0.2, B + 1: 0.4, FINISH: 0.1},
    C: {A: 0.25, B: 0.35, C + 1: 0.2, FINISH: 0.2},
    A + 1: {A: 0.7, B: 0.2, FINISH: 0.1},
    B + 1: {B: 0.5, C: 0.3, FINISH: 0.2},
    C + 1: {C: 0.9, A: 0.1},
}


@pytest.fixture
def chain():
    matrix = np.zeros((8, 8))
    for source, row in {START: P, FINISH: {FINISH: 1}, **Q}.items():
        matrix[source, list(row)] = list(row.values())
    return RefreshChain({"/a": A, "/b": B, "/c": C}, sparse.csr_array(matrix))


def walk(rng):
    """One visitor's states, drawn from P and Q with no matrix."""
    row = P
    while (state := rng.choices(list(row), list(row.values()))[0]) != FINISH:
        yield state
        row = Q[state]


def test_the_sessions_of_section_3_1_give_its_matrix():
    sessions = ["IJKJ", "IKJKK", "JKJ", "KIJ"]  # the last is misprinted as R, I, J
    chain = RefreshChain.estimate(Visit([Step(page, 0) for page in one]) for one in sessions)
    states = [*map(chain.states.get, "IJK"), FINISH]
    printed = [
        [0, 2 / 3, 1 / 3, 0],
        [0, 0, 1 / 2, 1 / 2],
        [1 / 6, 3 / 6, 1 / 6, 1 / 6],
        [0, 0, 0, 1],
    ]
    assert chain.matrix.toarray()[np.ix_(states, states)] == pytest.approx(np.array(printed))
    # Its 3/15, 6/15 and 6/15 are shares of all views. These are the shares of starts.
    assert chain.row(START)[states] == pytest.approx([2 / 4, 1 / 4, 1 / 4, 0])


def test_each_kind_of_visitor_leaves_its_own_moves():
    stories = ["/a! /a! /a /b", "/a! /a! /c", "/a! /b"]
    chain = RefreshChain.estimate(map(visit, stories))
    assert chain.row(A)[[A + 1, B]] == pytest.approx([3 / 5, 2 / 5])
    assert chain.row(A + 1)[[A, C]] == pytest.approx([2 / 3, 1 / 3])
    assert chain.chances("/b") == (0, 0, 1)
    assert chain.matrix.sum(axis=1) == pytest.approx(np.ones(8))


def test_the_matrix_grows_with_the_moves_seen_and_not_with_pages_squared():
    visits = [visit(f"/ /{number} /{number}") for number in range(5_000)]
    assert RefreshChain.estimate(visits).matrix.nnz == 4 * 5_000 + 3


@pytest.mark.parametrize("page", [A, B, C], ids=["theorem 1", "theorem 2", "theorem 3"])
def test_a_faithful_visitor_follows_theorems_1_to_3(chain, page):
    attempts = chain.attempts(FAITHFUL, 11)[:, page]
    there_and_back = Q[page][page + 1] * Q[page + 1][page]
    assert attempts[0::2] == pytest.approx([P[page] * there_and_back**n for n in range(6)])
    assert not attempts[1::2].any()


def test_theorem_4_is_the_chain_without_refreshes_at_first_and_then_leaves_paths_out(chain):
    def printed(n):
        return (
            P[A] * (Q[A][B] * Q[B][A]) ** n
            + P[A] * (Q[A][C] * Q[C][A]) ** n
            + P[B] * Q[A][C] ** (n - 1) * Q[B][C] * Q[C][A] ** n
            + P[C] * Q[A][B] ** (n - 1) * (Q[B][A] * Q[C][B]) ** n
        )

    attempts = chain.attempts(COMPLETELY, 4)[:, A]
    assert attempts[2] == pytest.approx(printed(1))
    assert attempts[4] > 2 * printed(2)


def test_attempts_agree_with_simulated_visitors(chain):
    rng, walks, last = random.Random(1), 20_000, 6
    seen = {kind: np.zeros((last + 1, 8)) for kind in Patience}
    for _ in range(walks):
        states = list(walk(rng))
        for attempt, state in enumerate(states[: last + 1]):
            so_far = states[: attempt + 1]
            seen[PARTIALLY][attempt, state] += 1
            seen[FAITHFUL][attempt, state] += set(so_far) <= {states[0], states[0] + 1}
            seen[COMPLETELY][attempt, state] += set(so_far) <= {A, B, C}
    for kind in Patience:
        exact = chain.attempts(kind, last)[:, A:]
        four_errors = 4 * np.sqrt(exact * (1 - exact) / walks)
        assert (abs(seen[kind][:, A:] / walks - exact) <= four_errors).all()


def test_estimating_from_simulated_steps_finds_the_chain_again(chain):
    def steps(states):
        for page, stay in groupby(states, key=lambda state: state - state % 2):
            stay = list(stay)
            repeats = [3.0**number for number in range(1, stay.count(page + 1) + 1)]
            yield Step(str(page), 0, repeats=repeats, failing=stay[-1] != page)

    rng = random.Random(2)
    found = RefreshChain.estimate(Visit(list(steps(walk(rng)))) for _ in range(10_000))
    pages = [found.states[str(page)] for page in (A, B, C)]
    order = [START, FINISH, *(state for page in pages for state in (page, page + 1))]
    matrix = found.matrix.toarray()[np.ix_(order, order)]
    assert matrix == pytest.approx(chain.matrix.toarray(), abs=0.02)


def test_varying_a_page_shares_the_rest_out_as_before(chain):
    varied = chain.varied("/a", Chances(start=0.7, refresh=0.2, back=0.4))
    assert varied.row(START)[[A, B, C]] == pytest.approx([0.7, 0.175, 0.125])
    assert varied.row(A)[[A + 1, B, C, FINISH]] == pytest.approx([0.2, 0.4, 0.2, 0.2])
    assert varied.row(A + 1)[[A, B, FINISH]] == pytest.approx([0.4, 0.4, 0.2])
    assert varied.row(B) == pytest.approx(chain.row(B))


def test_a_refresh_that_always_worked_can_only_be_varied_into_giving_up():
    chain = RefreshChain.estimate([visit("/a /a /b")]).varied("/a", Chances(1, 0.5, back=0.25))
    assert chain.row(A + 1)[[A, FINISH]] == pytest.approx([0.25, 0.75])
