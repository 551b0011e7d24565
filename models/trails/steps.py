"""What the trail rule gives: steps, the visits that they form, and those visits' trails."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from statistics import median

# From a tap that is undone with Back to the next link, so it covers a look at both pages.
UNDONE_WITHIN_S = 30


class Patience(StrEnum):
    """The refresh paper's three kinds of visitor."""

    FAITHFUL = "faithful"
    PARTIALLY_IMPATIENT = "partially_impatient"
    COMPLETELY_IMPATIENT = "completely_impatient"


class Cohort(StrEnum):
    """What the proxy did for a visitor."""

    SHORTCUTS = "shortcuts"
    HOLDOUT = "holdout"
    OBSERVED = "observed"  # nobody had shortcuts: observe-only mode, no model yet, or a plain log


@dataclass(slots=True, eq=False)
class Step:
    """One stay on a page."""

    page: str
    time: float
    parent: "Step | None" = None
    taken: bool = False  # reached by a shortcut on the parent
    requested: bool = True  # False for a page that only a Referer names
    offered: tuple[str, ...] = ()
    failures: int = 0  # requests for it that failed
    failing: bool = False  # the latest one did
    left: bool = False  # the visitor went on to another page
    repeats: list[float] | None = None  # when it was asked for again
    hid: bool = False  # the visitor put the block away here
    pinned: tuple[str, ...] = ()  # those of `offered` that the operator pinned

    @property
    def by_pin(self) -> bool:
        return self.parent is not None and self.page in self.parent.pinned

    @property
    def refreshes(self) -> int:
        """Repeats that a person asked for, and not a timer."""
        if not self.repeats:
            return 0
        count = len(self.repeats)
        # An error page has no timer, so there only a long and slow series can be a program's.
        persistent = count >= 10 and self.repeats[-1] - self.time >= 10 * count
        may_be_timed = 2 * self.failures <= count or persistent
        return 0 if may_be_timed and steady_beat([self.time, *self.repeats]) else count

    @property
    def patience(self) -> Patience | None:
        """How the visitor met a stall here, or None if the page never stalled."""
        if not self.refreshes:
            return Patience.COMPLETELY_IMPATIENT if self.failing and not self.repeats else None
        return Patience.PARTIALLY_IMPATIENT if self.failing and self.left else Patience.FAITHFUL

    def path(self) -> tuple[str, ...]:
        """The pages from the start of the visit to here."""
        pages = []
        step: Step | None = self
        while step is not None:
            pages.append(step.page)
            step = step.parent
        return tuple(reversed(pages))

    def offered_before(self) -> frozenset[str]:
        """The shortcuts that the visitor saw on the way here."""
        pages: set[str] = set()
        step = self.parent
        while step is not None:
            pages.update(step.offered)
            step = step.parent
        return frozenset(pages)


def steady_beat(times: Sequence[float]) -> bool:
    """Whether requests came as a timer sends them.

    A person can keep a quick rhythm for a few taps, so quick beats need more proof. Logs round
    to the second, and a timer slips now and then, in a background tab for instance.
    """
    gaps = [later - earlier for earlier, later in pairwise(times)]
    if len(gaps) < 3:
        return False
    beat = median(gaps)
    on_beat = sum(abs(gap - beat) <= min(max(1.0, beat / 20), 60) for gap in gaps)
    needed = 3 if beat >= 55 else 5 if beat >= 10 else 8
    return on_beat >= max(needed, 0.75 * len(gaps))


@dataclass(frozen=True, slots=True)
class Trail:
    """Pages joined by links, with what training and evaluation need to know about them."""

    pages: tuple[str, ...]
    shared: int = 0  # leading pages that an earlier trail of the same visit has counted
    visitor: Hashable = None  # None when unknown: the trail is then a person of its own
    start: float = 0.0  # of the whole visit, so that its branches stay together
    network: int | None = None


@dataclass(slots=True)
class Visit:
    """A tree of steps in the order in which they were taken. The first is its root."""

    steps: list[Step]
    visitor: Hashable = None
    cohort: Cohort = Cohort.OBSERVED
    network: int | None = None  # the bucket of the visitor's address, if it is known

    @property
    def start(self) -> float:
        return self.steps[0].time

    def trails(self) -> list[Trail]:
        """One trail for each leaf: X, A, B, Back, C gives `X A B` and `X A C`."""
        steps = self.steps
        if [step.parent for step in steps[1:]] == steps[:-1]:  # most visits have no branch
            pages = tuple([step.page for step in steps])
            return [Trail(pages, 0, self.visitor, steps[0].time, self.network)]
        parents = {step.parent for step in self.steps}
        counted: set[Step] = set()
        trails = []
        for leaf in self.steps:
            if leaf in parents:
                continue
            pages = leaf.path()
            shared = len(pages)
            step: Step | None = leaf
            while step is not None and step not in counted:
                counted.add(step)
                shared -= 1
                step = step.parent
            trails.append(Trail(pages, shared, self.visitor, self.start, self.network))
        return trails
