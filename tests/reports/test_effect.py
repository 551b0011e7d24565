import pytest

from minpath.models.trails.steps import Cohort
from minpath.reports.effect import LinksVerdict, PutAway, effect
from minpath.reports.effect_wording import effect_conclusion
from minpath.reports.trial import Direction, Need
from tests.support.report import DAY, LONG_WAY, MORNING, trial, visit

SHORTCUTS, HOLDOUT, OBSERVED = Cohort
TAKEN = "/+/scores /scores"
IGNORED = "/+/scores /sport /tennis /scores"
STRAY = "/+/shop /shop /sport</ /tennis /scores"
USUAL = ["/", "/ /sport", LONG_WAY]


def visits(visitors, start=MORNING, times=1, gap=10):
    return [
        visit(story, (start, number), cohort, start + gap * number)
        for number, (cohort, story) in enumerate(visitors)
        for _ in range(times)
    ]


def test_a_planted_effect_is_found():
    # Half of the visitors with shortcuts save two links of three.
    found = effect(visits(trial(1_000, [TAKEN, IGNORED], [LONG_WAY])))
    assert found.verdict is LinksVerdict.FEWER_LINKS
    assert found.comparison.held_out.links == pytest.approx((3, 3, 3))
    assert -1.25 < found.comparison.difference.low < -1 < found.comparison.difference.high < -0.75
    assert found.taps.rate.low < 0.5 < found.taps.rate.high


@pytest.mark.parametrize(
    ("stories", "headline"),
    [([TAKEN, IGNORED], "Shortcuts save"), (["/+/scores", IGNORED], "but none was tapped")],
)
def test_shorter_trails_are_a_saving_only_if_taps_explain_them(stories, headline):
    said = effect_conclusion(effect(visits(trial(400, stories, [LONG_WAY]))))
    assert headline in said.headline
    assert said.warns == (TAKEN not in stories)


def test_a_visitors_repeated_visits_make_the_interval_no_narrower():
    visitors = trial(200, USUAL, USUAL)
    once, four_times = (effect(visits(visitors, times=times)) for times in (1, 4))
    assert four_times.comparison.difference == pytest.approx(once.comparison.difference)


def test_sides_that_are_exactly_alike_show_no_effect():
    found = effect(visits(trial(500, [LONG_WAY], [LONG_WAY]), gap=1_000), ["/scores", "/none"])
    assert {one.finding for one in found.comparison.measures} == {Direction.UNCLEAR}
    assert found.comparison.links.needs is None  # more traffic would add nothing


def test_a_goal_shows_that_fewer_links_came_of_giving_up():
    found = effect(visits(trial(600, [LONG_WAY, "/+/shop /shop"], [LONG_WAY])), ["/scores"])
    (goal,) = found.comparison.goals
    assert (found.verdict, goal.rate.finding) == (LinksVerdict.FEWER_LINKS, Direction.LOWER)
    assert (goal.rate.with_shortcuts, goal.rate.held_out) == pytest.approx((0.5, 1), abs=0.05)
    assert (goal.taps.with_shortcuts, goal.taps.held_out) == pytest.approx((3, 3))


def test_the_way_to_a_goal_counts_stray_taps_and_ends_at_the_first_arrival():
    stories = [(SHORTCUTS, f"{STRAY} /men"), (HOLDOUT, f"{LONG_WAY} /scores/old")]
    (goal,) = effect(visits(stories * 40), ["/scores"]).comparison.goals
    assert (goal.taps.with_shortcuts, goal.taps.held_out) == pytest.approx((4, 3))
    assert (goal.seconds.with_shortcuts, goal.seconds.held_out) == pytest.approx((20, 18))


def test_a_goal_that_never_arrived_was_not_reached():
    stories = [(SHORTCUTS, "/ /thanks! /thanks!"), (HOLDOUT, "/ /thanks! /thanks")]
    (goal,) = effect(visits(stories * 40), ["/thanks"]).comparison.goals
    assert (goal.reached, goal.taps) == ((0, 39), None)


