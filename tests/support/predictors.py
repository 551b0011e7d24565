"""Table 1 of the MinPath paper as plain code, and a gate for a site given by its links."""

from collections import Counter, defaultdict
from itertools import pairwise

from minpath.models.offers.policy import Check, Policy
from minpath.models.offers.selection import select
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.models.site.objections import NOINDEX, WITHDRAWN

SPORT = ("/", "/sport", "/tennis", "/scores")


def table_1(trail, follow, depth_bound=8, threshold=1e-5, loads=None):
    """Expected savings by page. `follow(trail)` gives the chance of each link from its end.

    As in the paper's text, and unlike its table, chances multiply along a suffix.
    """
    savings = defaultdict(float)

    def search(suffix, chance):
        if len(suffix) >= depth_bound or chance <= threshold:
            return
        if len(suffix) > 1:
            skipped = sum(loads.get(page, 1) for page in suffix[:-1]) if loads else len(suffix) - 1
            savings[suffix[-1]] += chance * skipped
        for page, link_chance in follow((*trail, *suffix)).items():
            search((*suffix, page), chance * link_chance)

    search((), 1.0)
    savings.pop(trail[-1], None)
    return savings


def markov_links(trails):
    """`follow` for the first-order Markov model, by counting."""
    views = Counter(page for trail in trails for page in trail)
    links = defaultdict(dict)
    for (page, onto), count in Counter(step for one in trails for step in pairwise(one)).items():
        links[page][onto] = count / views[page]
    return lambda trail: links[trail[-1]]


def gate_of(*paths, barred=(), languages=None):
    """The gate of a site that has the links along `paths`, and no others."""
    links = {page: set() for path in paths for page in path}
    for path in paths:
        for page, onto in pairwise(path):
            links[page].add(onto)
    entries = {
        page: Entry(page, page, (languages or {}).get(page, ""), NOINDEX if page in barred else "")
        for page in links
    }
    return Gate(Catalog(entries, links, {}))


def offers_of(model, trail, count, min_savings=0.0, withdrawn=()):
    return select(model, trail, count, Policy(min_savings, checks=withdrawing(withdrawn))).offers


def offered(model, *trail, count=10, **options):
    """Pages to savings, best first."""
    return dict(model.shortcuts(trail, count, **options))


def withdrawing(pages):
    return {page: Check(page, page, "", withdrawn=WITHDRAWN) for page in pages}
