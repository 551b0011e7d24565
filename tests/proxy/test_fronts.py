"""The snippets in the docs on deployment, in front of the proxy."""

import asyncio
import re
import ssl
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import pytest
import trustme

from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, Phone, html, page_reply, shortcuts_in
from tests.support.peers import ask, chunk, eventually, head, response
from tests.support.programs import MINPATH, caddy, free_port, listening, nginx, program, running

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "manual/deploy.md").read_text() + (DOCS / "reference/deployment.md").read_text()
FORGED = {
    "X-Forwarded-Host": "evil.example",
    "X-Forwarded-For": "192.0.2.1",
    "Forwarded": "host=evil",
}


def snippet(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def front(language, folder, port, proxy_port, origin_port):
    """The manual's nginx or Caddy, with the certificate in `folder`."""
    text = snippet(language).replace(":8080", f":{proxy_port}").replace(":8000", f":{origin_port}")
    if language == "nginx":
        text = text.replace("listen 443", f"listen 127.0.0.1:{port}")
        return nginx(folder, text.replace("/etc/ssl", str(folder)), port)
    pem = folder / "example.com.pem"
    site = f"localhost:{port} {{\nbind 127.0.0.1\ntls {pem} {pem}"
    return caddy(folder, text.replace("example.com {", site), port)


@pytest.fixture
async def served(serve, origin):
    return await serve(site=origin.url)


@pytest.fixture
def tls(tmp_path):
    """A client's context, for the certificate that this writes to the folder."""
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    pem = authority.issue_cert("localhost").private_key_and_cert_chain_pem
    for name in ("example.com.pem", "example.com.key"):
        pem.write_to_path(tmp_path / name)
    return context


async def check_terminator(origin, port, tls):
    origin.routes["/old"] = response(status="302 Found", headers={"Location": f"{origin.url}/new"})
    site = f"https://localhost:{port}"
    async with aiohttp.ClientSession(site, headers=PHONE | FORGED) as phone:
        async with phone.get("/", ssl=tls) as page:
            assert shortcuts_in(await page.read()) == FRONT_PAGE_SHORTCUTS
            assert page.cookies["minpath"]["secure"]
        async with phone.get("/old", ssl=tls, allow_redirects=False) as moved:
            assert moved.headers["Location"] == f"{site}/new"
    seen = origin.seen[-1].headers
    assert (seen["X-Forwarded-Proto"], seen["X-Forwarded-For"]) == ("https", "127.0.0.1, 127.0.0.1")
    assert "evil" not in str(seen)


@pytest.mark.parametrize("language", ["nginx", "caddyfile"])
async def test_a_front_passes_on_the_visitor_and_nothing_forged(
    origin, served, tls, tmp_path, language
):
    with front(language, tmp_path, port := free_port(), served.port, origin.port):
        await check_terminator(origin, port, tls)


class Load:
    """Phones that view the home page, and that place numbered orders."""

    def __init__(self, session):
        self.session = session
        self.results = []  # of each request, in the order of their starts
        self._orders = count()

    async def keep_asking(self, method):
        while True:
            place, result = len(self.results), f"{method} failed"
            self.results.append(None)
            order = f"order {next(self._orders)}" if method == "POST" else None
            with suppress(aiohttp.ClientError):
                async with self.session.request(method, "/", data=order) as reply:
                    if reply.status == 200:
                        result = "block" if shortcuts_in(await reply.read()) else "plain"
            self.results[place] = result
            await asyncio.sleep(0.005)

    async def next_results(self):
        start = len(self.results)
        await eventually(lambda: self.results[start + 60 :] and all(self.results[: start + 60]))
        return set(self.results[start : start + 60])

    async def until_blocks(self):
        start = len(self.results)
        await eventually(lambda: "block" in self.results[start:])


@pytest.mark.parametrize("language", ["nginx", "caddyfile"])
async def test_the_site_stays_up_through_a_restart_and_a_kill(
    origin, model_file, tls, tmp_path, language
):
    last_event = asyncio.Event()

    async def events(request, peer):
        peer.write(
            head("HTTP/1.1 200 OK", {"Transfer-Encoding": "chunked"}) + chunk(b"data: 1\n\n")
        )
        await last_event.wait()

    async def slow_payment(request, peer):
        await peer.reader.read()

    origin.routes |= {"/events": events, "/pay": slow_payment}
    # Caddy before 2.11.2 loses the body of the request that finds minpath gone.
    excused = {"POST failed"} if language == "caddyfile" else set()
    port, proxy_port = free_port(), free_port()
    command = [*MINPATH, "serve", "--origin", origin.url, "--site", origin.url]
    command += ["--model", model_file, "--listen", proxy_port, "--admin-listen", free_port()]
    connector = aiohttp.TCPConnector(ssl=tls)
    with front(language, tmp_path, port, proxy_port, origin.port), ExitStack() as stack:
        async with aiohttp.ClientSession(
            f"https://localhost:{port}", headers=PHONE, connector=connector
        ) as session:
            load = Load(session)
            tasks = [asyncio.create_task(load.keep_asking(m)) for m in ("GET", "GET", "POST")]

            async def start():
                process = await asyncio.to_thread(stack.enter_context, running(command, proxy_port))
                await load.until_blocks()
                return process

            proxy = await start()
            async with session.get("/events"):
                proxy.terminate()
                await eventually(lambda: not listening(proxy_port))
                await load.next_results()  # an open connection serves one more
                assert await load.next_results() - excused == {"plain"}
                assert proxy.poll() is None  # the stream keeps it draining
                last_event.set()
            await asyncio.to_thread(proxy.wait)

            proxy = await start()
            payment = asyncio.create_task(session.post("/pay", data="once"))
            await eventually(lambda: origin.requests_for("/pay"))
            assert "GET failed" not in load.results
            proxy.kill()
            await asyncio.to_thread(proxy.wait)
            killed = len(load.results)
            assert (await payment).status == 502
            assert await load.next_results() - excused == {"plain"}
            await start()
            for task in tasks:
                task.cancel()
    assert "GET failed" not in load.results[killed:]
    assert len(origin.requests_for("/pay")) == 1
    orders = Counter(request.body for request in origin.seen if request.body)
    assert set(orders.values()) == {1}


@pytest.mark.parametrize("language", ["nginx", "caddyfile"])
async def test_a_post_that_finds_minpath_down_does_not_take_the_origin_out(
    origin, tls, tmp_path, language
):
    with front(language, tmp_path, port := free_port(), free_port(), origin.port):
        async with aiohttp.ClientSession(f"https://localhost:{port}") as session:
            await session.post("/", data="Caddy before 2.11.2 loses this one", ssl=tls)
            assert (await session.post("/", data="order", ssl=tls)).status == 200


async def test_a_bare_proxy_pass_is_not_taken_for_a_local_trial(serve, tmp_path):
    unnamed, port = await serve(), free_port()
    location = (
        f"location / {{ proxy_pass http://127.0.0.1:{unnamed.port}; proxy_http_version 1.0; }}"
    )
    with nginx(tmp_path, f"server {{ listen 127.0.0.1:{port}; {location} }}", port):
        reply = await Phone(port).open("/")
    assert (reply.body, reply.headers.get("Set-Cookie")) == (html("/"), None)


async def test_varnish_caches_for_desktops_and_never_for_phones(origin, served):
    lasting = {"Cache-Control": "public, max-age=600"}
    origin.routes["/"] = page_reply(html("/"), headers=lasting)
    origin.routes["/a.css"] = response(b"a{}", headers=lasting)
    port = free_port()
    with TemporaryDirectory() as folder:
        backend = f'vcl 4.1;\nbackend minpath {{ .host = "127.0.0.1"; .port = "{served.port}"; }}\n'
        (vcl := Path(folder, "default.vcl")).write_text(backend + snippet("vcl"))
        options = ("-F", "-j", "none", "-T", "none", "-n", folder, "-s", "malloc,8m", "-f", vcl)
        with running([program("varnishd", "varnish"), "-a", f"127.0.0.1:{port}", *options], port):
            for _ in range(2):
                desktop = await ask(port, "/", DESKTOP)
                assert (desktop.body, desktop.headers.get("Set-Cookie")) == (html("/"), None)
            assert len(origin.requests_for("/")) == 1

            first, second = Phone(port), Phone(port)
            await first.open(FRONT_PAGE_SHORTCUTS[0])
            assert await first.shortcuts_on("/") != FRONT_PAGE_SHORTCUTS
            assert await second.shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
            assert len({first.cookie, second.cookie, None}) == 3
            for phone in (first, second):
                await phone.open("/a.css", {"Accept": "text/css"})
            assert len(origin.requests_for("/a.css")) == 1
