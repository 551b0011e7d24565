"""The few headers that a proxy must change. All others pass as they came, in their order.

No Via is added, although RFC 9110, 7.6.3 asks for one: nginx and IIS stop compressing when they
see it, and the site must not get worse for having the proxy.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from multidict import CIMultiDict, CIMultiDictProxy

from minpath.models.urls.pages import split_url
from minpath.proxy.forwarding.callers import Caller


def drop(headers: CIMultiDict[str], unwanted: re.Pattern[str]) -> None:
    for name in _matching(unwanted, tuple(headers)):
        headers.popall(name, None)


@lru_cache(maxsize=256)  # a site's replies, and a browser's requests, repeat their headers' names
def _matching(pattern: re.Pattern[str], names: tuple[str, ...]) -> list[str]:
    return [*filter(pattern.fullmatch, names)]


_HOPS = r"(?:proxy-)?connection|keep-alive|proxy-auth(?:enticate|orization)|te|trailer|upgrade"
_HOP_BY_HOP = re.compile(_HOPS + "|transfer-encoding", re.IGNORECASE)
# With underscores too, since CGI and PHP read X_Real_IP as X-Real-IP.
_FROM_A_STRANGER = re.compile(
    _HOP_BY_HOP.pattern + r"|(?:x[-_])?forwarded(?:[-_].*)?|x[-_]real[-_]ip", re.IGNORECASE
)
_PORT = re.compile(r":\d+$")


class OriginNames(NamedTuple):
    """What the origin may call itself."""

    scheme: str
    authorities: tuple[str, ...]
    port: int | None


def has_transfer_coding(headers: CIMultiDictProxy[str]) -> bool:
    """Other than chunked, which aiohttp undoes."""
    codings = headers.getall("transfer-encoding", None)
    return codings is not None and ",".join(codings).lower() not in ("", "chunked")


def refusal(method: str, target: str, headers: CIMultiDictProxy[str]) -> str | None:
    """Why a request cannot be forwarded faithfully."""
    if method == "CONNECT":
        return "CONNECT is not supported."
    if not target.startswith(("/", "*")):  # the origin would take its host over the Host header
        return "Only http and https URLs are supported."
    if has_transfer_coding(headers):
        return "No transfer coding but chunked is supported."
    return None


def _end_to_end(received: CIMultiDictProxy[str], unwanted: re.Pattern[str]) -> CIMultiDict[str]:
    """A copy without the headers that concern one connection (RFC 9110, 7.6.1)."""
    headers = received.copy()
    for value in received.getall("connection", ()):
        for name in value.split(","):
            headers.popall(name.strip(), None)
    drop(headers, unwanted)
    return headers


def wants_websocket(headers: CIMultiDictProxy[str]) -> bool:
    return (
        headers.get("upgrade", "").lower() == "websocket"
        and "upgrade" in headers.get("connection", "").lower()
    )


def _keep_upgrade(headers: CIMultiDict[str], received: CIMultiDictProxy[str]) -> None:
    headers.update({"Connection": "Upgrade", "Upgrade": received.get("upgrade", "websocket")})


def for_origin(received: CIMultiDictProxy[str], caller: Caller, has_body: bool) -> CIMultiDict[str]:
    headers = _end_to_end(received, _HOP_BY_HOP if caller.trusted else _FROM_A_STRANGER)
    if caller.peer:
        chain = headers.getall("x-forwarded-for", ())
        headers["X-Forwarded-For"] = ", ".join((*chain, caller.peer))
    headers.setdefault("X-Forwarded-Proto", caller.scheme)
    if caller.host:
        headers.setdefault("X-Forwarded-Host", caller.host)
    if has_body and "content-length" not in headers:
        headers["Transfer-Encoding"] = "chunked"
    if "upgrade" in received and wants_websocket(received):
        _keep_upgrade(headers, received)
    elif "authorization" in received and _authenticates_connection(received):
        headers["Connection"] = "close"
    return headers


def _authenticates_connection(headers: CIMultiDictProxy[str]) -> bool:
    """NTLM and Negotiate log in the connection, which the pool would hand to the next visitor."""
    return headers["Authorization"].lower().startswith(("ntlm ", "negotiate "))


def for_visitor(
    status: int, received: CIMultiDictProxy[str], caller: Caller, origin: OriginNames
) -> CIMultiDict[str]:
    headers = _end_to_end(received, _HOP_BY_HOP)
    if status == 101:
        _keep_upgrade(headers, received)
    for name in ("Location", "Content-Location"):
        if name in headers and (public := _public_url(headers[name], caller, origin)):
            headers[name] = public
    return headers


def _public_url(url: str, caller: Caller, origin: OriginNames) -> str | None:
    """The visitor's spelling of a URL on the origin's internal address."""
    parts = split_url(url)
    if parts is None or not caller.host or parts[0].lower() == caller.host.lower():
        return None
    authority, target = parts[0].lower(), parts[1]
    # nginx and Apache put the port that they listen on after the visitor's host name.
    with_its_port = f"{_PORT.sub('', caller.host.lower())}:{origin.port}"
    if authority not in (*origin.authorities, with_its_port):
        return None
    # A move to https, or to a public host name for the same target, is the site's own rule.
    # Mapping it back would send the visitor round in a circle.
    upgrade = url.lower().startswith("https") and "https" not in (origin.scheme, caller.scheme)
    if upgrade or (target == caller.target and not _PORT.search(authority)):
        return None
    return caller.origin + target
