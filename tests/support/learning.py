"""A site four links deep, and simulated visitors who know where on it they are going."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from random import Random
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from minpath.models.site.catalog import Catalog, Entry
from minpath.models.trails.journal import Record
from minpath.models.trails.rule import Event, Journey
from minpath.models.trails.steps import Cohort
from tests.support.browsers import PHONE
from tests.support.crawling import page
from tests.support.predictors import offers_of

# The page /abc links to /abca, /abcb and /abcc, and to the home page.
PAGES = ["/" + "".join(name) for depth in range(5) for name in product("abc", repeat=depth)]
LINKS = {name: ["/", *(child for child in PAGES if child[:-1] == name)] for name in PAGES}
CATALOG = Catalog({name: Entry(name, name) for name in PAGES}, LINKS, {})


def site():
    return {name: page(f"Page {name[1:]}", *LINKS[name]) for name in PAGES}


def next_page(here, goal, offered):
    """The shortcut that leads farthest towards the goal, or else the next link."""
    return max([goal[: len(here) + 1], *filter(goal.startswith, offered)], key=len)


def offered_by(model, trail, count=3):
    return tuple(offer.page for offer in offers_of(model, trail, count, min_savings=0.02))


@dataclass
class Crowd:
    """Visitors who start at the home page, a minute apart. The numbers are shares of them."""

    count: int = 3  # shortcuts on a page
    blind: float = 0  # never tap a shortcut
    holdout: float = 0
    undo: float = 0  # first tap a shortcut that is of no use to them, then Back
    bounce: float = 0  # tap such a shortcut and leave
    random: Random = field(default_factory=lambda: Random(1))
    clock: float = 1_700_000_000

    def browse(self, goals, people, model=None):
        """Each visitor's cohort and events. `goals` maps pages to weights."""
        chosen = self.random.choices(list(goals), list(goals.values()), k=people)
        return [self._visit(goal, model) for goal in chosen]

    def _visit(self, goal, model):
        cohort = Cohort.HOLDOUT if self.random.random() < self.holdout else Cohort.SHORTCUTS
        cohort = cohort if model else Cohort.OBSERVED
        self.clock += 60
        events, trail = [], ["/"]

        def view(trail):
            offered = offered_by(model, trail, self.count) if cohort is Cohort.SHORTCUTS else ()
            referer = trail[-2] if trail[1:] else ""
            events.append(Event(self.clock + 5 * len(events), trail[-1], referer, offered=offered))
            return offered

        offered = view(trail)
        useless, whim = (
            [link for link in offered if not goal.startswith(link)],
            self.random.random(),
        )
        if useless and whim < self.bounce + self.undo:
            view(["/", self.random.choice(useless)])
            if whim < self.bounce:
                return cohort, events
        blind = self.random.random() < self.blind
        while trail[-1] != goal:
            trail.append(next_page(trail[-1], goal, () if blind else offered))
            offered = view(trail)
        return cohort, events


class Phone:
    """It keeps cookies and sends Referers. A request that fails raises, and so fails the test."""

    def __init__(self, url, headers=()):
        self._url = url
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self._headers = dict(PHONE) | dict(headers)

    def view(self, page):
        """The shortcuts on a page."""
        with self._opener.open(Request(self._url + page, headers=self._headers)) as reply:
            html = reply.read().decode()
        assert f"<title>Page {page[1:]}</title>" in html
        self._headers["Referer"] = self._url + page
        block = re.search(r'<nav id="minpath".*?</nav>', html)
        return re.findall(r'<a href="(.*?)"', block[0]) if block else []

    def is_refused(self, page):
        try:
            self.view(page)
        except HTTPError as refusal:
            refusal.close()
            return True
        return False

    def go_to(self, goal):
        """The number of links that it takes from the home page."""
        here, links, offered = "/", 0, self.view("/")
        while here != goal:
            here, links = next_page(here, goal, offered), links + 1
            offered = self.view(here)
        return links


def as_visits(browsed):
    visits = []
    for person, (cohort, events) in enumerate(browsed):
        for visit in Journey(events, 600, CATALOG).visits:
            visit.visitor, visit.cohort = person, cohort
            visits.append(visit)
    return visits


def append_to_journal(folder, browsed):
    folder.create()
    with (folder.journal / f"{date.today()}.jsonl").open("a") as file:
        for cohort, events in browsed:
            for place, event in enumerate(events):
                record = Record(
                    v=1,
                    time=event.time,
                    event="view",
                    visitor=f"{int(events[0].time):016x}",
                    returned=place > 0,
                    cohort=cohort,
                    host="127.0.0.1",
                    page=event.page,
                    referer=event.referer,
                    status=200,
                    offered=event.offered,
                    taken=False,
                    credentials=False,
                )
                print(json.dumps(record), file=file)
