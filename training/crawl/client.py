"""The crawl's requests: anonymous, one at a time, and only to a server that the operator named."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import monotonic, time
from typing import Self
from urllib.parse import urlsplit

import aiohttp
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from minpath.models.site import objections
from minpath.models.urls.pages import Site, host_of, is_loopback, split_url
from minpath.training.crawl.addresses import Address, Addresses, absolute
from minpath.training.crawl.settings import CrawlSettings
from minpath.training.http.clients import CRAWLER_USER_AGENT
from minpath.training.http.csp import policies_of, styling
from minpath.training.http.documents import kind_of_reply
from minpath.training.http.heads import MendedResponse

MAX_PAGE_BYTES = 5 << 20
MOST_REDIRECTS = 5  # RFC 9309, 2.3.1.2
TIMEOUT_S = 20
REMOTE_RATE = 5  # requests a second
LONGEST_INTERVAL_S = 2.0  # however much Crawl-delay or a rate limiter asks for
LONGEST_RETRY_S = 60.0
_RETRY_WAITS_S = (0.5, 1.0)
REDIRECTS = frozenset({301, 302, 303, 307, 308})
_BUSY = (429, 502, 503, 504)
_AS_A_PHONE = {
    "User-Agent": CRAWLER_USER_AGENT,
    "Sec-CH-UA-Mobile": "?1",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
}
# An origin may show more to its own machine than to the public. This address is nobody's
# (RFC 5737).
_STRANGER = "203.0.113.1"


@dataclass(frozen=True)
class Fetched:
    url: str  # as a visitor's browser would know it
    status: int = 0  # 0 when there was no whole answer
    headers: MultiMapping[str] = field(default_factory=CIMultiDict)
    body: bytes = b""
    html: bool = False
    error: str = ""

    @property
    def location(self) -> str:
        """Where it redirects to, if it does."""
        if self.status not in REDIRECTS or "Location" not in self.headers:
            return ""
        return absolute(self.headers["Location"], self.url)

    @property
    def takes_style(self) -> bool:
        """Whether the Content-Security-Policy in its headers allows a <style>."""
        return styling(policies_of(self.headers)).element

    @property
    def failed(self) -> bool:
        return self.status in (0, 429) or self.status >= 500

    @property
    def outcome(self) -> str:
        if not self.status:
            return f"it gave no answer ({self.error})"
        return objections.answered(self.status)


class Client:
    """Goes through the public site if it is the `front_door`, and else to the origin.

    `_front` is the scheme and host that a visitor would see. An origin is only told of it in
    headers, so a host that comes from a log or a redirect is never connected to.
    """

    def __init__(self, settings: CrawlSettings, site: Site) -> None:
        self._settings = settings
        self.is_public = bool(settings.front_door)
        self.server = settings.site[0] if self.is_public else settings.origin
        # The middleware has no origin, and asks only through the front door.
        origin = urlsplit("" if self.is_public and not settings.origin else settings.origin_url)
        self.home = Address(site.path, site.path)
        self.addresses = Addresses(site, filter(None, (origin.netloc, settings.origin_host)))
        if settings.site:
            public = urlsplit(settings.site[0])
            self._front = f"{public.scheme}://{public.netloc}"
        else:
            self._front = f"{origin.scheme}://{site.hosts[0] if site.hosts else origin.netloc}"
        local = is_loopback(urlsplit(self._connects_to).netloc)
        rate = settings.crawl_rate or (None if local else REMOTE_RATE)
        self._interval_s = 1 / rate if rate else 0.0
        self._last_request = float("-inf")

    async def __aenter__(self) -> Self:
        settings = self._settings
        self._session = aiohttp.ClientSession(
            connector=(
                aiohttp.TCPConnector(ssl=settings.tls()) if self.is_public else settings.connector()
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=_AS_A_PHONE,
            response_class=MendedResponse,
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_S),
            max_field_size=1 << 16,  # a Content-Security-Policy can outgrow aiohttp's 8 KB
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def url(self, target: str) -> str:
        return self._front + target

    def slow_down(self, interval_s: float) -> None:
        self._interval_s = max(self._interval_s, min(interval_s, LONGEST_INTERVAL_S))

    async def get(self, target: str, *, file_bytes: int = 0, any_host: bool = False) -> Fetched:
        """The start of a page, or with `file_bytes` that much of a file of any type.

        A redirect that only changes the scheme or host corrects `_front`. With `any_host`, an
        origin may so name a host that was not known to be the site's.
        """
        tried = {self._front}
        while True:
            reply = await self._get_patiently(target, file_bytes)
            front = self._front_asked_for(reply.location, target, any_host)
            if front is None or front in tried or len(tried) > 3:
                return reply
            tried.add(front)
            self._front = front
            self.addresses.add(urlsplit(front).netloc)

    @property
    def _connects_to(self) -> str:
        return self._front if self.is_public else self._settings.origin_url

    def _front_asked_for(self, location: str, target: str, any_host: bool) -> str | None:
        parts = split_url(location)
        if parts is None or parts[1] != target or "@" in parts[0] or not host_of(parts[0]):
            return None
        if self.is_public:  # not the origin's address, which would get round the front door
            allowed = Addresses(self._settings.as_site(), ()).of_file(location) is not None
        else:
            allowed = any_host or self.addresses.of_file(location) is not None
        return f"{location.partition(':')[0].lower()}://{parts[0]}" if allowed else None

    async def _get_patiently(self, target: str, file_bytes: int) -> Fetched:
        reply = await self._get_once(target, file_bytes)
        for usual_wait_s in _RETRY_WAITS_S:
            wait_s = _retry_after(reply.headers.get("Retry-After", "")) or usual_wait_s
            if reply.status not in _BUSY or wait_s > LONGEST_RETRY_S:
                break
            await asyncio.sleep(wait_s)
            limited = reply.status in (429, 503)  # nginx's limit_req answers 503
            reply = await self._get_once(target, file_bytes)
            if limited and not reply.failed:
                self.slow_down(max(0.05, 2 * self._interval_s))
        return reply

    async def _get_once(self, target: str, file_bytes: int) -> Fetched:
        await asyncio.sleep(max(0.0, self._last_request + self._interval_s - monotonic()))
        self._last_request = monotonic()
        # The server's name may need IDNA, while the target must go out as it is.
        url = URL(f"{URL(self._connects_to)}{target}", encoded=True)
        try:
            request = self._session.get(url, headers=self._forwarding(), allow_redirects=False)
            async with request as response:
                header = response.headers.get
                html = not kind_of_reply(
                    header("Content-Type", ""), header("Content-Disposition", "")
                )
                limit = file_bytes or (MAX_PAGE_BYTES if html else 0)
                body = await _read(response.content, limit)
                return Fetched(self.url(target), response.status, response.headers, body, html)
        except (aiohttp.ClientError, TimeoutError) as error:
            return Fetched(self.url(target), error=in_brief(error))

    def _forwarding(self) -> dict[str, str]:
        """What the proxy would tell the origin about a visitor."""
        if self.is_public:
            return {}
        scheme, _, host = self._front.partition("://")
        return {
            "Host": self._settings.origin_host or host,
            "X-Forwarded-Host": host,
            "X-Forwarded-Proto": scheme,
            "X-Forwarded-For": _STRANGER,
        }


async def fetch_once(settings: CrawlSettings, target: str, seconds: float) -> Fetched:
    """One request outside a crawl, for someone who is waiting."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds), Client(settings, settings.as_site()) as client:
            return await client.get(target)
    return Fetched(target, error=f"none in {seconds} seconds")


async def _read(content: aiohttp.StreamReader, limit: int) -> bytes:
    body = bytearray()
    while len(body) < limit and (chunk := await content.read(min(limit - len(body), 1 << 16))):
        body += chunk
    return bytes(body)


def _retry_after(value: str) -> float:
    """Seconds, from either form of the header (RFC 9110, 10.2.3); 0 if it says nothing."""
    with suppress(ValueError, OverflowError):
        if value.isdecimal():
            return float(value)
        return max(0.0, parsedate_to_datetime(value).timestamp() - time())
    return 0.0


def in_brief(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"timed out after {TIMEOUT_S} s"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its certificate is not trusted; see origin_ca"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed; it may speak plain http"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "no such host"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    return "the reply was cut short or was not HTTP"
