"""The table of page checks: what a stranger last got for each page, and when to ask again.

A page is in it because it is offered, is pinned or trending, is to carry a pin, or has been refused
to a visitor. Only what a stranger gets settles its verdict, so one visitor's 403 takes no page from
the others. Nothing here does I/O or reads a clock.
"""

import heapq
from collections import deque
from collections.abc import Iterable

from minpath.models.offers.policy import Check, why_no_pins
from minpath.models.site import objections
from minpath.models.site.catalog import NO_DOOR, Catalog
from minpath.models.site.objections import was_given
from minpath.models.urls.hidden import looks_secret
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.rules import Rules

RECHECK_S = 300  # of a page that is in use
RECHECK_FAILED_S = 30
RETRY_S = 2  # after no answer
_QUIET_S = 30  # after a false alarm, so that raising them cannot hide a page or load the origin
# Visitors can ask for any number of URLs that the crawl does not know.
_MOST_UNKNOWN = 4096
_MOST_WAITING = 64


class CheckTable:
    def __init__(self, rules: Rules, can_ask: bool) -> None:
        self.checks: dict[str, Check] = {}
        # The first checks that the operator waits for, which go at the crawl's own pace.
        self.awaited: set[str] = set()
        self.rules = rules
        self._can_ask = can_ask
        self._due: dict[str, float] = {}
        self._queue: list[tuple[float, str]] = []  # a heap, in which replaced times stay behind
        self._alarms: dict[str, tuple[float, bool]] = {}  # when, and whether the page was given
        self._unknown: deque[str] = deque()  # pages that only a visitor named, oldest first
        self._reached: set[str] | None = None  # None unless the crawl is being retraced
        self._take_model()
        self._take_nominated()

    def follow(self, rules: Rules) -> None:
        """Verdicts outlast new rules, so that links do not flicker, but not a new front door."""
        old, self.rules = self.rules, rules
        new_door = old.policy.front_door != rules.policy.front_door
        if new_door:
            self.checks = {}
        if new_door or old.model is not rules.model or old.policy.excluded != rules.policy.excluded:
            self._take_model()
        # A page that the crawl does not know needs a check of the links to it, for each new trend.
        for page in old.trends.keys() ^ rules.trends.keys():
            self._forget(page)
        self._take_nominated()

    @property
    def withdrawn(self) -> list[str]:
        return [page for page, one in self.checks.items() if one.withdrawn == objections.WITHDRAWN]

    @property
    def unconfirmed(self) -> int:
        """The pages of a retraced crawl that have been reached, and wait for their check."""
        return len(self.awaited - self.rules.nominated)

    def next_due(self, now: float) -> str | None:
        while self._queue and self._queue[0][0] <= now:
            due, page = heapq.heappop(self._queue)
            if self._due.get(page) == due:
                del self._due[page]
                return page
        return None

    def offered(self, pages: Iterable[str], now: float) -> None:
        for page in pages:
            if page not in self._due and self._can_ask:
                self._schedule(page, now + RECHECK_S)

    def viewed(self, page: str, now: float) -> None:
        """A phone was shown this page. It carries a pin only if the crawl or a check vouches."""
        rules = self.rules
        if not (page and self._can_ask and rules.chosen.pins_on(page)):
            return
        path = page.partition("?")[0]  # a query may act, so only the path is asked for
        doubt = why_no_pins(rules.model, page, rules.policy._replace(checks={}))
        if doubt != objections.UNCONFIRMED or rules.refuses_page(path) or looks_secret(path):
            return
        if path in self.checks:
            if not self._is_held(path):
                self.offered([path], now)
        elif path not in self._due and not self._too_many_wait():
            self._unknown.append(path)
            self._schedule(path, now)
            is_full = len(self._unknown) > _MOST_UNKNOWN
            if is_full and (oldest := self._unknown.popleft()) not in rules.trends:
                self._forget(oldest)

    def alarm(self, page: str, given: bool, strongly: bool, now: float) -> bool:
        """A visitor was given a page, or refused it. If the table says otherwise, check it now.

        A refusal that counts `strongly` withdraws the page until then. Gives whether it did.
        """
        entry, check = self.rules.entry(page), self.checks.get(page)
        on_offer = entry is not None and not entry.barred
        if not (on_offer or page in self.rules.nominated) or self._is_held(page):
            return False
        if given == _passed(check) or now < self._alarms.get(page, (-_QUIET_S,))[0] + _QUIET_S:
            return False
        if self._can_ask:
            self._alarms[page] = now, given
            self._schedule(page, 0)
        # With no way to ask, a visitor's reply has to settle it in both directions.
        if entry is None or not (on_offer and strongly) or (given and self._can_ask):
            return False
        check = check or Check(page, entry.href, entry.label)
        self._set(page, check._replace(withdrawn="" if given else objections.WITHDRAWN))
        return not given

    def record(self, page: str, check: Check, answered: bool, now: float) -> None:
        """The result of asking. A site that did not answer has said nothing about the page."""
        nominated, before = page in self.rules.nominated, self.checks.get(page)
        if not answered:
            if nominated and before is None and check.objection:
                self._set(page, check._replace(withdrawn=""))
            if nominated or page in self.awaited or not _passed(before):
                self.retry(page, now)
            return
        self.awaited.discard(page)
        self._set(page, check)
        if page in self._alarms and self._alarms[page][1] == _passed(check):
            del self._alarms[page]  # the alarm was true
        if check.withdrawn or (nominated and check.objection):
            self._schedule(page, now + RECHECK_FAILED_S)
        elif nominated:
            self._schedule(page, now + RECHECK_S)
        if self._reached is not None and page in self._reached and not check.withdrawn:
            self._reach(self._links_from(page), now)

    def retry(self, page: str, now: float) -> None:
        self._schedule(page, now + RETRY_S)

    def _set(self, page: str, check: Check) -> None:
        if self.checks.get(page) != check:
            self.checks[page] = check
            self._renew_policy()

    def _renew_policy(self) -> None:
        """Answers that were cached under the old object are then no longer used."""
        self.policy = self.rules.policy._replace(checks=self.checks)

    def _schedule(self, page: str, due: float) -> None:
        self._due[page] = due
        heapq.heappush(self._queue, (due, page))

    def _forget(self, page: str) -> None:
        entry = self.rules.entry(page)
        if page not in self.rules.chosen.pinned and not (entry and was_given(entry.barred)):
            self.checks.pop(page, None)
            self.awaited.discard(page)
            self._due.pop(page, None)

    def _is_held(self, page: str) -> bool:
        return self.policy.why_withdrawn(page) == objections.UNCONFIRMED

    def _too_many_wait(self) -> bool:
        """Whether the last _MOST_WAITING unknown pages all still wait for their first check."""
        if len(self._unknown) < _MOST_WAITING:
            return False
        oldest = self._unknown[-_MOST_WAITING]
        return oldest in self._due and oldest not in self.checks

    def _take_nominated(self) -> None:
        self._renew_policy()
        for page in self.rules.trends if self._can_ask else ():
            if not self._is_held(page):  # the retracing decides on that
                self.awaited.add(page)
                self._schedule(page, 0)
        for page, pin in self.rules.chosen.pinned.items():
            if self._can_ask:
                self.awaited.add(page)
                self._schedule(page, 0)
            elif pin.objection or ((entry := self.rules.entry(page)) and entry.label):
                self._set(page, pin._replace(withdrawn=self.policy.why_withdrawn(page)))
            else:
                self._set(page, pin._replace(objection=objections.CANNOT_ASK))
        for page in self.rules.chosen.pinned_on:
            self.viewed(page, 0)

    def _take_model(self) -> None:
        """A crawl that did not come through today's front door proves nothing to be public.

        It is retraced: each page is held until a stranger has got it, and a page that links to it.
        """
        rules = self.rules
        wanted = {*self._unknown, *rules.nominated}
        self.checks = {
            page: self._relabelled(page, check)
            for page, check in self.checks.items()
            if check.withdrawn != objections.UNCONFIRMED and (page in wanted or rules.entry(page))
        }
        self._renew_policy()
        for page in self.awaited:
            self._due.pop(page, None)
        self.awaited, self._reached, self._alarms = set(), None, {}
        catalog, waiting = rules.catalog, objections.UNCONFIRMED
        if rules.model is None or not self._can_ask or _crawl_still_counts(catalog, rules.settings):
            return
        for page, entry in catalog.entries.items():
            if not entry.barred and not (page in wanted and page in self.checks):
                self.checks[page] = Check(page, entry.href, entry.label, waiting, waiting)
                self._due.pop(page, None)
        home = catalog.canonical(rules.model.site.path)
        linked = catalog.reachable_from(home) - {home}
        self._reached = set()
        self._reach((p for p, one in catalog.entries.items() if one.listed or p not in linked), 0)

    def _relabelled(self, page: str, check: Check) -> Check:
        """With the label from the model's crawl, which knows the whole site."""
        entry = self.rules.entry(page)
        label = entry and entry.label_behind(self.policy.front_door)
        return check._replace(label=label) if label else check

    def _reach(self, pages: Iterable[str], now: float) -> None:
        """A page that is never offered is asked for only if it is the way to another."""
        assert self._reached is not None
        for page in filter(self._is_ahead, pages):
            self._reached.add(page)
            if self._is_held(page) or any(map(self._is_ahead, self._links_from(page))):
                self.awaited.add(page)
                self._schedule(page, now)

    def _is_ahead(self, page: str) -> bool:
        entry = self.rules.entry(page)
        is_new = self._reached is not None and page not in self._reached
        return is_new and bool(entry and was_given(entry.barred)) and not self.rules.excluded(page)

    def _links_from(self, page: str) -> list[str]:
        return (self.rules.model and self.rules.model.catalog.links_from(page)) or []


def _passed(check: Check | None) -> bool:
    return check is None or not (check.objection or check.withdrawn)


def _crawl_still_counts(catalog: Catalog, settings: Settings) -> bool:
    door = catalog.door
    return door != NO_DOOR and (door in ("", *settings.site) or not settings.front_door)
