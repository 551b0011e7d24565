"""One request in its visitor's stored list: looking the list up, and adding the request to it."""

import asyncio
import time
from collections.abc import Callable

from minpath.models.trails.rule import SHOWN, Event, Journey, failed
from minpath.models.trails.steps import Step
from minpath.models.urls.hidden import MARK
from minpath.proxy.shortcuts.rules import Page, Rules
from minpath.proxy.visitors.store import Label, Lookup, Store, entry_of, events_in
from minpath.training.http.purposes import Purpose

NOT_VIEWS = ("post", "hide", "undo")


class Tracking:
    """A known visitor's request is stored at once as a plain view, and amended by its outcome.

    A new visitor has nothing to look up, and is stored only once their cookie has gone out.
    `journey` is for the page, which waits for the store only briefly. `conclude` comes after the
    page, and judges the request by the whole list however late that is.
    """

    def __init__(
        self,
        rules: Rules,
        store: Store,
        identity: str | None,
        page: Page,
        referer: Page,
        purpose: Purpose,
        name: Callable[[Rules, Page], str],
    ) -> None:
        """`name` gives what the list calls a page."""
        self._label: Label = "view" if purpose == "prefetch" else purpose
        self.event = event = rules.event(time.time(), page, referer, self._label)
        self._name, self._page = name, name(rules, page)
        self._referer = event.referer and name(rules, referer)
        self._rules, self._store, self._key = rules, store, f"visitor:{identity}"
        self._timely_lookup: Lookup | None = None  # gives no entries if the store is late
        self._full_lookup: Lookup | None = None  # gives them however long it takes
        self._entries: list[str] = []  # that the journey was made from
        self._journey: Journey | None = None
        self._stored = ""  # this request's entry, as the store has it

    def look_up(self, prefetch: bool) -> None:
        """Start the page's one call to the store. It runs while the origin works."""
        if self._label in ("post", "undo"):
            self._store.write(self._key, self._entry(self._label))
        elif self._label != "hide":
            self._stored = "" if prefetch else self._entry(self._label)
            self._full_lookup = asyncio.get_running_loop().create_future()
            self._timely_lookup = self._store.read(self._key, self._stored, self._full_lookup)

    async def journey(self) -> Journey:
        """The visitor's recent steps, this one included."""
        return self._journey_after(await self._timely_lookup if self._timely_lookup else [])

    def conclude(
        self, status: int, offered: tuple[str, ...], then: Callable[[Label, bool], None]
    ) -> None:
        """Store the outcome. `then` is told what the request was, and if it took a shortcut."""
        if self._full_lookup is not None and not self._full_lookup.done():
            self._amend(status, offered, self._label)  # the next page must learn what was offered
            self._full_lookup.add_done_callback(lambda _: self.conclude(status, offered, then))
        elif self._label in NOT_VIEWS:
            then(self._label, False)
        else:
            step = self._journey_after(self._full_lookup.result() if self._full_lookup else []).here
            label, taken = self._judge(step, status)
            self._amend(status, offered, label)
            then(label, taken)

    def _journey_after(self, entries: list[str]) -> Journey:
        if self._journey is None or entries != self._entries:
            self._entries, self._journey = entries, self._rules.journey(self._events_in(entries))
            self._journey.add(self.event)
        return self._journey

    def _entry(self, label: Label, status: int = 200, offered: tuple[str, ...] = ()) -> str:
        return entry_of(self.event.time, label, status, self._page, self._referer, offered)

    def _events_in(self, entries: list[str]) -> list[Event]:
        """With the hidden names resolved that this request or an earlier block gives away."""
        events = events_in(entries)
        if MARK not in "".join(entries):
            return events
        given = {self.event.page, self.event.referer, *(one for e in events for one in e.offered)}
        rules = self._rules
        pages = {self._name(rules, rules.page(url)): url for url in given if url.startswith("/")}
        return [
            event._replace(
                page=pages.get(event.page, event.page),
                referer=pages.get(event.referer, event.referer),
            )
            for event in events
        ]

    def _amend(self, status: int, offered: tuple[str, ...], label: Label) -> None:
        entry = self._entry(label, status, offered)
        if entry != self._stored:
            self._store.write(self._key, entry, replacing=self._stored)
            self._stored = entry

    def _judge(self, step: Step | None, status: int) -> tuple[Label, bool]:
        now = self.event.time
        if step is None or not (status in SHOWN or failed(status)):
            return "other", False
        if self._label == "back" and step.time != now:
            return "back", False
        if step.repeats and step.repeats[-1] == now and step.refreshes:
            return "refresh", False
        return "view" if status in SHOWN else "stall", step.taken and step.time == now
