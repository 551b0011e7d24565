"""Sending the origin's page with the block in it."""

import asyncio
from contextlib import suppress

from aiohttp import web

from minpath.proxy.editing.pages import WHOLE_BYTES, Edit, Editor, Stream
from minpath.proxy.forwarding.origin import Exchange
from minpath.proxy.forwarding.relay import relay
from minpath.proxy.forwarding.wire import Reply
from minpath.proxy.shortcuts.view import View

# A page that arrives within this goes out in one write, with a length. A head that the origin
# flushes early waits no longer than this.
GATHER_S = 0.02


async def send_edited(
    request: web.BaseRequest,
    reply: Reply,
    upstream: Exchange,
    view: View,
    edit: Edit,
    editor: Editor,
) -> None:
    opening = await _gather(upstream)
    result = editor.attempt(edit, opening, upstream.ended())
    if isinstance(result, bytes):
        view.mark(reply.status, reply.headers, edit)
        reply.headers["Content-Length"] = str(len(result))
        await reply.prepare(request)
        await reply.write_eof(result)
    elif result is None:
        view.mark(reply.status, reply.headers, edit)
        await reply.prepare(request)
        stream = Stream(edit)
        await _stream(reply, upstream, stream, opening)
        view.reason = stream.skip
    else:
        view.reason = result
        view.mark(reply.status, reply.headers)
        await relay(request, reply, upstream, opening)


async def _gather(upstream: Exchange) -> bytes:
    """The first bytes of the body, and all that follows them promptly."""
    content = upstream.content
    chunks = [await content.readany()]
    if not content.at_eof():
        with suppress(TimeoutError):
            async with asyncio.timeout(GATHER_S):
                while not content.at_eof() and content.total_bytes <= WHOLE_BYTES:
                    chunks.append(await content.readany())
    return b"".join(chunks)


async def _stream(reply: Reply, upstream: Exchange, stream: Stream, chunk: bytes) -> None:
    while True:
        for piece in stream.feed(chunk):
            await reply.write(piece)
            await asyncio.sleep(0)  # a few kilobytes may inflate for seconds; others go on
        if upstream.ended():
            break
        chunk = await upstream.content.readany()
    await reply.write_eof(stream.close())
