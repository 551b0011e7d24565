"""The least that an aiohttp proxy can do, as a yardstick: `python FILE PORT ORIGIN_PORT`."""

import asyncio
import sys

import aiohttp
import uvloop
from aiohttp import web


async def main(port, origin_port):
    async with aiohttp.ClientSession(
        f"http://127.0.0.1:{origin_port}",
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as session:

        async def forward(request):
            async with session.get(request.raw_path, headers=request.headers) as reply:
                headers = reply.headers.copy()
                headers.popall("Transfer-Encoding", None)
                return web.Response(status=reply.status, headers=headers, body=await reply.read())

        loop = asyncio.get_running_loop()
        server = await loop.create_server(web.Server(forward, access_log=None), "127.0.0.1", port)
        await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main(*map(int, sys.argv[1:])))
