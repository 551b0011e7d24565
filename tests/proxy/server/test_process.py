"""`minpath serve` as an operator runs it."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from minpath.training.libraries import TRAINING_LIBRARIES
from tests.support import newspaper
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, Phone
from tests.support.peers import ask, asking, eventually, metric, response
from tests.support.programs import MINPATH, free_port, listening, minpath, running


@pytest.fixture(params=[1, 2], ids=["one worker", "two workers"])
def workers(request):
    return ["--workers", 2, "--redis", request.getfixturevalue("redis_url")] * (request.param - 1)


@pytest.fixture
def start(origin, model_file):
    @contextmanager
    def started(*options):
        port, admin = free_port(), free_port()
        addresses = ("--listen", f"127.0.0.1:{port}", "--admin-listen", f"127.0.0.1:{admin}")
        command = [*MINPATH, "serve", "--origin", origin.url, "--model", model_file, *addresses]
        with running([*command, *options], port) as process:
            yield process, port, admin

    return started


def children(process):
    """Its workers, and not the processes that it runs aside."""
    command = ["pgrep", "-P", str(process.pid), "-f", "minpath.cli"]
    listed = subprocess.run(command, capture_output=True, text=True)
    return set(map(int, listed.stdout.split()))


async def all_offer(port, expected):
    blocks = await asyncio.gather(*(Phone(port).shortcuts_on("/") for _ in range(30)))
    return all(block == expected for block in blocks)


async def each_worker_offers(process, port, expected):
    """The kernel may give every connection to one worker, so each of two is paused in turn."""
    answers = [await all_offer(port, expected)]
    for pid in children(process):
        os.kill(pid, signal.SIGSTOP)
        try:
            answers.append(await all_offer(port, expected))
        finally:
            os.kill(pid, signal.SIGCONT)
    return all(answers)


async def test_sigterm_lets_an_upload_finish(origin, start, workers):
    async def echo(request, peer):
        peer.write(response(await peer.body()))

    origin.routes["/up"] = echo
    with start(*workers) as (process, port, _):
        async with asking(port, "/up", {"Content-Length": 8}, "POST", b"half") as visitor:
            await eventually(lambda: origin.seen)
            process.terminate()
            await eventually(lambda: not listening(port))
            visitor.write(b"more")
            reply = await visitor.reply()
        assert (reply.body, reply.headers["Connection"]) == (b"halfmore", "close")
        assert await asyncio.to_thread(process.wait) == 0


async def test_sigterm_waits_for_a_slow_visitors_last_bytes(origin, model_file, tmp_path):
    """The page is written at once, but a little of it does not fit into the socket."""
    path, admin = tmp_path / "proxy.sock", free_port()
    with socket.socket(socket.AF_UNIX) as visitor:
        page = bytes(visitor.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) + 40_000)
        origin.routes["/"] = response(page)
        options = ("--listen", f"unix:{path}", "--admin-listen", admin, "--model", model_file)
        with running([*MINPATH, "serve", "--origin", origin.url, *options], admin) as process:
            visitor.connect(str(path))
            visitor.sendall(b"GET / HTTP/1.0\r\n\r\n")
            await eventually(lambda: origin.seen)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(process.wait, 2)
            assert (await asyncio.to_thread(visitor.makefile("rb").read)).endswith(page)


async def test_the_drain_has_an_end(origin, start):
    origin.routes["/poll"] = lambda request, peer: peer.reader.read()
    with start("--drain-seconds", 0.3) as (process, port, _):
        async with asking(port, "/poll"):
            await eventually(lambda: origin.seen)
            process.terminate()
            assert await asyncio.to_thread(process.wait) == 0


async def test_settings_and_model_change_under_load(start, workers, tmp_path):
    config, template = tmp_path / "minpath.toml", tmp_path / "block.html"
    config.write_text("shortcuts = 3")
    model = newspaper.write_model(tmp_path / "model.npz")
    statuses = set()

    async def load(port):
        while True:
            statuses.add((await Phone(port).open("/")).status)

    with start(*workers, "--config", config, "--model", model) as (process, port, admin):
        visitors = asyncio.create_task(load(port))
        await eventually(lambda: len(children(process)) == (2 if workers else 0))
        offered = partial(each_worker_offers, process, port)
        assert await offered(FRONT_PAGE_SHORTCUTS)
        before = children(process)

        template.write_text('<nav id="minpath"><a href="{{ links[0].href }}">Go</a></nav>')
        config.write_text(f'exclude = ["/sport/tennis/"]\ntemplate = "{template}"')
        await eventually(lambda: offered(["/news/local/weather"]))

        template.write_text('<nav id="minpath"><a href="{{ links[-1].href }}">Go</a></nav>')
        process.send_signal(signal.SIGHUP)
        await eventually(lambda: offered(["/news/local"]))

        newspaper.write_model(model, [newspaper.CROSSWORD] * 100)
        await eventually(lambda: offered(["/games/crossword"]))

        config.write_text("shortcuts = 99")
        model.write_bytes(b"damaged")
        await eventually(lambda: refused(admin))
        assert await offered(["/games/crossword"])
        assert children(process) == before
        assert not visitors.done()
        visitors.cancel()
    assert statuses == {200}


async def refused(admin):
    return await metric(admin, "minpath_refused_files") == 2


async def test_a_killed_worker_is_replaced_and_its_counts_stay(start, redis_url):
    with start("--workers", 2, "--redis", redis_url) as (process, port, admin):
        await eventually(lambda: len(children(process)) == 2)
        assert await all_offer(port, FRONT_PAGE_SHORTCUTS)

        async def blocks_added(count):
            return await metric(admin, "minpath_blocks_added_total") == count

        await eventually(lambda: blocks_added(30))
        killed = children(process)
        for pid in killed:
            os.kill(pid, signal.SIGKILL)
        await eventually(lambda: len(children(process) - killed) == 2)
        assert await all_offer(port, FRONT_PAGE_SHORTCUTS)
        await eventually(lambda: blocks_added(60))


async def test_workers_share_a_unix_socket(origin, model_file, workers, tmp_path):
    path, admin = tmp_path / "proxy.sock", free_port()
    options = ("--listen", f"unix:{path}", "--admin-listen", admin, "--model", model_file)
    with running([*MINPATH, "serve", "--origin", origin.url, *options, *workers], admin):
        reader, writer = await asyncio.open_unix_connection(path)
        writer.write(b"GET / HTTP/1.0\r\nX-Forwarded-Proto: https\r\n\r\n")
        assert (await reader.read()).endswith(newspaper.html("/"))
        assert (await ask(admin, "/healthz")).status == 200
    assert origin.seen[0].headers["X-Forwarded-Proto"] == "https"


def test_a_worker_imports_no_training_library():
    code = "import sys, minpath.cli.serve, minpath.proxy.server.supervisor; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"aiohttp", *TRAINING_LIBRARIES}.intersection(modules) == {"aiohttp"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--workers", 2], "Several workers need Redis"),
        (["--model", __file__], Path(__file__).name),
        (["--shortcuts", "many"], "--shortcuts 'many'"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--access-log", "/dev/null/log"], "--access-log"),
        (["--data-dir", "/dev/null/data"], "--data-dir"),
        (["--listen", "unix:/dev/null/socket"], "Cannot listen"),
        (["--origin-ca", __file__], "origin_ca"),
    ],
)
def test_bad_input_is_one_line(options, cause):
    result = minpath("serve", "--origin", "http://127.0.0.1:9", "--listen", "127.0.0.1:0", *options)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in line


def test_the_proxy_will_not_forward_to_its_own_admin_port():
    port = free_port()
    options = ("--listen", "127.0.0.1:0", "--admin-listen", port)
    assert "own ports" in minpath("serve", "--origin", f"http://localhost:{port}", *options).stderr


async def test_check_tries_everything(origin, model_file, redis_url):
    options = ("--origin", origin.url, "--model", model_file, "--redis", redis_url)
    good = await asyncio.to_thread(minpath, "check", *options)
    assert (good.returncode, good.stdout.count("ok  ")) == (0, 7)
    assert "note  site   The site is not named" in good.stdout
    assert "set site to its public URL" in good.stdout

    nowhere = f"127.0.0.1:{free_port()}"
    options = (
        "--origin",
        f"http://{nowhere}",
        "--model",
        __file__,
        "--redis",
        f"redis://:pw@{nowhere}",
    )
    bad = minpath("check", *options)
    assert (bad.returncode, bad.stderr) == (1, "minpath: The check failed: origin, redis, model.\n")
    assert ":pw" not in bad.stdout


async def test_check_notes_a_site_or_a_log_that_training_could_not_reach(origin, tmp_path):
    async def check(site, log):
        options = ("--origin", origin.url, "--site", site, "--logs", log)
        run = await asyncio.to_thread(minpath, "check", *options)
        assert run.returncode == 0
        return run.stdout

    down, log = f"http://localhost:{free_port()}", tmp_path / "access.log"
    printed = await check(down, log)
    assert f"note  site   Training must reach {down}, and just now it gave no answer" in printed
    assert f"note  logs   Missing, empty or out of this user's reach: {log}" in printed
    log.write_text("a line")
    assert "\nnote" not in await check(origin.url, log)
