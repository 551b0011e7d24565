"""Where the crawl connects, what it says, and how fast it goes."""

import asyncio
import ssl

import pytest
import trustme

from minpath.models.errors import MinPathError
from minpath.training.crawl import client
from minpath.training.http.clients import Device, device_of, is_bot
from tests.support.crawling import (
    Answer,
    catalog_from,
    crawled,
    file,
    offerable,
    page,
    redirect,
    serving,
)

SITE = {"/": page("Home", "/a"), "/a": page("A")}


@pytest.fixture
def waits(monkeypatch):
    """The crawl's pauses, noted and not taken."""
    taken, sleep = [], asyncio.sleep

    async def note(seconds):
        taken.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(client.asyncio, "sleep", note)
    monkeypatch.setattr(client, "monotonic", lambda: 0.0)
    return taken


async def test_the_crawl_is_a_phone_that_admits_to_being_a_bot_and_keeps_no_cookie():
    with serving(SITE | {"/": page("Home", "/a", headers={"Set-Cookie": "id=1"})}) as origin:
        origin.url = origin.url.replace("127.0.0.1", "localhost")  # jars ignore bare addresses
        await catalog_from(origin)
    headers = origin.requests[-1].headers
    assert device_of(headers["User-Agent"]) is Device.PHONE
    assert is_bot(headers["User-Agent"])
    assert "Cookie" not in headers


async def test_a_host_from_a_log_is_named_to_the_origin_and_never_connected_to():
    with serving(SITE) as origin, serving(SITE) as named_in_log:
        host = named_in_log.url.removeprefix("http://")
        await catalog_from(origin, hosts=(host,))
    assert {request.headers["Host"] for request in origin.requests} == {host}
    assert named_in_log.fetched == []


async def test_origin_host_replaces_the_sites_host():
    with serving(SITE) as origin:
        await catalog_from(origin, hosts=("shop.example",), origin_host="app.internal")
    assert {request.headers["Host"] for request in origin.requests} == {"app.internal"}


async def test_a_public_site_that_the_operator_set_is_the_only_way_in():
    with serving(SITE) as origin, serving({"/": page("Home", "/a", "/b")}) as front_door:
        front_door.pages["/a"] = Answer(status=401)
        front_door.pages["/b"] = redirect(f"{origin.url}/b")
        catalog = await catalog_from(origin, site=front_door.url)
    assert offerable(catalog) == {"/"}
    assert origin.fetched == []


async def test_another_server_is_not_reached_by_link_redirect_or_sitemap():
    with serving(SITE) as other:
        site = {
            "/robots.txt": file(f"Sitemap: {other.url}/sitemap.xml"),
            "/": page("Home", f"{other.url}/a", "/b"),
            "/b": redirect(f"{other.url}/b"),
        }
        _, fetched = await crawled(site)
    assert other.fetched == []
    assert fetched == ["/robots.txt", "/", "/sitemap.xml", "/b"]


@pytest.mark.parametrize("hosts", [(), ("shop.example",)])
async def test_an_origin_behind_a_tls_terminator_is_told_the_address_that_it_insists_on(hosts):
    pages = {
        "/robots.txt": file("User-agent: *\nDisallow: /b"),
        "/": page("Home", "https://www.shop.example/a", "/b"),
    }

    def insist(request):
        said = request.headers["X-Forwarded-Proto"], request.headers["Host"]
        if said != ("https", "www.shop.example"):
            return redirect(f"https://www.shop.example{request.target}", 301)
        return pages.get(request.target, page("Any"))

    catalog, _ = await crawled({"*": insist}, hosts=hosts)
    assert offerable(catalog) == {"/", "/a"}


async def test_links_may_spell_the_origins_address_or_the_home_pages_canonical_host():
    head = '<link rel="canonical" href="https://shop.example/">'
    with serving({"*": page("Any")}) as origin:
        origin.pages["/"] = page("Home", f"{origin.url}/a", "https://shop.example/b", head=head)
        catalog = await catalog_from(origin)
    assert [entry.href for entry in catalog.entries.values()] == ["/", "/a", "/b"]


async def test_an_origin_on_a_unix_socket_is_crawled_without_a_pause(tmp_path, waits):
    with serving(SITE, socket=tmp_path / "s") as origin:
        assert offerable(await catalog_from(origin)) == {"/", "/a"}
    assert waits == []


async def test_an_https_origin_needs_a_trusted_certificate(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(SITE, tls=tls) as origin:
        with pytest.raises(MinPathError, match="certificate is not trusted; see origin_ca"):
            await catalog_from(origin)
        catalog = await catalog_from(origin, hosts=("a.example",), origin_ca=tmp_path / "ca.pem")
    assert offerable(catalog) == {"/", "/a"}


@pytest.mark.parametrize(
    ("delay", "rate", "pause"), [("0.5", None, 0.5), ("3600", None, 2), ("3600", 10, 0.1)]
)
async def test_crawl_delay_is_kept_within_reason_unless_a_rate_is_set(waits, delay, rate, pause):
    robots = file(f"User-agent: *\nCrawl-delay: {delay}")
    await crawled(SITE | {"/robots.txt": robots}, crawl_rate=rate)
    assert waits == [pause] * 3  # before /, /sitemap.xml and /a


async def test_a_rate_limiter_is_waited_for_and_slows_the_rest(waits):
    answers = iter([Answer(status=429, headers={"Retry-After": "7"}), page("A", "/b")])
    catalog, _ = await crawled(SITE | {"/a": lambda request: next(answers)})
    assert "/a" in offerable(catalog)
    assert waits == [7, 0.05]


async def test_a_page_that_asks_for_a_very_long_wait_is_passed_over(waits):
    closed = Answer(status=503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})
    catalog, _ = await crawled(SITE | {"/a": closed})
    assert catalog.entries["/a"].barred == "it answered 503"
    assert waits == []
