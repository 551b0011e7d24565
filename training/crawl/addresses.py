"""Which URLs lie on the site, and how a link to each is spelled."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from minpath.models.urls.pages import (
    KEPT_IN_HREF,
    MAX_PAGE_LENGTH,
    PATH_SESSION,
    Site,
    host_of,
    is_loopback,
)

_MENU_LINKS = 4096  # most links of a page were on the page before, so they are worth a cache
# A site puts a session into its links for a client without cookies, as phpBB does with `sid`.
_SESSION = re.compile(r"(?:s|sid|\w*sess\w*)=[\w,-]{26,}", re.IGNORECASE)


class Address(NamedTuple):
    page: str
    target: str  # as the site spells it, less tracking and session parameters

    @property
    def href(self) -> str:
        """To a browser //a/b is on the host a, while /.//a/b is that path on this site."""
        return f"/.{self.target}" if self.target.startswith("//") else self.target

    @classmethod
    def linked_as(cls, page: str, href: str) -> "Address":
        return cls(page, href.removeprefix("/.") if href.startswith("/.//") else href)


def absolute(reference: str, base: str) -> str:
    """A link's URL as a browser resolves it, without the fragment. Empty if it is malformed."""
    path, mark, query = reference.strip().partition("#")[0].partition("?")
    try:
        return urljoin(base, path.replace("\\", "/") + mark + query)
    except ValueError:
        return ""


class Addresses:
    """The site goes by its public hosts and by the origin's own address."""

    def __init__(self, site: Site, authorities: Iterable[str]) -> None:
        self.home = site.path
        self._site = site
        self._resolve = lru_cache(_MENU_LINKS)(self._resolve_afresh)
        self._hosts: set[str] = set()
        self._ports: set[int | None] = {None, 80, 443}
        for authority in (*site.hosts, *authorities):
            self.add(authority)

    def add(self, authority: str) -> None:
        with suppress(ValueError):
            self._ports.add(urlsplit(f"//{authority}").port)
            self._hosts.add(_host(authority))
        self._resolve.cache_clear()

    def of(self, url: str, encoding: str = "utf-8") -> Address | None:
        """None for a URL elsewhere. Browsers send a query in the `encoding` of its document."""
        address = self._resolve(url, encoding)
        return address if address and self._site.holds(address.page) else None

    def of_file(self, url: str) -> Address | None:
        """robots.txt and sitemaps may lie outside the site's folder."""
        return self._resolve(url, "utf-8")

    def on_site(self, href: str) -> Address | None:
        return self.of(f"http://{min(self._hosts)}{href}")

    def _resolve_afresh(self, url: str, encoding: str) -> Address | None:
        try:
            parts = urlsplit(url)
            own = _host(parts.netloc) in self._hosts and parts.port in self._ports
            path = quote(_without_dots(parts.path), KEPT_IN_HREF, errors="surrogateescape")
            query = quote(parts.query, KEPT_IN_HREF, encoding, "xmlcharrefreplace")
        except ValueError:
            return None
        if not own or parts.scheme not in ("http", "https") or parts.username is not None:
            return None
        if ";" in path:
            path = PATH_SESSION.sub("", path)
        query = "&".join(filter(self._tells_pages_apart, query.split("&")))
        target = f"{path}?{query}" if query else path
        return Address(self._site.page(target), target) if len(target) <= MAX_PAGE_LENGTH else None

    def _tells_pages_apart(self, pair: str) -> bool:
        return bool(pair) and not _SESSION.fullmatch(pair) and self._site.page(f"/?{pair}") != "/"


def _host(authority: str) -> str:
    return "localhost" if is_loopback(authority) else host_of(authority)


def _without_dots(path: str) -> str:
    """RFC 3986, 5.2.4, which urljoin skips for whole URLs. /a/../admin must meet the rules for
    /admin, and browsers read %2e as a dot."""
    kept: list[str] = []
    dots = ""
    for segment in path.split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if dots in (".", "..") else kept)
