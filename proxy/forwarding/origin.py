"""Requests to the origin. Nothing in a request can change where they are sent."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import aiohttp
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from minpath.proxy.forwarding import wire
from minpath.proxy.forwarding.headers import OriginNames, has_transfer_coding
from minpath.training.http.clients import CRAWLER_NAME
from minpath.training.http.settings import OriginSettings

CONNECT_TIMEOUT_S = 10
FAILURES = (aiohttp.ClientError, wire.Malformed, OSError)  # TimeoutError is an OSError

# A page that arrives within this goes out in one write, with a length. A head that the origin
# flushes early waits no longer than this.
GATHER_S = 0.02
_GATHER_BYTES = 2**20
_PROBE_TIMEOUT_S = 5
_SERVER_ERRORS = (500, 502, 503, 504)  # not 501, which only says that it takes no HEAD
_REPEATABLE = frozenset({"GET", "HEAD", "OPTIONS"})
_CLOSED = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionError)

OnInterim = Callable[[wire.ReplyHead], None]


class Exchange:
    """One request on one connection. Leaving its `with` block cancels whatever is unfinished."""

    status: int
    reason: str
    headers: CIMultiDictProxy[str]
    content: aiohttp.StreamReader

    def __init__(
        self, pool: wire.Pool, connection: wire.OriginConnection, timeout_s: float
    ) -> None:
        self._pool = pool
        self.connection = connection
        self._timeout_s = timeout_s
        self._upload: asyncio.Task[None] | None = None
        self._sent = False
        self._answered = False
        self._opening: bytes | None = b""  # None once it has been read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._upload is not None:
            self._upload.cancel()
        if self._sent and self._answered:
            self._pool.release(self.connection)
        else:
            self._pool.discard(self.connection)

    def send(
        self, method: str, target: str, headers: CIMultiDict[str], body: aiohttp.StreamReader | None
    ) -> None:
        self.connection.send_head(method, target, headers, self._timeout_s)
        if body is None:
            self._sent = True
        else:
            chunked = "Content-Length" not in headers
            self._upload = asyncio.create_task(self._send_body(body, chunked))

    async def _send_body(self, body: aiohttp.StreamReader, chunked: bool) -> None:
        writer = self.connection.body_writer(chunked)
        try:
            while True:
                async with asyncio.timeout(self._timeout_s):
                    chunk = await body.readany()
                    if body.at_eof():
                        # Set first: the reply may come while the last write still waits.
                        self._sent = True
                        await writer.write_eof(chunk)
                        break
                    await writer.write(chunk)
        except TimeoutError as error:
            self._sent = False
            self.connection.set_exception(error)
        except Exception:
            # The origin must never take a cut body for whole. If it stopped reading in order
            # to refuse the body, its reply is already on the way to the visitor.
            self._sent = False
            self.connection.abort()
        else:
            if not self._answered:
                self.connection.start_timeout()

    async def receive_head(self, on_interim: OnInterim | None) -> None:
        while True:
            if self._sent:
                self.connection.start_timeout()
            message, self.content = await self.connection.read()
            if message.code >= 200 or message.code == 101:
                break
            if on_interim is not None:
                on_interim(message)
        if has_transfer_coding(message.headers):  # its label is hop-by-hop, and would be lost
            raise aiohttp.ClientPayloadError("it used a transfer coding other than chunked")
        self._answered = True
        self.status, self.reason, self.headers = message.code, message.reason, message.headers
        events = self.headers.get("Content-Type", "").startswith("text/event-stream")
        if events or self.status == 101:
            self.connection.never_time_out()  # their messages may be hours apart

    async def opening(self) -> bytes:
        content = self.content
        chunks = [await content.readany()]
        if not content.at_eof():
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHER_S):
                    while not content.at_eof() and content.total_bytes <= _GATHER_BYTES:
                        chunks.append(await content.readany())
        self._opening = b"".join(chunks)
        return self._opening

    async def read(self) -> bytes:
        opening, self._opening = self._opening, None
        if opening is None:
            return await self.content.readany()
        return opening or self.content.read_nowait()

    def ended(self) -> bool:
        """Whether the body has been read to its end. Raises if that end was a reset."""
        if not self.content.at_eof():
            return False
        # aiohttp reports a reset as a clean end when only the close delimits the body.
        error = self.connection.exception()
        if isinstance(error, aiohttp.ClientOSError) and not (
            "Content-Length" in self.headers or "Transfer-Encoding" in self.headers
        ):
            raise error
        return True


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
        self._pool = wire.Pool(settings.connector(), url, CONNECT_TIMEOUT_S)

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
        if self._overrides_host or "Host" not in headers:
            headers["Host"] = self._host
        may_repeat = body is None and method in _REPEATABLE
        while True:
            exchange = Exchange(self._pool, await self._pool.connect(), self._timeout_s)
            try:
                exchange.send(method, target, headers, body)
                await exchange.receive_head(on_interim)
            except BaseException as error:
                exchange.close()
                # The origin may close an idle connection just as we use it (RFC 9112, 9.3.1).
                if not (may_repeat and exchange.connection.reused and isinstance(error, _CLOSED)):
                    raise
                may_repeat = False
            else:
                return exchange

    async def problem(self, errors_too: bool = False) -> str:
        """Why the origin does not answer, or with `errors_too` why it fails; else empty."""
        headers = CIMultiDict({"User-Agent": CRAWLER_NAME, "Host": self._site_host})
        try:
            async with asyncio.timeout(_PROBE_TIMEOUT_S):
                with await self.fetch("HEAD", self._home, headers) as reply:
                    if errors_too and reply.status in _SERVER_ERRORS:
                        return f"The origin answers {reply.status} for the home page"
        except FAILURES as error:
            return f"The origin does not answer: {describe(error)}"
        return ""


def describe(error: BaseException) -> str:
    """One line, even for errors such as a timeout that have no text."""
    return " ".join(str(error).split()) or type(error).__name__
