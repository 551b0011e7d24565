"""Debian's python3.11-doc as the origin, and a model of simulated walks along its links."""

import random
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import lxml.html

from benchmarks.serving.rig import HELPERS, nginx
from tests.support.browsers import PHONE_AGENT
from tests.support.programs import MINPATH

ROOT = Path("/usr/share/doc/python3.11/html")
LARGE, SMALL, ASSET = "/library/random.html", "/library/bisect.html", "/_static/pygments.css"


@contextmanager
def origin(folder, directives=""):
    with nginx(folder, HELPERS, f"sendfile on; root {ROOT}; {directives}") as server:
        yield server


@cache
def links(page):
    hrefs = lxml.html.parse(ROOT / page[1:]).xpath("//a/@href")
    targets = (urlsplit(urljoin(page, href)) for href in hrefs)
    paths = {target.path for target in targets if not target.netloc} - {page}
    return sorted(path for path in paths if path.endswith(".html") and (ROOT / path[1:]).is_file())


def walks(count, rng):
    """Visitors on each page favour a few of its links, as people do."""
    for _ in range(count):
        walk = [rng.choice(["/index.html", "/library/index.html", LARGE, SMALL])]
        for _ in range(rng.randint(2, 6)):
            choices = [link for link in links(walk[-1]) if link not in walk]
            random.Random(walk[-1]).shuffle(choices)
            if choices:
                walk += rng.choices(choices, [1 / rank**2 for rank in range(1, len(choices) + 1)])
        yield walk


def write_log(path, count=3000):
    with path.open("w") as log:
        for number, walk in enumerate(walks(count, random.Random(0))):
            time, referer = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number), "-"
            for step, page in enumerate(walk):
                stamp = f"{time + timedelta(seconds=9 * step):%d/%b/%Y:%H:%M:%S +0000}"
                log.write(
                    f'2001:db8::{number:x} - - [{stamp}] "GET {page} HTTP/1.1" 200 9000 '
                    f'"{referer}" "{PHONE_AGENT}"\n'
                )
                referer = f"http://docs.example{page}"


def train(folder, origin_port):
    log, model = folder / "simulated.log", folder / "model.npz"
    write_log(log)
    options = ("--origin", f"http://127.0.0.1:{origin_port}", "--output", model)
    subprocess.run([*MINPATH, "train", log, *options], check=True, capture_output=True)
    return model
