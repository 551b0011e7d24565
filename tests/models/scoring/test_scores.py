import numpy as np
import pytest
from scipy import stats

from minpath.models.scoring.scores import Score


def scored(before, after, visit=None):
    return Score(np.array(before), np.array(after), np.array(visit or range(len(before))))


def test_the_share_saved_is_of_all_the_links_but_one_a_trail():
    score = scored([3, 5], [2, 2])
    assert (score.mean_before.value, score.mean_after.value) == (4, 2)
    assert score.saved.value == pytest.approx((4 - 2) / (4 - 1))
    assert (score.saved.low, score.saved.high) == (0, 1)  # two trails say little


def test_separate_visits_give_students_interval():
    after = [1, 2, 2, 3, 5, 1, 4]
    expected = stats.ttest_1samp(after, 0).confidence_interval()
    assert scored([6] * 7, after).mean_after[1:] == pytest.approx(expected)


def test_more_branches_of_the_same_visits_make_nothing_surer():
    once = scored([4] * 20, [1, 3] * 10)
    assert scored([4] * 100, [1, 3] * 50, [*range(20)] * 5).saved == pytest.approx(once.saved)


def test_pairing_shows_a_gain_that_separate_intervals_hide():
    worse, better = scored([9] * 10, [2, 9] * 5), scored([9] * 10, [1, 8] * 5)
    assert better.saved.low < worse.saved.value
    assert better.gain_over(worse) == pytest.approx((1 / 8, 1 / 8, 1 / 8))
    assert better.gain_over(worse).surely_positive
    with pytest.raises(ValueError, match="same trails"):
        better.gain_over(scored([9], [1]))


def test_one_visit_or_none_gives_no_interval():
    assert scored([3, 3], [1, 1], [7, 7]).saved == (1, None, None)
    assert scored([], []).saved == (0, None, None)
    assert not scored([3], [1]).saved.surely_positive


def test_the_interval_covers_the_truth_95_times_in_100():
    random = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        visit = np.repeat(np.arange(80), random.integers(1, 5, 80))
        before = random.integers(2, 8, len(visit))
        helped = (random.random(80) < 0.4)[visit]
        _, low, high = Score(before, np.where(helped, 1, before), visit).saved
        covered.append(low < 0.4 < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)
