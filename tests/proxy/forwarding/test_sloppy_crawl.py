"""The crawl reads whatever the proxy relays."""

import pytest

from minpath.models.urls.pages import Site
from minpath.training.crawl.client import Client
from minpath.training.crawl.settings import CrawlSettings
from tests.proxy.forwarding.test_sloppy_origins import HINT, OK, SLOPPY, TWICE, saying


async def fetched(origin, target="/", times=1):
    async with Client(CrawlSettings(origin=origin.url), Site()) as client:
        return [await client.get(target, file_bytes=99) for _ in range(times)]


@pytest.mark.parametrize("piece", [7, 999])
@pytest.mark.parametrize("rest", SLOPPY.values(), ids=SLOPPY)
async def test_a_sloppy_head_is_mended(origin, rest, piece):
    origin.routes["/"] = saying(HINT + OK + rest, piece)
    (reply,) = await fetched(origin)
    assert (reply.status, reply.headers["X-Foo"], reply.body) == (200, "1", b"page")


async def test_on_a_connection_that_is_used_again(origin):
    origin.routes["/"] = OK + TWICE
    assert [reply.body for reply in await fetched(origin, times=3)] == [b"page"] * 3


@pytest.mark.parametrize(
    "answer", [OK + b"Content-Length: 4\r\nContent-Length: 2\r\n\r\npage", b"SSH-2.0-OpenSSH\r\n"]
)
async def test_lengths_that_conflict_and_nonsense_are_no_reply(origin, answer):
    origin.routes["/"] = saying(answer)
    (reply,) = await fetched(origin)
    assert reply.error == "the reply was cut short or was not HTTP"
