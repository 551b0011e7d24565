"""What became of each visit of a holdout trial, as columns.

Nothing that a shortcut can change decides what is counted. Every visit counts, however short, and
its branches count as one trail: a stray tap and Back then add a link, not a short trail.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from minpath.models.predictors.arrays import Bools, Floats, Ints
from minpath.models.trails.steps import Cohort, Step, Visit
from minpath.models.urls.pages import matcher

IsGoal = Callable[[str], bool]


def goal_matcher(pattern: str, aliases: Mapping[str, str]) -> IsGoal:
    """A page that has moved is still a goal, although the pattern names its former URL."""
    matches = matcher((pattern,))
    moved = {page for former, page in aliases.items() if matches(former)}
    return cache(lambda page: page in moved or matches(page))


@dataclass(frozen=True)
class Outcomes:
    """A row for each visit of one side. A visitor's rows are together, oldest first."""

    visitor: Ints
    start: Floats
    length: Floats  # (visits, 2) links followed, and seconds from the first page to the last
    to_goal: Floats  # (goals, visits, 2) the same up to the first arrival there, or NaN
    network: Ints  # 0 if it is unknown

    @classmethod
    def of(cls, visits: Sequence[Visit], cohort: Cohort, goals: Sequence[IsGoal]) -> "Outcomes":
        numbers: dict[Hashable, int] = {}
        own = [visit for visit in visits if visit.cohort is cohort]
        own.sort(key=lambda visit: (numbers.setdefault(visit.visitor, len(numbers)), visit.start))
        to_goal = np.full((len(goals), len(own), 2), np.nan)
        for goal, is_goal in enumerate(goals):
            for row, visit in enumerate(own):
                for links, step in enumerate(visit.steps):
                    if is_goal(step.page) and _arrived(step):
                        to_goal[goal, row] = links, step.time - visit.start
                        break
        length = [(len(visit.steps) - 1, visit.steps[-1].time - visit.start) for visit in own]
        return cls(
            np.array([numbers[visit.visitor] for visit in own], dtype=np.int64),
            np.array([visit.start for visit in own]),
            np.array(length).reshape(-1, 2),
            to_goal,
            np.array([visit.network or 0 for visit in own], dtype=np.int64),
        )

    def only(self, rows: Bools) -> "Outcomes":
        length, to_goal = self.length.compress(rows, 0), self.to_goal.compress(rows, 1)
        return Outcomes(self.visitor[rows], self.start[rows], length, to_goal, self.network[rows])

    @property
    def firsts(self) -> Bools:
        """Each visitor's first row."""
        return np.diff(self.visitor, prepend=-1).astype(bool)

    def ways_to(self, goal: int) -> Floats:
        """(visitors, 2) taps and seconds up to the first arrival at a goal, or NaN.

        Earlier visits count, but not the time between them: someone who pays on another site comes
        back to the page of thanks in a new visit.
        """
        whole = self.length + np.array([1, 0])  # a tap also opens the next visit
        before = np.cumsum(whole, axis=0) - whole
        firsts = self.firsts
        person = np.cumsum(firsts) - 1
        reached = np.flatnonzero(~np.isnan(self.to_goal[goal, :, 0]))
        who, earliest = np.unique(person[reached], return_index=True)
        rows = reached[earliest]
        ways = np.full((np.count_nonzero(firsts), 2), np.nan)
        ways[who] = before[rows] - before[np.flatnonzero(firsts)[who]] + self.to_goal[goal, rows]
        return ways


def _arrived(step: Step) -> bool:
    """Whether any of the requests for the page was answered with it."""
    return not step.failing or step.failures <= len(step.repeats or ())
