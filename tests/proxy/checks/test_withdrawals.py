import pytest

from minpath.proxy.checks import table
from tests.support.browsers import DESKTOP
from tests.support.newspaper import html, page_reply
from tests.support.peers import ask, eventually, response

SCORES = "/sport/tennis/scores"


def offering(served, expected):
    async def condition():
        return (SCORES in await served.phone().shortcuts_on("/")) == expected

    return eventually(condition)


def checks(origin):
    return [r for r in origin.requests_for(SCORES) if "minpath-bot" in r.headers["User-Agent"]]


@pytest.mark.parametrize("status", ["404 No", "410 Gone", "401 Who", "403 No", "302 Log in"])
async def test_a_page_that_is_gone_is_no_longer_offered(origin, served, status):
    origin.routes[SCORES] = response(status=status, headers={"Location": f"/login?next={SCORES}"})
    await ask(served.port, SCORES, DESKTOP)
    shortcuts = await served.phone().shortcuts_on("/")
    assert shortcuts == ["/news/local/weather", "/sport/tennis", "/news/local"]


async def test_it_is_offered_again_when_it_is_back(origin, served, monkeypatch):
    monkeypatch.setattr(table, "RECHECK_FAILED_S", 0)
    origin.routes[SCORES] = response(status="404 No")
    await ask(served.port, SCORES, DESKTOP)
    await eventually(lambda: checks(origin))
    await offering(served, False)
    origin.routes[SCORES] = page_reply(html(SCORES))
    await offering(served, True)


async def test_one_visitors_refusal_takes_nothing_from_others(origin, served):
    async def bans_one(request, peer):
        status = "403 Banned" if "Cookie" in request.headers else "200 OK"
        peer.write(page_reply(html(SCORES), status, {"Connection": "close"}))

    origin.routes[SCORES] = bans_one
    for _ in range(5):
        await ask(served.port, SCORES, DESKTOP | {"Cookie": "user=banned"})
        assert SCORES in await served.phone().shortcuts_on("/")
    assert len(await eventually(lambda: checks(origin))) == 1


async def test_a_move_to_https_is_no_refusal(origin, served):
    origin.routes[SCORES] = response(
        status="301 Up", headers={"Location": f"https://example.com{SCORES}"}
    )
    await ask(served.port, SCORES, DESKTOP)
    assert SCORES in await served.phone().shortcuts_on("/")


async def test_an_offered_page_is_checked_even_if_nobody_trips_over_it(origin, served, monkeypatch):
    monkeypatch.setattr(table, "RECHECK_S", 0)
    origin.routes[SCORES] = response(status="401 Who")
    await offering(served, False)
    assert "Cookie" not in checks(origin)[0].headers


async def test_other_workers_hear_of_it(origin, serve, redis_url, redis):
    one, other = await serve(redis=redis_url), await serve(redis=redis_url)
    origin.routes[SCORES] = response(status="410 Gone")
    await ask(one.port, SCORES, DESKTOP)
    await offering(other, False)
