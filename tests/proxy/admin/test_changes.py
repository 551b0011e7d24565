"""The buttons, who may press them, and the file that keeps what was chosen."""

import asyncio
import json
import re
import time
from base64 import b64encode
from datetime import date, timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from minpath.models.offers.editor_choices import EditorChoice
from minpath.proxy.admin import access
from tests.support import newspaper
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS, html, page_reply
from tests.support.peers import ask, eventually, response
from tests.support.programs import minpath

SCORES, WEATHER, TENNIS = FRONT_PAGE_SHORTCUTS
PASSWORD = "pässword: with a colon"


def log_in(password=PASSWORD):
    return {"Authorization": "Basic " + b64encode(f"anyone:{password}".encode()).decode()}


async def post(served, path="/change", headers=None, **form):
    if headers is None:
        headers = log_in() | {"Origin": f"http://localhost:{served.admin_port}"}
    headers = headers | {"Content-Type": "application/x-www-form-urlencoded"}
    return await ask(served.admin_port, path, headers, "POST", urlencode(form).encode())


async def read(served, path):
    return (await ask(served.admin_port, path, log_in())).body.decode()


async def test_without_a_password_the_port_is_read_only_and_says_so(served):
    assert (await post(served, kind="never_offer", page=SCORES)).status == 403
    for path in ("/destinations", "/shortcuts", "/choices", "/change?kind=pin"):
        page = await read(served, path)
        assert "admin_password" in page
        assert 'method="post"' not in page


async def test_all_but_the_monitors_paths_need_the_password_and_guesses_wait(serve, monkeypatch):
    monkeypatch.setattr(access, "GUESS_S", 20)
    served = await serve(admin_password=PASSWORD)
    for path in access.FOR_MONITORS:
        assert (await ask(served.admin_port, path)).status == 200
    for path in ("/", "/status.json", "/why", "/preview", "/choices", "/report", "/nothing"):
        assert (await ask(served.admin_port, path)).status == 401
    by_name = log_in() | {"Host": "admin.example"}
    assert PASSWORD not in (await ask(served.admin_port, "/status.json", by_name)).body.decode()

    monkeypatch.setattr(access, "GUESS_S", 0.01)
    for wrong in (log_in("pässword"), {"Authorization": "Basic é"}):
        assert (await ask(served.admin_port, "/", wrong)).status == 401
    monkeypatch.setattr(access, "_LONGEST_WAIT_S", 0)
    monkeypatch.setattr(access, "GUESS_S", 1)
    guesses = [ask(served.admin_port, "/", log_in(f"guess {n}")) for n in range(5)]
    assert sorted(reply.status for reply in await asyncio.gather(*guesses)) == [401] + [429] * 4


async def test_behind_a_front_server_a_guesser_keeps_no_editor_out(serve, monkeypatch):
    served = await serve(admin_password=PASSWORD)

    async def status(address, password=PASSWORD, cookie=""):
        headers = log_in(password) | {"X-Forwarded-For": address, "Cookie": cookie}
        return (await ask(served.admin_port, "/choices", headers)).status

    first = await ask(served.admin_port, "/choices", log_in())
    cookie = first.headers["Set-Cookie"].partition(";")[0]
    assert await status("192.0.2.1", "wrong", cookie) == 401
    # With the clock stopped, no wait ends.
    monkeypatch.setattr(access, "time", SimpleNamespace(monotonic=lambda: 1e9))
    monkeypatch.setattr(access, "GUESS_S", 0.01)
    monkeypatch.setattr(access, "_LONGEST_WAIT_S", 0)
    assert [await status("192.0.2.1", "wrong") for _ in range(2)] == [401, 429]
    assert await status("198.51.100.1") == 200
    assert await status("192.0.2.1", cookie=cookie) == 200
    assert await status("192.0.2.1", cookie="minpath_admin=é") == 429

    made_up = [await status(f"2001:db8:{n}::1", "wrong") for n in range(20)]
    assert made_up == [401] * 9 + [429] * 11
    assert await status("198.51.100.1", cookie=cookie) == 200


