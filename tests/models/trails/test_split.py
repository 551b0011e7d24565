from minpath.models.trails.split import as_trails, split_by_time
from minpath.models.trails.steps import Trail


def test_the_last_fifth_is_held_out():
    trails = as_trails([str(number)] for number in range(10))
    assert split_by_time(trails) == (trails[:8], trails[8:])


def test_a_visit_is_not_cut_between_its_branches():
    branches = [Trail(tuple("AB")), Trail(tuple("AC"), shared=1), Trail(tuple("AD"), shared=1)]
    earlier = as_trails([["X"]] * 7)
    assert split_by_time(earlier + branches) == (earlier, branches)
