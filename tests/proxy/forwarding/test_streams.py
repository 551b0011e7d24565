import asyncio
import socket
import struct

import aiohttp
import h11
import pytest
from aiohttp import web

from tests.support.browsers import PHONE
from tests.support.newspaper import HTML, html
from tests.support.peers import ask, asking, chunk, eventually, head, response
from tests.support.programs import free_port

CHUNKED = {"Transfer-Encoding": "chunked"}
MEGABYTE = bytes(2**20)


async def silence(request, peer):
    await peer.reader.read()


async def until_blocked(writer, limit_mb=512):
    """How many megabytes a writer gets rid of before its peer pushes back for good."""
    for sent in range(limit_mb):
        writer.write(chunk(MEGABYTE))
        try:
            await asyncio.wait_for(writer.drain(), 1)
        except TimeoutError:
            return sent
    return limit_mb


async def test_a_slow_visitor_holds_the_origin_back(origin, served):
    sent = asyncio.Future()

    async def endless(request, peer):
        peer.write(head("HTTP/1.1 200 OK", CHUNKED))
        sent.set_result(await until_blocked(peer.writer))

    origin.routes["/big"] = endless
    async with asking(served.port, "/big"):
        assert await sent < 64  # what the kernel's buffers hold


async def test_a_slow_origin_holds_an_upload_back(origin, served):
    origin.routes["/up"] = lambda request, peer: asyncio.Future()
    async with asking(served.port, "/up", CHUNKED, "POST") as visitor:
        assert await until_blocked(visitor.writer) < 64


async def test_the_origin_decides_on_100_continue(origin, served):
    async def willing(request, peer):
        peer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        peer.write(response(await peer.body()))

    async def unwilling(request, peer):
        peer.write(response(status="413 Too Large"))
        await silence(request, peer)

    origin.routes.update({"/yes": willing, "/no": unwilling})
    expecting = {"Expect": "100-continue", "Content-Length": 4}
    async with asking(served.port, "/yes", expecting, "PUT") as visitor:
        assert (await visitor.head()).status == 100
        visitor.write(b"body")
        assert (await visitor.reply()).body == b"body"
    refused = await ask(served.port, "/no", expecting, "PUT")
    assert (refused.status, refused.interim, refused.headers["Connection"]) == (413, [], "close")


async def test_an_origin_that_ignores_expect_still_gets_the_body(origin, served):
    reply = await ask(served.port, "/", {"Expect": "100-continue"}, "PUT", b"body")
    assert (reply.status, origin.seen[0].body) == (200, b"body")


async def test_a_refusal_in_mid_upload_reaches_the_visitor(origin, served):
    async def refuse(request, peer):
        peer.write(response(b"too large", "413 Too Large"))
        await silence(request, peer)

    origin.routes["/up"] = refuse
    reply = await ask(served.port, "/up", method="POST", body=MEGABYTE * 20)
    assert (reply.status, reply.body) == (413, b"too large")


async def test_early_hints_are_relayed(origin, served):
    origin.routes["/"] = head("HTTP/1.1 103 Early Hints", {"Link": "</a.css>"}) + response(b"page")
    reply = await ask(served.port, "/")
    assert (reply.interim[0].headers["Link"], reply.body) == ("</a.css>", b"page")


async def test_500_event_streams_flow_and_pages_pass_them(origin, serve):
    served = await serve(timeout_seconds=3)
    second_event = asyncio.Event()

    async def events(request, peer):
        peer.write(head("HTTP/1.1 200 OK", CHUNKED | {"Content-Type": "text/event-stream"}))
        peer.write(chunk(b"data: 1\n\n"))
        await second_event.wait()
        peer.write(chunk(b"data: 2\n\n") + chunk(b""))

    async def listen(heard):
        async with asking(served.port, "/events", PHONE) as visitor:
            await visitor.head()
            heard.append((await visitor.event()).data)
            return await visitor.body()

    origin.routes["/events"], heard = events, []
    listeners = asyncio.gather(*(listen(heard) for _ in range(500)))
    await eventually(lambda: len(heard) == 500)
    assert (await ask(served.port, "/")).body == html("/")
    await asyncio.sleep(3.2)
    second_event.set()
    assert await listeners == [b"data: 2\n\n"] * 500


async def test_an_origin_that_is_down_is_a_502(serve):
    served = await serve(origin=f"http://127.0.0.1:{free_port()}")
    assert (await ask(served.port)).status == 502
    assert (await ask(served.port, method="HEAD")).status == 502


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_an_origin_that_is_silent_is_a_504(origin, serve, method):
    origin.routes["/"] = silence
    served = await serve(timeout_seconds=0.2)
    assert (await ask(served.port, method=method, body=b"x" * (method == "POST"))).status == 504


@pytest.mark.parametrize(
    "answer",
    [
        b"nonsense\r\n\r\n",
        head("HTTP/1.1 101 Go", {"Connection": "upgrade", "Upgrade": "x"}),
        head("HTTP/1.1 200 OK", {"Transfer-Encoding": "gzip, chunked"}) + b"0\r\n\r\n",
    ],
)
async def test_an_origin_that_talks_nonsense_is_a_502(origin, served, answer):
    origin.routes["/"] = answer
    assert (await ask(served.port)).status == 502


