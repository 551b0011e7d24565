"""Who sent a request, and to what public address. Only trusted proxies are taken at their word."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple

from aiohttp import HttpVersion11, web

from minpath.models.pages import is_loopback, split_url
from minpath.proxy.forwarding.fronts import HiddenFronts

_SIGNS_OF_A_FRONT = (
    *("Forwarded", "Via", "X-Real-IP"),
    *("X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"),
    *("X-Forwarded-Port", "X-Forwarded-Ssl"),
    *("CDN-Loop", "CF-Connecting-IP", "True-Client-IP", "X-Varnish"),
)


class Caller(NamedTuple):
    peer: str  # the address at the other end of the connection; empty on a Unix socket
    trusted: bool
    scheme: str  # as the visitor's browser has them
    host: str
    target: str  # /path?query, as sent
    address: str = ""  # the visitor's
    local: bool = False  # for loopback, and forwarded by nobody
    preview: bool = False  # it is the operator, who sees the block in any mode


class Proxies:
    """The networks whose forwarding headers are believed."""

    def __init__(self, networks: Iterable[IPv4Network | IPv6Network]) -> None:
        self._networks = tuple(networks)
        self._trusts = lru_cache(maxsize=1024)(self._includes)
        self._hidden_fronts = HiddenFronts()

    def _includes(self, peer: str) -> bool:
        try:
            address = ip_address(peer)
        except ValueError:
            return False
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        return any(address in network for network in self._networks)

    def caller(self, request: web.BaseRequest, preview: bool = False) -> Caller:
        headers, target = request.headers, request.raw_path
        peer = request.remote or ""
        scheme, host = request.scheme, headers.get("Host", "")
        if not target.startswith("/") and (absolute := split_url(target)):
            # Its host is dropped. The servers in front and behind must see one host, and a cache
            # in front has gone by the Host header.
            target = absolute[1]
        trusted = peer[:1] in ("", "/") or self._trusts(peer)
        if trusted:
            said = request.forwarded[0] if "Forwarded" in headers else {}
            proto = headers.get("X-Forwarded-Proto") or said.get("proto", "")
            if proto.lower().startswith(("https", "wss")) or headers.get("X-Forwarded-Ssl") == "on":
                scheme = "https"
            if forwarded_host := headers.get("X-Forwarded-Host") or said.get("host"):
                host = forwarded_host.partition(",")[0].strip()
        address = self._nearest_stranger(request, peer) if trusted else peer
        # Docker hands a request for a published port on from a private address.
        local = is_loopback(host) and (trusted or is_loopback(peer)) and not _forwarded(request)
        local = local and not self._hidden_fronts.sent(peer, headers)
        return Caller(peer, trusted, scheme, host, target, address, local, preview)

    def _nearest_stranger(self, request: web.BaseRequest, address: str) -> str:
        """The nearest hop that is not one of ours. Anything before it is hearsay."""
        for hop in reversed(_hops(request)):
            address = hop.strip() or address
            if not self._trusts(address):
                break
        return address


def _hops(request: web.BaseRequest) -> list[str]:
    headers = request.headers
    if "X-Forwarded-For" in headers:
        return ",".join(headers.getall("X-Forwarded-For")).split(",")
    if "Forwarded" in headers:
        return [hop.get("for", "") for hop in request.forwarded]
    return headers.getall("X-Real-IP", [])


def _forwarded(request: web.BaseRequest) -> bool:
    """A bare proxy_pass adds no header and asks for loopback, in HTTP/1.0 before nginx 1.29.7."""
    headers = request.headers
    return request.version < HttpVersion11 or not headers.keys().isdisjoint(_SIGNS_OF_A_FRONT)
