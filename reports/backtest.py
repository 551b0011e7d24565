"""The one replay behind `evaluate` and `report`: fit on the earlier trails, and try the later.

Nothing that is learned from traffic comes from the later trails: not the model, the page loads,
or the number of people who viewed a page.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from minpath.models.offers.editor_choices import EditorChoices
from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.models.refresh.loads import expected_loads
from minpath.models.scoring.replay import Replay, as_served, replay
from minpath.models.site import objections
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.models.trails.split import improvable, latest, split_by_time, steps
from minpath.models.trails.steps import Trail
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.actions import is_action, is_personal
from minpath.training.crawl.interest import with_traffic_verdicts
from minpath.training.settings import TrainingSettings
from minpath.training.survey import Survey
from minpath.training.train import fit_site


@dataclass(frozen=True)
class Backtest:
    settings: TrainingSettings
    policy: Policy
    training: Sequence[Trail]
    test: Sequence[Trail]  # empty if too few of the later trails follow a link
    improvable: int  # the later trails of two links or more
    loads: dict[str, float]
    gate: Gate

    @classmethod
    def of(
        cls,
        found: Survey,
        settings: TrainingSettings,
        scored_steps: int,
        fitted_steps: float = math.inf,
        fewest: int = 1,
        editors: EditorChoices = (),
    ) -> "Backtest":
        """The bounds keep the latest trails. They count steps, as a trail may have 2 or 200."""
        traffic, trails = found.traffic, latest(found.trails, fitted_steps, steps)
        training, later = split_by_time(trails)
        test = latest(later, scored_steps, steps)
        testable = sum(map(improvable, test))
        if sum(len(trail.pages) > 1 for trail in test) < fewest:
            training, later, test = list(trails), [], []
        visits = len(traffic.visits) - sum(not trail.shared for trail in later)
        earlier = replace(traffic, visits=traffic.visits[:visits])
        catalog = found.gate.catalog if found.gate else catalog_from_steps(traffic, trails)
        gate = Gate(
            with_traffic_verdicts(catalog, earlier, settings.min_people), settings.offer_linked
        )
        policy, loads = settings.policy.with_editors(editors), expected_loads(earlier.visits)
        return cls(settings, policy, training, test, testable, loads, gate)

    def of_kind(self, kind: str) -> "Backtest":
        if kind == self.settings.kind:
            return self
        return replace(self, settings=self.settings.model_copy(update={"kind": kind}))

    @cached_property
    def model(self) -> SiteModel:
        return fit_site(self.training, self.loads, self.gate, self.settings)

    def replay(self, count: int, **thresholds: Any) -> Replay:
        """The test, as the proxy would serve it. `thresholds` replace those of the policy."""
        offering = as_served(self.model, count, self.policy._replace(**thresholds))
        return replay(offering, self.test, self.training, self.gate)


def catalog_from_steps(traffic: Traffic, trails: Sequence[Trail]) -> Catalog:
    """Stands in for a crawl. A step that two people took is a link; one may be a bookmark."""
    links: dict[str, set[str]] = {page: set() for trail in trails for page in trail.pages}
    first: dict[tuple[str, str], Hashable] = {}
    visit = 0
    for trail in trails:
        visit += not trail.shared
        person = (visit,) if trail.visitor is None else trail.visitor
        for page, onto in pairwise(trail.pages):
            if first.setdefault((page, onto), person) != person:
                links[page].add(onto)

    def objection(page: str) -> str:
        if is_action(page):
            return objections.ACTION
        if is_personal(page):  # only a crawl can tell a public basket from a page of thanks
            return objections.PERSONAL
        return "" if traffic.is_page(page) else objections.UNPROVEN

    return Catalog({page: Entry(page, barred=objection(page)) for page in links}, links, {})
