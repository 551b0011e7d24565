import json
import stat
from datetime import UTC, datetime, timedelta

from minpath.training.http.clients import network_of
from minpath.training.logs.read import read_logs
from minpath.training.logs.settings import LogSettings
from tests.support.newspaper import FRONT_PAGE_SHORTCUTS
from tests.support.peers import ask, eventually


def day_file(data_dir, days_ago=0):
    (data_dir / "journal").mkdir(parents=True, exist_ok=True)
    return data_dir / "journal" / f"{datetime.now(UTC) - timedelta(days=days_ago):%F}.jsonl"


async def test_it_records_views_offers_taps_and_refreshes(origin, serve):
    served = await serve(site=origin.url)
    phone = served.phone({"Host": "news.localhost", "X-Forwarded-For": "198.51.100.7"})
    await phone.open("/")
    await phone.open("/sport/tennis/scores")
    await phone.reload()
    first, tap, refresh = records = await served.journal(3)
    assert first == {
        "v": 3,
        "time": first["time"],
        "event": "view",
        "visitor": refresh["visitor"],
        "returned": False,
        "cohort": "shortcuts",
        "host": "news.localhost",
        "page": "/",
        "referer": "",
        "status": 200,
        "offered": FRONT_PAGE_SHORTCUTS,
        "taken": False,
        "credentials": False,
        "network": network_of("198.51.100.7"),
    }
    assert (tap["event"], tap["taken"], tap["returned"]) == ("view", True, True)
    assert (refresh["event"], refresh["taken"]) == ("refresh", False)
    assert phone.cookie.partition("=")[2] not in json.dumps(records)

    (visit,) = read_logs([served.data_dir], LogSettings()).traffic().visits
    steps = [(step.page, step.taken, step.refreshes) for step in visit.steps]
    assert steps == [("/", False, 0), ("/sport/tennis/scores", True, 1)]


async def test_it_is_private(served):
    await served.phone().open("/")
    await served.journal(1)
    paths = (served.data_dir, served.data_dir / "journal", day_file(served.data_dir))
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700, 0o600]


async def test_old_days_are_pruned(serve, tmp_path):
    old, kept = day_file(tmp_path / "data", 31), day_file(tmp_path / "data", 30)
    notes = old.with_name("2001-notes.txt")
    for path in (old, kept, notes):
        path.touch()
    await serve()
    await eventually(lambda: not old.exists())
    assert kept.exists()
    assert notes.exists()


async def test_a_line_cut_by_a_crash_costs_no_other(serve, tmp_path):
    path = day_file(tmp_path / "data")
    path.write_text('{"v":1,"ti')
    await (await serve()).phone().open("/")
    await eventually(lambda: path.read_text().count("\n") == 2)
    assert json.loads(path.read_text().splitlines()[1])["page"] == "/"


async def test_a_full_disk_costs_no_page(serve, tmp_path):
    path = day_file(tmp_path / "data")
    path.symlink_to("/dev/full")
    served = await serve()
    assert await served.phone().shortcuts_on("/") == FRONT_PAGE_SHORTCUTS
    await eventually(lambda: served.proxy.service.journal.problem)
    assert b"No space left" in (await ask(served.admin_port, "/")).body

    path.unlink()
    assert await served.phone().shortcuts_on("/sport")
    assert [record["page"] for record in await served.journal(1)] == ["/sport"]
