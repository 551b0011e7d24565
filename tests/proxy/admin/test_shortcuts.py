"""The list of every block."""

import asyncio
import json
import re
from dataclasses import replace
from html import unescape

from minpath.models.offers.model_file import load_model, save_model
from minpath.proxy.config import Config
from tests.support import newspaper
from tests.support.admin import answer, listed, problems
from tests.support.browsers import PHONE_SCREEN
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


async def test_titles_and_urls_stay_text_and_the_lines_to_paste_are_valid(
    serve, model_file, tmp_path
):
    model, path = load_model(model_file), tmp_path / "hostile.npz"
    for page in ("/", SCORES):
        entry = model.catalog.entries[page]
        model.catalog.entries[page] = entry._replace(label=HOSTILE)
    save_model(replace(model), path)
    served = await serve(model=path, pins={"/": [f"/{HOSTILE}"]}, preview_listen="127.0.0.1:0")
    await eventually(lambda: problems(served))
    await listed(served)
    typed = "%22%3E%3Cimg%20src=x%3E"
    for target in ("/?page=/", f"/?page=/&why={typed}", f"/shortcuts?q={typed}", "/shortcuts"):
        body = (await ask(served.admin_port, target)).body.decode()
        assert "<img" not in body
        assert "&lt;img" in body
    rename, veto, _, no_block = map(unescape, re.findall(r"<pre>(.*?)</pre>", body, re.S)[:4])
    (config := tmp_path / "pasted.toml").write_text("\n".join((veto, no_block, rename)))
    settings = Config(file=config).load()
    assert settings.labels == {SCORES: HOSTILE}
    assert (settings.never_offer, settings.no_block) == ((f"{SCORES}$",), ("/$",))


async def test_a_bad_label_is_found_in_the_list_changed_and_seen_on_a_phone(
    serve, chromium, tmp_path
):
    (config := tmp_path / "minpath.toml").write_text("shortcuts = 3\n")
    served = await serve(config, preview_listen="127.0.0.1:0")
    await listed(served)
    desk = await chromium.new_page()
    await desk.goto(f"http://127.0.0.1:{served.admin_port}/")
    await desk.get_by_role("link", name="Shortcuts", exact=True).click()
    await desk.get_by_role("searchbox").fill("scores")
    await desk.keyboard.press("Enter")
    await desk.wait_for_url("**/shortcuts?q=scores")
    shortcut = desk.locator(".shortcut", has_text="Scores").first
    await shortcut.locator("summary").click()
    lines = await shortcut.locator("figure", has_text="Rename it").locator("pre").inner_text()
    config.write_text(config.read_text() + lines.replace('"Scores"', '"Tennis results"'))

    phone = await chromium.new_page(**PHONE_SCREEN)
    link = phone.locator("#minpath").get_by_role("link", name="Tennis results")

    async def seen():
        await phone.goto(f"http://127.0.0.1:{served.port}/")
        return await link.is_visible()

    await eventually(seen)
    await link.tap()
    await phone.wait_for_url(f"**{SCORES}")
    await desk.reload()
    assert "Tennis results" in await desk.locator("main").inner_text()
