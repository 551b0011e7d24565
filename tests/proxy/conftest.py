import asyncio
import json
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from redis.asyncio import Redis

from minpath.proxy.config import Config
from minpath.proxy.handler import Proxy
from minpath.proxy.server.run import prepare
from minpath.proxy.server.worker import serving
from tests.support import newspaper
from tests.support.peers import ScriptedOrigin, eventually, metric


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    return newspaper.write_model(tmp_path_factory.mktemp("model") / "model.npz")


@pytest.fixture
async def origin():
    origin = await ScriptedOrigin().start()
    origin.routes.update(newspaper.routes())
    yield origin
    origin.stop()


@pytest.fixture
async def redis(redis_url, patient):
    async with Redis.from_url(redis_url, decode_responses=True) as client:
        yield client


@dataclass
class Served:
    port: int
    admin_port: int
    preview_port: int | None
    proxy: Proxy
    data_dir: Path

    def phone(self, headers=()):
        return newspaper.Phone(self.port, headers)

    async def metric(self, name, **labels):
        return await metric(self.admin_port, name, **labels)

    async def journal(self, lines):
        """The records in order of time, once there are that many. A slow Redis may hold one up."""

        def records():
            text = "".join(path.read_text() for path in self.data_dir.glob("journal/*"))
            parsed = map(json.loads, text.splitlines())
            return text.count("\n") >= lines and sorted(parsed, key=lambda record: record["time"])

        return await eventually(records)


@pytest.fixture
async def serve(origin, model_file, tmp_path):
    """Starts the real server in this process, before `origin` and with the newspaper's model."""
    async with AsyncExitStack() as stack:

        async def start(config=None, **settings):
            flags = {
                "origin": origin.url,
                "model": model_file,
                "listen": "127.0.0.1:0",
                "admin_listen": "127.0.0.1:0",
                "data_dir": tmp_path / "data",
            } | settings
            prepared = prepare(Config(flags, config))
            ports = [listener and listener.getsockname()[1] for listener in prepared.sockets]
            no_drain = asyncio.Event()
            no_drain.set()
            proxy = await stack.enter_async_context(serving(prepared, no_drain))
            return Served(*ports, proxy, flags["data_dir"])

        yield start


@pytest.fixture
async def served(serve):
    return await serve()
