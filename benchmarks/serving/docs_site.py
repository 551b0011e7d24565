"""Debian's python3.11-doc as the origin, and a model of simulated walks along its links."""

import random
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from lxml.html import fromstring

from benchmarks.serving.rig import HELPERS, nginx
from tests.support.browsers import PHONE_AGENT
from tests.support.programs import MINPATH

ROOT = Path("/usr/share/doc/python3.11/html")
HOME, SMALL = "/index.html", "/library/bisect.html"
LARGEST_BYTES = 200_000  # of a page that is visited


@contextmanager
def origin(folder, directives=""):
    with nginx(folder, HELPERS, f"sendfile on; root {ROOT}; {directives}") as server:
        yield server


def read(page):
    return (ROOT / page[1:]).read_bytes()


@cache
def size(page):
    path = ROOT / page[1:]
    return path.stat().st_size if path.is_file() else 0


@cache
def pages():
    every = sorted(f"/{path.relative_to(ROOT)}" for path in ROOT.rglob("*.html"))
    return [page for page in every if size(page) < LARGEST_BYTES]


@cache
def links(page):
    """In the order in which the page's visitors favour them."""
    anchors = fromstring(read(page)).iterfind(".//a[@href]")
    hrefs = {anchor.get("href").partition("#")[0] for anchor in anchors}
    targets = (urlsplit(urljoin(page, href)) for href in hrefs)
    found = sorted({target.path for target in targets if not target.netloc} & {*pages()} - {page})
    random.Random(page).shuffle(found)
    return found


def walks(count, rng):
    """Of 2 to 8 views. Half begin at the home page, and half anywhere, as from a search engine.

    A page's nth link is taken in proportion to 1 / n².
    """
    for _ in range(count):
        walk, views = [HOME if rng.random() < 0.5 else rng.choice(pages())], rng.randint(2, 8)
        for _ in range(10 * views):
            choices = links(walk[-1])
            if len(walk) == views or not choices:
                break
            (link,) = rng.choices(choices, cum_weights=_odds(len(choices)))
            if link not in walk:
                walk.append(link)
        yield walk


@cache
def _odds(links):
    return list(accumulate(1 / rank**2 for rank in range(1, links + 1)))


def write_log(path, count=10_000):
    with path.open("w") as log:
        for number, walk in enumerate(walks(count, random.Random(0))):
            time, referer = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number), "-"
            for step, page in enumerate(walk):
                stamp = f"{time + timedelta(seconds=9 * step):%d/%b/%Y:%H:%M:%S +0000}"
                log.write(
                    f'2001:db8:{number:x}::1 - - [{stamp}] "GET {page} HTTP/1.1" 200 9000 '
                    f'"{referer}" "{PHONE_AGENT}"\n'
                )
                referer = f"http://docs.example{page}"


def model(folder, path=None, minpath=MINPATH):
    """The default model, trained now unless `path` holds one from an earlier run."""
    log, path = folder / "simulated.log", path or folder / "model.npz"
    if not path.exists():
        write_log(log)
        with origin(folder) as site:
            options = ("--origin", f"http://127.0.0.1:{site.port}", "--output", path)
            subprocess.run([*minpath, "train", log, *options], check=True, capture_output=True)
    return path