@pytest.mark.parametrize("visitor_headers", [{}, PHONE])
@pytest.mark.parametrize("version", ["1.1", "1.0"])
@pytest.mark.parametrize("framing", [{"Content-Length": 9999}, CHUNKED, {}])
async def test_a_cut_page_never_looks_whole(origin, served, visitor_headers, version, framing):
    begun = asyncio.Event()

    async def dying(request, peer):
        start = html("/")
        peer.write(head("HTTP/1.1 200 OK", HTML | framing))
        peer.write(chunk(start) if framing == CHUNKED else start)
        await begun.wait()
        if not framing:  # only a reset can say that such a body is cut
            linger = struct.pack("ii", 1, 0)
            peer.writer.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, linger
            )

    origin.routes["/"] = dying
    async with asking(served.port, "/", visitor_headers, version=version) as visitor:
        await visitor.head()
        begun.set()
        with pytest.raises((ConnectionError, h11.RemoteProtocolError)):
            await visitor.body()


@pytest.mark.parametrize("visitor_headers", [{}, PHONE])
async def test_a_broken_chunk_breaks_the_connection(origin, served, visitor_headers):
    begun = asyncio.Event()

    async def garbling(request, peer):
        peer.write(head("HTTP/1.1 200 OK", HTML | CHUNKED) + chunk(html("/")))
        await begun.wait()
        peer.write(b"Fatal error\r\n")
        await silence(request, peer)

    origin.routes["/"] = garbling
    async with asking(served.port, "/", visitor_headers) as visitor, asyncio.timeout(60):
        await visitor.head()
        begun.set()
        with pytest.raises((ConnectionError, h11.RemoteProtocolError)):
            await visitor.body()


@pytest.mark.parametrize(
    ("method", "answer", "status", "body"),
    [
        ("GET", response(b"page") + b"<!-- 0.2 s -->", 200, b"page"),
        ("GET", response(MEGABYTE * 3) + b"<!-- 0.2 s -->", 200, MEGABYTE * 3),
        ("HEAD", response(b"page"), 200, b""),
        ("GET", response(b"null", "204 No Content"), 204, b""),
        ("GET", head("HTTP/1.1 304 Same", CHUNKED) + chunk(b""), 304, b""),
    ],
    ids=["small", "large", "HEAD", "204", "304"],
)
async def test_stray_bytes_after_a_reply_are_dropped(origin, served, method, answer, status, body):
    async def sloppy(request, peer):
        peer.write(answer)

    origin.routes["/sloppy"] = sloppy
    reply = await ask(served.port, "/sloppy", method=method)
    assert (reply.status, reply.body) == (status, body)
    assert (await ask(served.port, "/")).body == html("/")


async def test_http_1_0_gets_a_body_that_ends_with_the_connection(origin, served):
    origin.routes["/"] = head("HTTP/1.1 200 OK", CHUNKED) + chunk(b"page") + chunk(b"")
    reply = await ask(served.port, "/", {"Connection": "keep-alive"}, version="1.0")
    assert reply.body == b"page"
    assert "Transfer-Encoding" not in reply.headers


@pytest.mark.parametrize(
    ("method", "body", "times"),
    [("GET", b"", 2), ("POST", b"", 1), ("POST", b"x", 1), ("PUT", b"x", 1)],
)
async def test_only_a_safe_request_is_sent_again(origin, served, method, body, times):
    async def hang_up(request, peer):
        await peer.body()

    origin.routes["/once"] = hang_up
    await asyncio.gather(*(ask(served.port, "/") for _ in range(4)))  # fills the pool
    assert (await ask(served.port, "/once", method=method, body=body)).status == 502
    assert len(origin.requests_for("/once")) == times


async def test_a_bursts_connections_are_closed_although_a_trickle_goes_on(origin, served):
    await asyncio.gather(*(ask(served.port, "/") for _ in range(20)))
    assert origin.open_connections() > 5

    async def few_are_left():
        assert (await ask(served.port, "/")).status == 200
        return origin.open_connections() <= 2

    await eventually(few_are_left)


async def test_what_an_idle_connection_says_is_nobodys_reply(origin, served):
    said = asyncio.Event()

    async def answers_twice(request, peer):
        peer.write(response(b"first"))
        await said.wait()
        peer.write(response(b"meant for the first visitor"))
        await silence(request, peer)

    origin.routes["/twice"] = answers_twice
    await ask(served.port, "/twice")
    said.set()
    await ask(served.admin_port, "/healthz")  # lets the stray reply arrive
    assert (await ask(served.port, "/")).body == html("/")


