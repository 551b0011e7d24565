"""Pages that were public at the last training and no longer are.

A refusal seen in passing raises a suspicion, which reaches other workers through the store. Only
what a stranger gets settles it, so that one visitor's 403 cannot take a page from everyone.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from minpath.proxy.visitors.store import Store

MISSING = frozenset({404, 410})
REDIRECTS = frozenset({301, 302, 303, 307, 308})
SUSPICIOUS = MISSING | REDIRECTS | {401, 403}

RECHECK_S = 300  # of a page that is being offered, in case nobody trips over it
RECHECK_WITHDRAWN_S = 30
MAX_CHECKS_A_SECOND = 5

_KEY = "suspects"
_TRUST_S = 30  # after a false alarm; so that raising them cannot hide a page or load the origin

# Whether a stranger gets the page; None when the origin did not say.
Check = Callable[[str], Awaitable[bool | None]]


class Withdrawals:
    """Every collection here holds catalog pages only, which bounds it."""

    def __init__(self, store: Store, check: Check | None) -> None:
        self.pages: frozenset[str] = frozenset()
        self._store = store
        self._check = check
        self._due: dict[str, float] = {}
        self._suspected: dict[str, float] = {}  # when it last was
        self._heard: set[str] = set()
        self._wake = asyncio.Event()

    def offered(self, pages: Iterable[str]) -> None:
        for page in pages:
            if page not in self._due:
                self._due[page] = time.monotonic() + RECHECK_S

    def suspect(self, page: str, strongly: bool) -> None:
        """A strong suspicion withdraws the page until it is checked."""
        if self._raise(page, strongly) and strongly:
            self._share(page)

    def restore(self, page: str) -> None:
        if page in self.pages:
            self.pages -= {page}
            self._suspected.pop(page, None)

    def _raise(self, page: str, strongly: bool) -> bool:
        now = time.monotonic()
        cleared_lately = self._check and now < self._suspected.get(page, -_TRUST_S) + _TRUST_S
        if page in self.pages or cleared_lately:
            return False
        self._suspected[page] = self._due[page] = now
        if strongly:
            self.pages |= {page}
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
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._wake.wait()

    async def _check_the_most_overdue(self) -> None:
        page = min(self._due, key=self._due.__getitem__, default=None)
        if self._check is None or page is None or self._due[page] > time.monotonic():
            return
        public = await self._check(page)
        if public and page in self.pages:
            self.pages -= {page}
        elif public is False and page not in self.pages:
            self.pages |= {page}
            self._share(page)
        if page in self.pages:
            self._due[page] = time.monotonic() + RECHECK_WITHDRAWN_S
        else:
            del self._due[page]
        await asyncio.sleep(1 / MAX_CHECKS_A_SECOND)
        self._wake.set()
