"""Who sent a request, and to what public address. Only trusted proxies are taken at their word."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import HttpVersion11
from multidict import MultiMapping, istr

from minpath.models.urls.pages import is_loopback, split_url
from minpath.proxy.forwarding.wire import AnyRequest

_SIGNS_OF_A_FRONT = [
    istr(name)
    for name in (
        *("Forwarded", "Via", "X-Real-IP"),
        *("X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"),
        *("X-Forwarded-Port", "X-Forwarded-Ssl"),
        *("CDN-Loop", "CF-Connecting-IP", "True-Client-IP", "X-Varnish"),
    )
]


@dataclass(slots=True)
class Caller:
    peer: str  # the address at the other end of the connection; empty on a Unix socket
    trusted: bool
    scheme: str  # as the visitor's browser has them
    host: str
    target: str  # /path?query, as sent
    address: str = ""  # the visitor's
    local: bool = False  # for loopback, and forwarded by nobody

    @property
    def origin(self) -> str:
        """Of the page, in the browser's sense."""
        return f"{self.scheme}://{self.host}"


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

    def caller(self, request: AnyRequest) -> Caller:
        headers, target = request.headers, request.raw_path
        peer = request.remote or ""
        scheme, host = request.scheme, headers.get("host", "")
        if not target.startswith("/") and (absolute := split_url(target)):
            # Its host is dropped. The servers in front and behind must see one host, and a cache
            # in front has gone by the Host header.
            target = absolute[1]
        trusted = peer[:1] in ("", "/") or self._trusts(peer)
        address, has_front = peer, not headers.keys().isdisjoint(_SIGNS_OF_A_FRONT)
        if trusted and has_front:
            said = request.forwarded[0] if "forwarded" in headers else {}
            proto = headers.get("x-forwarded-proto") or said.get("proto", "")
            if proto.lower().startswith(("https", "wss")) or headers.get("x-forwarded-ssl") == "on":
                scheme = "https"
            if forwarded_host := headers.get("x-forwarded-host") or said.get("host"):
                host = forwarded_host.partition(",")[0].strip()
            address = self._nearest_stranger(request, peer)
        # A bare proxy_pass adds no header and asks for loopback, in HTTP/1.0 before nginx 1.29.7.
        # Docker hands a request for a published port on from a private address.
        local = not has_front and is_loopback(host) and request.version >= HttpVersion11
        local = local and (trusted or is_loopback(peer))
        local = local and not self._hidden_fronts.sent(peer, headers)
        return Caller(peer, trusted, scheme, host, target, address, local)

    def _nearest_stranger(self, request: AnyRequest, address: str) -> str:
        """The nearest hop that is not one of ours. Those before it may be made up."""
        for hop in reversed(_hops(request)):
            address = hop.strip() or address
            if not self._trusts(address):
                break
        return address


def _hops(request: AnyRequest) -> list[str]:
    headers = request.headers
    if "x-forwarded-for" in headers:
        return ",".join(headers.getall("x-forwarded-for")).split(",")
    if "forwarded" in headers:
        return [hop.get("for", "") for hop in request.forwarded]
    return headers.getall("x-real-ip", [])


_MOST_PEERS = 1024


class HiddenFronts:
    """Front servers that add no header and ask for loopback, as a bare proxy_pass does.

    Their requests look like a local trial's, but a browser's headers show which site it believes
    itself to be on. Their addresses are remembered, since a first request may not show that.
    """

    def __init__(self) -> None:
        self._peers: set[str] = set()

    def sent(self, peer: str, headers: MultiMapping[str]) -> bool:
        """Whether a request that looks local came through such a front."""
        relation = headers.get("sec-fetch-site")
        if relation is None:
            # Browsers send Sec-Fetch-* to loopback, and not over plain http to anywhere else.
            hidden = "upgrade-insecure-requests" in headers or _is_remote(headers.get("origin"))
        else:
            page = headers.get("origin") or headers.get("referer")
            hidden = relation in ("same-origin", "same-site") and _is_remote(page)
            # A reload may keep the Referer of the link that first led to a local page.
            is_proof = hidden and headers.get("sec-fetch-mode") != "navigate"
            if is_proof and len(self._peers) < _MOST_PEERS:
                self._peers.add(peer)
        return hidden or peer in self._peers


def _is_remote(url: str | None) -> bool:
    parts = split_url(url or "")
    return parts is not None and not is_loopback(parts[0])
