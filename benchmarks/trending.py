"""Trending and recency weights: on real logs in the order of time, and on simulated traffic.

    python -m benchmarks.trending logs LOG...     what each adds to the savings on one site
    python -m benchmarks.trending steady          how often a false trend starts
    python -m benchmarks.trending surge           how soon a trend starts and ends

With logs, the second half of the last file is replayed on a model of all that came before. If there
are earlier files, so is the whole of it. A step that two people took is a link, and every page
check passes. The simulated visitors are the demo's. All is in one process, on the visitors' clock.
"""

import argparse
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import merge
from itertools import count
from pathlib import Path
from random import Random
from statistics import median
from unittest.mock import patch

import numpy as np

from benchmarks.models import heading, row
from minpath.cli.demo_site.outline import Outline, Page
from minpath.cli.demo_site.visitors import requests_to
from minpath.models.offers.policy import Check
from minpath.models.offers.site_model import SiteModel
from minpath.models.offers.trends import Demand, Trends, trends_by_page
from minpath.models.predictors import corpus
from minpath.models.predictors.settings import USUAL_COUNT
from minpath.models.progress import silent
from minpath.models.scoring.replay import as_served, replay
from minpath.models.scoring.scores import Score
from minpath.models.site.gate import Gate
from minpath.models.trails.rule import Event, Journey
from minpath.models.trails.steps import Visit
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.pages import Site
from minpath.reports.backtest import catalog_from_steps
from minpath.training.crawl.interest import with_traffic_verdicts
from minpath.training.logs.read import read_logs
from minpath.training.retraining.surges import without_surges
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey
from minpath.training.train import build

SETTINGS = TrainingSettings()
OUTLINE = Outline()
SNOW = Page("/schools/primary/snow/", "", "")  # new, and three links deep
SURGE_SHARE = 0.39
SURGE_S = 3600
STEADY = ((60, 14 * 24, 60), (600, 24, 30), (6000, 3, 30))  # visits an hour, hours, seconds a look
SURGES = ((60, 10), (600, 5), (6000, 1))  # visits an hour, and runs


class Watch:
    """The upkeep's side: it learns of each step when it is taken."""

    def __init__(self, model: SiteModel) -> None:
        self.trends: Trends = ()
        self.started: list[str] = []
        self._model, self._demand = model, Demand()
        self._under_way: deque[tuple[Visit, int]] = deque()  # with the steps that are known

    def add(self, visit: Visit) -> None:
        self._under_way.append((visit, 0))

    def look(self, now: float) -> None:
        for _ in range(len(self._under_way)):
            visit, known = self._under_way.popleft()
            steps = [step for step in visit.steps if step.time <= now]
            if len(steps) > known:
                self._demand.note(replace(visit, steps=steps), self._model.gate)
            if len(steps) < len(visit.steps):
                self._under_way.append((visit, len(steps)))
        old = {trend.page for trend in self.trends}
        self.trends = self._demand.trends(self.trends, self._model, SETTINGS.min_people, now)
        self.started += [trend.page for trend in self.trends if trend.page not in old]


def model_of(traffic: Traffic, visits: list[Visit]) -> SiteModel:
    """Fitted on `visits`, with the links of all the traffic."""
    learned = Traffic(traffic.site, visits)
    catalog = with_traffic_verdicts(
        catalog_from_steps(traffic, traffic.trails), learned, SETTINGS.min_people
    )
    gate = Gate(catalog)
    return build(Survey(learned, gate).with_visits(without_surges(visits, gate)), SETTINGS, silent)


def replayed(model: SiteModel, visits: list[Visit], watch: Watch | None = None) -> Score:
    """A visit gets the trends of the moment at which it starts."""
    parts = []
    for number, visit in enumerate(visits):
        policy = SETTINGS.policy
        if watch:
            watch.look(visit.start)
            watch.add(visit)
            checks = {one.page: Check(one.page, one.page, one.page) for one in watch.trends}
            policy = policy._replace(checks=checks, trending=trends_by_page(watch.trends))
        own = replay(as_served(model, USUAL_COUNT, policy), visit.trails()).taps
        parts.append((own.before, own.after, own.visit * 0 + number))
    return Score(*np.hstack(parts))


