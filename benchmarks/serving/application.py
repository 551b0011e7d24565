"""The docs as an aiohttp application: `python FILE PORT ROOT [SETTING=VALUE]...`

Each page differs. With settings, the application has minpath's middleware.
"""

import secrets
import sys
from functools import cache
from pathlib import Path

import uvloop
from aiohttp import web

from minpath.proxy.middleware import setup


def main(port, root, *settings):
    read = cache(lambda path: Path(root + path).read_bytes())

    async def page(request):
        nonce = f"<head><!-- {secrets.token_hex(16)} -->".encode()
        body = read(request.path).replace(b"<head>", nonce, 1)
        return web.Response(body=body, content_type="text/html")

    app = web.Application()
    app.router.add_get("/{path:.*}", page)
    if settings:
        setup(app, **dict(setting.split("=", 1) for setting in settings))
    web.run_app(app, host="127.0.0.1", port=int(port), loop=uvloop.new_event_loop())


if __name__ == "__main__":
    main(*sys.argv[1:])
