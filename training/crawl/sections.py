"""Which section a page is in: by its breadcrumb, its URL, or the link that leads to it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set

from minpath.training.crawl.addresses import Addresses
from minpath.training.crawl.aliases import bare
from minpath.training.crawl.document import Document

_LANGUAGE_ROOT = re.compile(r"/([a-z]{2})(?:[-_][a-z]{2,4})?")


def crumb_of(page: str, document: Document, addresses: Addresses, homes: Set[str]) -> str:
    """The text of the breadcrumb's last link to a page above this one."""
    for url, text in reversed(document.breadcrumb()):
        address = addresses.of(url, document.encoding)
        if address and bare(address.page) != bare(page):
            is_home = _is_home(address.page, addresses.home, {document.language[:2]})
            return "" if is_home or address.page in homes else text
    return ""


def parents_of(
    pages: Set[str], links: Mapping[str, Iterable[str]], home: str, languages: Set[str]
) -> dict[str, str]:
    """For those of `pages` that have one."""
    by_path = {bare(page): page for page in sorted(pages)}
    linkers = _nearest_linkers(links, home)

    def parent(page: str) -> str:
        path = bare(page).partition("?")[0]
        while not _is_home(path := path.rpartition("/")[0], home, languages):
            if path in by_path:
                return by_path[path]
        match linkers.get(page):
            case [only] if not _is_home(only, home, languages) and only in pages:
                return only
        return ""

    return {page: above for page in pages if (above := parent(page))}


def _is_home(page: str, home: str, languages: Set[str]) -> bool:
    """A home page names no section, and each of the site's languages may have one."""
    root = _LANGUAGE_ROOT.fullmatch(bare(page))
    return bare(page) in ("", bare(home)) or bool(root and root[1] in languages)


def _nearest_linkers(links: Mapping[str, Iterable[str]], home: str) -> dict[str, list[str]]:
    """For each page, those that link to it and are one link nearer to the home page."""
    linkers: dict[str, list[str]] = {home: []}
    level: Collection[str] = [home]
    while level:
        below = defaultdict(list)
        for page in level:
            for link in set(links.get(page, ())).difference(linkers):
                below[link].append(page)
        linkers |= below
        level = below
    return linkers
