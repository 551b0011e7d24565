"""Whole pages. zlib and GNU gzip read what ISA-L wrote, and both check its CRC and its length."""

import gzip
import random
import subprocess
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpath.proxy.editing.cache import EditCache
from minpath.proxy.editing.editor import Edited, Editor
from minpath.proxy.editing.settings import Placement
from minpath.proxy.forwarding.relay import WholeBody
from tests.support.newspaper import BLOCK, SCORES, TAG, WEATHER, html, page_reply, shortcuts_in
from tests.support.programs import program
from tests.support.splicing import fed

START, END = b"<!doctype html><html><head><title>A</title>", b"</body></html>\n"


def text(seed, size):
    rng = random.Random(seed)
    words = [rng.randbytes(rng.randint(1, 9)).hex().encode() for _ in range(50)]
    return b" ".join(rng.choices(words, k=size // 10))


def one_member(body):
    """As the strictest browser reads it: nothing may follow the first member."""
    stream = zlib.decompressobj(wbits=31)
    page = stream.decompress(body)
    assert stream.eof
    assert not stream.unused_data
    return page


views = st.tuples(
    st.sampled_from([text(1, 40_000), text(2, 40_000), b"short"]),
    st.sampled_from([b"", b"<one>", b"<two>" * 400]),
    st.sampled_from([b"", b"<tag>", b"<tag nonce>"]),
    st.sampled_from([Placement.TOP, Placement.BOTTOM]),
    st.sampled_from(["identity", "gzip"]),
    st.sampled_from(["identity", "gzip", "deflate"]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(views, min_size=5, max_size=30))
def test_each_view_gets_its_own_page_tag_and_block(series):
    for content, block, tag, placement, received, sent in series:
        page = START + b"</head><body>" + content + END
        body = gzip.compress(page, 1, mtime=0) if received == "gzip" else page
        render = (lambda *_, block=block: block) if block else None
        editor = Editor(render, lambda _, tag=tag: tag, placement, False, received, sent)
        inside = block + content if placement is Placement.TOP else content + block
        decode = {"identity": bytes, "gzip": one_member, "deflate": zlib.decompress}[sent]
        assert decode(fed(editor, body, True)) == START + tag + b"</head><body>" + inside + END


def test_gnu_gzip_reads_it():
    start = START + b"<body>" + text(1, 200_000) + random.Random(1).randbytes(70_000).hex().encode()
    editor = Editor(lambda *_: b"<block>", None, Placement.BOTTOM, sent="gzip")
    body = fed(editor, start + END, True)
    assert subprocess.check_output([program("gzip"), "-d"], input=body) == start + b"<block>" + END


@pytest.mark.parametrize("placement", ["top", "bottom"])
async def test_an_earlier_result_serves_only_the_same_page_block_and_coding(
    origin, serve, placement
):
    served = await serve(placement=placement)
    for version in (b"one", b"two", b"one", b"one"):
        origin.routes["/"] = page_reply(
            page := html("/").replace(b"Send", version), headers={"ETag": '"never changed"'}
        )
        for coding, decode in (("identity", bytes), ("gzip", one_member)):
            for referer, first in ((None, SCORES[-1]), (SCORES[-1], WEATHER[-1])):
                phone = served.phone({"Accept-Encoding": coding})
                if referer:
                    await phone.open(referer)
                body = TAG.sub(b"", decode((await phone.open("/")).body))
                assert (BLOCK.sub(b"", body), shortcuts_in(body)[0]) == (page, first)


def test_the_oldest_results_make_room(monkeypatch):
    monkeypatch.setattr("minpath.proxy.editing.cache.CACHE_BYTES", 300_000)
    cache, page = EditCache(), text(1, 40_000)
    for number in range(400):
        cache.put(f"/{number // 4}", page, number, Edited(WholeBody(page[:9000]), None, 9000))
    kept = [number for number in range(400) if cache.get(f"/{number // 4}", page, number)]
    assert kept == list(range(388, 400))
