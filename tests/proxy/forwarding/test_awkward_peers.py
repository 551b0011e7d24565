"""Visitors and origins that are slow, leave early, or use the rarer parts of HTTP."""

import asyncio
import socket

import pytest

from tests.support.browsers import PHONE
from tests.support.peers import ask, asking, chunk, eventually, head, response

CHUNKED = {"Transfer-Encoding": "chunked"}
WEBSOCKET = {"Connection": "Upgrade", "Upgrade": "websocket"}
MEGABYTE = bytes(2**20)


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="It needs Linux.")
async def test_a_visitor_who_stops_reading_is_cut_off(origin, serve):
    served = await serve(timeout_seconds=2)
    origin.routes["/big"] = response(MEGABYTE * 30)
    async with asking(served.port, "/big") as visitor:
        await visitor.head()
        await eventually(lambda: not served.proxy.server.connections)
        with pytest.raises(ConnectionError):
            await visitor.body()


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_stalled_upload_is_not_the_origins_failure(serve, method, caplog):
    served = await serve(timeout_seconds=0.2)
    reply = await ask(served.port, "/", PHONE | {"Content-Length": 9}, method)
    assert reply.status == 408
    assert "origin failed" not in caplog.text


async def test_all_that_a_visitor_sent_through_a_tunnel_arrives(origin, served):
    received = asyncio.Future()

    async def slow(request, peer):
        peer.write(head("HTTP/1.1 101 Go", WEBSOCKET))
        size = 0
        while data := await peer.reader.read(2**16):
            size += len(data)
            await asyncio.sleep(0.002)
        received.set_result(size)

    origin.routes["/socket"] = slow
    async with asking(served.port, "/socket", WEBSOCKET) as visitor:
        await visitor.reader.readuntil(b"\r\n\r\n")
        visitor.write(MEGABYTE * 12)
    assert await received == 12 * 2**20
    await eventually(lambda: not served.proxy.server.connections)


async def test_all_that_the_origin_sent_through_a_tunnel_arrives(origin, served):
    async def hasty(request, peer):
        peer.write(head("HTTP/1.1 101 Go", WEBSOCKET) + MEGABYTE * 12)

    origin.routes["/socket"], size = hasty, 0
    async with asking(served.port, "/socket", WEBSOCKET) as visitor:
        await visitor.reader.readuntil(b"\r\n\r\n")
        while data := await visitor.reader.read(2**16):
            size += len(data)
            await asyncio.sleep(0.002)
    assert size == 12 * 2**20


@pytest.mark.parametrize("protocol", ["h2c", "websocket", "tcp"])
@pytest.mark.parametrize(
    ("framing", "body"), [({}, b"order"), (CHUNKED, chunk(b"order") + chunk(b""))]
)
async def test_an_upgrade_that_is_passed_over_keeps_its_body(
    origin, served, protocol, framing, body
):
    upgrade = {"Connection": "Upgrade", "Upgrade": protocol}
    assert (await ask(served.port, "/", upgrade | framing, "POST", body)).status == 200
    assert origin.seen[0].body == b"order"


@pytest.mark.parametrize("protocol", ["h2c", "websocket"])
async def test_a_request_behind_an_upgrade_is_not_left_waiting(served, protocol):
    upgrade = {"Connection": "Upgrade", "Upgrade": protocol}
    async with asking(served.port, "/", upgrade) as visitor:
        assert (await visitor.reply()).headers.get("Connection") == "close"


async def test_nginxs_usual_upgrade_headers_keep_a_connection_open(served):
    """Its documented settings for WebSockets send Connection with every request."""
    assert "Connection" not in (await ask(served.port, "/", {"Connection": "upgrade"})).headers


@pytest.mark.parametrize("method", ["GET", "CONNECT", "LABEL"])
async def test_an_odd_target_gets_an_answer(served, method, caplog):
    for target in ("http://[::1/", "//[", "http://a:99999/", "http://a:x/", "a:b", "http://xn--/"):
        for host in ("localhost", "[", "a:x"):
            assert (await ask(served.port, target, PHONE | {"Host": host}, method)).status, target
    assert not [record for record in caplog.records if record.exc_info]


async def test_pipelined_uploads_keep_their_bodies(origin, served):
    reader, writer = await asyncio.open_connection("127.0.0.1", served.port)
    origin.routes["/"] = response(b"[done]")
    bodies = [bytes([65 + n]) * (900_000 if n % 19 == 0 else 9) for n in range(50)]
    for body in bodies:
        writer.write(head("POST / HTTP/1.1", {"Host": "a", "Content-Length": len(body)}) + body)
    for _ in bodies:
        await reader.readuntil(b"[done]")
    assert [request.body for request in origin.seen] == bodies
    writer.close()


async def test_a_connection_that_the_origin_closed_is_forgotten(origin, served):
    async def once(request, peer):
        peer.write(response(b"page"))
        await asyncio.sleep(0.2)

    origin.routes["/"] = once
    await ask(served.port, "/")
    await eventually(lambda: not served.proxy.origin._pool._open)


async def test_chunks_in_http_1_0_end_the_connection(origin, served):
    reply = await ask(
        served.port,
        "/",
        CHUNKED | {"Connection": "keep-alive"},
        "POST",
        chunk(b"a") + chunk(b""),
        "1.0",
    )
    assert (reply.status, reply.headers.get("Connection")) == (200, None)
