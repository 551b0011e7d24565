"""What the running proxy offers when the model is wrong about what strangers get."""

import asyncio
import json
from urllib.parse import quote

import pytest
from aiohttp import web

from minpath.models.offers.model_file import load_model, save_model
from minpath.models.site import objections
from minpath.models.site.catalog import NO_DOOR
from minpath.proxy.checks import table
from minpath.proxy.middleware import SERVICE, setup
from minpath.training.logs.read import read_logs
from minpath.training.settings import TrainingSettings
from minpath.training.survey import survey
from minpath.training.train import build
from tests.support.admin import problems
from tests.support.crawling import Answer, corridor, file, page, redirect, serving, write_log
from tests.support.newspaper import Phone
from tests.support.peers import ask, eventually
from tests.support.programs import free_port, nginx

TRAILS = [["/", "/a", "/b", "/staff/", "/plans"], ["/", "/a", "/b", "/end"]] * 30
FRONT_DOOR = """server {{ listen 127.0.0.1:{port}; proxy_set_header Host $http_host;
  location / {{ proxy_pass http://127.0.0.1:{proxy}; }}
  location /staff/ {{ allow 127.0.0.2; deny all; proxy_pass http://127.0.0.1:{proxy}; }} }}"""


@pytest.fixture
def site():
    staff = {"/staff/": page("Rota", "/plans"), "/plans": page("Plans")}
    with serving(corridor("/staff/", "/end") | staff | {"/end": page("End")}) as origin:
        yield origin


@pytest.fixture
def train(site, tmp_path):
    def run(**options):
        settings = TrainingSettings(origin=site.url, **options)
        log = write_log(tmp_path / "access.log", TRAILS)
        save_model(
            build(survey(read_logs([log], settings), settings, print), settings, print),
            tmp_path / "model.npz",
        )
        return tmp_path / "model.npz"

    return lambda **options: asyncio.to_thread(run, **options)


async def offers_until(served, wanted):
    """All that new phones are offered on the home page, up to the view that satisfies `wanted`."""
    seen = set()

    async def look():
        offered = await served.phone().shortcuts_on("/")
        seen.update(offered)
        return wanted(offered)

    await eventually(look)
    return seen


@pytest.mark.parametrize("trained_with_site", [True, False])
async def test_a_page_that_nginx_guards_is_never_offered(
    site, train, serve, tmp_path, trained_with_site
):
    port = free_port()
    public = f"http://127.0.0.1:{port}"
    if trained_with_site:
        with nginx(tmp_path, FRONT_DOOR.format(port=port, proxy=site.url.split(":")[2]), port):
            model = await train(site=f"{public},shop.example")
    else:
        model = await train()
        assert load_model(model).gate.allows("/", "/staff/")
    served = await serve(origin=site.url, model=model, site=public)
    assert "/staff/" not in await served.phone().shortcuts_on("/")  # while the door is shut
    with nginx(tmp_path, FRONT_DOOR.format(port=port, proxy=served.port), port):
        seen = await offers_until(served, lambda offered: "/end" in offered)
        await eventually(lambda: not served.proxy.service.checker.table.unconfirmed)
        assert (await ask(served.port, "/staff/")).status == 200  # as when nginx lets staff in
        seen.update(await served.phone().shortcuts_on("/"))
    assert seen.isdisjoint({"/staff/", "/plans"})  # nor what only the staff page links to


async def test_a_guarded_pages_link_text_is_no_label_behind_the_front_door(site, train, serve):
    site.pages["/staff/"] = page("Rota", body='<a href="/end">Closing in May</a>' * 2)
    site.pages["/end"] = page("")
    model = await train()
    assert load_model(model).catalog.entries["/end"].label == "Closing in May · B"
    served = await serve(origin=site.url, model=model, site=site.url)
    await offers_until(served, lambda offered: "/end" in offered)
    assert b"Closing in May" not in (await served.phone().open("/")).body


async def test_a_check_takes_up_a_new_title(site, train, serve, monkeypatch):
    monkeypatch.setattr(table, "RECHECK_S", 0)
    site.pages["/"] = page("Town", "/a")
    served = await serve(origin=site.url, model=await train())
    assert b">End<" in (await served.phone().open("/")).body
    site.pages["/end"] = page("Finish | Town")

    async def renamed():
        return b">Finish<" in (await served.phone().open("/")).body

    await eventually(renamed)


async def test_a_redirect_to_another_page_of_the_same_title_is_no_move(site, train, serve):
    site.pages["/plans"] = site.pages["/end"]
    served = await serve(origin=site.url, model=await train())
    site.pages["/end"] = redirect("/plans", 301)
    await ask(served.port, "/end")
    checks = served.proxy.service.checker.table.checks
    await eventually(lambda: checks["/end"].objection == objections.REPLACED)
    assert "/end" not in await served.phone().shortcuts_on("/")


