"""On a site with a router, the trails are the walk that was made."""

import json
from urllib.parse import urlsplit

import pytest

from tests.support.apps import block_becomes
from tests.support.browsers import PHONE
from tests.support.drivers import launched_chromium
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, LINKS, page_reply
from tests.support.peers import ask, eventually
from tests.support.walks import GONE, random_walk, recorded_trails, reported, watched_phone

SCORES, TENNIS = "/sport/tennis/scores", "/sport/tennis"
NEW, SECRET, OLD = "/sport/new", "/sport/secret", "/sport/old"  # the crawl has read none of them
PAGES = {**LINKS, NEW: [], SECRET: [], OLD: []}
# It draws each page well after the address has changed. `drawn` says when all that is over.
SHELL = """<!doctype html><meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,"><body><main></main><script>
const pages = PAGES;
function draw() {
  const page = location.pathname, main = document.querySelector('main');
  main.innerHTML = `<h1>${pages[page] ? page : window.lost ?? 'Page not found'}</h1>`
    + [...pages[page] ?? ['/'], '/gone'].map(to => `<p><a href="${to}">${to}</a>`).join('')
    + (page == '/sport/secret' ? window.field : '');
  if (page == '/sport/old') setTimeout(() => go('/sport/tennis', 'replace'), 120);
  else window.drawn = true;
}
function go(to, how = 'push') {
  history[how + 'State'](null, '', to);
  onpopstate();
}
onpopstate = () => { window.drawn = false; setTimeout(draw, 120) };
document.querySelector('main').onclick = event => {
  event.preventDefault();
  go(event.target.pathname);
};
draw();
</script>""".replace("PAGES", json.dumps(PAGES)).encode()


class Visit:
    def __init__(self, phone, served):
        self.phone, self.served, self.url = phone, served, f"http://127.0.0.1:{served.port}"

    async def open(self, page):
        await self.phone.open(self.url + page)
        await self.settled()

    async def do(self, *scripts):
        """Each changes the page, as a tap or a button of the browser would."""
        for script in scripts:
            await self.phone.evaluate(f"window.drawn = false; setTimeout(() => {script})")
            await self.settled()

    async def settled(self):
        await eventually(lambda: self.phone.evaluate("window.drawn"))
        await reported(self.phone)

    async def trails_become(self, *trails):
        cookies, found = await self.phone.tab.context.cookies(), []

        def are_so():
            found[:] = recorded_trails(self.served.data_dir, cookies)
            return {*found} == {*trails}

        await self.served.journal(1)
        try:
            await eventually(are_so, 10)
        except TimeoutError:
            pytest.fail(f"{sorted(found)} are not {sorted(trails)}")


@pytest.fixture(params=["inline", "script"])
def start(request, origin, serve, chromium):
    async def start(browser=chromium):
        kept_nowhere = {"Cache-Control": "no-store"} if browser is chromium else {}
        for page in [*PAGES, "/sport?tab=2"]:
            origin.routes[page] = page_reply(SHELL, headers=kept_nowhere)
        origin.routes[GONE] = page_reply(SHELL, "404 Not Found")
        return Visit(await watched_phone(browser), await serve(delivery=request.param))

    return start


def tap(page):
    return f"(minpath.shadowRoot ?? minpath).querySelector('[href=\"{page}\"]').click()"


async def test_a_random_walk(start):
    visit = await start()
    _, walked = await random_walk(visit.phone, visit.url, LINKS, seed=3, moves=12)
    await visit.trails_become(*walked)


async def test_a_visit_that_starts_on_a_broken_link(start):
    visit = await start()
    await visit.open(GONE)
    await visit.do("go('/')")
    await block_becomes(visit.phone, FRONT_PAGE_SHORTCUTS)
    await visit.do("go('/sport')")
    await visit.trails_become(("/", "/sport"))


