import pytest

from tests.support.browsers import PHONE_SCREEN, PROMPT_SCRIPT
from tests.support.screens import ROW, page_app

_WATCH = """violations = []; addEventListener('securitypolicyviolation', e => violations.push(1));
shifted = 0;
new PerformanceObserver(list => list.getEntries().forEach(entry => shifted += entry.value))
    .observe({type: 'layout-shift'})"""


@pytest.fixture
async def show(chromium, aiohttp_server):
    """Serve a page at every path, and open it on a phone. No script there may throw."""
    errors = []

    async def show(html, headers=(), size=(390, 720), **options):
        for context in chromium.contexts:
            await context.close()
        server = await aiohttp_server(page_app(html, headers))
        viewport = {"viewport": dict(zip(("width", "height"), size, strict=True))}
        tab = await chromium.new_page(**PHONE_SCREEN | viewport | options)
        tab.on("pageerror", errors.append)
        await tab.add_init_script(PROMPT_SCRIPT + _WATCH)
        await tab.goto(str(server.make_url("/")))
        if b"data-seen" in html and options.get("java_script_enabled", True):
            await tab.wait_for_function(f"() => {ROW}.getRootNode() != document")
        return tab

    yield show
    assert errors == []
