"""Asking as a stranger for what pins need: each pinned page, and pages that are to carry one.

A pin waits for no crawl, so nothing else has seen these pages. Until the answer has come, the pin
is not shown.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from minpath.models import objections
from minpath.models.choices import Checks, Pin
from minpath.models.masking import HIDDEN
from minpath.models.pages import split_url
from minpath.models.policy import pin_for, why_no_pins, why_not_offered
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.shortcuts.withdrawals import (
    MAX_CHECKS_A_SECOND,
    RECHECK_S,
    RECHECK_WITHDRAWN_S,
)
from minpath.training.crawl.addresses import Address
from minpath.training.crawl.document import Document
from minpath.training.crawl.inspection import Inspection
from minpath.training.crawl.labels import label_alone

_RETRY_S = 2  # after no answer; also the least time between two requests that visitors cause
_IDLE_S = 0.25
_MOST_PAGES = 4096  # visitors can ask for any number of URLs
_MOST_WAITING = 64
_NO_CHECKS = Checks()
_CANNOT_ASK = "the middleware cannot ask for it as a stranger unless site is set"

Inspect = Callable[[Address], Awaitable[Inspection]]

log = logging.getLogger(__name__)


class Pins:
    def __init__(self, inspect: Inspect | None, rules: Callable[[], Rules]) -> None:
        self._checks = _NO_CHECKS  # replaced whole whenever an answer differs
        self._door = ""  # that they came through
        self.refused = False  # whether any pinned page is
        self._inspect = inspect
        self._rules = rules
        self._following: Rules | None = None
        self._asked: dict[str, float] = {}  # when each target last was
        self._due: dict[str, float] = {}
        self._waiting: dict[str, None] = {}  # pages that are to carry a pin, in order
        self._pages_due: dict[str, float] = {}
        self._wake = asyncio.Event()

    @property
    def checks(self) -> Checks:
        """Answers outlast an edit, so that pins do not flicker, but not a change of door."""
        return self._checks if self._door == self._rules().settings.front_door else _NO_CHECKS

    def problems(self) -> list[str]:
        rules = self._rules()
        policy = rules.policy._replace(checks=self.checks)
        pins = {target: pin_for(rules.model, target, policy) for target in rules.chosen.pins}
        return [
            _problem(target, pin)
            for target, pin in pins.items()
            if pin.objection not in ("", objections.UNCONFIRMED)
        ]

    def among(self, offered: tuple[str, ...], page: str) -> tuple[str, ...]:
        """Those of a page's shortcuts that are pinned on it."""
        if not (offered and self._checks.pins):
            return ()
        pins, rules = self.checks.pins, self._rules()
        targets = rules.chosen.pins_on(rules.canonical(page))
        pinned = {pins[target].page for target in targets if target in pins}
        return tuple(page for page in offered if page in pinned)

    def viewed(self, page: str) -> None:
        """A phone was shown this page. If a pin waits for its verdict, ask for it."""
        rules = self._rules()
        if not rules.chosen.pins or len(self._waiting) >= _MOST_WAITING:
            return
        page = rules.canonical(page)
        path = page.partition("?")[0]  # a query may act, and the crawl never tries one on trust
        if self._pages_due.get(path, 0) > time.monotonic() or not rules.chosen.pins_on(page):
            return
        doubt = why_no_pins(rules.model, page, rules.policy._replace(checks=_NO_CHECKS))
        if doubt == objections.UNCONFIRMED and not (rules.refuses_page(path) or HIDDEN in path):
            self._waiting[path] = None
            self._wake.set()

    def notice(self, page: str, given: bool) -> None:
        """Somebody was given a page, or was refused it. If that is news of a pin, ask again."""
        for target, pin in self.checks.pins.items():
            if pin.page == page and given == bool(pin.objection) and target in self._due:
                self._due[target] = min(self._due[target], self._asked[target] + _RETRY_S)

    async def review(self) -> None:
        """One request, or a short wait."""
        self._wake.clear()
        rules = self._rules()
        if rules.settings.mode is Mode.OFF:
            await asyncio.sleep(_IDLE_S)
            return
        if rules is not self._following:
            self._follow(rules)
        target = min(self._due, key=self._due.__getitem__, default=None)
        if target is not None and self._due[target] <= time.monotonic():
            first = self._due[target] == 0
            await self._check_pin(target, rules)
            if first:  # an edit takes effect at the crawl's own pace
                return
        if self._waiting:
            await self._check_page(next(iter(self._waiting)))
            await asyncio.sleep(1 / MAX_CHECKS_A_SECOND)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_S):
                await self._wake.wait()

    def _follow(self, rules: Rules) -> None:
        self._following, door = rules, rules.settings.front_door
        if door != self._door:
            self._door, self._checks, self._pages_due = door, _NO_CHECKS, {}
        targets = rules.chosen.pins
        self._due, self._asked = dict.fromkeys(targets, 0.0), dict.fromkeys(targets, 0.0)
        self._set_pins({one: pin for one, pin in self.checks.pins.items() if one in targets})
        for page in rules.chosen.pinned_on:
            self.viewed(page)

    async def _check_pin(self, target: str, rules: Rules) -> None:
        self._asked[target], before = time.monotonic(), self.checks.pins.get(target)
        pin, answered = await self._pin_now(target, rules)
        wait_s = RECHECK_WITHDRAWN_S if pin.objection else RECHECK_S
        self._due[target] = time.monotonic() + (wait_s if answered else _RETRY_S)
        if pin != before and (answered or before is None):
            self._set_pins({**self.checks.pins, target: pin})
            if pin.objection:
                log.warning("%s", _problem(target, pin))

    async def _pin_now(self, target: str, rules: Rules) -> tuple[Pin, bool]:
        """With whether the site gave a verdict."""
        pin, settings = rules.chosen.pins[target], rules.settings
        entry = rules.model.catalog.entries.get(pin.page) if rules.model else None
        # Only the front door can overrule what the traffic has shown of a guard.
        final = (objections.SECRET, *([] if settings.front_door else [objections.GUARDED]))
        acts = pin.objection == objections.ACTION and target not in settings.start_urls
        if objection := why_not_offered(rules.model, pin.page, rules.policy):
            return pin._replace(objection=objection), True
        if acts or pin.objection in final:
            return pin, True
        if self._inspect is None:
            unread = not (pin.objection or (entry and entry.label))
            return pin._replace(objection=_CANNOT_ASK) if unread else pin, True
        found = await self._inspect(Address.linked_as(pin.page, pin.href))
        if found.objection or found.document is None:
            return pin._replace(objection=found.objection), found.has_verdict
        page = rules.canonical(found.page)
        if page == pin.page and entry and entry.label:
            return Pin(page, pin.href, entry.label_behind(settings.front_door)), True
        href = Address(page, (split_url(found.reply.url) or ("", pin.href))[1]).href
        return Pin(page, href, label_alone(page, found.document, await self._home(rules))), True

    async def _home(self, rules: Rules) -> Document | None:
        assert self._inspect is not None
        return (await self._inspect(Address(rules.site.path, rules.site.path))).document

    async def _check_page(self, page: str) -> None:
        try:
            found = await self._inspect(Address(page, page)) if self._inspect else None
        finally:
            del self._waiting[page]
        answered = found is not None and found.has_verdict
        self._pages_due.pop(page, None)
        self._pages_due[page] = time.monotonic() + (RECHECK_S if answered else _RETRY_S)
        if len(self._pages_due) > _MOST_PAGES:
            del self._pages_due[next(iter(self._pages_due))]
        if found is None or not answered:
            return
        objection = found.objection if objections.closes(found.objection) else ""
        if self.checks.pages.get(page) != objection:
            kept = {one: said for one, said in self.checks.pages.items() if one in self._pages_due}
            self._checks = replace(self.checks, pages=kept | {page: objection})

    def _set_pins(self, pins: dict[str, Pin]) -> None:
        self._checks = replace(self.checks, pins=pins)
        self.refused = any(pin.objection for pin in pins.values())


def _problem(target: str, pin: Pin) -> str:
    return f"The pin {target} is not shown: {pin.objection}."
