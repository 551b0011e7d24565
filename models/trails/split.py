"""Splitting by time. The branches of a visit share steps, so they stay on one side."""

from collections.abc import Callable, Iterable, Sequence

from minpath.models.trails.steps import Trail

TRAINING_SHARE = 0.8


def as_trails(trails: Iterable[Sequence[str] | Trail]) -> list[Trail]:
    """Bare sequences of pages become trails of their own people. Empty trails are dropped."""
    known = []
    for trail in trails:
        if isinstance(trail, str):
            raise TypeError(f"a trail is a sequence of pages, not the one string {trail[:50]!r}")
        known.append(trail if isinstance(trail, Trail) else Trail(tuple(trail)))
    return [trail for trail in known if trail.pages]


def split_by_time(trails: Sequence[Trail]) -> tuple[list[Trail], list[Trail]]:
    """The first TRAINING_SHARE of trails that are given oldest first, and the rest."""
    cut = int(len(trails) * TRAINING_SHARE)
    while 0 < cut < len(trails) and trails[cut].shared:
        cut -= 1
    return list(trails[:cut]), list(trails[cut:])


def improvable(trail: Trail) -> bool:
    """A trail of fewer than two links cannot be shortened (the paper, section 4)."""
    return len(trail.pages) > 2


def latest(trails: Sequence[Trail], budget: float, cost: Callable[[Trail], int]) -> Sequence[Trail]:
    """The last whole visits whose trails cost about `budget` in all."""
    first = len(trails)
    while first and (budget > 0 or trails[first].shared):
        first -= 1
        budget -= cost(trails[first])
    return trails[first:]


def steps(trail: Trail) -> int:
    return len(trail.pages)
