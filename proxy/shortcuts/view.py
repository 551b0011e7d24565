"""One view of a page, from the visitor's arrival to the record of how it ended."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from minpath.models.purposes import Purpose
from minpath.models.trails.events import NO_PAGE, SHOWN
from minpath.models.trails.journal import Record
from minpath.proxy.journal import Journal
from minpath.proxy.metrics import Metrics
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.decision import Arrival, Decision, Outcome
from minpath.proxy.shortcuts.pins import Pins
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.shortcuts.tracking import Tracking
from minpath.proxy.shortcuts.withdrawals import Withdrawals
from minpath.proxy.visitors.entries import Label

log = logging.getLogger(__name__)


@contextmanager
def faults_logged(doing: str) -> Iterator[None]:
    """For work on the shortcut side that a page can go without."""
    try:
        yield
    except Exception:
        log.exception("%s failed.", doing)


@dataclass(slots=True)
class View:
    """Joins the pure `Rules` to the visitor's stored trail. A fault here never reaches the page."""

    arrival: Arrival
    rules: Rules
    tracking: Tracking
    withdrawals: Withdrawals
    pins: Pins
    journal: Journal | None
    metrics: Metrics

    async def decide(self) -> Decision:
        """Waits for the visitor's trail only if they may get a block."""
        arrival, rules = self.arrival, self.rules
        if self.tracking.withheld and not arrival.preview:
            return Decision(reason=self.tracking.withheld)
        try:
            journey = await self.tracking.journey()
            return rules.decide(journey, self.withdrawals.pages, self.pins.checks)
        except Exception:
            log.exception("Choosing shortcuts failed.")
            return Decision(reason=Reason.ERROR)

    def record(self, status: int, outcome: Outcome) -> None:
        """Nothing here waits. If the visitor's trail is still on its way, this is done after."""
        if outcome.reason is Reason.NOT_HTML and status in SHOWN:
            status = NO_PAGE
        try:
            self.tracking.end(status, outcome, then=partial(self._record, status, outcome))
        except Exception:
            log.exception("Recording a view failed.")

    def _record(self, status: int, outcome: Outcome) -> None:
        self.withdrawals.offered(outcome.offered)
        pinned = self.pins.among(outcome.offered, self.arrival.page)
        record = self.tracking.conclude(status, outcome)
        if record is not None and pinned:
            record["pinned"] = pinned
        if status in SHOWN and self.arrival.purpose is Purpose.VIEW:
            self.pins.viewed(self.arrival.page)
        if self.arrival.preview:
            return
        if record is not None and self.journal is not None:
            self.journal.add(record)
        self._count(status, outcome, record)

    def _count(self, status: int, outcome: Outcome, record: Record | None) -> None:
        purpose = self.arrival.purpose
        if purpose is Purpose.BACK and record is not None and record["event"] != Label.BACK:
            purpose = Purpose.VIEW  # the page was new to this visit
        if purpose is Purpose.HIDE:
            self.metrics.block_hidden()
        if purpose is Purpose.VIEW:
            self.metrics.viewed(status, record)
        if purpose not in (Purpose.VIEW, Purpose.PREFETCH):
            return
        if outcome.offered:
            self.metrics.block_added()
        else:
            self.metrics.skipped(outcome.reason or Reason.STATUS)
