"""No one client is a crowd: a bound on the share of the visits that one network can supply.

Cookies and user agents cost nothing to make up, and networks do. The bound holds for the site, for
the visits that go on from each page, and for any latest stretch of either, since evaluation and
adoption go by the latest visits. A network that is over it is thinned, and never shut out.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from minpath.models.trails.steps import Visit

FEWEST_NETWORKS = 10  # fewer are a local trial, an office, or a front that hides the visitors
SHARE = 0.02  # that one network may supply,
TYPICAL_NETWORKS = 5  # or as much as this many typical ones do, if that is more
FREE_VISITS = 2  # on top, so that the latest visitors count; too few to pass min_people


def bounded(visits: Sequence[Visit]) -> list[Visit]:
    """The visits, oldest first, less those that lie beyond their network's share."""
    if all(visit.network is None for visit in visits):
        return list(visits)
    # A visit from an unknown network is a network of its own.
    networks = [
        -1 - place if visit.network is None else visit.network for place, visit in enumerate(visits)
    ]
    going_on: defaultdict[str, list[int]] = defaultdict(list)
    for place, visit in enumerate(visits):
        for page in {step.parent.page for step in visit.steps if step.parent}:
            going_on[page].append(place)
    dropped: set[int] = set()
    for places in (range(len(visits)), *(going_on[page] for page in sorted(going_on))):
        left = [place for place in places if place not in dropped]
        dropped.update(left[at] for at in _excess([networks[place] for place in left]))
    return [visit for place, visit in enumerate(visits) if place not in dropped]


def _excess(networks: list[int]) -> list[int]:
    """The places to drop. Going back in time, a network earns its quota as the others pass."""
    counts = Counter(networks)
    if len(counts) < FEWEST_NETWORKS:
        return []
    # Neither figure grows with what a few networks send, so they cannot raise each other's quota.
    usual = TYPICAL_NETWORKS * median(counts.values())
    quota = max(usual, SHARE * sum(min(count, usual) for count in counts.values()))
    met: Counter[int] = Counter()
    kept: Counter[int] = Counter()
    excess = []
    for passed, network in enumerate(reversed(networks)):
        if counts[network] <= FREE_VISITS:
            continue
        others_passed = (passed - met[network]) / (len(networks) - counts[network])
        met[network] += 1
        if kept[network] + 1 <= FREE_VISITS + quota * others_passed:
            kept[network] += 1
        else:
            excess.append(len(networks) - 1 - passed)
    return excess
