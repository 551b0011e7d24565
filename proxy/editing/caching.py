"""Caching of an edited page.

No shared cache may keep one that is a visitor's own. The browser may, and asks each time with an
ETag that wraps the origin's validator and a digest of what we added: if both still hold, the answer
is 304.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from typing import NamedTuple

from multidict import CIMultiDict, MultiMapping

from minpath.proxy.forwarding.headers import drop
from minpath.proxy.visitors.cookie import has_credentials

CONDITIONS = ("If-None-Match", "If-Modified-Since")

_EXACT_BYTES = r"accept-ranges|content-md5|(?:content-|repr-)?digest"
_FOR_THE_ORIGINS_BYTES = re.compile(_EXACT_BYTES, re.IGNORECASE)
# Each cache has its own field that outranks Cache-Control, named like it (RFC 9213, 2.1).
_FOR_THE_ORIGINS_PAGE = re.compile(
    _EXACT_BYTES + r"|etag|last-modified|age|expires"
    r"|.+-cache-control|surrogate-control|edge-control|x-accel-expires",
    re.IGNORECASE,
)
# Not Cookie: ours comes with the first page, and Back to that page would then miss the browser's
# cache. `private` and `no-cache` already keep one visitor's page from another.
_VARIES_BY = ("Accept-Encoding", "User-Agent", "Sec-CH-UA-Mobile")
_OUR_TAG = re.compile(r'"minpath\.([0-9a-f]+)\.([01])\.((?:[\w-]{4})*(?:[\w-]{2,3})?)"', re.ASCII)


class Validator(NamedTuple):
    """What one of our ETags holds."""

    block: str  # the digest
    condition: str  # the header that asks the origin about its own part
    value: str

    def etag(self) -> str:
        """Weak, as it vouches for the page and not for one coding of it (RFC 9110, 8.8.1)."""
        value = urlsafe_b64encode(self.value.encode("utf-8", "surrogateescape")).rstrip(b"=")
        return f'W/"minpath.{self.block}.{CONDITIONS.index(self.condition)}.{value.decode()}"'


def our_validator(if_none_match: str) -> Validator | None:
    match = _OUR_TAG.search(if_none_match)
    if match is None:
        return None
    value = urlsafe_b64decode(match[3] + "==").decode("utf-8", "surrogateescape")
    # The visitor can put anything here, and it becomes a header.
    return Validator(match[1], CONDITIONS[int(match[2])], value) if value.isprintable() else None


def wrapped_etag(headers: MultiMapping[str], block: str) -> str | None:
    """Our ETag for the origin's reply with this block, if the reply has a validator."""
    if etag := headers.get("ETag"):
        return Validator(block, "If-None-Match", etag).etag()
    if modified := headers.get("Last-Modified"):
        return Validator(block, "If-Modified-Since", modified).etag()
    return None


def directives(headers: MultiMapping[str]) -> frozenset[str]:
    """The names in Cache-Control."""
    if "Cache-Control" not in headers:
        return frozenset()
    return _listed(",".join(headers.getall("Cache-Control")))


@lru_cache(maxsize=64)
def _listed(header: str) -> frozenset[str]:
    return frozenset(item.partition("=")[0].strip().lower() for item in header.split(","))


def invites_reuse(headers: MultiMapping[str]) -> bool:
    """Whether a reply gives a cache a lifetime or a validator to keep it by."""
    described = ("Cache-Control", "Expires", "ETag", "Last-Modified")
    return any(name in headers for name in described) and "no-store" not in directives(headers)


def make_private(headers: CIMultiDict[str], etag: str | None) -> None:
    # no-store is kept but never added, since it turns off the back/forward cache.
    kept = sorted(directives(headers) & {"no-store", "no-transform"})
    headers["Cache-Control"] = ", ".join(("private", "no-cache", *kept))
    drop(headers, _FOR_THE_ORIGINS_PAGE)
    if etag is not None:
        headers["ETag"] = etag
    vary_by(headers, *_VARIES_BY)


def vary_by(headers: CIMultiDict[str], *ours: str) -> None:
    headers["Vary"] = _merged_vary(", ".join(headers.getall("Vary", ())), ours)


def make_equivalent(headers: CIMultiDict[str]) -> None:
    """For a page that is the origin's in all but its exact bytes (RFC 9110, 8.8.1)."""
    drop(headers, _FOR_THE_ORIGINS_BYTES)
    if headers.get("ETag", "").startswith('"'):
        headers["ETag"] = f"W/{headers['ETag']}"


@lru_cache(maxsize=64)
def _merged_vary(vary: str, ours: tuple[str, ...]) -> str:
    present = _listed(vary)
    if "*" in present:
        return "*"
    added = (name for name in ours if name.lower() not in present)
    return ", ".join(filter(None, (vary, *added)))


def is_anonymous(request: MultiMapping[str], reply: MultiMapping[str]) -> bool:
    """Whether anyone would get this page.

    Compressing any other could give away its secrets by its length (BREACH).
    """
    return not (
        has_credentials(request)
        or "Set-Cookie" in reply
        or not directives(reply).isdisjoint(("private", "no-store"))
    )
