"""What shortcuts really did, from the journal: who took them, who put them away, and the trial."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from minpath.models.scoring.scores import Estimate
from minpath.models.trails.steps import Cohort, Visit
from minpath.reports.confidence import Mean
from minpath.reports.outcomes import Outcomes, goal_matcher
from minpath.reports.trial import Direction, HoldoutTrial, holdout_trial


class LinksVerdict(StrEnum):
    """On links per trail."""

    NO_HOLDOUT = "no_holdout"
    TOO_THIN = "too_thin"
    UNCLEAR = "unclear"
    FEWER_LINKS = "fewer_links"
    MORE_LINKS = "more_links"


_VERDICTS = {
    Direction.TOO_THIN: LinksVerdict.TOO_THIN,
    Direction.UNCLEAR: LinksVerdict.UNCLEAR,
    Direction.LOWER: LinksVerdict.FEWER_LINKS,
    Direction.HIGHER: LinksVerdict.MORE_LINKS,
}


@dataclass(frozen=True)
class Taps:
    offers: int  # views that carried shortcuts
    taken: int  # those of them on which one was taken
    rate: Estimate
    taps: int  # with Back, one view can have several


@dataclass(frozen=True)
class PutAway:
    shown: int  # visitors who got a block
    hid: int  # those of them who put it away


@dataclass(frozen=True)
class Effect:
    verdict: LinksVerdict
    taps: Taps | None  # None if nobody got a block
    put_away: PutAway | None  # likewise
    comparison: HoldoutTrial | None  # None unless both sides ran at once


def effect(
    visits: Sequence[Visit], goals: Sequence[str] = (), aliases: Mapping[str, str] | None = None
) -> Effect | None:
    """None if the proxy neither gave anyone shortcuts nor held anyone out."""
    cohorts = {visit.cohort for visit in visits}
    if cohorts <= {Cohort.OBSERVED}:
        return None
    verdict, trial = LinksVerdict.NO_HOLDOUT, None
    if Cohort.HOLDOUT in cohorts:
        matchers = [goal_matcher(goal, aliases or {}) for goal in goals]
        served, held = (
            Outcomes.of(visits, one, matchers) for one in (Cohort.SHORTCUTS, Cohort.HOLDOUT)
        )
        trial = holdout_trial(served, held, goals)
        verdict = _VERDICTS[trial.links.finding] if trial else LinksVerdict.TOO_THIN
    return Effect(verdict, _taps(visits), _put_away(visits), trial)


def _taps(visits: Sequence[Visit]) -> Taps | None:
    tapped = Counter(step.parent for visit in visits for step in visit.steps if step.taken)
    offers = [(visit.visitor, step) for visit in visits for step in visit.steps if step.offered]
    if not offers:
        return None
    numbers: dict[Hashable, int] = {}
    visitor = np.array([numbers.setdefault(one, len(numbers)) for one, _ in offers])
    taken = np.array([step in tapped for _, step in offers], dtype=float)
    rate = Mean.of(taken, np.ones(len(offers)), visitor)
    return Taps(len(offers), int(taken.sum()), rate.estimate(most=1), tapped.total())


def _put_away(visits: Sequence[Visit]) -> PutAway | None:
    shown = {visit.visitor for visit in visits if any(step.offered for step in visit.steps)}
    hid = {visit.visitor for visit in visits if any(step.hid for step in visit.steps)}
    return PutAway(len(shown), len(hid & shown)) if shown else None
