"""The operator's last word, as phones meet it."""

import re

import pytest

from minpath.models.offers.selection import select
from minpath.models.site.catalog import Catalog, Entry
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.credit.trails import credited_trails
from minpath.training.logs.read import read_logs
from minpath.training.settings import TrainingSettings
from minpath.training.survey import survey_with_catalog
from tests.support.admin import answer, problems
from tests.support.browsers import PHONE
from tests.support.crawling import write_log
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, LINKS, html, page_reply, shortcuts_in
from tests.support.peers import ask, eventually, response
from tests.support.programs import free_port

SCORES, WEATHER, TENNIS = FRONT_PAGE_SHORTCUTS
LOG_IN = '<form><input type="password" name="password"></form>'


def page(title, body="", head=""):
    markup = f"<!doctype html><head><title>{title}</title>{head}</head><body>{body}</body>"
    return page_reply(markup.encode())


@pytest.fixture
def origin(origin):
    origin.routes |= {"/xmas": page("Christmas | Front page"), "/members": page("Ours", LOG_IN)}
    return origin


async def comes_to_offer(served, target, wanted):
    async def does():
        return await served.phone().shortcuts_on(target) == wanted

    await eventually(does)


async def test_each_choice_takes_effect_when_the_file_is_saved(serve, tmp_path):
    config = tmp_path / "minpath.toml"
    config.write_text("")
    served = await serve(config)
    config.write_text(
        'never_offer = ["/news/local/w"]\nno_block = ["/sport$"]\n'
        f'[labels]\n"{SCORES}" = "Who <b>won"\n[pins]\n"/$" = ["/xmas"]\n'
    )
    await comes_to_offer(served, "/", ["/xmas", SCORES, TENNIS])
    body = (await served.phone().open("/")).body
    assert b"Who &lt;b&gt;won" in body
    assert b">Christmas<" in body
    phone = served.phone()
    assert await phone.shortcuts_on("/sport") == []
    assert phone.cookie  # it is still tracked
    assert await served.metric("minpath_skips_total", reason="no_block") == 1
    config.write_text("")
    await comes_to_offer(served, "/", FRONT_PAGE_SHORTCUTS)


async def test_a_pin_needs_no_model_and_keeps_off_private_pages(origin, serve):
    private = ["/members", "/checkout/", "/login"]
    origin.routes |= {"/checkout/": page("Your order"), "/login": page("Hello")}
    served = await serve(model=None, pins={"/": ["/xmas"]})
    for target in private:
        assert await served.phone().shortcuts_on(target) == []
    await comes_to_offer(served, "/sport", ["/xmas"])  # so those before it have had their turn
    for target in (*private, "/xmas"):
        assert await served.phone().shortcuts_on(target) == []
    assert len(origin.requests_for("/checkout/")) == 2  # the phones' own


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("/missing", "it answered 404"),
        ("/members", "it asks strangers to log in"),
        ("/draft", "it is marked noindex"),
        ("/away", "it redirects to another site"),
        ("/logout", "it looks like an action"),
        ("/xmas", "robots.txt disallows it"),
        ("/games", "it matches a never_offer pattern"),
    ],
)
async def test_a_pin_that_fails_a_stranger_is_named_and_not_shown(origin, serve, target, cause):
    origin.routes["/draft"] = page("Draft", head='<meta name="robots" content="noindex">')
    origin.routes["/away"] = response(b"", "302 Found", {"Location": "http://other.invalid/"})
    origin.routes["/robots.txt"] = response(b"User-agent: *\nDisallow: /xm")
    served = await serve(pins={"/": [target]}, never_offer=["/games"])
    assert await served.phone().shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
    assert await eventually(lambda: problems(served)) == [
        f"The pin {target} is not shown: {cause}."
    ]
    assert await served.phone().shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
    assert not origin.requests_for("/logout") + origin.requests_for("/xmas")


async def test_a_page_that_robots_txt_disallows_is_not_fetched_for_a_pin(origin, serve):
    origin.routes["/robots.txt"] = response(b"User-agent: *\nDisallow: /news")
    served = await serve(model=None, pins={"/": ["/xmas"]})
    await served.phone().open("/news")
    await comes_to_offer(served, "/sport", ["/xmas"])
    assert await served.phone().shortcuts_on("/news") == []
    assert (await answer(served, "/why", page="/news"))["explanation"] == "Robots.txt disallows it."
    assert len(origin.requests_for("/news")) == 2  # the phones' own