async def test_the_middleware_asks_through_the_front_door(site, train, aiohttp_server):
    """Its application gives everyone /staff/. The front door does not, and has a page to pin."""

    async def application(request):
        return web.Response(body=page("Any").body, content_type="text/html")

    model = await train()
    site.pages |= {"/staff/": Answer(status=403), "/news": page("News")}
    app = web.Application()
    app.router.add_get("/{path:.*}", application)
    setup(app, model=model, site=site.url, pins={"/$": ["/news"]})
    port, seen = (await aiohttp_server(app)).port, set()

    async def settled():
        seen.update(await Phone(port).shortcuts_on("/"))
        return {"/end", "/news"} <= seen and "/staff/" in app[SERVICE].checker.table.withdrawn

    await eventually(settled)
    assert seen.isdisjoint({"/staff/", "/plans"})


async def test_an_operator_may_say_that_the_front_door_guards_nothing(site, train, serve):
    named = {"site": f"http://127.0.0.1:{free_port()},shop.example", "crawl_origin": True}
    served = await serve(origin=site.url, model=await train(**named), **named)
    assert "/end" in await served.phone().shortcuts_on("/")


async def test_a_model_from_a_rollback_offers_no_page_that_has_gone_since(site, train, serve):
    path = await train()
    model = load_model(path)
    model.catalog.door = NO_DOOR
    save_model(model, path)
    del site.pages["/staff/"]
    served = await serve(origin=site.url, model=path)
    seen = await offers_until(served, lambda _: not served.proxy.service.checker.table.unconfirmed)
    seen.update(await served.phone().shortcuts_on("/"))
    assert seen & {"/end", "/staff/"} == {"/end"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (page("End", body="<form><input type=password></form>"), objections.LOG_IN),
        (page("End", head="<meta name=robots content=noindex>"), objections.WITHDRAWN),
        (file("%PDF", "application/pdf"), "not an HTML page"),
        (Answer(status=404), "It answered 404"),
        (redirect("/b", 301), objections.WITHDRAWN),
    ],
)
async def test_a_page_is_withdrawn_by_the_crawls_own_verdict(
    site, train, serve, monkeypatch, answer, cause
):
    monkeypatch.setattr(table, "RECHECK_S", 0)
    served = await serve(origin=site.url, model=await train())
    assert "/end" in await served.phone().shortcuts_on("/")
    site.pages["/end"] = answer
    await offers_until(served, lambda offered: "/end" not in offered)
    why = json.loads((await ask(served.admin_port, f"/why?page={quote(' localhost/end ')}")).body)
    assert (why["page"], why["block"]) == ("/end", False)
    assert cause.lower() in why["explanation"].lower()
    assert load_model(await train()).gate.why_barred("/end")


async def test_a_renamed_page_and_one_with_the_sites_log_in_box_stay(
    site, train, serve, monkeypatch
):
    monkeypatch.setattr(table, "RECHECK_S", 0)
    served = await serve(origin=site.url, model=await train())
    box = "<form><input name=user><input type=password name=pass></form>"
    site.pages |= {"/end": redirect("/finish", 301), "/finish": page("End", body=box)}
    site.pages["/"] = page("Home", "/a", body=box)

    def checked_twice(_):
        return site.fetched.count("/finish") > 1

    await offers_until(served, checked_twice)
    assert "/end" in await served.phone().shortcuts_on("/")


@pytest.mark.parametrize(
    ("asked", "settings", "words"),
    [
        ("/b", {}, "/plans (it is marked noindex: remove that mark"),
        ("/b", {"exclude": "/x,/b$"}, "the exclude pattern /b$"),
        ("/", {"mode": "observe"}, "With the mode on, this page would get them."),
        ("/missing", {}, "It answered 404."),
        ("/checkout?step=2", {}, "a checkout"),
    ],
)
async def test_why_names_the_cause(site, train, serve, asked, settings, words):
    site.pages["/plans"] = page("Plans", head="<meta name=robots content=noindex>")
    served = await serve(origin=site.url, model=await train(), **settings)
    why = json.loads((await ask(served.admin_port, f"/why?page={quote(asked)}")).body)
    assert not why["block"]
    assert words in why["explanation"]


async def test_an_action_in_an_old_model_is_neither_offered_nor_fetched(
    site, train, serve, monkeypatch
):
    monkeypatch.setattr(table, "RECHECK_S", 0)
    path, action = await train(), "/cart?add=1&id=8"
    model = load_model(path)
    model.catalog.entries["/end"] = model.catalog.entries["/end"]._replace(href=action)
    with monkeypatch.context() as patch:
        patch.setattr("minpath.models.offers.model_file.VERSION", 1)
        save_model(model, path)
    served = await serve(origin=site.url, model=path)
    assert action not in await offers_until(served, lambda _: site.fetched.count("/plans") > 2)
    assert action not in site.fetched


async def test_site_is_set_wrongly_and_then_put_right_while_running(site, train, serve, tmp_path):
    config = tmp_path / "minpath.toml"
    config.write_text("")
    served = await serve(config, origin=site.url, model=await train())
    assert "/end" in await served.phone().shortcuts_on("/")

    async def told():
        return any("no longer gives strangers the home" in one for one in await problems(served))

    with serving({}) as another_site:
        config.write_text(f'site = "{another_site.url}"')
        await eventually(told)
    assert await served.phone().shortcuts_on("/") == []
    config.write_text(f'site = "{site.url}"')
    await offers_until(served, lambda offered: "/end" in offered)
    assert not await told()
