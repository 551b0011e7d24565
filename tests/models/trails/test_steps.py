from itertools import accumulate

import pytest

from minpath.models.trails.rule import Event, Journey
from minpath.models.trails.steps import Patience, steady_beat


def stay(statuses, then_leaves=False, gap=4):
    events = [Event(gap * n, "/a", status=status) for n, status in enumerate(statuses)]
    events += [Event(gap * len(events), "/b")] * then_leaves
    return Journey(events, 600).visits[0].steps[0]


@pytest.mark.parametrize(
    ("statuses", "then_leaves", "kind"),
    [
        ([200], True, None),
        ([200, 200], True, Patience.FAITHFUL),
        ([503, 504, 200], True, Patience.FAITHFUL),
        ([503, 503], False, Patience.FAITHFUL),
        ([503, 503], True, Patience.PARTIALLY_IMPATIENT),
        ([200, 499], True, Patience.PARTIALLY_IMPATIENT),
        ([503], True, Patience.COMPLETELY_IMPATIENT),
        ([499], False, Patience.COMPLETELY_IMPATIENT),
    ],
)
def test_the_three_kinds_of_visitor(statuses, then_leaves, kind):
    assert stay(statuses, then_leaves).patience is kind


def test_a_timer_is_not_impatient_even_if_the_page_fails():
    assert stay([200] * 9 + [503], then_leaves=True, gap=30).patience is None
    assert stay([503] * 20, gap=30).patience is None


def test_a_person_may_hammer_at_an_error_page():
    assert stay([503] * 20, gap=2).refreshes == 19
    assert stay([503] * 7, gap=30).refreshes == 6


@pytest.mark.parametrize(
    ("gaps", "steady"),
    [
        ([300, 301, 299], True),
        ([30, 31, 30, 90, 30, 29, 30], True),
        ([5] * 8, True),
        ([5] * 4, False),
        ([60, 60], False),
        ([12, 40, 25, 70, 18, 33], False),
        ([86_400, 85_000, 87_500, 86_000], False),
    ],
)
def test_a_steady_beat_needs_more_proof_the_quicker_it_is(gaps, steady):
    assert steady_beat([0, *accumulate(gaps)]) is steady
