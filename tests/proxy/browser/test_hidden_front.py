"""With no `site`, a front server may make a visitor's first request look like a local trial's."""

import pytest

from tests.support.browsers import PHONE_SCREEN
from tests.support.peers import ask


@pytest.mark.parametrize(("host", "blocks"), [("news.example", 0), ("localhost", 1)])
async def test_a_block_stays_only_if_the_browser_is_on_loopback(served, chromium, host, blocks):
    async def front(route):
        """It adds no header and asks for loopback. Without a Referer, nothing gives it away."""
        headers = {"User-Agent": route.request.headers["user-agent"], "Accept": "text/html"}
        reply = await ask(served.port, route.request.url.partition(host)[2], headers)
        await route.fulfill(body=reply.body, content_type=reply.headers["Content-Type"])

    tab = await chromium.new_page(**PHONE_SCREEN)
    await tab.route("**/*", front)
    assert 'id="minpath"' in await (await tab.goto(f"https://{host}/")).text()
    assert await tab.locator("#minpath").count() == blocks