def test_someone_who_pays_elsewhere_and_returns_reached_the_goal_once_by_all_their_taps():
    shopping = visits([(SHORTCUTS, "/ /cart"), (HOLDOUT, "/ /shop /cart")] * 40, gap=1_000)
    returns = [visit("/thanks", one.visitor, one.cohort, one.start + 300) for one in shopping]
    (goal,) = effect(shopping + returns, ["/thanks"]).comparison.goals
    assert goal.taps.with_shortcuts == pytest.approx(2, abs=0.1)
    assert goal.taps.held_out == pytest.approx(3)
    assert goal.seconds.held_out == pytest.approx(8)
    assert goal.reached == goal.visitors


def test_a_thin_trial_says_how_many_more_visitors_and_days_it_needs():
    tenth = [*[(SHORTCUTS, TAKEN)] * 9, (HOLDOUT, LONG_WAY)]
    found = effect(visits([*tenth * 11, (SHORTCUTS, TAKEN)], gap=1_728))
    # 11 of 101 visitors were held out in two days, and it takes 30.
    assert found.comparison.links.needs == Need(174, pytest.approx(3.45, abs=0.01), None)


def test_visitors_who_put_the_block_away_and_every_tap_are_counted():
    stories = ["/+/a -/ /b+/a -/b", "/+/a+/b /a /b</", "/+/a", "/no-block"]
    found = effect(visits([(SHORTCUTS, story) for story in stories]))
    assert found.put_away == PutAway(shown=3, hid=1)
    assert (found.taps.offers, found.taps.taken, found.taps.taps) == (4, 1, 2)


def test_a_stray_tap_and_back_is_a_loss_although_it_makes_a_short_trail():
    assert [len(trail.pages) - 1 for trail in visit(STRAY).trails()] == [1, 3]
    found = effect(visits(trial(200, [STRAY], [LONG_WAY])))
    assert found.verdict is LinksVerdict.MORE_LINKS
    assert found.comparison.difference.value == pytest.approx(1)


def test_visitors_who_were_only_observed_are_no_control():
    found = effect(visits([(OBSERVED, LONG_WAY), (SHORTCUTS, TAKEN)] * 100))
    assert (found.verdict, found.comparison) == (LinksVerdict.NO_HOLDOUT, None)
    assert (found.taps.offers, found.taps.taken) == (100, 100)


def test_a_plain_log_has_no_effect_to_report():
    assert effect(visits([(OBSERVED, LONG_WAY)] * 100)) is None


def test_many_trails_of_few_visitors_are_too_thin():
    found = effect(visits([(SHORTCUTS, TAKEN), (HOLDOUT, LONG_WAY)] * 10, times=50))
    assert found.verdict is LinksVerdict.TOO_THIN
    assert found.comparison.difference == (-2, None, None)


def test_sides_that_never_ran_together_are_not_compared():
    found = effect(visits([(HOLDOUT, LONG_WAY)] * 100 + [(SHORTCUTS, TAKEN)] * 100))
    assert (found.verdict, found.comparison) == (LinksVerdict.TOO_THIN, None)


def test_short_trails_on_days_with_less_or_no_holdout_are_no_gain():
    usual_day = [(SHORTCUTS, LONG_WAY), (HOLDOUT, LONG_WAY)] * 50
    news_day = ([(SHORTCUTS, "/ /news")] * 9 + [(HOLDOUT, "/ /news")]) * 50
    holdout_off = [(SHORTCUTS, "/")] * 500
    days = [usual_day, news_day, holdout_off, usual_day]
    found = effect([one for n, day in enumerate(days) for one in visits(day, MORNING + n * DAY)])
    assert found.verdict is LinksVerdict.UNCLEAR
    assert found.comparison.difference.value == pytest.approx(0)
