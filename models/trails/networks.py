"""One client must not count as many. It can make up cookies and user agents, but not networks.

So "several people" means several networks, and one network may supply only a share of the traffic.
Neither holds on a site with few networks: a local trial, an office, or one whose front server
hides the visitors' addresses.

The proxy applies both as requests arrive, with `PeopleCounter` and `Shares`. Logs have not been
through it, and get both as they are read, with `people_by_page` and `within_shares`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import chain
from statistics import median

from cachetools import LRUCache

from minpath.models.trails.steps import Step, Visit

SEVERAL = 3
FEWEST_NETWORKS = 10
SHARE = 0.02  # that one network may supply,
TYPICAL_NETWORKS = 5  # or as much as this many typical ones do, if that is more
FREE_VISITS = SEVERAL - 1  # on top, so that the latest visitors count
FREE_EVENTS = 250  # on top, in each period, so that a quiet site records all its visitors
PERIOD_S = 600

_MOST_SUBJECTS = 20_000


def quota(counts: Collection[int]) -> float:
    """How much one network may supply, given what each did. A few cannot raise it for another."""
    usual = TYPICAL_NETWORKS * median(counts)
    return max(usual, SHARE * sum(min(count, usual) for count in counts))


class Shares:
    """Keeps a flood out of the proxy's stores. There are only some thousands of networks."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._counts: Counter[int] = Counter()  # of this period
        self._period = self._second = 0
        self._limit = float(FREE_EVENTS)

    @property
    def has_many_networks(self) -> bool:
        return len(self._seen) >= FEWEST_NETWORKS

    def admits(self, network: int | None, has_cookie: bool, now: float) -> bool:
        """Count an event. New visitors are turned away first, so that visits stay whole."""
        if network is None:
            return True
        if self._second != int(now):
            self._second = int(now)
            if self._period != self._second // PERIOD_S:
                self._period, self._counts = self._second // PERIOD_S, Counter()
            # Networks that are silent now count too, or a flood at night would be typical.
            counts = [*self._counts.values(), *[0] * (FEWEST_NETWORKS - len(self._counts))]
            self._limit = FREE_EVENTS + quota(counts)
        self._seen.add(network)
        self._counts[network] += 1
        limit = 2 * self._limit if has_cookie else self._limit
        return self._counts[network] <= limit or not self.has_many_networks


class PeopleCounter:
    """Counts who has lately asked for a URL, or has made a claim, until they are several."""

    def __init__(self, shares: Shares) -> None:
        self._shares = shares
        # By a hash of the subject: the visitor, network and weight of each who asked.
        self._askers: LRUCache[int, tuple[tuple[str, int | None, int], ...]]
        self._askers = LRUCache(_MOST_SUBJECTS)

    def add(self, subject: Hashable, visitor: str, network: int | None, has_cookie: bool) -> None:
        askers = self._askers.get(hash(subject), ())
        by_network = network is not None and self._shares.has_many_networks
        if self.are_several(subject) or any(
            visitor == other or (by_network and network == place) for other, place, _ in askers
        ):
            return
        # With no cookie and no network to go by, one person who reloads looks like another.
        weight = SEVERAL if by_network or has_cookie else 1
        self._askers[hash(subject)] = (*askers, (visitor, network, weight))

    def are_several(self, subject: Hashable) -> bool:
        return sum(weight for *_, weight in self._askers.get(hash(subject), ())) >= SEVERAL**2


def has_many_networks(visits: Iterable[Visit]) -> bool:
    return len({visit.network for visit in visits}) >= FEWEST_NETWORKS


def people_by_page(
    visits: Sequence[Visit],
    counts: Callable[[Step], bool] = lambda step: not step.by_pin,
    names: Callable[[str], Iterable[str]] = lambda page: (page,),
) -> Counter[str]:
    """How many visitors viewed each page, or from how many networks if that is fewer.

    Those who came by a pin are left out by default: they did not look for the page. `names` gives
    what a page is counted under.
    """

    def viewers(who: Callable[[Visit], Hashable]) -> Counter[str]:
        seen: dict[Hashable, set[str]] = defaultdict(set)
        for visit in visits:
            person = who(visit)  # a visit by nobody known is a person of its own
            pages = seen[visit.steps[0] if person is None else person]
            pages.update(step.page for step in visit.steps if counts(step))
        return Counter(page for pages in seen.values() for page in {*chain(*map(names, pages))})

    visitors = viewers(lambda visit: visit.visitor)
    if not has_many_networks(visits):
        return visitors
    return visitors & viewers(lambda visit: visit.network)


def within_shares(visits: Sequence[Visit]) -> list[Visit]:
    """The visits, oldest first, less those that lie beyond their network's share.

    The share holds for the site, for the visits that go on from each page, and for any latest
    stretch of either, since evaluation and adoption go by the latest visits.
    """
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
    allowed = quota(counts.values())
    met: Counter[int] = Counter()
    kept: Counter[int] = Counter()
    excess = []
    for passed, network in enumerate(reversed(networks)):
        if counts[network] <= FREE_VISITS:
            continue
        others_passed = (passed - met[network]) / (len(networks) - counts[network])
        met[network] += 1
        if kept[network] + 1 <= FREE_VISITS + allowed * others_passed:
            kept[network] += 1
        else:
            excess.append(len(networks) - 1 - passed)
    return excess
