"""A request's head is bounded as a whole, in bytes and in time."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from minpath.proxy.forwarding import server
from tests.support.peers import ask, asking, chunk, eventually, response

START = b"GET / HTTP/1.1\r\nHost: localhost\r\n"
LINE = b"X-Filler: " + b"x" * 60_000 + b"\r\n"


@asynccontextmanager
async def connected(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        yield reader, writer
    finally:
        writer.close()


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(server, "MAX_HEAD_S", 0.3)


async def test_heads_under_the_limit_pass_one_after_another(origin, served):
    origin.routes["/"] = response(b"the end")
    async with connected(served.port) as (reader, writer):
        for _ in range(3):
            for part in (START + LINE, LINE, b"\r\n"):
                writer.write(part)
                await asyncio.sleep(0.01)
            assert (await reader.readuntil(b"the end")).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("rest", [LINE * 3 + b"\r\n", LINE * 3, LINE * 250], ids=len)
async def test_a_larger_one_is_refused_finished_or_not(origin, served, rest):
    async with connected(served.port) as (reader, writer):
        writer.write(START + rest)
        assert b" 431 " in await reader.readline()
        assert (await reader.read()).endswith(b"larger than 128 KiB.\n")
    assert not origin.seen


async def test_a_body_is_no_part_of_the_head(origin, served):
    assert (await ask(served.port, method="POST", body=bytes(3_000_000))).status == 200
    assert len(origin.seen[0].body) == 3_000_000


async def test_trailers_are_bounded_too(origin, served):
    chunked = {"Transfer-Encoding": "chunked"}
    async with asking(served.port, "/", chunked, "POST", chunk(b"body") + b"0\r\n") as visitor:
        await eventually(lambda: origin.seen)
        visitor.write(LINE * 20)
        assert (await visitor.reply()).status == 431
    await eventually(lambda: not served.proxy.server.is_busy())


async def test_a_head_that_trickles_is_refused(served, hasty):
    async with connected(served.port) as (reader, writer):
        writer.write(START + b"X-Slow: ")
        answer = asyncio.ensure_future(reader.readline())
        while not answer.done():
            writer.write(b"x")
            await asyncio.sleep(0.02)
        assert b" 408 " in answer.result()


async def test_neither_an_idle_connection_nor_a_slow_upload_is_a_late_head(origin, served, hasty):
    origin.routes["/"] = response(b"the end")
    post = START.replace(b"GET", b"POST") + b"Transfer-Encoding: chunked\r\n\r\n"
    async with connected(served.port) as (reader, writer):
        for part in (post + b"1", b"\r\n", b"x\r\n", b"0\r\n\r\n", b"\r\n", START + b"\r\n"):
            writer.write(part)
            await asyncio.sleep(0.4)
        for _ in range(2):
            assert (await reader.readuntil(b"the end")).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize(
    "sent",
    [b"LABEL /\r\n\r\n", START.replace(b"GET", b"PUT") + b"Transfer-Encoding: chunked\r\n\r\n"],
)
async def test_a_malformed_request_is_a_400(served, sent):
    async with connected(served.port) as (reader, writer):
        writer.write(sent)
        await asyncio.sleep(0.05)
        writer.write(b"no chunk\r\n")
        assert b" 400 " in await reader.readline()
