from base64 import urlsafe_b64encode

import pytest

from tests.support.browsers import DESKTOP
from tests.support.newspaper import Phone, html, page_reply, shortcuts_in
from tests.support.peers import ask, head, response
from tests.support.programs import free_port, nginx

MODIFIED = "Thu, 01 Jan 2026 00:00:00 GMT"
CACHEABLE = {
    "Cache-Control": "public, max-age=600, s-maxage=600, immutable",
    "ETag": '"v1"',
    "Last-Modified": MODIFIED,
    "Expires": "Thu, 01 Jan 2099 00:00:00 GMT",
    "Surrogate-Control": "max-age=600",
    "CDN-Cache-Control": "max-age=600",
    "Fastly-Cache-Control": "max-age=600",
    "souin-cache-control": "max-age=600",
    "X-Accel-Expires": "600",
    "Accept-Ranges": "bytes",
    "Content-Digest": "sha-256=:x:",
    "Vary": "Accept-Language, user-agent",
}
LAST_PAGE = "/sport/tennis/scores"  # has no shortcuts


def validating(page, validator, condition):
    async def route(request, peer):
        fresh = request.headers.get(condition) == next(iter(validator.values()))
        closing = validator | {"Connection": "close"}
        peer.write(
            head("HTTP/1.1 304 Same", closing) if fresh else page_reply(html(page), headers=closing)
        )

    return route


@pytest.mark.parametrize("page", ["/", LAST_PAGE], ids=["block", "cookie alone"])
async def test_a_personal_page_is_kept_from_shared_caches(origin, served, page):
    origin.routes[page] = page_reply(html(page), headers=CACHEABLE)
    headers = (await served.phone().open(page)).headers
    assert [name for name in CACHEABLE if name in headers] == ["Cache-Control", "ETag", "Vary"]
    assert headers["Cache-Control"] == "private, no-cache"
    assert headers["ETag"].startswith('W/"minpath.')
    assert headers["Vary"] == "Accept-Language, user-agent, Accept-Encoding, Sec-CH-UA-Mobile"


async def test_no_store_is_kept(origin, served):
    origin.routes["/"] = page_reply(html("/"), headers={"Cache-Control": "no-store"})
    reply = await served.phone().open("/")
    assert reply.headers["Cache-Control"] == "private, no-cache, no-store"


async def test_an_unchanged_reply_keeps_every_header(origin, served):
    origin.routes[LAST_PAGE] = page_reply(html(LAST_PAGE), headers=CACHEABLE)
    origin.routes["/news"] = page_reply(b"<html><frameset></frameset></html>", headers=CACHEABLE)
    origin.routes["/a.pdf"] = response(
        b"%PDF", headers=CACHEABLE | {"Content-Type": "application/pdf"}
    )
    origin.routes["/b.pdf"] = head("HTTP/1.1 304 Same", CACHEABLE)
    known = served.phone()
    await known.open("/")
    for reply in (
        await known.open("/news", referer=None),
        await served.phone().open("/a.pdf"),
        await served.phone().open("/b.pdf", {"If-None-Match": '"v1"'}),
        await ask(served.port, LAST_PAGE, DESKTOP),
    ):
        assert {name: reply.headers.get(name) for name in CACHEABLE} == CACHEABLE
        assert "Set-Cookie" not in reply.headers


@pytest.mark.parametrize(
    ("validator", "condition"),
    [({"ETag": 'W/"v1"'}, "If-None-Match"), ({"Last-Modified": MODIFIED}, "If-Modified-Since")],
)
async def test_a_phone_keeps_its_304_until_the_page_changes(origin, served, validator, condition):
    origin.routes["/"] = validating("/", validator, condition)
    phone = served.phone()
    etag = (await phone.open("/")).headers["ETag"]

    same = await phone.reload({"If-None-Match": etag})
    assert (same.status, same.headers["ETag"]) == (304, etag)
    assert same.headers["Cache-Control"] == "private, no-cache"
    assert "Last-Modified" not in same.headers

    origin.routes["/"] = validating("/", dict.fromkeys(validator, '"v2"'), condition)
    assert shortcuts_in((await phone.reload({"If-None-Match": etag})).body)


async def test_a_304_never_revives_a_stale_block(origin, served):
    origin.routes["/"] = validating("/", {"ETag": '"v1"'}, "If-None-Match")
    phone = served.phone()
    etag = (await phone.open("/")).headers["ETag"]
    await phone.open(LAST_PAGE, referer=None)
    reply = await phone.open("/", {"If-None-Match": etag})
    assert reply.status == 200
    assert LAST_PAGE not in shortcuts_in(reply.body)


@pytest.mark.parametrize("delivery", ["inline", "plain"])
@pytest.mark.parametrize("cohort", [{}, {"holdout": 1}, {"mode": "observe"}])
async def test_every_cohort_is_cached_alike_and_keeps_its_304s(origin, serve, delivery, cohort):
    """A browser reuses a page with only Last-Modified unasked, and that view would be lost."""
    origin.routes["/"] = validating("/", {"Last-Modified": MODIFIED}, "If-Modified-Since")
    phone = (await serve(delivery=delivery, **cohort)).phone()
    await phone.open("/games")
    reply = await phone.open("/", {"If-Modified-Since": MODIFIED})  # a copy that we never marked
    assert (reply.status, reply.headers["Cache-Control"]) == (200, "private, no-cache")
    assert bool(phone.tag) == (delivery == "inline")
    assert (await phone.reload({"If-None-Match": reply.headers["ETag"]})).status == 304


