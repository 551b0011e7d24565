"""What is known of a site: its logs and, if there is an origin, a crawl."""

import asyncio
from dataclasses import dataclass, replace
from functools import cache, cached_property

from minpath.models.errors import NoTrailError
from minpath.models.offers.policy import Chosen
from minpath.models.progress import Progress
from minpath.models.site.catalog import Catalog
from minpath.models.site.gate import Gate
from minpath.models.trails.steps import Cohort, Trail, Visit
from minpath.models.trails.traffic import Traffic
from minpath.training.crawl.crawler import crawl
from minpath.training.crawl.interest import Interest, with_traffic_verdicts
from minpath.training.credit.trails import credited_trails
from minpath.training.logs.hiding import with_hidden_pages
from minpath.training.logs.read import Log
from minpath.training.settings import TrainingSettings


@dataclass(frozen=True)
class Survey:
    traffic: Traffic
    gate: Gate | None  # None when there is no origin to crawl

    @property
    def catalog(self) -> Catalog | None:
        return self.gate.catalog if self.gate else None

    @cached_property
    def trails(self) -> list[Trail]:
        """As they would have been without shortcuts."""
        return credited_trails(self.traffic.visits, self.catalog)

    def with_visits(self, visits: list[Visit]) -> "Survey":
        return replace(self, traffic=replace(self.traffic, visits=visits))


def survey(
    log: Log,
    settings: TrainingSettings,
    progress: Progress,
    previous: Catalog | None = None,
    needs_a_link: bool = True,
    goals: tuple[str, ...] = (),
) -> Survey:
    """The visits are made twice: to choose the pages to crawl, and then with its catalog."""
    traffic = log.traffic()
    if needs_a_link and not any(len(visit.steps) > 1 for visit in traffic.visits):
        raise NoTrailError(
            "No usable trail: nobody in the log went from one page to another. "
            "Give a longer log, or check that --site names the host in its Referers."
        )
    if settings.origin is None:
        return Survey(with_hidden_pages(traffic, None, goals, settings.min_people), None)
    site, interest = traffic.site, Interest.of(traffic, previous, settings.min_people, log.keys)
    del traffic  # a large log's visits need not be in memory twice
    catalog = asyncio.run(crawl(settings, site, replace(interest, goals=goals), progress))
    return survey_with_catalog(log, catalog, settings, goals)


def survey_with_catalog(
    log: Log, catalog: Catalog, settings: TrainingSettings, goals: tuple[str, ...] = ()
) -> Survey:
    """With a crawl that has been made already."""
    traffic = log.traffic(catalog)
    _mark_pins(traffic, catalog, settings)
    traffic = with_hidden_pages(traffic, catalog, goals, settings.min_people)
    catalog = with_traffic_verdicts(catalog, traffic, settings.min_people)
    return Survey(traffic, Gate(catalog, settings.offer_linked))


def _mark_pins(traffic: Traffic, catalog: Catalog, settings: TrainingSettings) -> None:
    """An access log does not say what was pinned, so today's pins stand in where no link is."""
    chosen = Chosen(settings.as_choices(), traffic.site, catalog)

    @cache
    def pinned_on(page: str) -> tuple[str, ...]:
        pages = (chosen.pins[target].page for target in chosen.pins_on(page))
        return tuple(pin for pin in pages if not catalog.links_to(page, pin))

    for visit in traffic.visits if chosen.pins else ():
        for step in visit.steps if visit.cohort is Cohort.OBSERVED else ():
            step.pinned = pinned_on(step.page)
