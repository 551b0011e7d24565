"""The crawl's notes on each URL, which are all that is kept of a reply.

A URL with a query or a number may be a page, a filter or an action. The notes on the other URLs of
its shape tell which.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from minpath.training.crawl.addresses import Address


class Redirect(NamedTuple):
    page: str
    permanent: bool


class Content(NamedTuple):
    """Of a page that answered 200 with HTML."""

    title: str
    heading: str
    crumb: str  # the section that its breadcrumb names
    language: str
    canonical: str  # a page of the site, or empty
    timed: bool
    takes_style: bool  # its Content-Security-Policy allows a <style>
    links: tuple[str, ...]  # sorted
    taps: bytes  # what each of them costs

    @property
    def name(self) -> tuple[str, str]:
        return self.title, self.heading

    def is_called(self, text: str) -> bool:
        return any(name.casefold().startswith(text.casefold()) for name in self.name)


@dataclass(slots=True)
class Finding:
    address: Address
    barred: str = ""
    followed: bool = False  # some link that the crawl may follow leads here
    listed: bool = False  # a sitemap or the operator names it
    rank: int = 0  # the people who viewed it, once it is queued
    html: bool = True
    content: Content | None = None
    redirect: Redirect | None = None
    link_texts: Counter[str] = field(default_factory=Counter)


Findings = dict[str, Finding]


PAGING = "(?:page|paged|pg|seite|pagina)"  # the parameters that number the pages of a list

_PAGED = re.compile(rf"[^?]*\?{PAGING}=\d+", re.IGNORECASE)
_SAMPLE = 50
_NUMBER = re.compile(r"(?<=/)\d+(?=/|$)")


def unproven(findings: Findings, pages: Mapping[str, Finding]) -> set[str]:
    """Those of `pages` that may be no pages. A query must prove itself; a path may be disproved."""
    proven = {found.content.canonical for found in findings.values() if found.content}
    proven.update(_moved_to_a_query(findings))
    by_shape = defaultdict(list)
    for page, found in pages.items():
        by_shape[shape_of(page)].append(found)
    return {
        found.address.page
        for (_, *names), group in by_shape.items()
        if (not _navigates(group) if names else _acts(group))
        for found in group
        if found.address.page not in proven and not _PAGED.fullmatch(found.address.page)
    }


def _moved_to_a_query(findings: Findings) -> Iterator[str]:
    """A page that had a plain path is still a page."""
    for page, found in findings.items():
        target, permanent = found.redirect or ("", False)
        if permanent and "?" in target and "?" not in page:
            yield target


def may_act(page: str, same_shape: list[Finding]) -> bool:
    """Before it is fetched, by the links to the URLs of its shape. The rule is `unproven`'s."""
    sample = same_shape[:_SAMPLE]
    if "?" not in page:
        return _linked_alike(sample)
    return not _PAGED.fullmatch(page) and (len(sample) < 2 or _linked_alike(sample))


def shape_of(page: str) -> tuple[str, ...]:
    """The path and the names of its parameters or, if it has none, the path less its numbers."""
    path, _, query = page.partition("?")
    if not query:
        return (_NUMBER.sub("0", path),)
    return path, *dict.fromkeys(pair.partition("=")[0] for pair in query.split("&"))


def _linked_alike(group: list[Finding]) -> bool:
    texts = [frozenset(found.link_texts) for found in group if found.link_texts]
    return len(texts) > 1 and len(set(texts)) == 1


def _acts(group: list[Finding]) -> bool:
    """Like /comment/7/report and /comment/8/report: one title, and one link text or last word."""
    names = [one.content.name for one in group if one.content]
    ends_in_a_number = shape_of(group[0].address.page)[0].rstrip("/").endswith("/0")
    share_a_last_word = len(names) > 1 and not ends_in_a_number
    return len(set(names)) == 1 and (share_a_last_word or _linked_alike(group))


def _navigates(group: list[Finding]) -> bool:
    """Whether URLs of one shape are different pages, both by their links and by themselves.

    Every link to an action has the same words, and every filter of a list has the list's title.
    """
    if _linked_alike(group):
        return False
    read = [(found.content, found.link_texts) for found in group if found.content]
    if len(read) != 1:
        return len({content.name for content, _ in read}) > 1
    # One page cannot differ from the others, but a link can call it by its name.
    ((content, link_texts),) = read
    return len(group) > 1 and any(map(content.is_called, link_texts))
