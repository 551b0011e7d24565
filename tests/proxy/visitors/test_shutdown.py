import asyncio
import json
import signal

from aiohttp import web
from redis import Redis

from minpath.proxy.middleware import setup
from tests.support.newspaper import Phone, html
from tests.support.programs import free_port, redis_server


async def test_views_that_wait_for_a_slow_redis_are_recorded_before_the_end(
    aiohttp_server, model_file, tmp_path
):
    async def page(request):
        return web.Response(body=html("/sport"), content_type="text/html")

    port, app = free_port(), web.Application()
    app.router.add_get("/sport", page)
    setup(app, model=model_file, redis=f"redis://127.0.0.1:{port}", data_dir=tmp_path)
    with redis_server(port) as redis:
        server = await aiohttp_server(app)
        phone = Phone(server.port)
        phone.cookie = f"minpath={'a' * 22}"
        redis.send_signal(signal.SIGSTOP)
        asyncio.get_running_loop().call_later(0.8, redis.send_signal, signal.SIGCONT)
        await phone.open("/sport")
        await phone.reload()
        await server.close()
        entries = Redis(port=port).lrange(phone.key, 0, -1)
    lines = "".join(path.read_text() for path in tmp_path.glob("journal/*")).splitlines()
    assert [json.loads(line)["event"] for line in lines] == ["view", "refresh"]
    assert [entry.split()[1] for entry in entries] == [b"view", b"refresh"]