def logs(paths: list[Path]) -> None:
    traffic = read_logs(paths, SETTINGS).traffic()
    since = read_logs(paths[-1:], SETTINGS).traffic().visits[0].start
    later = sum(visit.start >= since for visit in traffic.visits)
    for replayed_visits in (later // 2, later)[: len(paths)]:
        compare(traffic, traffic.visits[:-replayed_visits], traffic.visits[-replayed_visits:])


def compare(traffic: Traffic, learned: list[Visit], test: list[Visit]) -> None:
    model = model_of(traffic, learned)
    with patch.object(corpus, "HALVINGS", 0):
        unweighted = model_of(traffic, learned)
    watch = Watch(model)
    scores = {
        "Equal weights": replayed(unweighted, test),
        "Recency weights": replayed(model, test),
        "Recency weights and trending": replayed(model, test, watch),
    }
    heading(f"{len(scores['Equal weights'].before):,} trails", "% saved", "Gain, 95% interval")
    for (label, own), before in zip(scores.items(), [None, *scores.values()], strict=False):
        gain = before and own.gain_over(before)
        interval = f"{100 * gain.low:+.1f} to {100 * gain.high:+.1f}" if gain else ""
        row(label, f"{100 * own.saved.value:.1f}", interval)
    print(f"\nTrends: {', '.join(watch.started) or 'none'}")


def crowd(chance: Random, hourly: float, start: float, end: float, goal=None) -> Iterator[Visit]:
    """Poisson arrivals, each from one of 4,096 networks."""
    weights, time = [page.seekers for page in OUTLINE.pages], start
    while (time := time + chance.expovariate(hourly / 3600)) < end:
        wanted = goal or chance.choices(OUTLINE.pages, weights)[0]
        clock = count()
        events = [
            Event(time + 15 * next(clock), page, referer)
            for page, referer in requests_to(OUTLINE, wanted, chance)
        ]
        for visit in Journey(events, 600).visits:
            yield replace(visit, visitor=chance.random(), network=chance.randrange(4096))


def simulated_model(visits: int) -> SiteModel:
    history = [*crowd(Random(0), 60, -60.0 * max(visits, 2000), 0)]
    return model_of(Traffic(Site(), history), history[-visits:])


def watched(watch: Watch, visits: Iterable[Visit], every_s: float) -> Iterator[float]:
    """The time of each look."""
    now = 0.0
    for visit in visits:
        while now + every_s < visit.start:
            watch.look(now := now + every_s)
            yield now
        watch.add(visit)


def steady() -> None:
    heading("Visits learned", "Visits an hour", "Hours", "False trends")
    for learned in (100, 2000):
        model = simulated_model(learned)
        for hourly, hours, every_s in STEADY:
            watch = Watch(model)
            deque(watched(watch, crowd(Random(hourly), hourly, 0, 3600 * hours), every_s), 0)
            row(f"{learned:,}", f"{hourly:,}", hours, len(watch.started), *{*watch.started})


def surge() -> None:
    """After an hour of usual traffic, SURGE_SHARE of the visitors want a new page for an hour."""
    model, end = simulated_model(2000), 3600 + SURGE_S
    heading("Visits an hour", "Runs", "Visitors first", "Seconds to start", "Minutes to end")
    for hourly, runs in SURGES:
        found = []
        for chance in map(Random, range(runs)):
            extra = hourly * SURGE_SHARE / (1 - SURGE_SHARE)
            seekers, watch = [*crowd(chance, extra, 3600, end, SNOW)], Watch(model)
            visits = merge(crowd(chance, hourly, 0, end + 3600), seekers, key=lambda v: v.start)
            looks = [
                now
                for now in watched(watch, visits, 10)
                if trends_by_page(watch.trends).get("/", [""])[0] == SNOW.path
            ]
            arrivals = [
                step.time
                for visit in seekers
                for step in visit.steps
                if step.page == SNOW.path and visit.steps[0].page == "/"
            ]
            arrived = sum(time <= looks[0] for time in arrivals)
            found.append((arrived, looks[0] - 3600, (looks[-1] - end) / 60))
        cells = (f"{median(one):,.0f} ({max(one):,.0f})" for one in zip(*found, strict=True))
        row(f"{hourly:,}", runs, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("logs", "steady", "surge"))
    parser.add_argument("logs", nargs="*", type=Path)
    arguments = parser.parse_args()
    if (arguments.part == "logs") != bool(arguments.logs):
        parser.error("give log files with logs, and only with it")
    {"logs": lambda: logs(arguments.logs), "steady": steady, "surge": surge}[arguments.part]()


if __name__ == "__main__":
    main()
