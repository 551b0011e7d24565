"""The crawl's notes on each URL. They are all that is kept of a reply."""

from collections import Counter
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
    language: str
    canonical: str  # a page of the site, or empty
    timed: bool
    takes_style: bool  # its Content-Security-Policy allows a <style>
    links: tuple[str, ...]  # sorted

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
