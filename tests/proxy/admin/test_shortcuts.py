"""The list of every block."""

import asyncio
import json
import re
from dataclasses import replace

from minpath.models.offers.model_file import load_model, save_model
from minpath.proxy.upkeep.destinations import Offered, most_tapped
from tests.support import newspaper
from tests.support.admin import answer, listed, problems
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS
from tests.support.peers import ask, eventually
from tests.support.programs import minpath

SCORES, WEATHER, TENNIS = FRONT_PAGE_SHORTCUTS
HOSTILE = '<img src=x onerror=alert(1)>"'


def column(row, name):
    return [shortcut[name] for shortcut in row["shortcuts"]]


async def test_the_list_is_what_phones_would_get_and_suggest_gives_the_same(serve, model_file):
    choices = {"never_offer": TENNIS + "$", "labels": json.dumps({SCORES: "Who won"})}
    observing, live = await serve(mode="observe", **choices), await serve(**choices)
    pages = await listed(observing)
    flags = [word for name in choices for word in (f"--{name}".replace("_", "-"), choices[name])]
    run = await asyncio.to_thread(minpath, "suggest", model_file, "--json", *flags)
    assert json.loads(run.stdout)["pages"] == list(pages.values())
    assert column(pages["/"], "label")[0] == "Who won"
    for page in newspaper.LINKS:
        expected = column(pages[page], "href") if page in pages else []
        assert await live.phone().shortcuts_on(page) == expected

    assert list(await listed(observing, q="who WON")) == ["/", "/sport"]
    assert await listed(observing, q="%") == {}
    first = await answer(observing, "/shortcuts.json", limit=1)
    second = json.loads((await ask(observing.admin_port, f"/shortcuts.json{first['next']}")).body)
    assert [row["page"] for row in first["pages"] + second["pages"]] == list(pages)[:2]
    for query in ("limit=1001", "offset=-1", "limit=x"):
        assert (await ask(observing.admin_port, f"/shortcuts?{query}")).status == 400
    for path in ("/shortcuts", "/shortcuts.json"):
        assert (await ask(observing.admin_port, path, {}, "POST", b"")).status == 405


async def test_counts_cover_every_proxy_of_a_folder_and_outlast_them(serve, redis_url, patient):
    one, other = await serve(redis=redis_url), await serve(redis=redis_url)
    for goal in (WEATHER, WEATHER, "/news", "/news", "/news"):
        phone = one.phone()
        await phone.open("/news" if goal == "/news" else "/")
        phone.port = other.port
        await phone.open(goal)
    await one.journal(10)
    pages = await listed(await serve(), lambda pages: pages["/"]["views"] == 2)
    assert list(pages)[:2] == ["/news", "/"]  # the busiest first
    assert (column(pages["/"], "shown"), column(pages["/"], "taken")) == ([2, 2, 2], [0, 2, 0])


async def test_what_the_last_model_did_not_offer_is_new(serve, tmp_path):
    path = newspaper.write_model(tmp_path / "model.npz", [newspaper.SCORES] * 30)
    served = await serve(model=path)
    assert not any(column((await listed(served))["/"], "new"))
    newspaper.write_model(path)
    pages = await listed(served, lambda pages: "/" in pages, new=1)
    assert column(pages["/"], "href") == FRONT_PAGE_SHORTCUTS
    assert column(pages["/"], "new") == [False, True, False]
    newest = (await answer(served, "/destinations.json", sort="newest"))["destinations"]
    assert (newest[0]["new"], newest[-1]["new"]) == (True, False)


async def test_titles_and_urls_stay_text(serve, model_file, tmp_path):
    model, path = load_model(model_file), tmp_path / "hostile.npz"
    for page in ("/", SCORES):
        entry = model.catalog.entries[page]
        model.catalog.entries[page] = entry._replace(label=HOSTILE)
    save_model(replace(model), path)
    served = await serve(model=path, pins={"/": [f"/{HOSTILE}"]})
    await eventually(lambda: problems(served))
    await listed(served)
    typed = "%22%3E%3Cimg%20src=x%3E"
    for target in (
        "/?page=/",
        f"/?page=/&why={typed}",
        f"/shortcuts?q={typed}",
        "/shortcuts",
        "/destinations",
        "/choices",
    ):
        body = (await ask(served.admin_port, target)).body.decode()
        assert "<img" not in body
        assert "&lt;img" in body


async def test_each_destination_is_listed_once_and_can_be_sorted(serve):
    served = await serve(pins={"/news$": ["/games"]})
    for goal in (WEATHER, WEATHER, SCORES):
        phone = served.phone()
        await phone.open("/")
        await phone.open(goal)

    async def sorted_by(sort, **query):
        rows = (await answer(served, "/destinations.json", sort=sort, **query))["destinations"]
        return {row["page"]: row for row in rows}

    async def counted():
        rows = await sorted_by("most_used")
        return SCORES in rows and rows[SCORES]["taken"] and rows

    rows = await eventually(counted)
    offered = {one["page"] for row in (await listed(served)).values() for one in row["shortcuts"]}
    assert set(rows) == offered
    assert list(rows)[:2] == [WEATHER, SCORES]
    assert (rows[SCORES]["shown"], rows[SCORES]["taken"]) == (3, 1)
    assert {"/", "/sport"} <= set(rows[SCORES]["on"])
    assert (rows["/games"]["pinned"], rows["/games"]["on"]) == (True, ["/news"])
    assert next(iter(await sorted_by("least_used"))) == TENNIS
    assert list(await sorted_by("label", q="WEATH", period=1)) == [WEATHER]
    assert (await ask(served.admin_port, "/destinations?sort=x")).status == 400

    async def in_overview():
        overview = (await ask(served.admin_port, "/")).body.decode()
        return re.findall(r'href="destinations\?q=(.*?)"', overview) == [WEATHER, SCORES]

    await eventually(in_overview)


def test_the_overview_gets_the_most_tapped_of_every_period():
    old = [Offered(f"/old/{n}", [], 1, False, {"2026-01-01": (999, 100 + n)}) for n in range(50)]
    today = Offered("/today", [], 1, False, {"2026-01-09": (5, 1)})
    assert most_tapped([*old, today]) == [*old[30:], today]
