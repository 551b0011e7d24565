"""What one HTML reply says about itself and about other URLs."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from multidict import MultiMapping
from w3lib.encoding import html_to_unicode

from minpath.models.site import objections
from minpath.models.urls.actions import names_action
from minpath.training.crawl.addresses import absolute
from minpath.training.crawl.reader import ElementText, read_page, tidy_text
from minpath.training.http.clients import CRAWLER_NAME

_MOST_FORMS = 16
_MOST_CRUMBS = 8  # an element with more links only holds the breadcrumb
_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*(?:[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]*))?", re.I)
# "googlebot: noindex" speaks to one crawler; "max-snippet: 20" only looks as if it did.
_ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:")
# Rails, Turbo, Laravel and htmx send these links with another method, or ask first.
_METHODS = ("data-method", "data-turbo-method")
_ACTING = frozenset(
    {"data-confirm", "data-turbo-confirm", "data-post", "hx-post", "hx-put", "hx-delete"}
)


class Anchor(NamedTuple):
    url: str
    text: str
    unfollowed: str  # why the crawl may not follow it; empty if it may
    taps: int  # what it costs to find and follow on a phone


class Refresh(NamedTuple):
    seconds: int
    url: str


class PasswordForm(NamedTuple):
    fields: frozenset[str]  # the names of those that a person fills in
    aside: bool  # it is a log-in box in the page's frame, and no part of its content


class Document:
    """Every URL that it gives is absolute."""

    def __init__(self, body: bytes, headers: MultiMapping[str], url: str) -> None:
        encoding, text = html_to_unicode(headers.get("Content-Type"), body)
        self._page = page = read_page(text)
        self._base = base = absolute(page.first.get("base", ""), url) or url
        self._robots = _robots_rules(page.robots, headers)
        canonical = page.first.get("canonical", "")
        language = page.first.get("language") or headers.get("Content-Language", "")
        self.encoding = "utf-8" if encoding.startswith("utf") else encoding
        self.title, self.heading = (
            page.names.get(tag, ElementText()).words for tag in ("title", "h1")
        )
        self.language = _written_language(language)
        self.canonical = canonical and absolute(canonical, base)
        self.noindex = not self._robots.isdisjoint({"noindex", "none"})
        self.refresh = _refresh(headers.get("Refresh") or page.first.get("refresh", ""), url, base)
        self.password_forms = [
            PasswordForm(frozenset(fields), aside) for fields, aside in page.passwords[:_MOST_FORMS]
        ]
        self.asks_user_name, self.asks_payment = page.asks_user_name, page.asks_payment

    def links(self) -> Iterator[Anchor]:
        page = self._page
        nofollow = not self._robots.isdisjoint({"nofollow", "none"})
        urls: dict[str, str] = {}  # an index page links to the same few pages thousands of times
        for (attributes, content), taps in zip(page.links, page.layout.taps(), strict=True):
            written = attributes.get("href") or attributes.get("src") or ""
            reference, _, fragment = written.partition("#")
            if not reference.strip():
                continue
            if reference not in urls:
                urls[reference] = absolute(reference, self._base)
            text = content.words or tidy_text(
                attributes.get("aria-label", "").strip() or content.alt or ""
            )
            unfollowed = ""
            if _acts(attributes) or names_action(text):
                unfollowed = objections.ACTION
            elif nofollow or "nofollow" in attributes.get("rel", "").lower():
                unfollowed = objections.NOFOLLOW
            # The text of a link to a section does not name the page.
            yield Anchor(urls[reference], "" if fragment else text, unfollowed, taps)

    def breadcrumb(self) -> list[tuple[str, str]]:
        """Each link's URL and text, from the top down."""
        crumbs = self._page.crumbs if len(self._page.crumbs) <= _MOST_CRUMBS else []
        return [(absolute(href, self._base), text.words) for href, text in crumbs]

    def embedded(self) -> set[str]:
        return {absolute(source, self._base) for source in self._page.sources}


def _acts(attributes: Mapping[str, str | None]) -> bool:
    other_method = any((attributes.get(name) or "get").lower() != "get" for name in _METHODS)
    return other_method or not _ACTING.isdisjoint(attributes)


def _robots_rules(in_page: list[str], headers: MultiMapping[str]) -> set[str]:
    rules = [*in_page]
    for value in map(str.lower, headers.getall("X-Robots-Tag", ())):
        addressee = _ADDRESSEE.match(value)
        if addressee is None:
            rules.append(value)
        elif addressee[1] == CRAWLER_NAME:
            rules.append(value[addressee.end() :])
    # The colon keeps "max-image-preview: none" from reading as "none".
    return set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", ",".join(rules))))


def _refresh(value: str, url: str, base: str) -> Refresh | None:
    match = _REFRESH.match(value)
    if match is None:
        return None
    return Refresh(int(match[1]), absolute(match[2], base) if match[2] else url)


def _written_language(language: str) -> str:
    """The primary subtag, but "zh-hant" for Chinese in traditional characters."""
    if re.match(r"zh[-_](?:hant|tw|hk|mo)\b", language.strip().lower()):
        return "zh-hant"
    match = re.fullmatch(r"([a-z]{2,3})(?:[-_][\w-]*)?", language.strip().lower())
    return match[1] if match and match[1] not in ("und", "mul", "zxx") else ""
