"""What the stores call a page: its URL if that is known not to be one person's, or a hidden name.

A visitor's list goes by the model and the settings alone, so that all workers name a page alike.
The journal also takes a URL that several people have asked for. Such a line gives the page's
digest too, by which a reader resolves the hidden names in all other lines.
"""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from minpath.models.trails.networks import PeopleCounter
from minpath.models.urls.hidden import hidden_name, keyed_digest, looks_secret, places_of
from minpath.proxy.records.appender import append
from minpath.proxy.shortcuts.rules import Page, Rules
from minpath.proxy.visitors.store import Lookup, Store

_SHARED = "key"  # the list in the store, whose first entry all processes take
_SHARE_EVERY_S = 10


class DigestKey:
    """All who use one store agree on it. The data folder keeps it, for restarts and training."""

    def __init__(self, store: Store, file: Path | None) -> None:
        self._store, self._file = store, file
        self._saved = ""
        with suppress(OSError, IndexError):
            self._saved = file.read_text(errors="ignore").split()[-1] if file else ""
        self._key = self._saved or secrets.token_hex(16)
        self._due = 0.0

    def digest(self, page: str) -> str:
        self.share_if_due()
        return keyed_digest(self._key, page)

    def share_if_due(self) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _SHARE_EVERY_S
            self._save()
            entries: Lookup = asyncio.get_running_loop().create_future()
            entries.add_done_callback(self._agree)
            self._store.read(_SHARED, self._key, entries)

    def _agree(self, entries: Lookup) -> None:
        self._key = next(iter(entries.result()), self._key)
        self._save()

    def _save(self) -> None:
        if self._file and self._saved != self._key:
            with suppress(OSError):  # the journal beside it reports that
                append(self._file, f"{self._key}\n".encode(), 0o600)
                self._saved = self._key


class Naming:
    def __init__(self, key: DigestKey, people: PeopleCounter) -> None:
        self.digest, self._people = key.digest, people

    def in_list(self, rules: Rules, page: Page) -> str:
        if page.is_known:
            return page.canonical
        return self._hidden(rules, page.canonical, rules.known_places.__contains__)

    def note(
        self, rules: Rules, page: str, visitor: str, network: int | None, has_cookie: bool
    ) -> None:
        """Count a request for a page that the rules do not know, and for its folders."""
        for subject in (("page", page), *places_of(page)):
            if subject not in rules.known_places:
                self._people.add(subject, visitor, network, has_cookie)

    def in_journal(self, rules: Rules, page: Page) -> str:
        if page.is_known or self.is_common(page.url):
            return page.url
        return self._hidden(rules, page.url, partial(self._is_known_place, rules))

    def is_common(self, page: str) -> bool:
        return self._people.are_several(("page", page)) and not looks_secret(page)

    def _is_known_place(self, rules: Rules, place: str) -> bool:
        return place in rules.known_places or (
            self._people.are_several(place) and not looks_secret(place)
        )

    def _hidden(self, rules: Rules, page: str, is_known: Callable[[str], bool]) -> str:
        return hidden_name(page, self.digest(page), is_known, rules.settings.goals)
