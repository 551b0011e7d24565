"""Whole pages. zlib and GNU gzip read what ISA-L wrote, and both check its CRC and its length."""

import gzip
import random
import subprocess
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpath.proxy.editing import pages, work
from minpath.proxy.editing.edit import Edit
from minpath.proxy.editing.gzip_parts import gzip_of, part_of
from minpath.proxy.editing.pages import Editor
from minpath.proxy.splicing.settings import Placement
from tests.support.programs import program

START, END = b"<!doctype html><html><head><title>A</title>", b"</body></html>\n"


def text(seed, size):
    """Words repeat, so that a part which referred to another would show."""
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


def edit(block, tag=b"<tag>", placement=Placement.BOTTOM, received="identity", sent="gzip"):
    render = (lambda spot: block) if block else None
    return Edit("/", received, sent, placement, False, render, lambda spot: tag)


texts = st.builds(text, st.integers(0, 3), st.sampled_from([0, 10, 500, 33_000, 70_000]))
noise = st.builds(lambda size: random.Random(size).randbytes(size), st.integers(0, 140_000))


@settings(derandomize=True, deadline=None)
@given(st.lists(texts | noise, max_size=4))
def test_parts_in_any_order_are_one_gzip_stream(pieces):
    assert one_member(gzip_of(*map(part_of, pieces))) == b"".join(pieces)


def test_gnu_gzip_reads_it():
    pieces = [text(1, 200_000), b"", random.Random(1).randbytes(70_000), END]
    body = gzip_of(*map(part_of, pieces))
    assert subprocess.check_output([program("gzip"), "-d"], input=body) == b"".join(pieces)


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
def test_each_view_of_a_url_gets_its_own_page_tag_and_block(series):
    one = Editor()
    for content, block, tag, placement, received, sent in series:
        page = START + b"</head><body>" + content + END
        body = gzip.compress(page, 1, mtime=0) if received == "gzip" else page
        result = one.attempt(edit(block, tag, placement, received, sent), body, ended=True)
        inside = block + content if placement is Placement.TOP else content + block
        decode = {"identity": bytes, "gzip": one_member, "deflate": zlib.decompress}[sent]
        assert decode(result) == START + tag + b"</head><body>" + inside + END


@pytest.mark.parametrize("received", ["identity", "gzip"])
def test_a_page_is_compressed_once_whatever_its_block(monkeypatch, received):
    sizes = []
    monkeypatch.setattr(work, "part_of", lambda text: sizes.append(len(text)) or part_of(text))
    page, one = START + b"<body>" + text(1, 40_000) + END, Editor()
    body = gzip.compress(page) if received == "gzip" else page
    for block in (b"<one>", b"<two>", b"<three>"):
        assert block in one_member(one.attempt(edit(block, received=received), body, True))
    assert sizes == [len(page) - len(END) + len(b"<tag>")]  # the end is shared with other pages


def test_joining_costs_few_bytes():
    page, block = START + b"<body>" + text(1, 40_000) + END, text(2, 2000)
    joined = Editor().attempt(edit(block), page, True)
    assert len(joined) < 1.03 * len(gzip_of(part_of(one_member(joined))))


def test_what_is_kept_stays_within_its_room(monkeypatch):
    monkeypatch.setattr(pages, "CACHE_BYTES", 300_000)
    monkeypatch.setattr(work, "_MADE_BYTES", 50_000)
    page, one = START + b"<body>" + text(1, 40_000) + END, Editor()
    for number in range(400):
        nonce = b"<tag %d>" % number
        asked = edit(b"<block>", nonce, sent=("gzip", "deflate")[number % 2])
        one.attempt(asked._replace(page=f"/{number // 40}"), page, True)
        works = one._works.values()
        parts = [part.deflated for kept in works for two in kept._around.values() for part in two]
        results = [result for kept in works for result in kept._results.values()]
        assert sum(map(len, [*parts, *results, *(kept.body for kept in works)])) <= 300_000
