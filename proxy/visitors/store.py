"""Short lists that expire, one for each visitor.

A store never raises and never makes a page wait for long: when it is in trouble, lists read as
empty. An entry is one event, `TIME LABEL STATUS PAGE REFERER [OFFERED...]`, with no tab or line
break. The version of this format is part of each key.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, Protocol

from cachetools import TTLCache

from minpath.models.trails.rule import Event
from minpath.training.http.purposes import Purpose

MAX_ENTRIES = 50  # a list keeps its latest
MEMORY_BYTES = 16 * 2**20

_BYTES_PER_LIST = 600  # the key, the containers and the cache's own records

Lookup = asyncio.Future[list[str]]  # of a list's entries


class Store(Protocol):
    @property
    def problem(self) -> str:
        """Why it does not work at the moment; empty when it does."""

    def read(self, key: str, then_append: str = "", late: Lookup | None = None) -> Lookup:
        """The entries before `then_append`. The work starts now, not when it is awaited.

        `late` gets them too, even after the page has given up. It is empty only if the store fails.
        """

    def write(self, key: str, entry: str, replacing: str = "") -> None:
        """Append an entry, without waiting, and remove the one that it replaces."""

    async def close(self) -> None: ...


class MemoryStore:
    """For one process. When it is full, the visitors who have been away longest go first.

    A made-up cookie costs nothing, so lists of one entry can push the others out of a quarter of
    the room at most.
    """

    problem = ""

    def __init__(self, ttl_s: float, budget_bytes: int = MEMORY_BYTES) -> None:
        self._budget_bytes = budget_bytes
        self._single: TTLCache[str, str] = TTLCache(budget_bytes, ttl_s, getsizeof=_bytes_of)
        self._longer: TTLCache[str, str] = TTLCache(budget_bytes, ttl_s, getsizeof=_bytes_of)

    def read(self, key: str, then_append: str = "", late: Lookup | None = None) -> Lookup:
        answer = asyncio.get_running_loop().create_future()
        answer.set_result(self._entries(key))
        if late is not None:
            late.set_result(answer.result())
        if then_append:
            self.write(key, then_append)
        return answer

    def write(self, key: str, entry: str, replacing: str = "") -> None:
        kept = [line for line in self._entries(key) if line != replacing]
        home, other = (self._longer, self._single) if kept else (self._single, self._longer)
        other.pop(key, None)
        home[key] = "\n".join([*kept, entry][-MAX_ENTRIES:])
        while (single := self._single.currsize) + self._longer.currsize > self._budget_bytes:
            with suppress(KeyError):  # the last of them has just expired
                (self._single if single > self._budget_bytes / 4 else self._longer).popitem()

    async def close(self) -> None:
        self._single.clear()
        self._longer.clear()

    def _entries(self, key: str) -> list[str]:
        return (self._longer.get(key) or self._single.get(key, "")).splitlines()


def _bytes_of(text: str) -> int:
    return len(text) + _BYTES_PER_LIST


VERSION = 1

# What an event turned out to be. "other" is a redirect, a refusal or a download.
Label = Purpose | Literal["refresh", "stall"]


def entry_of(
    time: float, label: Label, status: int, page: str, referer: str, offered: tuple[str, ...]
) -> str:
    return " ".join((f"{time:.6f}", label, str(status), page, referer or "-", *offered))


def events_in(entries: Iterable[str]) -> list[Event]:
    """In order of time. An entry that something else wrote is passed over."""
    events = []
    for entry in entries:
        try:
            time, label, status, page, referer, *offered = entry.split(" ")
            source = "" if referer == "-" else referer
            events.append(Event(float(time), page, source, int(status), label, tuple(offered)))
        except ValueError:
            continue
    events.sort()
    return events
