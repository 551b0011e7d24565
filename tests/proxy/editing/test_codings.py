import asyncio
import gzip
import random
import zlib

import brotli
import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpath.proxy.editing.codings import PIECE_BYTES, Decoder
from tests.support.browsers import PHONE
from tests.support.newspaper import (
    BLOCK,
    FRONT_PAGE_SHORTCUTS,
    HTML,
    TAG,
    html,
    page_reply,
    shortcuts_in,
)
from tests.support.peers import ask, asking, chunk, head
from tests.support.zstd import zstd

CODINGS = {
    "gzip": (gzip.compress, gzip.decompress),
    "deflate": (zlib.compress, zlib.decompress),
    "br": (lambda data: brotli.compress(data, quality=1), brotli.decompress),
    "zstd": (zstd.compress, zstd.decompress),
    "identity": (bytes, bytes),
}
PAGE = html("/")
LONG_PAGE = PAGE + random.Random(1).randbytes(1_500_000).hex().encode()  # too long to take whole
STREAMED = HTML | {"Transfer-Encoding": "chunked"}


def coded(body, coding):
    return page_reply(CODINGS[coding][0](body), headers={"Content-Encoding": coding})


def decoded(reply):
    """Less the script's tag."""
    return TAG.sub(b"", CODINGS[reply.headers.get("Content-Encoding", "identity")][1](reply.body))


@pytest.mark.parametrize("page", [PAGE, LONG_PAGE], ids=["whole", "streamed"])
@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
async def test_a_compressed_page_gets_the_block_and_keeps_its_coding(origin, served, coding, page):
    origin.routes["/"] = coded(page, coding)
    reply = await served.phone().open("/", {"Accept-Encoding": "gzip, deflate, br, zstd"})
    assert reply.headers["Content-Encoding"] == coding
    assert shortcuts_in(decoded(reply)) == FRONT_PAGE_SHORTCUTS
    assert BLOCK.sub(b"", decoded(reply)) == page


@pytest.mark.parametrize(
    ("accepted", "sent"),
    [
        ("gzip", "gzip"),
        ("br;q=0, gzip;q=0.5", "gzip"),
        ("GZIP; q=0.000, br;q=0.0, zstd", "zstd"),
        ("*", "br"),
        ("*;q=0", None),
        ("", None),
    ],
)
async def test_the_coding_is_one_that_the_visitor_accepts(origin, served, accepted, sent):
    origin.routes["/"] = coded(PAGE, "br")
    reply = await served.phone().open("/", {"Accept-Encoding": accepted})
    assert reply.headers.get("Content-Encoding") == sent
    assert shortcuts_in(decoded(reply))


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("compress", PAGE),
        ("gzip, br", brotli.compress(gzip.compress(PAGE))),
        ("gzip", PAGE),
        ("gzip", gzip.compress(PAGE)[:-12]),
        ("gzip", gzip.compress(PAGE)[:-8] + bytes(8)),
        ("br", PAGE),
        ("zstd", PAGE),
    ],
    ids=["unknown", "two", "plain", "cut", "checksum", "br", "zstd"],
)
async def test_an_unknown_or_broken_coding_is_relayed_as_it_is(origin, served, coding, body):
    origin.routes["/"] = page_reply(body, headers={"Content-Encoding": coding})
    reply = await served.phone().open("/", {"Accept-Encoding": "gzip"})
    assert (reply.status, reply.headers["Content-Encoding"], reply.body) == (200, coding, body)


@pytest.mark.parametrize(
    "body", [gzip.compress(PAGE[:50]) + gzip.compress(PAGE[50:]), gzip.compress(PAGE) + b"\n"]
)
async def test_gzip_in_several_members_or_with_a_stray_newline(origin, served, body):
    origin.routes["/"] = page_reply(body, headers={"Content-Encoding": "gzip"})
    reply = await served.phone().open("/")
    assert shortcuts_in(reply.body)
    assert BLOCK.sub(b"", reply.body) == PAGE


