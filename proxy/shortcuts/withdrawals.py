"""Pages that were public at the last training and no longer are.

A refusal seen in passing raises a suspicion, which reaches other workers through the store. Only
what a stranger gets settles it, so that one visitor's 403 cannot take a page from everyone.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sized
from contextlib import suppress
from typing import Protocol

from minpath.models.site_model import SiteModel
from minpath.proxy.settings import Settings
from minpath.proxy.shortcuts.confirmation import Confirmation
from minpath.proxy.visitors.store import Store

MISSING = frozenset({404, 410})
REDIRECTS = frozenset({301, 302, 303, 307, 308})
SUSPICIOUS = MISSING | REDIRECTS | {401, 403}

RECHECK_S = 300  # of a page that is being offered, in case nobody trips over it
RECHECK_WITHDRAWN_S = 30
MAX_CHECKS_A_SECOND = 5

_CONFIRMING_S = 0.2  # of one round; the crawl's own rate limits these requests
_KEY = "suspects"
_TRUST_S = 30  # after a false alarm; so that raising them cannot hide a page or load the origin

# Whether a stranger gets the page; None when the origin did not say.
Check = Callable[[str], Awaitable[bool | None]]


class Served(Protocol):
    settings: Settings
    model: SiteModel | None


class Withdrawals:
    """Every collection here holds catalog pages only, which bounds it."""

    def __init__(self, store: Store, check: Check | None, served: Callable[[], Served]) -> None:
        self.gone: frozenset[str] = frozenset()  # refused to a stranger, or strongly suspected
        self._served = served
        self._confirming: tuple[Served, Confirmation] | None = None
        self._pages: frozenset[str] | None = None  # what `pages` gives, until either changes
        self._store = store
        self._check = check
        self._due: dict[str, float] = {}
        self._suspected: dict[str, float] = {}  # when it last was
        self._seen_back: dict[str, float] = {}
        self._heard: set[str] = set()
        self._wake = asyncio.Event()

    @property
    def pages(self) -> frozenset[str]:
        """All that must not be offered now: those that are gone, and those not yet confirmed."""
        held = self._confirmation().held
        if self._pages is None:
            self._pages = self.gone.union(held if self._check else ())
        return self._pages

    @property
    def waiting(self) -> Sized:
        """The pages that wait for their first check."""
        return self._confirming[1].waiting if self._confirming and self._check else ()

    def _confirmation(self) -> Confirmation:
        """That of the rules in force, so that a new model never offers ahead of it."""
        now = self._served()
        if self._confirming is None or _differ(self._confirming[0], now):
            self._confirming, self._pages = (now, Confirmation(now.model, now.settings)), None
        elif self._confirming[0] is not now:
            self._confirming = now, self._confirming[1]
        return self._confirming[1]

    def _set_gone(self, pages: frozenset[str]) -> None:
        self.gone, self._pages = pages, None

    def offered(self, pages: Iterable[str]) -> None:
        for page in pages:
            if page not in self._due:
                self._due[page] = time.monotonic() + RECHECK_S

    def suspect(self, page: str, strongly: bool) -> None:
        """A strong suspicion withdraws the page until it is checked."""
        if self._raise(page, strongly) and strongly:
            self._share(page)

    def restore(self, page: str) -> None:
        """Somebody was given the page. They may be staff, or it may be a log-in form."""
        if page not in self.gone:
            return
        if self._check is None:
            self._set_gone(self.gone - {page})
            self._suspected.pop(page, None)
        elif time.monotonic() > self._seen_back.get(page, -_TRUST_S) + _TRUST_S:
            self._seen_back[page] = self._due[page] = time.monotonic()
            self._wake.set()

    def _raise(self, page: str, strongly: bool) -> bool:
        now = time.monotonic()
        cleared_lately = self._check and now < self._suspected.get(page, -_TRUST_S) + _TRUST_S
        if page in self.gone or cleared_lately:
            return False
        self._suspected[page] = self._due[page] = now
        if strongly:
            self._set_gone(self.gone | {page})
        self._wake.set()
        return True

    def _share(self, page: str) -> None:
        entry = f"{time.time():.3f} {page}"
        self._heard.add(entry)
        self._store.write(_KEY, entry)

    async def review(self) -> None:
        """One round, of a second at most when there is nothing to check.

        Its read is also what tells that Redis has gone or come back while no phone is about.
        """
        self._wake.clear()
        if entries := set(await self._store.read(_KEY)):
            for entry in entries - self._heard:
                self._raise(entry.partition(" ")[2], strongly=True)
            self._heard = entries
        await self._check_the_most_overdue()
        await self._confirm_some()
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._wake.wait()

    async def _confirm_some(self) -> None:
        confirmation, until = self._confirmation(), time.monotonic() + _CONFIRMING_S
        while self._check and confirmation.waiting and confirmation is self._confirmation():
            if time.monotonic() > until:
                self._wake.set()
                return
            page = confirmation.waiting[0]
            public = await self._check(page)
            if public is None:
                confirmation.waiting.rotate(-1)
                return
            confirmation.settle(page, public)
            self._set_gone(self.gone - {page} if public else self.gone | {page})
            if not public:
                self._due[page] = time.monotonic() + RECHECK_WITHDRAWN_S

    async def _check_the_most_overdue(self) -> None:
        page = min(self._due, key=self._due.__getitem__, default=None)
        if self._check is None or page is None or self._due[page] > time.monotonic():
            return
        confirmation, public = self._confirmation(), await self._check(page)
        if public and page in self.gone:
            confirmation.settle(page, public)
            if self._seen_back.pop(page, None):  # so the alarm was no false one
                self._suspected.pop(page, None)
            self._set_gone(self.gone - {page})
        elif public is False and page not in self.gone:
            self._set_gone(self.gone | {page})
            self._share(page)
        if page in self.gone:
            self._due[page] = time.monotonic() + RECHECK_WITHDRAWN_S
        else:
            del self._due[page]
        await asyncio.sleep(1 / MAX_CHECKS_A_SECOND)
        self._wake.set()


def _differ(one: Served, other: Served) -> bool:
    """In what a confirmation holds for. Other settings may change without a new one."""
    return one is not other and (
        one.model is not other.model
        or one.settings.front_door != other.settings.front_door
        or one.settings.policy.excluded != other.settings.policy.excluded
    )
