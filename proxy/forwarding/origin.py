"""Requests to the origin. Nothing in a request can change where they are sent."""

import asyncio
from contextlib import suppress
from math import inf

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from minpath.proxy.forwarding import wire
from minpath.proxy.forwarding.headers import OriginNames, has_transfer_coding
from minpath.proxy.forwarding.pool import OnInterim, OriginConnection, Pool
from minpath.training.crawl.client import in_brief
from minpath.training.http.clients import CRAWLER_NAME
from minpath.training.http.settings import OriginSettings

CONNECT_TIMEOUT_S = 10
FAILURES = (aiohttp.ClientError, OSError)  # TimeoutError is an OSError

# A page that arrives within this goes out in one write, with a length. A head that the origin
# flushes early waits no longer than this.
GATHER_S = 0.02
_GATHER_BYTES = 2**20
_PROBE_TIMEOUT_S = 5
_SERVER_ERRORS = (500, 502, 503, 504)  # not 501, which only says that it takes no HEAD
_REPEATABLE = frozenset({"GET", "HEAD", "OPTIONS"})


class StalledUpload(TimeoutError):
    """It is the visitor who fell silent, and not the origin."""


class Exchange:
    """One request on one connection, and its reply's body. `close` cancels what is unfinished."""

    head: wire.ReplyHead
    _content: aiohttp.StreamReader

    def __init__(self, pool: Pool, connection: OriginConnection, timeout_s: float) -> None:
        self._pool, self.connection, self._timeout_s = pool, connection, timeout_s
        self._upload: asyncio.Task[None] | None = None
        self._sent = False
        self._opening: bytes | None = b""  # None once it has been read

    def close(self) -> None:
        if self._upload is not None:
            self._upload.cancel()
        (self._pool.release if self._sent else self._pool.discard)(self.connection)

    def start_body(self, body: aiohttp.StreamReader | None, has_length: bool) -> None:
        if body is None:
            self._sent = True
            self.connection.set_timeout(self._timeout_s)
        else:
            self._upload = asyncio.create_task(self._send_body(body, has_length))

    async def _send_body(self, body: aiohttp.StreamReader, has_length: bool) -> None:
        try:
            while not self._sent:
                try:
                    async with asyncio.timeout(self._timeout_s):
                        data = await body.readany()
                except TimeoutError:
                    raise StalledUpload from None
                self._sent = last = body.at_eof()  # the reply may come while this write waits
                async with asyncio.timeout(self._timeout_s):
                    await self.connection.write(data if has_length else wire.chunked(data, last))
        except Exception as error:
            # The origin must never take a cut body for whole. If it stopped reading in order
            # to refuse the body, its reply is already on the way to the visitor.
            self._sent = False
            self.connection.fail(error if isinstance(error, OSError) else ConnectionAbortedError())
        else:
            if self.connection.head is None:
                self.connection.set_timeout(self._timeout_s)

    def take_head(self) -> None:
        connection = self.connection
        if (head := connection.head) is None:
            raise connection.error or ConnectionAbortedError
        if has_transfer_coding(head.headers):  # its label is hop-by-hop, and would be lost
            raise aiohttp.ClientPayloadError("it used a transfer coding other than chunked")
        self.head, self._content = head, connection.body
        if head.code == 101 or not self._content.is_eof():
            events = head.headers.get("content-type", "").startswith("text/event-stream")
            # Their messages may be hours apart.
            connection.set_timeout(inf if events or head.code == 101 else self._timeout_s)

    async def opening(self) -> bytes:
        content = self._content
        if content.is_eof() and content.total_bytes:
            self._opening = wire.whole_body(content)
            return self._opening
        self._opening = opening = await content.readany()
        if not content.at_eof():
            chunks = [opening]
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHER_S):
                    while not content.at_eof() and content.total_bytes <= _GATHER_BYTES:
                        chunks.append(await content.readany())
            self._opening = opening = b"".join(chunks)
        return opening

    async def read(self) -> bytes:
        opening, self._opening = self._opening, None
        if opening is None:
            return await self._content.readany()
        return opening or self._content.read_nowait()

    def ended(self) -> bool:
        return self._content.at_eof()


class Origin:
    """A pool of connections to the site."""

    def __init__(self, settings: OriginSettings, timeout_s: float) -> None:
        url = URL(settings.origin_url)
        self._host = settings.origin_host or url.raw_authority
        self._overrides_host = settings.origin_host is not None
        # Given as http://inner:80, it still calls itself http://inner.
        authorities = (url.raw_authority, url.host_port_subcomponent or "", self._host.lower())
        self.addresses = OriginNames(url.scheme, authorities, url.port)
        self._timeout_s = timeout_s
        site = settings.as_site()
        self._site_host, self._home = next(iter(site.hosts), self._host), site.path
        self._pool = Pool(settings.connector(), url, CONNECT_TIMEOUT_S)

    async def close(self) -> None:
        await self._pool.close()

    async def fetch(
        self,
        method: str,
        target: str,
        headers: CIMultiDict[str],
        body: aiohttp.StreamReader | None = None,
        on_interim: OnInterim | None = None,
    ) -> Exchange:
        """Send a request and wait for the head of its reply. Raises one of FAILURES."""
        if self._overrides_host or "host" not in headers:
            headers["Host"] = self._host
        may_repeat = body is None and method in _REPEATABLE
        connection = self._pool.reuse() or await self._pool.connect()
        while True:
            exchange = Exchange(self._pool, connection, self._timeout_s)
            try:
                answered = connection.ask(method, target, headers, on_interim)
                exchange.start_body(body, "content-length" in headers)
                await answered
                exchange.take_head()
            except BaseException as error:
                self._pool.discard(connection)
                exchange.close()
                # The origin may close an idle connection just as we use it (RFC 9112, 9.3.1).
                if not (may_repeat and connection.reused and isinstance(error, ConnectionError)):
                    raise
            else:
                return exchange
            connection = await self._pool.connect()  # the other idle ones may be as stale

    async def problem(self, errors_too: bool = False, target: str = "") -> str:
        """Why the origin does not answer, or with `errors_too` why it fails; else empty."""
        headers = CIMultiDict({"User-Agent": CRAWLER_NAME, "Host": self._site_host})
        try:
            async with asyncio.timeout(_PROBE_TIMEOUT_S):
                reply = await self.fetch("HEAD", target or self._home, headers)
            reply.close()
            if errors_too and reply.head.code in _SERVER_ERRORS:
                return f"The origin answers {reply.head.code} for {target or 'the home page'}"
        except FAILURES as error:
            return f"The origin does not answer: {describe(error)}"
        return ""


def describe(error: BaseException) -> str:
    """One plain line, even for errors such as a timeout that have no text."""
    if isinstance(error, TimeoutError):
        return "it took too long"
    if isinstance(error, OSError) and error.errno:
        return in_brief(error)
    return " ".join(str(error).split()) or type(error).__name__