@pytest.mark.parametrize("ending", [chunk(b"\xff" * 99) + chunk(b""), chunk(b"")])
async def test_a_coding_that_breaks_later_breaks_the_connection(origin, served, ending):
    begun = asyncio.Event()

    async def breaks(request, peer):
        stream = zlib.compressobj(wbits=31)
        peer.write(head("HTTP/1.1 200 OK", STREAMED | {"Content-Encoding": "gzip"}))
        peer.write(chunk(stream.compress(PAGE) + stream.flush(zlib.Z_SYNC_FLUSH)))
        await begun.wait()
        peer.write(ending)

    origin.routes["/"] = breaks
    async with asking(served.port, "/", PHONE) as visitor:
        await visitor.head()
        begun.set()
        with pytest.raises((ConnectionError, h11.RemoteProtocolError)):
            await visitor.body()


@pytest.mark.parametrize(
    ("asked", "answered", "sent"),
    [
        ({}, {}, "gzip"),
        ({"Authorization": "Basic eDp5"}, {}, None),
        ({"Cookie": "session=1"}, {}, None),
        ({}, {"Set-Cookie": "session=1"}, None),
        ({}, {"Cache-Control": "max-age=0, private"}, None),
        ({}, {"Cache-Control": "no-store"}, None),
    ],
)
async def test_only_an_anonymous_plain_page_is_compressed(origin, served, asked, answered, sent):
    origin.routes["/"] = page_reply(PAGE, headers=answered)
    phone = served.phone({"Accept-Encoding": "gzip"})
    await phone.open("/")
    reply = await phone.reload(asked)  # with our cookie, which does not count
    assert reply.headers.get("Content-Encoding") == sent
    assert shortcuts_in(decoded(reply))


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
def test_a_bomb_inflates_in_small_pieces(coding):
    decoder = Decoder(coding)
    sizes = [len(piece) for piece in decoder.feed(CODINGS[coding][0](bytes(2**25)))]
    decoder.close()
    assert sum(sizes) == 2**25
    assert max(sizes) <= 2 * PIECE_BYTES


async def test_other_requests_pass_a_bomb(origin, served):
    bomb = zstd.compress(PAGE) + zstd.compress(bytes(2**26)) * 1000  # 64 GB
    origin.routes["/"] = page_reply(bomb, headers={"Content-Encoding": "zstd"})
    async with asking(served.port, "/", PHONE | {"Accept-Encoding": "zstd"}) as victim:
        await victim.head()
        assert (await ask(served.port, "/sport")).body == html("/sport")


@given(st.sampled_from(list(CODINGS)), st.binary(max_size=300), st.integers(1, 40))
def test_any_chunking_decodes_to_the_same(coding, data, size):
    body, decoder = CODINGS[coding][0](data * 20), Decoder(coding)
    pieces = [p for at in range(0, len(body), size) for p in decoder.feed(body[at : at + size])]
    decoder.close()
    assert b"".join(pieces) == data * 20


@pytest.mark.parametrize("coding", ["identity", "gzip"])
async def test_a_flushed_head_arrives_before_the_body_is_rendered(origin, served, coding):
    rendered = asyncio.Event()
    start, tag, rest = PAGE.partition(b"<body>")

    async def slow(request, peer):
        stream, plain = zlib.compressobj(wbits=31), coding == "identity"
        peer.write(head("HTTP/1.1 200 OK", STREAMED | {"Content-Encoding": coding}))
        peer.write(chunk(start if plain else stream.compress(start) + stream.flush(2)))
        await rendered.wait()
        peer.write(chunk(tag + rest if plain else stream.compress(tag + rest) + stream.flush()))
        peer.write(chunk(b""))

    origin.routes["/"] = slow
    async with asking(served.port, "/", PHONE | {"Accept-Encoding": "gzip"}) as visitor:
        assert (await visitor.head()).headers["Content-Encoding"] == "gzip"
        browser = zlib.decompressobj(wbits=31)
        assert TAG.subn(b"", browser.decompress((await visitor.event()).data)) == (start, 1)
        rendered.set()
        assert shortcuts_in(browser.decompress(await visitor.body())) == FRONT_PAGE_SHORTCUTS


async def test_work_is_reused_only_for_the_same_bytes(origin, served):
    for name in (b"Ann", b"Bob", b"Ann"):
        origin.routes["/"] = page_reply(PAGE + name, headers={"ETag": '"same"'})
        reply = await served.phone().open("/", {"Accept-Encoding": "gzip"})
        assert BLOCK.sub(b"", decoded(reply)) == PAGE + name