async def test_a_prefetched_copy_is_not_revalidated_for_a_view(origin, served):
    """Its tag would have the script report a view that the proxy has recorded."""
    origin.routes["/"] = validating("/", {"ETag": '"v1"'}, "If-None-Match")
    phone = served.phone()
    etag = (await phone.open("/", {"Sec-Purpose": "prefetch"})).headers["ETag"]
    assert "data-seen" not in phone.tag
    await phone.reload({"If-None-Match": etag})
    assert "data-seen" in phone.tag


async def test_a_forged_etag_cannot_add_a_header(origin, served):
    origin.routes["/"] = page_reply(html("/"), headers={"ETag": '"v1"'})
    phone = served.phone()
    start = (await phone.open("/")).headers["ETag"].rpartition(".")[0]
    payload = urlsafe_b64encode(b'"v1"\r\nX-Admin: yes').decode().rstrip("=")
    for forged in (f'{start}.{payload}"', f'{start}.A"', f'{start}.____"'):
        assert (await phone.reload({"If-None-Match": forged})).status == 200
        assert "X-Admin" not in origin.seen[-1].headers


NGINX = """
proxy_cache_path cache keys_zone=pages:1m;
server {{
  listen 127.0.0.1:{port};
  location / {{
    proxy_pass http://127.0.0.1:{proxy};
    proxy_cache pages;
    proxy_cache_valid 200 10m;
    add_header X-Cache $upstream_cache_status;
  }}
}}
"""


async def test_two_visitors_behind_nginxs_cache(origin, serve, tmp_path):
    served = await serve(site=origin.url)
    origin.routes["/"] = page_reply(html("/"), headers=CACHEABLE | {"Vary": "Accept"})
    origin.routes["/a.css"] = response(b"a{}", headers=CACHEABLE)
    port = free_port()
    with nginx(tmp_path, NGINX.format(port=port, proxy=served.port), port):
        first, second = Phone(port), Phone(port)
        await first.open(LAST_PAGE)
        assert LAST_PAGE not in await first.shortcuts_on(
            "/", {"Referer": f"http://localhost{LAST_PAGE}"}
        )
        assert LAST_PAGE in await second.shortcuts_on("/")
        assert None is not first.cookie != second.cookie is not None
        desktop = await ask(port, "/", DESKTOP)
        assert (desktop.body, desktop.headers.get("Set-Cookie")) == (html("/"), None)

        await ask(port, "/a.css")
        assert (await ask(port, "/a.css")).headers["X-Cache"] == "HIT"  # the cache is at work


@pytest.mark.parametrize("header", [{"X-MinPath": "off"}, {"Content-Type": "application/pdf"}])
async def test_a_page_that_takes_no_block_keeps_its_304s(origin, served, header):
    """The model has shortcuts for it, so its conditions would otherwise be taken off."""
    origin.routes["/"] = validating("/", {"ETag": '"v1"'} | header, "If-None-Match")
    assert (await served.phone().open("/")).headers["ETag"] == '"v1"'
    assert (await served.phone().open("/", {"If-None-Match": '"v1"'})).status == 304


@pytest.mark.parametrize("delivery", ["inline", "script"])
async def test_a_304_that_tightens_the_policy_becomes_the_whole_page(origin, serve, delivery):
    origin.routes["/"] = validating("/", {"ETag": '"v1"'}, "If-None-Match")
    phone = (await serve(delivery=delivery)).phone()
    etag = (await phone.open("/")).headers["ETag"]
    assert phone.tag

    async def tightened(request, peer):
        headers = {"ETag": '"v1"', "Content-Security-Policy": "script-src 'none'"}
        same = head("HTTP/1.1 304 Same", headers | {"Connection": "close"})
        whole = page_reply(html("/"), headers=headers | {"Connection": "close"})
        peer.write(same if "If-None-Match" in request.headers else whole)

    origin.routes["/"] = tightened
    reply = await phone.reload({"If-None-Match": etag})
    assert (reply.status, bool(phone.tag)) == (200, False)
    if delivery == "inline":
        assert (await phone.reload({"If-None-Match": reply.headers["ETag"]})).status == 304


@pytest.mark.parametrize(("kind", "status"), [("text/html", 200), ("video/mp4", 206)])
async def test_a_page_with_the_tag_is_resumed_as_a_whole(origin, serve, kind, status):
    async def ranged(request, peer):
        headers = {"Content-Type": kind, "Last-Modified": MODIFIED, "Connection": "close"}
        part = response(html("/")[100:], "206 Partial Content", headers)
        peer.write(part if "Range" in request.headers else response(html("/"), headers=headers))

    origin.routes["/"] = ranged
    port = (await serve(delivery="script")).port
    whole = (await ask(port, "/", DESKTOP)).body
    resumed = await ask(port, "/", DESKTOP | {"Range": "bytes=100-", "If-Range": MODIFIED})
    assert (resumed.status, resumed.body) == (status, whole if status == 200 else whole[100:])


@pytest.mark.parametrize("delivery", ["inline", "script"])
async def test_a_request_may_forbid_any_edit(serve, delivery):
    phone = (await serve(delivery=delivery)).phone()
    assert (await phone.open("/", {"Cache-Control": "no-transform"})).body == html("/")


@pytest.mark.parametrize("header", ["Integrity-Policy", "Integrity-Policy-Report-Only"])
async def test_an_integrity_policy_leaves_a_block_with_no_script(origin, served, header):
    origin.routes["/"] = page_reply(html("/"), headers={header: "blocked-destinations=(script)"})
    phone = served.phone()
    assert shortcuts_in((await phone.open("/")).body)
    assert not phone.tag
