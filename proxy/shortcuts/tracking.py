"""The visitor's side of one request: who they are, where they have been, and the record of it."""

import asyncio
import re
import time
from collections.abc import Callable

from minpath.models.purposes import Purpose
from minpath.models.trails.events import SHOWN, failed
from minpath.models.trails.journal import VERSION, Record
from minpath.models.trails.rule import Journey
from minpath.models.trails.steps import Cohort, Step
from minpath.proxy.reasons import Reason
from minpath.proxy.shortcuts.decision import Arrival, Outcome
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.visitors import cookie
from minpath.proxy.visitors.entries import Label, entry_of, events_in
from minpath.proxy.visitors.store import Reading, Store

_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)
_COHORTS = {None: Cohort.SHORTCUTS, Reason.HOLDOUT: Cohort.HOLDOUT}  # by why a block is withheld
_LABELS = {
    Purpose.VIEW: Label.VIEW,
    Purpose.BACK: Label.BACK,
    Purpose.POST: Label.POST,
    Purpose.HIDE: Label.HIDE,
}


class Tracking:
    """A known visitor's request is stored at once as a plain view, and amended by its outcome.

    A new visitor has nothing to look up, and is stored only once their cookie has gone out.

    `journey` is for the page, which waits for the store only briefly. `end` and then `conclude`
    come after the page, and judge the request by the whole list however late it is.
    """

    def __init__(self, arrival: Arrival, rules: Rules, store: Store) -> None:
        self._arrival, self._rules, self._store = arrival, rules, store
        purpose = arrival.purpose
        event = rules.event(time.time(), arrival.page, arrival.referer, purpose is Purpose.POST)
        self._event = event._replace(back=True) if purpose is Purpose.BACK else event
        self._prompt: Reading | None = None  # the visitor's entries, or none if the store is late
        self._late: Reading | None = None  # the same, however long it takes
        self._entries: list[str] = []  # that the journey was made from
        self._journey: Journey | None = None
        self._stood_on: Step | None = None  # before this request
        self._stored = ""  # this request's entry, as the store has it

        identity = arrival.identity
        self._returned = identity is not None
        self.new_identity = None  # for the cookie that is due, if one is
        if identity is not None:
            self._look_up(identity)
        elif arrival.may_track and purpose not in (Purpose.POST, Purpose.HIDE):
            self.new_identity = cookie.new_identity()
            # Coming from one of our pages without a cookie means that cookies are off, most likely.
            refuses = arrival.referer.startswith("/") and purpose is not Purpose.PREFETCH
            identity = None if refuses else self.new_identity
        self._identity = identity
        self.pseudonym = cookie.pseudonym(identity) if identity else None
        self.withheld = rules.withholds_block(arrival.host, self.pseudonym)

    def _look_up(self, identity: str) -> None:
        """Start the page's one call to the store. It runs while the origin works."""
        purpose = self._arrival.purpose
        if purpose is Purpose.POST:
            self._store.write(_key(identity), entry_of(self._event, Label.POST))
        elif purpose is not Purpose.HIDE:
            if purpose is not Purpose.PREFETCH:
                self._stored = entry_of(self._event, _LABELS[purpose])
            self._late = asyncio.get_running_loop().create_future()
            self._prompt = self._store.read(_key(identity), self._stored, self._late)

    async def journey(self) -> Journey:
        """The visitor's recent steps, this one included."""
        return self._journey_after(await self._prompt if self._prompt else [])

    def _journey_after(self, entries: list[str]) -> Journey:
        if self._journey is None or entries != self._entries:
            self._entries, self._journey = entries, self._rules.journey(events_in(entries))
            self._stood_on = self._journey.here
            self._journey.add(self._event)
        return self._journey

    def end(self, status: int, outcome: Outcome, then: Callable[[], None]) -> None:
        """Call `then` as soon as `conclude` has the visitor's entries to judge by."""
        if self._late is None or self._late.done():
            then()
            return
        if self._stored:  # the next page must learn what this one offered, whenever it comes
            self._amend(status, outcome, _LABELS[self._arrival.purpose])
        self._late.add_done_callback(lambda _: then())

    def _amend(self, status: int, outcome: Outcome, label: Label) -> None:
        entry = entry_of(self._event._replace(status=status, offered=outcome.offered), label)
        if self._identity and entry != self._stored:
            self._store.write(_key(self._identity), entry, replacing=self._stored)
            self._stored = entry

    def conclude(self, status: int, outcome: Outcome) -> Record | None:
        """Store the outcome, behind the page. Gives the journal's line, if the request has one."""
        arrival, purpose, offered = self._arrival, self._arrival.purpose, outcome.offered
        known = (outcome.cookie_sent or self._returned) and purpose is not Purpose.PREFETCH
        if not (known and self._identity and self.pseudonym):
            return None
        label, taken = _LABELS[purpose], False
        if purpose in (Purpose.VIEW, Purpose.BACK):
            step = self._journey_after(self._late.result() if self._late else []).here
            label, taken = self._judge(step, status)
            self._amend(status, outcome, label)
            if label is Label.BACK and self._was_known(step, offered):
                return None
        return {
            "v": VERSION,
            "time": round(self._event.time, 6),
            "event": str(label),
            "visitor": self.pseudonym,
            "returned": self._returned,
            "cohort": _COHORTS.get(self.withheld, Cohort.OBSERVED),
            "host": arrival.host if _HOST.fullmatch(arrival.host) else "",
            "page": arrival.page,
            "referer": arrival.referer,
            "status": status,
            "offered": offered,
            "taken": taken,
            "credentials": arrival.credentials,
            "network": arrival.network,
        }

    def _judge(self, step: Step | None, status: int) -> tuple[Label, bool]:
        """What the request was, and whether it came by a shortcut."""
        now = self._event.time
        if step is None or not (status in SHOWN or failed(status)):
            return Label.OTHER, False
        if self._event.back and step.time != now:
            return Label.BACK, False
        if step.repeats and step.repeats[-1] == now and step.refreshes:
            return Label.REFRESH, False
        return Label.VIEW if status in SHOWN else Label.STALL, step.taken and step.time == now

    def _was_known(self, step: Step | None, offered: tuple[str, ...]) -> bool:
        """As when the browser fetched the page that it went back to."""
        return step is not None and step is self._stood_on and set(offered) <= set(step.offered)


def _key(identity: str) -> str:
    return f"visitor:{identity}"
