"""Builds a real site with each of five frameworks, and walks it as a phone would.

    python -m benchmarks.frameworks FOLDER [SITE...] [--walks 2] [--moves 20]

One fixed walk checks the blocks and the console. Seeded random walks of taps, shortcuts, Back,
Forward, reloads and broken links check the trails, with the back/forward cache on and off. It exits
with 1 if any trail is wrong.

Needs Node.js 22 or later, nginx and Chromium. The builds stay in FOLDER, and are made only once.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.apps import WALK, take, walk
from tests.support.drivers import Chromium, launched_chromium
from tests.support.newspaper import LINKS, write_model
from tests.support.peers import eventually
from tests.support.programs import MINPATH, free_port, nginx, running
from tests.support.walks import GONE, random_walk, recorded_trails, watched_phone

SOURCES = Path(__file__).parent / "sites"
# True in a page once its router has started.
READY = {
    "docusaurus": "document.documentElement.dataset.hasHydrated == 'true'",
    "next": "Object.keys(document.querySelector('main')).length > 0",
    "nuxt": "window.useNuxtApp?.().isHydrating === false",
    "sveltekit": "!!document.getElementById('svelte-announcer')",
    "vitepress": "!!document.getElementById('app').__vue_app__",
}
MARKDOWN = {"docusaurus": "docs", "vitepress": "."}  # the folder for their pages
DELIVERIES = ("inline", "script")
JOURNAL_S = 1.5  # for the last lines to reach the disk
FILES = """types {{ text/html html; text/javascript js; text/css css; text/plain txt; }}
gzip on; server {{ listen 127.0.0.1:{port}; root {root}; error_page 404 /404.html;
  try_files $uri.html $uri/index.html $uri =404; }}"""


def build(name, folder):
    """The folder of the site's files. It has the pages and links of the tests' newspaper."""
    site = folder / name
    if not (site / "built").exists():
        shutil.copytree(SOURCES / name, site, dirs_exist_ok=True)
        broken = {page: [*links, GONE] for page, links in LINKS.items()}
        (site / "links.json").write_text(json.dumps(broken))
        for page, links in broken.items() if name in MARKDOWN else ():
            source = site / MARKDOWN[name] / f"{page[1:] or 'index'}.md"
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text("\n\n".join([f"# {page}", *(f"[{to}]({to})" for to in links)]))
        quiet = os.environ | {"NEXT_TELEMETRY_DISABLED": "1"}
        for command in ("install --no-package-lock --no-audit --no-fund", "run build"):
            subprocess.run(["npm", *command.split()], cwd=site, env=quiet, check=True)
        (site / "built").touch()
    return site / "out"


async def console_without_proxy(chromium, url, ready):
    phone = await Chromium.start(chromium)
    for action, page, _ in WALK:
        await take(phone, url, "open" if action == "shortcut" else action, page, ready)
    await phone.tab.close()
    return set(phone.problems)


@contextmanager
def proxy(origin, delivery):
    """Gives its URL and its data folder."""
    with TemporaryDirectory() as scratch:
        data, port = Path(scratch) / "data", free_port()
        model = write_model(Path(scratch) / "model.npz")
        command = [*MINPATH, "serve", "--origin", origin, "--model", model, "--delivery", delivery]
        command += ["--listen", port, "--admin-listen", free_port(), "--data-dir", data]
        with running(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            yield f"http://127.0.0.1:{port}", data


async def check_fixed_walk(chromium, url, data, ready, own_console):
    """Raises unless each page has its own block, and the journal holds exactly the walk."""

    def records(count):
        text = "".join(path.read_text() for path in data.glob("journal/*.jsonl"))
        return text.count("\n") >= count and list(map(json.loads, text.splitlines()))

    phone = await Chromium.start(chromium)
    await walk(phone, url, lambda count: eventually(lambda: records(count)), ready)
    await phone.tab.close()
    assert own_console.issuperset(phone.problems), phone.problems


async def is_walk_right(browser, url, data, ready, seed, moves):
    phone = await watched_phone(browser)
    made, walked = await random_walk(phone, url, LINKS, seed, moves, ready)
    cookies = await phone.tab.context.cookies()
    await phone.tab.close()
    await asyncio.sleep(JOURNAL_S)
    recorded = recorded_trails(data, cookies)
    if recorded != walked:
        print(f"Seed {seed}: {made}\n  walked {sorted(walked)}\n  recorded {sorted(recorded)}")
    return recorded == walked


async def check(browsers, name, origin, arguments):
    """Prints a row for each delivery, and gives the number of walks that came out wrong."""
    ready, wrong = READY[name], 0
    own_console = await console_without_proxy(browsers[0], origin, ready)
    for delivery in DELIVERIES:
        with proxy(origin, delivery) as (url, data):
            await check_fixed_walk(browsers[0], url, data, ready, own_console)
            right = [
                await is_walk_right(browser, url, data, ready, seed, arguments.moves)
                for seed, (browser, _) in enumerate(product(browsers, range(arguments.walks)))
            ]
        print(f"| {name} | {delivery} | {sum(right)} of {len(right)} |", flush=True)
        wrong += right.count(False)
    return wrong


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sites", nargs="*", default=list(READY), help=", ".join(READY))
    parser.add_argument("--walks", type=int, default=2, help="with the cache, and as many without")
    parser.add_argument("--moves", type=int, default=20, help="in each random walk")
    arguments = parser.parse_args()
    built = {name: build(name, arguments.folder.resolve()) for name in arguments.sites}
    print("| Site | Delivery | Random walks that match |\n| --- | --- | --- |")
    wrong = 0
    async with launched_chromium() as plain, launched_chromium(back_forward_cache=True) as caching:
        for name, files in built.items():
            port = free_port()
            with (
                TemporaryDirectory() as scratch,
                nginx(Path(scratch), FILES.format(port=port, root=files), port),
            ):
                wrong += await check((plain, caching), name, f"http://127.0.0.1:{port}", arguments)
    sys.exit(wrong > 0)


if __name__ == "__main__":
    asyncio.run(main())
