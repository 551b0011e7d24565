"""A small real origin to crawl, and logs of people on it."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingUnixStreamServer
from typing import NamedTuple

from minpath.models.urls.pages import Site
from minpath.training.crawl.crawler import crawl
from minpath.training.crawl.interest import Interest
from minpath.training.crawl.settings import CrawlSettings
from tests.support.browsers import PHONE_AGENT


class Answer(NamedTuple):
    body: bytes = b""
    status: int = 200
    headers: dict = {}  # noqa: RUF012


def page(title, *links, head="", body="", lang="", headers=None):
    anchors = "".join(f'<a href="{link}">to {link}</a>' for link in links)
    html = f'<!doctype html><html lang="{lang}"><meta charset=utf-8><title>{title}</title>{head}'
    return Answer(f"{html}<body>{anchors}{body}".encode(), headers=headers or {})


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


def file(body, content_type="text/plain"):
    return Answer(
        body if isinstance(body, bytes) else body.encode(), 200, {"Content-Type": content_type}
    )


class Origin:
    """`pages` maps a target, or "*" for all others, to an Answer or a function of the request."""

    def __init__(self, pages):
        self.pages = pages
        self.requests = []
        self.url = ""

    @property
    def fetched(self):
        return [request.target for request in self.requests]


class Request(NamedTuple):
    target: str
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        origin = self.server.origin
        request = Request(self.requestline.split()[1], dict(self.headers))
        origin.requests.append(request)
        answer = origin.pages.get(request.target) or origin.pages.get("*") or Answer(status=404)
        body, status, headers = answer(request) if callable(answer) else answer
        self.send_response(status)
        usual = {"Content-Type": "text/html", "Content-Length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(pages, socket=None, tls=None):
    origin = Origin(pages)
    if socket:
        server = ThreadingUnixStreamServer(str(socket), _Handler)
        origin.url = f"unix:{socket}"
    else:
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        origin.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.origin = origin
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    try:
        yield origin
    finally:
        server.shutdown()
        server.server_close()


class Everything(Interest):
    def wants(self, page):
        return True


async def catalog_from(origin, views=None, hosts=(), guarded=(), **settings):
    """`hosts` is the site as a log gave it. Without `views`, people have viewed every URL."""
    settings = CrawlSettings(origin=origin.url, **settings)
    site = settings.as_site() if settings.site else Site(hosts)
    interest = Everything({}, set(guarded)) if views is None else Interest(views, set(guarded))
    return await crawl(settings, site, interest, lambda line: None)


async def crawled(pages, **options):
    """The catalog of a site, and every target that was asked for."""
    with serving(pages) as origin:
        return await catalog_from(origin, **options), origin.fetched


def offerable(catalog):
    return {name for name, entry in catalog.entries.items() if not entry.barred}


def write_log(path, trails):
    """A combined log in which each trail is another person's. A step may be (page, status)."""
    lines = []
    for person, trail in enumerate(trails):
        referer = "-"
        for number, step in enumerate(trail):
            target, status = (step, 200) if isinstance(step, str) else step
            time = datetime.fromtimestamp(1_700_000_000 + 1000 * person + 20 * number, UTC)
            lines.append(
                f"10.0.{person // 250}.{person % 250} - - [{time:%d/%b/%Y:%H:%M:%S +0000}] "
                f'"GET {target} HTTP/1.1" {status} 500 "{referer}" "{PHONE_AGENT}"\n'
            )
            referer = f"https://shop.example{target}"
    path.write_text("".join(lines))
    return path


def corridor(*ends):
    """A site where / leads to /a, /a to /b, and /b to each of `ends`."""
    return {"/": page("Home", "/a"), "/a": page("A", "/b"), "/b": page("B", *ends)}
