"""Real programs for tests, each on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

MINPATH = [sys.executable, "-m", "minpath.cli"]


def missing(what, install):
    """Skip for want of a program. CI must run everything, so there it is a failure."""
    message = f"{what} is missing: {install}"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    pytest.skip(message)


def program(name, package=None):
    sys.audit("tests.program")
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or missing(name, f"sudo apt-get install {package or name}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=60):
    """The first true value of `condition`. The limit only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


@contextmanager
def running(command, port, **popen):
    """A server process, from when it accepts connections."""
    process = subprocess.Popen([str(word) for word in command], **popen)
    try:
        wait_until(lambda: process.poll() is not None or listening(port))
        assert process.poll() is None, f"{command[0]} exited with {process.returncode}"
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def redis_server(port, *options):
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    return running([*command, *options], port, stdout=subprocess.DEVNULL)


def caddy(folder, sites, port):
    """With `sites` in its Caddyfile. It keeps all its files in `folder`."""
    (folder / "Caddyfile").write_text("{\nadmin off\nauto_https off\n}\n" + sites)
    home = os.environ | dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    return running([program("caddy"), "run"], port, cwd=folder, env=home)


def nginx(folder, directives, port, prefix=()):
    """One process, with `directives` in its http block. `prefix` is a command to run it under."""
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events { worker_connections 4096; }\n"
        "http { access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;\n"
        f"uwsgi_temp_path t; scgi_temp_path t;\n{directives}\n}}"
    )
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    return running([*prefix, *command], port)


def minpath(*arguments, **run):
    """Run a command to its end, as an operator would."""
    command = [*MINPATH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **run)
