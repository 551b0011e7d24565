from minpath.models import fit
from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.models.scoring.replay import Moment, as_in_paper, as_served, replay
from minpath.models.trails.steps import Trail
from tests.support.predictors import SPORT, gate_of


def links_followed(pages, offering):
    return replay(offering, [Trail(tuple(pages))]).taps.after.item()


def test_the_visitor_takes_the_farthest_shortcut_and_the_model_sees_only_what_was_viewed():
    seen = []

    def offering(moment):
        seen.append(("".join(moment.trail), "".join(sorted(moment.shown))))
        return dict.fromkeys({"A": "CDX", "D": "B", "E": "G"}.get(moment.trail[-1], ""))

    assert links_followed("ABCDEFG", offering) == 3
    assert seen == [("A", ""), ("AD", "CDX"), ("ADE", "BCDX"), ("ADEG", "BCDGX")]


def test_a_page_that_comes_twice_is_reached_at_its_later_place():
    assert links_followed("ABCDB", lambda _: {"B": None}) == 1


def test_serving_leaves_out_the_trail_so_far_small_savings_and_what_the_gate_bars():
    model = fit([SPORT] * 100, "markov")

    def served(trail, count, min_savings, gate=None):
        offering = as_served(SiteModel.behind(gate, model), count, Policy(min_savings))
        return list(offering(Moment(trail)))

    assert list(as_in_paper(model, 3)(Moment(["/scores", "/"]))) == ["/scores", "/tennis"]
    assert served(["/scores", "/"], 1, 0) == ["/tennis"]
    assert served(["/"], 3, 1.5) == ["/scores"]
    assert served(["/"], 1, 0, gate_of(SPORT, barred={"/scores"})) == ["/tennis"]


def test_only_trails_of_two_links_are_scored_and_branches_keep_their_visit():
    trails = [Trail(tuple("AB")), Trail(tuple("ACD"), shared=1), Trail(tuple("ACEF"), shared=2)]
    scored = replay(lambda _: {"F": None}, [*trails, Trail(tuple("XYZ"))]).links
    assert scored.before.tolist() == [2, 3, 2]
    assert scored.after.tolist() == [2, 1, 2]
    assert scored.visit[0] == scored.visit[1] != scored.visit[2]


def test_a_visitors_past_is_their_own_earlier_visits_alone():
    pasts = {}

    def offering(moment):
        pasts[moment.trail[-1]] = ["".join(trail) for trail in moment.history]
        return {}

    earlier = [Trail(("P",), visitor=1), Trail(("Q",), visitor=2), Trail(("R",))]
    branches = [Trail(tuple("ABC"), visitor=1), Trail(tuple("ADE"), shared=1, visitor=1)]
    replay(offering, [*branches, Trail(tuple("FGH"), visitor=1), Trail(tuple("XYZ"))], earlier)
    assert (pasts["D"], pasts["G"], pasts["Y"]) == (["P"], ["P", "ABC", "ADE"], [])


def test_blocks_are_counted_on_every_view_even_where_nothing_can_be_saved():
    def offering(moment):
        return {"C": 0.25, "X": 0.5} if moment.trail[-1] in "AC" else {}

    scored, _, blocks = replay(offering, [Trail(tuple(pages)) for pages in ("ABC", "A", "B")])
    assert len(scored) == 1
    assert (blocks.views, blocks.shown, blocks.used) == (4, 3 / 4, 1 / 3)
    assert blocks.chance.tolist() == [0.75] * 3
    assert blocks.pages.tolist() == [1, 2, 1]


def test_a_branch_knows_the_pages_of_earlier_ones_from_where_it_leaves_them():
    known = {}

    def offering(moment):
        known["".join(moment.trail)] = "".join(sorted(moment.visited))
        return {}

    replay(offering, [Trail(tuple("ABC")), Trail(tuple("ABD"), shared=2), Trail(tuple("X"))])
    assert known == {"A": "", "AB": "ABC", "ABC": "", "ABD": "ABC", "X": ""}
