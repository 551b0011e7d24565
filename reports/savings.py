"""What shortcuts would save, on later trails than those that the model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

from minpath.models.policy import Policy
from minpath.models.scoring.replay import as_served, score
from minpath.models.scoring.scores import Estimate
from minpath.models.site_model import SiteModel
from minpath.models.trails.steps import Trail

MOST_SHORTCUTS = 6  # more do not fit on a phone
FEWEST_TRAILS = 20
ENOUGH = 0.1  # of the best savings, for one more shortcut


@dataclass(frozen=True)
class Saving:
    shortcuts: int
    saved: Estimate  # the share of possible savings
    links_after: float


@dataclass(frozen=True)
class Savings:
    kind: str
    test_trails: int
    links_before: float
    by_count: list[Saving]
    choice: Saving | None  # None if no count surely saves anything


def savings_by_count(
    model: SiteModel,
    test: Sequence[Trail],
    earlier: Sequence[Trail],
    policy: Policy,
) -> Savings:
    scores = {
        count: score(as_served(model, count, policy), test, earlier)
        for count in range(1, MOST_SHORTCUTS + 1)
    }
    by_count = [Saving(count, one.saved, one.links_after.value) for count, one in scores.items()]
    first = scores[1]
    return Savings(
        model.model.kind, len(first), first.links_before.value, by_count, choose(by_count)
    )


def choose(by_count: Sequence[Saving]) -> Saving | None:
    """Each link takes room on a small screen, so the last one must add enough to earn it."""
    shares = [0.0, *(one.saved.value for one in by_count)]
    worthy = [
        one
        for one, fewer in zip(by_count, shares, strict=False)
        if one.saved.value - fewer >= ENOUGH * max(shares) and one.saved.surely_positive
    ]
    return worthy[-1] if worthy else None
