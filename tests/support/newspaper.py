"""A small site whose shortcuts can be worked out by hand, and a phone to read it with.

Of every ten visitors to the front page, five go to the tennis scores, three to the weather and
two to the crossword. So `/` offers the scores (saving 0.5 x 2 links), the weather (0.3 x 2) and
tennis (0.5 x 1), in that order.
"""

import json
import re
import time
from html import unescape
from itertools import pairwise

from multidict import CIMultiDict

from minpath.models import fit
from minpath.models.offers.model_file import save_model
from minpath.models.offers.site_model import SiteModel
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.models.urls.pages import Site
from tests.support.browsers import PHONE
from tests.support.peers import ask, response

SCORES = ("/", "/sport", "/sport/tennis", "/sport/tennis/scores")
WEATHER = ("/", "/news", "/news/local", "/news/local/weather")
CROSSWORD = ("/", "/games", "/games/crossword")
TRAILS = ([SCORES] * 5 + [WEATHER] * 3 + [CROSSWORD] * 2) * 30
FRONT_PAGE_SHORTCUTS = ["/sport/tennis/scores", "/news/local/weather", "/sport/tennis"]

LINKS = {page: [] for trail in TRAILS for page in trail}
for _page, _next in dict.fromkeys(pair for trail in TRAILS for pair in pairwise(trail)):
    LINKS[_page].append(_next)

HTML = {"Content-Type": "text/html; charset=utf-8"}
BLOCK = re.compile(rb'<nav id="minpath".*?</nav>', re.DOTALL)
TAG = re.compile(rb'<script async="" src="[^"]*/minpath\.\w+\.js"[^>]*></script>')


def title(page):
    return page.rpartition("/")[2].title() or "Front page"


def html(page):
    links = "".join(f'<p><a href="{link}">{title(link)}</a>' for link in LINKS[page])
    return (
        '<!doctype html><html><head><meta charset="utf-8"><link rel="icon" href="data:,">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{title(page)}</title></head><body><h1>{title(page)}</h1>{links}"
        '<form method="post"><button>Send</button></form></body></html>'
    ).encode()


def page_reply(body, status="200 OK", headers=()):
    merged = CIMultiDict(HTML)
    merged.update(headers)
    return response(body, status, merged)


def routes():
    return {page: page_reply(html(page)) for page in LINKS}


def write_model(path, trails=TRAILS, hosts=("example.com",), kind="markov"):
    catalog = Catalog({page: Entry(page, title(page)) for page in LINKS}, LINKS, {})
    model = fit(trails, kind, gate=Gate(catalog))
    save_model(SiteModel(model, catalog, Site(hosts), time.time(), len(trails)), path)
    return path


def shortcuts_in(body):
    block = BLOCK.search(body)
    hrefs = re.findall(r'<a href="([^"]*)"', block[0].decode()) if block else []
    return [unescape(href) for href in hrefs]


class Phone:
    """Keeps its cookie and sends the last page as the Referer, as a browser does.

    It runs no script. Ours is moved out of each reply's body, into `tag`.
    """

    def __init__(self, port, headers=()):
        self.port = port
        self.headers = {**PHONE, **dict(headers)}
        self.cookie = self.tag = self.page = self._referer = None

    async def open(self, target, headers=(), *, referer="", **request):
        """Follow a link on the last page, or on `referer`. None is for a typed address."""
        self._referer = self.page if referer == "" else referer
        self.page = target
        return await self.reload(headers, **request)

    async def reload(self, headers=(), **request):
        sent = CIMultiDict({**self.headers, **dict(headers)})
        if self._referer:
            host = sent.get("Host", f"localhost:{self.port}")
            sent.setdefault("Referer", f"http://{host}{self._referer}")
        if self.cookie:
            sent["Cookie"] = "; ".join([*sent.getall("Cookie", []), self.cookie])
        reply = await ask(self.port, self.page, sent, **request)
        found = TAG.search(reply.body)
        self.tag, reply.body = found and found[0].decode(), TAG.sub(b"", reply.body, 1)
        return self._keeping_cookie(reply)

    async def report(self, event, page, referer="", headers=(), **more):
        """Tell the endpoint of a view, as the script does."""
        sent = CIMultiDict({**self.headers, "Content-Type": "application/json"})
        origin = f"http://{sent.get('Host', f'localhost:{self.port}')}"
        sent.update({"Origin": origin, **dict(headers)})
        if self.cookie:
            sent["Cookie"] = "; ".join([*sent.getall("Cookie", []), self.cookie])
        report = {"event": event, "page": page, "referer": referer and origin + referer, **more}
        reply = await ask(self.port, "/_minpath/view", sent, "POST", json.dumps(report).encode())
        return self._keeping_cookie(reply)

    async def shortcuts_after(self, *report, **more):
        return re.findall(r'"href":"([^"]*)"', (await self.report(*report, **more)).body.decode())

    def _keeping_cookie(self, reply):
        for line in reply.headers.getall("Set-Cookie", []):
            if line.startswith("minpath="):
                self.cookie = line.partition(";")[0]
        return reply

    async def shortcuts_on(self, target, headers=(), **options):
        return shortcuts_in((await self.open(target, headers, **options)).body)

    @property
    def key(self):
        return f"minpath:1:visitor:{self.cookie.partition('=')[2]}"
