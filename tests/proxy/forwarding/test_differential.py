"""The same requests go directly and through the proxy, and only what the docs list may differ."""

import gzip
import random

from multidict import CIMultiDict

from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import html
from tests.support.peers import ask, chunk, head

MAY_DIFFER_IN_REQUESTS = {"x-forwarded-for", "x-forwarded-proto", "x-forwarded-host", "connection"}
MAY_DIFFER_IN_REPLIES = {"connection", "keep-alive"}

BOT = {"User-Agent": PHONE["User-Agent"] + " (compatible; Googlebot/2.1)", "Accept": "text/html"}
PHONE_SCRIPT = PHONE | {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"}
TARGETS = ["/a", "/a%2Fb", "//a/../b", "/?q=a+b&q=%C3%A9", "/a?", "/a;v=1", "/%zz"]
ASKED = [
    ("Accept-Encoding", "gzip, br"),
    ("Accept-Language", "fr"),
    ("Authorization", "Basic eDp5"),
    ("Cookie", 'a=1;b="2";  c=\xe9'),
    ("If-None-Match", '"v1"'),
    ("Range", "bytes=0-9"),
    ("Referer", "http://example.com/?\xe9"),
    ("Via", "1.1 cdn"),
    ("X-Empty", ""),
    ("x-twice", "1"),
    ("X-Twice", "2"),
]
ANSWERED = [
    ("Accept-Ranges", "bytes"),
    ("Cache-Control", "public, max-age=600"),
    ("Content-Range", "bytes 0-9/100"),
    ("Content-Type", "text/html"),
    ("ETag", '"v1"'),
    ("Keep-Alive", "timeout=5"),
    ("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT"),
    ("Location", "https://example.com/\xe9"),
    ("Server", "origin"),
    ("Set-Cookie", "a=1; Expires=Thu, 01 Jan 2032 00:00:00 GMT"),
    ("Set-Cookie", "b=\xe9"),
    ("Vary", "Accept"),
]
STATUSES = ["200 OK"] * 4 + [
    "201 Made",
    "204 ",
    "206 Part",
    "302 Found",
    "304 Same",
    "404 No",
    "503 Busy",
]


def some(rng, headers):
    return rng.sample(headers, rng.randint(0, len(headers)))


def framed(rng, headers, body):
    if rng.random() < 0.5:
        return [*headers, ("Content-Length", len(body))], body
    cut = rng.randint(1, len(body))
    chunks = [chunk(part) for part in (body[:cut], body[cut:]) if part]
    return [*headers, ("Transfer-Encoding", "chunked")], b"".join(chunks) + chunk(b"")


def generated_request(rng):
    method = rng.choice(["GET"] * 4 + ["HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PROPFIND"])
    client = rng.choice([DESKTOP, BOT, PHONE_SCRIPT, {}])
    headers, body = [("Host", "example.com"), *client.items(), *some(rng, ASKED)], b""
    if method in ("POST", "PUT", "PROPFIND") or rng.random() < 0.1:
        headers, body = framed(rng, headers, rng.randbytes(rng.choice([1, 500, 300_000])))
    return rng.choice(TARGETS), headers, method, body


def generated_reply(rng):
    status = rng.choice(STATUSES)
    headers = [("Date", "Thu, 01 Jan 2026 00:00:00 GMT"), *some(rng, ANSWERED)]
    body = rng.choice([html("/"), b"x", rng.randbytes(700_000)])
    if rng.random() < 0.3:
        headers, body = [*headers, ("Content-Encoding", "gzip")], gzip.compress(body, 1)
    if status[:3] in ("204", "304"):
        body = b""
        if status[:3] == "304" and rng.random() < 0.5:
            headers.append(("Content-Length", 77))
    else:
        headers, body = framed(rng, headers, body)
    return head(f"HTTP/1.1 {status}", headers) + body


def essence(message, may_differ):
    headers = CIMultiDict((n, v) for n, v in message.headers.items() if n.lower() not in may_differ)
    framing = headers.pop("Transfer-Encoding", None)  # the same, though it may move to the end
    named = [(name.lower(), value) for name, value in headers.items()]
    if message.status == 304:  # and so may the length of a body that is not sent
        named.sort(key=lambda header: header[0] == "content-length")
    return (
        message.method,
        message.target,
        message.status,
        message.reason,
        framing,
        named,
        message.body,
    )


async def test_the_proxy_is_invisible_to_all_but_phones_pages(origin, served):
    rng = random.Random(2001)
    origin.routes.clear()
    for _ in range(400):
        request, origin.default = generated_request(rng), generated_reply(rng)
        direct, proxied = await ask(origin.port, *request), await ask(served.port, *request)
        if "HEAD" in request:  # has no body to frame
            direct.headers.popall("Transfer-Encoding", None)
        assert essence(proxied, MAY_DIFFER_IN_REPLIES) == essence(direct, MAY_DIFFER_IN_REPLIES)
        direct, proxied = origin.seen[-2:]
        assert essence(proxied, MAY_DIFFER_IN_REQUESTS) == essence(direct, MAY_DIFFER_IN_REQUESTS)