async def test_a_change_from_anywhere_else_is_refused(serve):
    served = await serve(admin_password=PASSWORD)
    for source in (
        {},
        {"Origin": f"http://localhost:{served.port}"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        reply = await post(served, headers=log_in() | source, kind="never_offer", page=SCORES)
        assert reply.status == 403
    assert not (served.data_dir / "choices.json").exists()


async def test_bad_input_gets_a_message_beside_its_field_and_changes_nothing(serve, origin):
    served = await serve(admin_password=PASSWORD, labels={WEATHER: "Rain"}, exclude="/news$")
    pin = {"kind": "pin", "page": SCORES, "on": "/games"}
    for form, field, words in [
        (pin | {"page": ""}, "page", "Give the address"),
        (pin | {"page": "/sport/*"}, "page", "one page"),
        (pin | {"page": "/sprot"}, "page", "no page at that address"),
        (pin | {"page": "https://other.example/sport"}, "page", "not on this site"),
        (pin | {"page": "/logout"}, "page", "looks like an action"),
        (pin | {"page": "/news"}, "page", "leaves that page alone"),
        (pin | {"on": SCORES}, "on", "the pinned page itself"),
        (pin | {"on": "/gmaes"}, "on", "no page at that address"),
        (pin | {"until": "01/02/2099"}, "until", "year-month-day"),
        (pin | {"until": "2020-01-01"}, "until", "has passed"),
        ({"kind": "label", "page": SCORES, "label": " \u200b"}, "label", "Give the words"),
        ({"kind": "label", "page": SCORES, "label": "a" * 81}, "label", "Keep to 80"),
        ({"kind": "label", "page": SCORES, "label": "a\0"}, "label", "cannot be shown"),
        ({"kind": "label", "page": WEATHER, "label": "Sun"}, "page", "set in the config file"),
        ({"kind": "no_block", "page": "Front page"}, "page", "no page at that address"),
    ]:
        reply = await post(served, **form)
        assert reply.status == 422
        assert words in reply.body.decode().partition(f'id="{field}-error"')[2].partition("</p>")[0]
    assert not (served.data_dir / "choices.json").exists()
    assert not origin.requests_for("/logout")


async def test_choices_outlast_a_restart_and_a_new_model_and_suggest_knows_them(serve, tmp_path):
    model = newspaper.write_model(tmp_path / "model.npz", [newspaper.SCORES] * 30)
    one, other = [await serve(admin_password=PASSWORD, model=model) for _ in range(2)]
    await asyncio.gather(
        post(one, kind="never_offer", page=f"http://localhost{SCORES}?utm_source=x"),
        post(other, kind="pin", page="/games", on="/sport", below="on"),
    )
    newspaper.write_model(model)
    restarted = await serve(model=model)
    assert (await restarted.phone().shortcuts_on("/"))[:2] == [WEATHER, TENNIS]
    for page in ("/sport", TENNIS):
        await eventually(lambda page=page: restarted.phone().shortcuts_on(page))
        assert await restarted.phone().shortcuts_on(page) == ["/games"]
    run = await asyncio.to_thread(minpath, "suggest", model, "/", "--data-dir", one.data_dir)
    assert f"{SCORES}: an editor chose never to offer it" in run.stdout


async def test_a_change_holds_for_the_page_to_which_an_address_leads(serve, origin):
    for other in ("/scores", "/?p=7"):
        origin.routes[other] = response(status="301 Moved", headers={"Location": SCORES})
    canonical = f'<head><link rel="canonical" href="{WEATHER}">'.encode()
    origin.routes["/WEATHER"] = page_reply(html(WEATHER).replace(b"<head>", canonical))
    served = await serve(admin_password=PASSWORD)
    await post(served, kind="never_offer", page="/WEATHER")
    assert WEATHER not in await served.phone().shortcuts_on("/")
    await post(served, kind="label", page="/scores", label="Results")
    assert b"Results" in (await served.phone().open("/")).body
    await post(served, kind="never_offer", page="/?p=7")
    assert SCORES not in await served.phone().shortcuts_on("/")


async def test_undo_beside_a_second_rename_brings_back_the_first(serve):
    served = await serve(admin_password=PASSWORD)
    for label in ("First", "Second", "Second"):
        saved = await post(served, kind="label", page=SCORES, label=label)
    toast = (await read(served, f"/{saved.headers['Location']}")).partition("</form>")[0]
    await post(served, "/undo", **dict(re.findall(r'name="(\w+)" value="(.*?)"', toast)))
    assert b"First" in (await served.phone().open("/")).body


async def test_the_report_does_not_advise_a_link_that_editors_refused(serve, tmp_path):
    served = await serve(admin_password=PASSWORD)
    await post(served, kind="never_offer", page=SCORES)
    (trails := tmp_path / "trails.txt").write_text("\n".join(map(" ".join, newspaper.TRAILS)))
    flags = "--json", "--data-dir", served.data_dir
    run = await asyncio.to_thread(minpath, "report", trails, *flags, check=True)
    advised = {one["target"] for one in json.loads(run.stdout)["shortcuts"]}
    assert (WEATHER in advised, SCORES in advised) == (True, False)


async def test_the_config_file_outranks_the_buttons(serve, tmp_path):
    (config := tmp_path / "minpath.toml").write_text("")
    served = await serve(config, admin_password=PASSWORD)
    await post(served, kind="never_offer", page=SCORES)
    await post(served, kind="label", page=SCORES, label="Editor's")
    await post(served, kind="no_block", page="/")
    assert not await served.phone().shortcuts_on("/")
    config.write_text(f'[pins]\n"/$" = ["{SCORES}"]\n[labels]\n"{SCORES}" = "Operator\'s"\n')
    assert await eventually(lambda: served.phone().shortcuts_on("/")) == [SCORES]
    assert b"Operator" in (await served.phone().open("/")).body
    page = await read(served, "/choices")
    assert (page.count("which outranks these pages"), page.count("Set in the config file")) == (
        2,
        2,
    )


async def test_a_pin_ends_with_its_last_day(serve, monkeypatch):
    served = await serve(admin_password=PASSWORD)
    await post(served, kind="pin", page=SCORES, on="/games", until=date.today() + timedelta(1))
    await eventually(lambda: served.phone().shortcuts_on("/games"))
    (pin,) = served.proxy.service.rules.editors
    assert 0 < pin.ends - time.time() < 3 * 86400
    ends = time.time() + 1
    monkeypatch.setattr(EditorChoice, "ends", ends)
    later = await serve()

    async def gone():
        return time.time() > ends and not await later.phone().shortcuts_on("/games")

    await eventually(gone)


@pytest.mark.parametrize(
    ("content", "words"),
    [('{"version": 1, "choices": [', "damaged"), ('{"version": 2}', "later release")],
)
async def test_a_file_that_cannot_be_read_is_named_and_left_alone(serve, tmp_path, content, words):
    (path := tmp_path / "data/choices.json").parent.mkdir()
    path.write_text(content)
    served = await serve(admin_password=PASSWORD)
    assert words in json.loads(await read(served, "/status.json"))["problems"][0]
    assert words in (await post(served, kind="no_block", page="/")).body.decode()
    assert path.read_text() == content
    assert await served.phone().shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
