"""The time from a tap on a shortcut to its page on a slow link, and what prefetching costs.

    python -m benchmarks.prefetch [--delay-ms 600] [--visits 5]

Chromium reaches the real proxy through a relay that holds back each request. A visitor reads the
front page for two seconds, and presses a shortcut for 100 ms.
"""

import argparse
import asyncio
import subprocess
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.support.browsers import PHONE_SCREEN
from tests.support.drivers import launched_chromium
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, LINKS, routes, write_model
from tests.support.peers import ScriptedOrigin
from tests.support.programs import MINPATH, free_port, running

READING_S, PRESS_MS = 2, 100
TAPS = {"a shortcut": 0, "none": None}


async def relay(port, delay_s, requests, reader, writer):
    async def copy(source, sink, upward):
        with suppress(ConnectionError):
            while chunk := await source.read(65536):
                if upward and chunk.startswith((b"GET ", b"POST ")):
                    requests["pages" if chunk.split()[1].decode() in LINKS else "ours"] += 1
                    await asyncio.sleep(delay_s)
                sink.write(chunk)
        sink.close()

    answers, onward = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(copy(reader, onward, True), copy(answers, writer, False))


async def visit(browser, url, shortcut):
    """Milliseconds from the end of the press until the next page is parsed."""
    async with await browser.new_page(**PHONE_SCREEN) as tab:
        await tab.add_init_script("addEventListener('click', () => sessionStorage.at = Date.now())")
        await tab.goto(url)
        await asyncio.sleep(READING_S)
        if shortcut is None:
            return None
        page = FRONT_PAGE_SHORTCUTS[shortcut]
        await tab.click(f'#minpath a[href="{page}"]', delay=PRESS_MS)
        await tab.wait_for_url(url + page)
        await asyncio.sleep(0.5)  # for the script's report
        return await tab.evaluate("""performance.timeOrigin - sessionStorage.at
            + performance.getEntriesByType('navigation')[0].domInteractive""")


async def measure(browser, origin, folder, flag, arguments):
    port, requests = free_port(), Counter()
    model = write_model(folder / "model.npz", kind="boosted")
    command = [*MINPATH, "serve", "--origin", origin.url, "--model", model, flag]
    command += ["--listen", port, "--admin-listen", free_port(), "--data-dir", folder / flag]
    slow = partial(relay, port, arguments.delay_ms / 1000, requests)
    with running(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        async with await asyncio.start_server(slow, "127.0.0.1", 0) as link:
            url = f"http://127.0.0.1:{link.sockets[0].getsockname()[1]}"
            for name, shortcut in TAPS.items():
                requests.clear()
                times = [await visit(browser, url, shortcut) for _ in range(arguments.visits)]
                waited = "" if shortcut is None else f"{median(times):.0f} ms"
                counts = [f"{requests[kind] / arguments.visits:.1f}" for kind in ("pages", "ours")]
                print("|", " | ".join([f"`{flag}`", name, waited, *counts]), "|", flush=True)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay-ms", type=int, default=600, help="for each request")
    parser.add_argument("--visits", type=int, default=5, help="for each row")
    arguments = parser.parse_args()
    origin = await ScriptedOrigin().start()
    origin.routes.update(routes())
    print("| Setting | Tap on | Tap to page | Requests for pages | To `/_minpath/` |")
    print("| --- " * 5 + "|")
    with TemporaryDirectory() as folder:
        async with launched_chromium() as browser:
            for flag in ("--no-prefetch", "--prefetch"):
                await measure(browser, origin, Path(folder), flag, arguments)
    origin.stop()


if __name__ == "__main__":
    asyncio.run(main())
