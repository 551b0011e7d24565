"""Trails as they would have been without shortcuts. Training learns from these.

A shortcut that works shortens the very trails that justified it, so each tap is credited with the
route that it replaced. Nobody viewed the pages that this adds: count viewers on the visits.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace

from minpath.models.site.catalog import Catalog
from minpath.models.trails.steps import Cohort, Step, Trail, Visit
from minpath.training.credit.accidental_taps import accidental_taps
from minpath.training.credit.routes import Hop, Route, likeliest_routes

UNMARKED_PEOPLE = 3
RECENT_SHARE = 0.1


def credited_trails(visits: Sequence[Visit], catalog: Catalog | None) -> list[Trail]:
    """The trails of `visits`, oldest first, less accidental taps, with routes for the others."""
    visits = [part for visit in visits for part in apart_from_pins(visit)]
    taps = {
        step: (step.parent.page, step.page)
        for visit in visits
        for step in visit.steps
        if step.taken and step.parent is not None
    }
    if catalog is not None:
        taps |= _unmarked_taps(visits, catalog, set(taps.values()))
    if not taps:
        return [trail for visit in visits for trail in visit.trails()]
    routes = likeliest_routes(set(taps.values()), visits, taps, catalog)
    accidents = accidental_taps(visits, taps, {hop for hop, route in routes.items() if not route})
    detours = {step: routes.get(hop, ()) for step, hop in taps.items() if step not in accidents}
    # An unmarked tap may have been a link after all, so its view stays.
    dropped = {step for step in accidents if step.taken}
    return [trail for visit in visits for trail in _rebuilt(visit, detours, dropped).trails()]


def apart_from_pins(visit: Visit) -> list[Visit]:
    """A tap on a pin shows what the operator wanted, so what follows it is a visit of its own."""
    if not any(step.by_pin for step in visit.steps):
        return [visit]
    parts: list[Visit] = []
    copies: dict[Step | None, tuple[Step, Visit]] = {}
    for step in visit.steps:
        if step.parent is None or step.by_pin:
            copy, part = replace(step, parent=None, taken=False), replace(visit, steps=[])
            parts.append(part)
        else:
            parent, part = copies[step.parent]
            copy = replace(step, parent=parent)
        part.steps.append(copy)
        copies[step] = copy, part
    # A pinned page from which nobody went on is no evidence that people look for it.
    return [parts[0], *(part for part in parts[1:] if len(part.steps) > 1)]


def _unmarked_taps(
    visits: Sequence[Visit], catalog: Catalog, marked: Collection[Hop]
) -> dict[Step, Hop]:
    """An access log shows a tap only as a hop to an offerable page that no link explains.

    So does a link that has since been removed, which is why the hop must still be in use.
    """
    hops: dict[Step, Hop] = {}
    people: defaultdict[Hop, set[Hashable]] = defaultdict(set)
    recent: set[Hop] = set()
    for place, visit in enumerate(visits, start=1):
        for step in visit.steps if visit.cohort is Cohort.OBSERVED else ():
            if step.parent is None or catalog.links_to(step.parent.page, step.page) is not False:
                continue
            if not catalog.entries[step.page].barred:
                hop = hops[step] = step.parent.page, step.page
                people[hop].add(place if visit.visitor is None else visit.visitor)
                if place > (1 - RECENT_SHARE) * len(visits):
                    recent.add(hop)
    in_use = {hop for hop in recent if len(people[hop]) >= UNMARKED_PEOPLE}.union(marked)
    return {step: hop for step, hop in hops.items() if hop in in_use}


def _rebuilt(visit: Visit, detours: Mapping[Step, Route], dropped: Collection[Step]) -> Visit:
    if not any(step in detours or step in dropped for step in visit.steps):
        return visit
    steps: list[Step] = []
    copies: dict[Step | None, Step] = {}
    for step in visit.steps:
        if step in dropped or step.parent in dropped:
            copies[step] = copies[step.parent]  # the visitor is back where they tapped
            continue
        parent = copies.get(step.parent)
        for page in (*detours.get(step, ()), step.page):
            parent = copies[step] = Step(page, step.time, parent)
            steps.append(parent)
    return replace(visit, steps=steps)
