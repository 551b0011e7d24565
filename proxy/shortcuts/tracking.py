"""The visitor's side of one request: who they are, where they have been, and the record of it."""

import asyncio
import re
import time
from typing import NamedTuple

from multidict import MultiMapping

from minpath.models.trails.events import SHOWN, failed
from minpath.models.trails.journal import VERSION, Record
from minpath.models.trails.rule import Walk
from minpath.models.trails.steps import Cohort
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.shortcuts.requests import Purpose
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.visitors import cookie
from minpath.proxy.visitors.entries import Label, entry_of, events_in
from minpath.proxy.visitors.store import Store

_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)


class Asked(NamedTuple):
    """A phone's request for a document."""

    purpose: Purpose
    page: str
    caller: Caller
    headers: MultiMapping[str]


class Tracking:
    """A known visitor's request is stored at once as a plain view, and amended by its outcome.

    A new visitor has nothing to look up, and is stored only once their cookie has gone out.
    """

    def __init__(self, asked: Asked, rules: Rules, store: Store) -> None:
        self._asked, self._rules, self._store = asked, rules, store
        purpose, page, caller, headers = asked
        self._referer = rules.referer(headers, caller.host)
        self._event = rules.event(time.time(), page, self._referer, purpose is Purpose.POST)
        self._earlier: asyncio.Future[list[str]] | None = None
        self._walk: Walk | None = None
        self._stored = ""

        tracked = rules.may_track(headers)
        identity = cookie.identity_in(headers) if tracked else None
        self._returned = identity is not None
        self.new_identity = None  # for the cookie that is due, if one is
        if identity is not None:
            self._look_up(identity)
        elif tracked and purpose is Purpose.VIEW:
            self.new_identity = cookie.new_identity()
            # Coming from one of our pages without a cookie means that cookies are off, most likely.
            identity = None if self._referer.startswith("/") else self.new_identity
        self._identity = identity
        self.pseudonym = cookie.pseudonym(identity) if identity else None

    def _look_up(self, identity: str) -> None:
        """Start the page's one call to the store. It runs while the origin works."""
        if self._event.post:
            self._store.write(_key(identity), entry_of(self._event, Label.POST))
            return
        if self._asked.purpose is Purpose.VIEW:
            self._stored = entry_of(self._event, Label.VIEW)
        self._earlier = self._store.read(_key(identity), then_append=self._stored)

    async def walk(self) -> Walk:
        """The visitor's recent steps, this one included."""
        if self._earlier is not None:
            await self._earlier
        return self._walk_so_far()

    def _walk_so_far(self) -> Walk:
        if self._walk is None:
            earlier, entries = self._earlier, []
            if earlier is not None and earlier.done() and not earlier.cancelled():
                entries = earlier.result()
            self._walk = self._rules.walk([*events_in(entries), self._event])
        return self._walk

    def conclude(
        self, status: int, offered: tuple[str, ...], cohort: Cohort, cookie_sent: bool
    ) -> Record | None:
        """Store the outcome, behind the page. Gives the journal's line, if the request has one."""
        purpose, page, caller, headers = self._asked
        known = cookie_sent or (self._returned and purpose is not Purpose.PREFETCH)
        if not (known and self._identity and self.pseudonym):
            return None
        label, taken = Label.POST, False
        if purpose is Purpose.VIEW:
            label, taken = self._judge(status)
            entry = entry_of(self._event._replace(status=status, offered=offered), label)
            if entry != self._stored:
                self._store.write(_key(self._identity), entry, replacing=self._stored)
        return {
            "v": VERSION,
            "time": round(self._event.time, 6),
            "event": str(label),
            "visitor": self.pseudonym,
            "returned": self._returned,
            "cohort": cohort,
            "host": caller.host if _HOST.fullmatch(caller.host) else "",
            "page": page,
            "referer": self._referer,
            "status": status,
            "offered": offered,
            "taken": taken,
            "credentials": "Authorization" in headers,
        }

    def _judge(self, status: int) -> tuple[Label, bool]:
        """What the request was, and whether it came by a shortcut."""
        step, now = self._walk_so_far().here, self._event.time
        if step is None or not (status in SHOWN or failed(status)):
            return Label.OTHER, False
        if step.repeats and step.repeats[-1] == now and step.refreshes:
            return Label.REFRESH, False
        return Label.VIEW if status in SHOWN else Label.STALL, step.taken and step.time == now


def _key(identity: str) -> str:
    return f"visitor:{identity}"
