"""The results of recent edits. One is used again only for a body of the very same bytes.

A page that stays the same need not then be scanned and compressed for each view.
"""

from collections.abc import Hashable
from operator import attrgetter
from typing import NamedTuple

from cachetools import LRUCache

from minpath.proxy.editing.editor import Edited
from minpath.proxy.editing.frame import Frame
from minpath.proxy.reasons import Reason

CACHE_BYTES = 48 * 2**20
_PAGE_BYTES = 4 * 2**20  # the most that is kept for one page
_ENTRY_BYTES = 2048  # for a key and the cache's own records


class _Page(NamedTuple):
    body: bytes
    results: dict[Hashable, Edited | Frame]
    size: int


class EditCache:
    def __init__(self) -> None:
        self._pages: LRUCache[str, _Page] = LRUCache(CACHE_BYTES, attrgetter("size"))

    def get(self, page: str, body: bytes, key: Hashable) -> Edited | Frame | None:
        """`key` holds all else that the result depends on."""
        kept = self._pages.get(page)
        return kept.results.get(key) if kept and kept.body == body else None

    def put(self, page: str, body: bytes, key: Hashable, edited: Edited | Frame) -> None:
        if edited.length is None or (isinstance(edited, Edited) and edited.reason is Reason.ERROR):
            return
        kept = self._pages.pop(page, None)  # or cachetools 6 would make room for both
        if kept is None or kept.body != body or kept.size > _PAGE_BYTES:
            kept = _Page(body, {}, len(body))
        kept.results[key] = edited
        self._pages[page] = kept._replace(size=kept.size + edited.length + _ENTRY_BYTES)
