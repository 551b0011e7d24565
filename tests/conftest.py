import os
import sys

import pytest
import uvloop
from hypothesis import HealthCheck, settings

from minpath.proxy.visitors import redis_batcher
from tests.support.drivers import launched_chromium
from tests.support.programs import free_port, redis_server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="No servers, browsers or slow tests.")


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    """The quick tier skips a test when it starts a server or a program, so no list is kept."""

    def guard(event, arguments):
        starts = event in ("socket.bind", "subprocess.Popen", "tests.program")
        if starts and "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip("not in the quick tier")

    if session.config.getoption("quick"):
        sys.addaudithook(guard)
    return (yield)


def pytest_runtest_setup(item):
    if item.config.getoption("quick") and item.get_closest_marker("slow"):
        pytest.skip("not in the quick tier")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """Keep the developer's settings and data out of tests."""
    for name in [name for name in os.environ if name.startswith("MINPATH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def redis_url():
    port = free_port()
    with redis_server(port):
        yield f"redis://127.0.0.1:{port}"


@pytest.fixture
def patient(monkeypatch):
    """Pages wait for Redis however busy the test machine is."""
    monkeypatch.setattr(redis_batcher, "WAIT_S", 30)


@pytest.fixture(scope="session")
async def shared_chromium():
    async with launched_chromium() as browser:
        yield browser


@pytest.fixture
async def chromium(shared_chromium):
    """Each page has a context of its own, so tests share no cookie or cache."""
    yield shared_chromium
    for context in shared_chromium.contexts:
        await context.close()


def pytest_asyncio_loop_factories(config, item):
    return {"uvloop": uvloop.new_event_loop}
