"""The most valuable shortcuts: each is valued alone, as a link that the site could have had."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from minpath.models.scoring.replay import Moment, Offering
from minpath.models.trails.rule import MAX_STEPS
from minpath.models.trails.steps import Trail
from minpath.models.urls.hidden import is_hidden

Pages = tuple[str, ...]
Hop = tuple[str, str]


@dataclass(frozen=True)
class ValuedShortcut:
    page: str
    target: str
    links_saved: int
    trails: int  # that went from `page` to `target` by way of other pages
    path: Pages  # the commonest of those ways, with both its ends
    trails_on_path: int


def valued_shortcuts(
    trails: Sequence[Trail], offering: Offering, min_people: int
) -> list[ValuedShortcut]:
    """The offers that would have shortened the trails of `min_people` or more, best first."""
    paths: dict[Hop, Counter[Pages]] = defaultdict(Counter)
    people: dict[Hop, set[Hashable]] = defaultdict(set)
    for number, trail in enumerate(trails):
        for path in _replaced(trail, offering):
            paths[path[0], path[-1]][path] += 1
            people[path[0], path[-1]].add((number,) if trail.visitor is None else trail.visitor)
    found = [
        ValuedShortcut(*hop, _links_saved(ways), ways.total(), *ways.most_common(1)[0])
        for hop, ways in paths.items()
        if len(people[hop]) >= min_people and not is_hidden(hop[1])
    ]
    return sorted(found, key=lambda one: (-one.links_saved, one.page, one.target))


def _links_saved(ways: Counter[Pages]) -> int:
    """A way that only one trail took may be aimless, so it counts one link however long it is."""
    return sum((len(path) - 2) * count if count > 1 else 1 for path, count in ways.items())


def _replaced(trail: Trail, offering: Offering) -> Iterator[Pages]:
    """The stretches of a trail from a page to one of its offers, passing neither twice."""
    pages = trail.pages
    for start in range(len(pages) - 2):
        # Only a trails file has longer trails, on which whole slices would take quadratic time.
        viewed = pages[max(start - MAX_STEPS, 0) : start + 1]
        later = pages[start + 1 : start + MAX_STEPS]
        for target in offering(Moment(viewed)):
            if target not in later:
                continue
            between = later[: later.index(target)]
            counted = start + len(between) + 1 < trail.shared  # by another branch of the visit
            if between and pages[start] not in between and not counted:
                yield (pages[start], *between, target)