async def test_back_that_fetches_the_page_again(start):
    visit = await start()
    await visit.phone.tab.goto(visit.url, referer="http://search.example/")
    await visit.settled()
    await visit.do("go('/sport')", tap(SCORES), "history.go(-2)", "go('/games')")
    await visit.trails_become(("/", "/sport", SCORES), ("/", "/games"))


async def test_a_query_that_a_tab_has_changed_names_no_other_page(start):
    visit = await start()
    await visit.open("/")
    await visit.do("go('/sport')", "go('?tab=1', 'replace')", "go('?tab=2', 'replace')")
    await visit.do(tap(SCORES), "history.back()", "location.reload()", f"go('{TENNIS}')")
    await visit.do("history.back()")
    await visit.trails_become(("/", "/sport", SCORES), ("/", "/sport", TENNIS))


async def test_a_page_that_is_not_found_or_redirects_is_no_step(start):
    visit = await start()
    await visit.open("/")
    await visit.do("go('/sport/nothing')")
    await visit.do("{ lost = 'Seite nicht gefunden'; go('/sport/nichts') }")
    await block_becomes(visit.phone, [])
    await visit.do("go('/sport')", f"go('{OLD}')")
    await visit.trails_become(("/", "/sport", TENNIS))
    assert await visit.served.metric("minpath_views_total") == 5  # each once, although corrected


async def test_a_page_that_loads_another_in_its_place_is_no_step(origin, start):
    visit = await start()
    leave = b"addEventListener('move', () => location.replace('/sport/tennis'))"
    origin.routes["/news"] = page_reply(SHELL.replace(b"\ndraw();", b"draw();" + leave))
    await visit.open("/")
    await visit.do("location = '/news'", "dispatchEvent(new Event('move'))")
    await visit.trails_become(("/", TENNIS))


async def test_a_secret_field_that_is_drawn_late_bars_the_block_on_its_own_page(start):
    visit = await start()
    await visit.open("/")
    for kind in ("type=password", "autocomplete=cc-number", "name=cardNumber", "name=q"):
        await visit.do(f"{{ field = '<input {kind}>'; go('{SECRET}') }}")
        assert await visit.phone.evaluate("!!window.minpath") == (kind == "name=q")
        await visit.do(f"go('{NEW}')")
        await visit.phone.tab.wait_for_selector("#minpath a")


async def test_after_back_the_links_stay_as_they_were(start):
    async with launched_chromium(back_forward_cache=True) as browser:
        visit = await start(browser)
        await visit.open("/")
        await visit.phone.evaluate(f"window.kept = minpath; setTimeout(() => {tap(SCORES)})")
        await visit.served.journal(2)
        await eventually(lambda: visit.phone.evaluate("!window.kept && window.drawn"))
        await visit.do("history.back()")
        back = (await visit.served.journal(3))[2]
        assert (back["event"], back["offered"]) == ("back", FRONT_PAGE_SHORTCUTS)
        assert await visit.phone.evaluate("minpath == kept")


async def test_with_no_site_a_block_that_came_through_a_front_is_removed(serve, chromium):
    served = await serve()
    phone = await watched_phone(chromium)

    async def front(route):
        reply = await ask(served.port, urlsplit(route.request.url).path, PHONE)
        await route.fulfill(body=reply.body, content_type=reply.headers["Content-Type"])

    await phone.tab.route("**/*", front)
    assert b'id="minpath"' in await (await phone.open("http://shop.example/")).body()
    await block_becomes(phone, [])


async def test_a_host_that_adds_a_slash_splits_no_walk(origin, start):
    visit = await start()
    origin.routes["/sport"] = page_reply(b"", "301 Moved", {"Location": "/sport/"})
    origin.routes["/sport/"] = page_reply(SHELL.replace(b'"/sport":', b'"/sport/":'))
    await visit.open("/")
    await visit.do("go('/sport')", "location.reload()", f"go('{TENNIS}')")
    await visit.trails_become(("/", "/sport/", TENNIS))