@pytest.mark.parametrize("start", [b"", head("HTTP/1.1 200 OK", HTML | CHUNKED) + chunk(html("/"))])
async def test_when_the_visitor_leaves_so_does_the_request(origin, served, start):
    closed = asyncio.Event()

    async def slow(request, peer):
        peer.write(start)
        try:
            await silence(request, peer)
        finally:
            closed.set()

    origin.routes["/"] = slow
    async with asking(served.port, "/", PHONE):
        await eventually(lambda: origin.seen)
    await closed.wait()
    assert not served.proxy.server.is_busy()


async def test_a_cut_upload_is_cut_for_the_origin_too(origin, served):
    outcome = asyncio.Future()

    async def receive(request, peer):
        try:
            outcome.set_result(await peer.body())
        except (h11.RemoteProtocolError, ConnectionError):
            outcome.set_result("cut")

    origin.routes["/up"] = receive
    async with asking(served.port, "/up", CHUNKED, "POST", chunk(b"half")):
        await eventually(lambda: origin.seen)
    assert await outcome == "cut"


@pytest.fixture
async def websocket_url(aiohttp_server, serve):
    async def echo(request):
        socket = web.WebSocketResponse(protocols=["chat"], max_msg_size=0)
        await socket.prepare(request)
        await socket.send_str("hello")
        async for message in socket:
            if message.data == "leave":
                await socket.close(code=4001, message=b"as asked")
            else:
                await socket.send_bytes(message.data)
        closes.append(socket.close_code)
        return socket

    async def refuse(request):
        return web.Response(status=403, text="members only")

    app, closes = web.Application(), []
    app.add_routes([web.get("/echo", echo), web.get("/refuse", refuse)])
    served = await serve(origin=f"http://127.0.0.1:{(await aiohttp_server(app)).port}")
    return f"http://127.0.0.1:{served.port}", closes


async def test_websockets_pass_both_ways(websocket_url):
    url, closes = websocket_url
    large = MEGABYTE * 9
    async with aiohttp.ClientSession(url) as client:
        socket = await client.ws_connect("/echo", protocols=["other", "chat"], max_msg_size=0)
        assert (socket.protocol, await socket.receive_str()) == ("chat", "hello")
        await socket.send_bytes(large)
        assert await socket.receive_bytes() == large
        await socket.close(code=4002)
        assert await eventually(lambda: closes) == [4002]

        socket = await client.ws_connect("/echo", compress=15)
        await socket.receive_str()
        await socket.send_str("leave")
        assert (await socket.receive())[1:] == (4001, "as asked")


async def test_a_websocket_may_outlast_the_timeout_in_silence(origin, serve):
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}

    async def echo(request, peer):
        peer.write(head("HTTP/1.1 101 Go", upgrade))
        while data := await peer.reader.read(99):
            peer.write(data)

    origin.routes.update({"/socket": echo, "/silent": silence})
    served = await serve(timeout_seconds=0.5)
    async with asking(served.port, "/socket", upgrade) as visitor:
        await visitor.reader.readuntil(b"\r\n\r\n")
        for _ in range(2):
            visitor.write(b"ping")
            assert await visitor.reader.read(4) == b"ping"
            assert (await ask(served.port, "/silent")).status == 504  # the timeout has passed


async def test_a_refused_websocket_gets_the_origins_answer(websocket_url):
    port = int(websocket_url[0].rpartition(":")[2])
    reply = await ask(port, "/refuse", {"Connection": "Upgrade", "Upgrade": "websocket"})
    assert (reply.status, reply.body) == (403, b"members only")


async def test_endless_early_hints_are_a_502(origin, served):
    origin.routes["/"] = head("HTTP/1.1 103 Early Hints", {"Link": "</a.css>" * 100}) * 1000
    reply = await ask(served.port, "/")
    assert reply.status == 502
    assert len(reply.interim) < 200


async def test_a_client_may_half_close_after_its_post(origin, served):
    async with asking(served.port, "/", method="POST", body=b"order") as visitor:
        visitor.writer.write_eof()
        assert (await visitor.reply()).status == 200
    assert origin.seen[0].body == b"order"


@pytest.mark.parametrize("method", ["LABEL", "VERSION-CONTROL", "BAN"])
async def test_any_method_is_forwarded(origin, served, method):
    assert (await ask(served.port, "/", method=method, body=b"<label/>")).status == 200
    assert (origin.seen[0].method, origin.seen[0].body) == (method, b"<label/>")


async def test_pipelined_requests_are_answered_in_turn_and_a_bad_one_last(origin, served):
    origin.routes.update({f"/{n}": response(b"[%d]" % n) for n in range(100)})
    reader, writer = await asyncio.open_connection("127.0.0.1", served.port)
    writer.write(b"".join(head(f"GET /{n} HTTP/1.1", {"Host": "a"}) for n in range(100)))
    for number in range(100):
        await reader.readuntil(b"[%d]" % number)
    writer.write(b"GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n")
    assert (await reader.read()).startswith(b"HTTP/1.1 400")
    writer.close()


async def test_an_idle_connection_is_closed(served, monkeypatch):
    monkeypatch.setattr("minpath.proxy.forwarding.server.KEEPALIVE_S", 0.2)
    async with asking(served.port, "/") as visitor:
        await visitor.reply()
        assert await visitor.reader.read() == b""
