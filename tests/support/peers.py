"""A client and an origin that say exactly what a test tells them to.

They parse with h11, so that aiohttp is never checked against itself.
"""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import h11
from multidict import CIMultiDict
from prometheus_client.parser import text_string_to_metric_families


@dataclass
class Message:
    """Text stands for its Latin-1 bytes."""

    headers: CIMultiDict
    body: bytes = b""
    method: str = ""
    target: str = ""
    status: int = 0
    reason: str = ""
    interim: list = field(default_factory=list)


def head(start_line, headers):
    pairs = headers.items() if hasattr(headers, "items") else headers
    lines = [start_line, *(f"{name}: {value}" for name, value in pairs), "", ""]
    return "\r\n".join(lines).encode("latin-1")


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def response(body=b"", status="200 OK", headers=()):
    return head(f"HTTP/1.1 {status}", CIMultiDict(headers, **{"Content-Length": len(body)})) + body


class Peer:
    """One end of a connection."""

    def __init__(self, role, reader, writer):
        self.reader, self.writer = reader, writer
        self.parser = h11.Connection(role, max_incomplete_event_size=2**22)

    def write(self, data):
        self.writer.write(data)

    async def event(self):
        while (event := self.parser.next_event()) is h11.NEED_DATA:
            self.parser.receive_data(await self.reader.read(2**16))
        return event

    async def head(self):
        event = await self.event()
        if isinstance(event, h11.ConnectionClosed):
            raise ConnectionError("closed")
        pairs = event.headers.raw_items()
        headers = CIMultiDict((name.decode(), value.decode("latin-1")) for name, value in pairs)
        if isinstance(event, h11.Request):
            return Message(headers, method=event.method.decode(), target=event.target.decode())
        return Message(headers, status=event.status_code, reason=event.reason.decode("latin-1"))

    async def body(self):
        parts = []
        while isinstance(event := await self.event(), h11.Data):
            parts.append(event.data)
        return b"".join(parts)

    async def reply(self):
        interim = []
        while (message := await self.head()).status < 200:
            interim.append(message)
        message.interim, message.body = interim, await self.body()
        return message


@asynccontextmanager
async def asking(port, target="/", headers=(), method="GET", body=b"", version="1.1"):
    """Send a request, and give the connection to read the reply from. `body` goes as it is."""
    headers = CIMultiDict(headers)
    headers.setdefault("Host", f"localhost:{port}")
    if body and "Transfer-Encoding" not in headers:
        headers.setdefault("Content-Length", len(body))
    peer = Peer(h11.CLIENT, *await asyncio.open_connection("127.0.0.1", port))
    peer.parser.send(h11.Request(method=method, target="/", headers=[("Host", "for-framing")]))
    peer.write(head(f"{method} {target} HTTP/{version}", headers) + body)
    try:
        yield peer
    finally:
        peer.writer.close()


async def ask(port, *arguments, **named):
    async with asking(port, *arguments, **named) as peer:
        return await peer.reply()


async def metric(port, name, **labels):
    families = text_string_to_metric_families((await ask(port, "/metrics")).body.decode())
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


class ScriptedOrigin:
    """`routes[target]` is the bytes of a reply, or a coroutine function of (request, peer).

    A function is called once the request's head is in. It reads the body itself, and the
    connection closes when it returns.
    """

    def __init__(self):
        self.routes = {}
        self.default = response(b"not found", "404 Not Found")
        self.seen = []
        self.connections = 0
        self._tasks = set()

    async def start(self, unix=None, ssl=None):
        if unix:
            self._server = await asyncio.start_unix_server(self._serve, unix)
        else:
            self._server = await asyncio.start_server(
                self._serve, "127.0.0.1", 0, ssl=ssl, backlog=1024
            )
            self.port = self._server.sockets[0].getsockname()[1]
            self.url = f"{'https' if ssl else 'http'}://localhost:{self.port}"
        return self

    def stop(self):
        self._server.close()
        for task in self._tasks:
            task.cancel()

    def open_connections(self):
        return sum(not task.done() for task in self._tasks)

    def requests_for(self, target):
        return [request for request in self.seen if request.target == target]

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.add(asyncio.current_task())
        with suppress(OSError, h11.RemoteProtocolError, asyncio.CancelledError):
            while await self._answer(Peer(h11.SERVER, reader, writer)):
                pass
        writer.close()

    async def _answer(self, peer):
        request = await peer.head()
        self.seen.append(request)
        route = self.routes.get(request.target, self.default)
        if callable(route):
            await route(request, peer)
            return False
        request.body = await peer.body()
        peer.write(
            route.partition(b"\r\n\r\n")[0] + b"\r\n\r\n" if request.method == "HEAD" else route
        )
        return b"Connection: close" not in route


async def eventually(condition, seconds=60):
    """The first true value of a function, which may be async. The limit only ends a hung test."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.02)