async def test_a_pin_that_only_the_origin_gave_goes_as_soon_as_site_is_set(serve):
    served = await serve(model=None, pins={"/": ["/xmas"]})
    await comes_to_offer(served, "/", ["/xmas"])
    service = served.proxy.service
    named = service.rules.settings.model_copy(update={"site": (f"http://127.0.0.1:{free_port()}",)})
    service.live.rules = Rules(named, None)
    assert select(None, ["/"], 3, service.policy).offers == []


async def test_a_site_in_a_folder_with_the_script_and_pins(origin, serve):
    pins = {"/sport": ["/xmas", "/sport/golf"]}
    origin.routes["/sport/golf"] = page("Golf")
    served = await serve(site=f"{origin.url}/sport/", delivery="script", pins=pins)
    phone = served.phone()
    await phone.open("/sport")
    assert 'src="/sport/_minpath/' in phone.tag
    headers = PHONE | {"Content-Type": "application/json", "Sec-Fetch-Site": "same-origin"}

    async def pinned():
        body = b'{"event": "view", "page": "/sport"}'
        reply = await ask(served.port, "/sport/_minpath/view", headers, "POST", body)
        return b"/sport/golf" in reply.body and reply

    reply = await eventually(pinned)
    assert re.findall(r'"href":"([^"]*)"', reply.body.decode()) == ["/sport/golf", SCORES]
    assert "; Path=/sport;" in reply.headers["Set-Cookie"]
    assert await problems(served) == [
        "The pin /xmas is not shown: it lies outside the path in the site setting."
    ]


async def test_a_pin_follows_its_page_as_it_goes_and_moves(origin, serve):
    served = await serve(pins={"/": ["/xmas"]}, shortcuts=1)
    await comes_to_offer(served, "/", ["/xmas"])
    origin.routes["/yule"] = origin.routes.pop("/xmas")
    await served.phone().open("/xmas")
    await comes_to_offer(served, "/", [SCORES])
    origin.routes["/xmas"] = response(b"", "301 Moved", {"Location": "/yule"})
    served.proxy.service.live.reload_soon()
    await comes_to_offer(served, "/", ["/yule"])


def test_taps_on_a_pin_in_an_access_log_teach_nothing(tmp_path):
    log = write_log(tmp_path / "access.log", [["/", "/sport", SCORES]] * 30)
    catalog = Catalog({name: Entry(name) for name in LINKS}, LINKS, {})

    def learned(**pins):
        settings = TrainingSettings(**pins)
        visits = survey_with_catalog(read_logs([log], settings), catalog, settings).traffic.visits
        return {trail.pages for trail in credited_trails(visits, catalog)}

    assert learned() == {("/", "/sport", TENNIS, SCORES)}
    assert learned(pins={"/sport$": [SCORES]}) == {("/", "/sport")}


async def test_taps_on_a_pin_teach_nothing_even_after_it_is_taken_away(serve):
    served = await serve(pins={"/$": ["/games/crossword"]})
    await comes_to_offer(served, "/", ["/games/crossword", SCORES, WEATHER])
    for goal in ("/games/crossword", SCORES):
        phone = served.phone()
        await phone.open("/")
        await phone.open(goal)

    async def written():
        return any(record["page"] == SCORES for record in await served.journal(1))

    await eventually(written)
    visits = read_logs([served.data_dir / "journal"], TrainingSettings()).traffic().visits
    trails = credited_trails(visits, served.proxy.service.rules.model.catalog)
    assert [trail.pages for trail in trails if len(trail.pages) > 1] == [
        ("/", "/sport", TENNIS, SCORES)
    ]


async def test_a_pin_stays_off_what_only_an_editor_can_open(origin, serve):
    async def private(request, peer):
        is_editor = "editor=1" in request.headers.get("Cookie", "")
        refused = response(status="404 Not Found", headers={"Connection": "close"})
        shown = page_reply(html("/sport"), headers={"Connection": "close"})
        peer.write(shown if is_editor else refused)

    drafts = ("/sport/private", "/?p=7&preview=true")
    origin.routes.update(dict.fromkeys(drafts, private) | {"/sport/new": page("New")})
    served = await serve(pins={"/*": ["/games"]})

    async def pins_on(target):
        return "/games" in shortcuts_in((await ask(served.port, target, editor)).body)

    editor = PHONE | {"Cookie": "editor=1"}
    for _ in range(2):
        assert [target for target in drafts if await pins_on(target)] == []
        await eventually(lambda: pins_on("/sport/new"))
