"""Caching of an edited page.

No shared cache may keep one that is a visitor's own. The browser may, and asks each time with an
ETag that wraps the origin's validator and a digest of what we added: if both still hold, the answer
is 304.
"""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from multidict import CIMultiDict, MultiMapping

from minpath.proxy.forwarding.headers import drop
from minpath.training.http.csp import policies_of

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
_KEPT_DIRECTIVES = frozenset({"no-store", "no-transform"})
_OUR_TAG = re.compile(
    r'"minpath\.([0-9a-f]+)\.([0-9]+)\.([01])\.((?:[\w-]{4})*(?:[\w-]{2,3})?)"', re.ASCII
)


class Validator(NamedTuple):
    """What one of our ETags holds."""

    block: str  # the digest of what we added
    policies: str  # the digest of the page's security policies, which those additions obey
    condition: str  # the header that asks the origin about its own part
    value: str

    def etag(self) -> str:
        """Weak, as it vouches for the page and not for one coding of it (RFC 9110, 8.8.1)."""
        value = urlsafe_b64encode(self.value.encode("utf-8", "surrogateescape")).rstrip(b"=")
        condition = CONDITIONS.index(self.condition)
        return f'W/"minpath.{self.block}.{self.policies}.{condition}.{value.decode()}"'


def our_validator(if_none_match: str) -> Validator | None:
    match = _OUR_TAG.search(if_none_match)
    if match is None:
        return None
    value = urlsafe_b64decode(match[4] + "==").decode("utf-8", "surrogateescape")
    ours = Validator(match[1], match[2], CONDITIONS[int(match[3])], value)
    return ours if value.isprintable() else None  # the visitor chose it, and it becomes a header


def has_validator(headers: MultiMapping[str]) -> bool:
    return "etag" in headers or "last-modified" in headers


def wrapped_etag(headers: MultiMapping[str], block: str) -> str:
    """Our ETag for a reply that has a validator, with this block."""
    condition, name = "If-None-Match", "ETag"
    if name not in headers:
        condition, name = "If-Modified-Since", "Last-Modified"
    return Validator(block, policies_digest(policies_of(headers)), condition, headers[name]).etag()


def policies_digest(policies: tuple[str, ...]) -> str:
    return str(crc32("".join(policies).encode(errors="replace")))


def directives(headers: MultiMapping[str]) -> frozenset[str]:
    """The names in Cache-Control."""
    if "cache-control" not in headers:
        return frozenset()
    return _listed(",".join(headers.getall("cache-control")))


@lru_cache(maxsize=64)
def _listed(header: str) -> frozenset[str]:
    return frozenset(item.partition("=")[0].strip().lower() for item in header.split(","))


def invites_reuse(headers: MultiMapping[str]) -> bool:
    """Whether a reply gives a cache a lifetime or a validator to keep it by."""
    described = ("Cache-Control", "Expires", "ETag", "Last-Modified")
    return any(name in headers for name in described) and "no-store" not in directives(headers)


def make_private(headers: CIMultiDict[str], etag: str | None) -> None:
    # no-store is kept but never added, since it turns off the back/forward cache.
    kept = directives(headers) & _KEPT_DIRECTIVES
    headers["Cache-Control"] = ", ".join(("private", "no-cache", *sorted(kept)))
    drop(headers, _FOR_THE_ORIGINS_PAGE)
    if etag is not None:
        headers["ETag"] = etag
    vary_by(headers, *_VARIES_BY)


def vary_by(headers: CIMultiDict[str], *ours: str) -> None:
    headers["Vary"] = _merged_vary(", ".join(headers.getall("vary", ())), ours)


def make_equivalent(headers: CIMultiDict[str]) -> None:
    """For a page that is the origin's in all but its exact bytes (RFC 9110, 8.8.1)."""
    drop(headers, _FOR_THE_ORIGINS_BYTES)
    if headers.get("etag", "").startswith('"'):
        headers["ETag"] = f"W/{headers['ETag']}"


@lru_cache(maxsize=64)
def _merged_vary(vary: str, ours: tuple[str, ...]) -> str:
    present = _listed(vary)
    if "*" in present:
        return "*"
    added = (name for name in ours if name.lower() not in present)
    return ", ".join(filter(None, (vary, *added)))


def is_for_anyone(reply: MultiMapping[str]) -> bool:
    return "set-cookie" not in reply and directives(reply).isdisjoint(("private", "no-store"))
