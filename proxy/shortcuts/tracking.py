"""One request's place in its visitor's trail, from the store's side."""

import asyncio

from minpath.models.trails.events import Event, failed, shown
from minpath.models.trails.rule import Walk
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.visitors.entries import Label, entry_of, events_in
from minpath.proxy.visitors.store import Store


class Tracking:
    """The request is stored at once as a plain view, and amended if it turns out otherwise."""

    def __init__(self, rules: Rules, store: Store, event: Event) -> None:
        self._rules = rules
        self._store = store
        self._event = event
        self._stored = ""
        self._earlier: asyncio.Future[list[str]] | None = None
        self._walk: Walk | None = None

    def look_up(self, identity: str, record: bool) -> None:
        """Start the page's one call to the store. It runs while the origin works."""
        if record:
            self._stored = entry_of(self._event, Label.POST if self._event.post else Label.VIEW)
        if self._event.post:
            self._store.write(_key(identity), self._stored)
        else:
            self._earlier = self._store.read(_key(identity), then_append=self._stored)

    async def walk(self) -> Walk:
        """The visitor's recent steps, this one included."""
        if self._earlier is not None:
            await self._earlier
        return self._walk_so_far()

    def _walk_so_far(self) -> Walk:
        if self._walk is None:
            earlier = self._earlier
            entries = (
                earlier.result() if earlier and earlier.done() and not earlier.cancelled() else []
            )
            self._walk = self._rules.walk([*events_in(entries), self._event])
        return self._walk

    def conclude(self, identity: str, status: int, offered: tuple[str, ...]) -> tuple[Label, bool]:
        """Store the outcome, behind the page. Gives its label and whether it was a shortcut."""
        if self._event.post:
            return Label.POST, False
        label, taken = self._judge(status)
        entry = entry_of(self._event._replace(status=status, offered=offered), label)
        if entry != self._stored:
            self._store.write(_key(identity), entry, replacing=self._stored)
        return label, taken

    def _judge(self, status: int) -> tuple[Label, bool]:
        step, time = self._walk_so_far().here, self._event.time
        if step is None or not (shown(status) or failed(status)):
            return Label.OTHER, False
        if step.repeats and step.repeats[-1] == time and step.refreshes:
            return Label.REFRESH, False
        return Label.STALL if failed(status) else Label.VIEW, step.taken and step.time == time


def _key(identity: str) -> str:
    return f"visitor:{identity}"
