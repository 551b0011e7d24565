"""The snippets in the docs on deployment, in front of the proxy."""

import re
import ssl
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import pytest
import trustme

from tests.support.browsers import DESKTOP, PHONE
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, Phone, html, page_reply, shortcuts_in
from tests.support.peers import ask, response
from tests.support.programs import caddy, free_port, nginx, program, running

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "manual/deploy.md").read_text() + (DOCS / "reference/deployment.md").read_text()
FORGED = {
    "X-Forwarded-Host": "evil.example",
    "X-Forwarded-For": "192.0.2.1",
    "Forwarded": "host=evil",
}


def snippet(language, served):
    text = re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]
    return text.replace("127.0.0.1:8080", f"127.0.0.1:{served.port}")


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


async def test_nginx(origin, served, tls, tmp_path):
    port = free_port()
    config = snippet("nginx", served).replace("listen 443", f"listen 127.0.0.1:{port}")
    with nginx(tmp_path, config.replace("/etc/ssl", str(tmp_path)), port):
        await check_terminator(origin, port, tls)


async def test_a_bare_proxy_pass_is_not_taken_for_a_local_trial(serve, tmp_path):
    unnamed, port = await serve(), free_port()
    location = (
        f"location / {{ proxy_pass http://127.0.0.1:{unnamed.port}; proxy_http_version 1.0; }}"
    )
    with nginx(tmp_path, f"server {{ listen 127.0.0.1:{port}; {location} }}", port):
        reply = await Phone(port).open("/")
    assert (reply.body, reply.headers.get("Set-Cookie")) == (html("/"), None)


async def test_caddy(origin, served, tls, tmp_path):
    port, pem = free_port(), tmp_path / "example.com.pem"
    site = snippet("caddyfile", served).replace(
        "example.com {", f"localhost:{port} {{\nbind 127.0.0.1\ntls {pem} {pem}"
    )
    with caddy(tmp_path, site, port):
        await check_terminator(origin, port, tls)


async def test_varnish_caches_for_desktops_and_never_for_phones(origin, served):
    lasting = {"Cache-Control": "public, max-age=600"}
    origin.routes["/"] = page_reply(html("/"), headers=lasting)
    origin.routes["/a.css"] = response(b"a{}", headers=lasting)
    port = free_port()
    with TemporaryDirectory() as folder:
        backend = f'vcl 4.1;\nbackend minpath {{ .host = "127.0.0.1"; .port = "{served.port}"; }}\n'
        (vcl := Path(folder, "default.vcl")).write_text(backend + snippet("vcl", served))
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
