import os

import pytest
from hypothesis import HealthCheck, settings
from playwright.async_api import async_playwright

from minpath.proxy.visitors import lane
from tests.support.programs import free_port, program, redis_server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
    monkeypatch.setattr(lane, "WAIT_S", 30)


@pytest.fixture
async def chromium():
    """A real browser that can reach loopback alone."""
    path = program("chromium")
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=[rules])
        yield browser
        await browser.close()
