"""A surge, from its start to its end, through `minpath serve` and simulated phones alone."""

import json
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from urllib.request import ProxyHandler, build_opener

import pytest

from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings
from tests.support.crawling import Answer, page, serving
from tests.support.learning import LINKS, Crowd, Phone, append_to_journal, site
from tests.support.programs import MINPATH, free_port, running, wait_until

USUAL = {"/aaaa": 5, "/bcab": 3, "/cbbb": 2}
SNOW = "/cad"  # three links deep, and newer than the model


class Council:
    def __init__(self, origin, folder, command, port, admin_port):
        self.origin, self.folder, self._networks = origin, folder, count(1)
        self.proxy, self._command, self._port = ExitStack(), command, port
        self._url, self._admin = (f"http://127.0.0.1:{one}" for one in (port, admin_port))

    def start(self):
        self.proxy.enter_context(running(self._command, self._port))

    def age_journal(self, before):
        """Make an hour older all that came before this time."""
        for day in self.folder.journal.glob("*.jsonl"):
            records = [*map(json.loads, day.read_text().splitlines())]
            for record in records:
                record["time"] -= 3600 * (record["time"] < before)
            day.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    def publish(self, name, head=""):
        self.origin.pages[name] = page(f"Page {name[1:]}", "/", head=head)
        self.origin.pages[name[:-1]] = page(f"Page {name[1:-1]}", *LINKS[name[:-1]], name)

    def phone(self, address=None):
        network = divmod(next(self._networks), 250)
        return Phone(self._url, {"X-Forwarded-For": address or "11.{}.{}.1".format(*network)})

    def send(self, goals, address=None):
        return [self.phone(address).go_to(goal) for goal in goals]

    def block(self, page="/"):
        """For a phone that is not tracked, and so does not change the demand."""
        return Phone(self._url, {"Sec-GPC": "1"}).view(page)

    def admin(self, path):
        with build_opener(ProxyHandler({})).open(self._admin + path) as reply:
            return reply.read().decode()

    def trending(self):
        return {one["page"]: one for one in json.loads(self.admin("/status.json"))["trending"]}


@pytest.fixture
def council(tmp_path, redis_url):
    """Its model has weeks of history, and the next training is a day away."""
    folder, ports = DataFolder(tmp_path / "data"), (free_port(), free_port())
    url = f"http://127.0.0.1:{ports[0]}"
    options = [
        *("--data-dir", folder.path, "--listen", ports[0], "--admin-listen", ports[1]),
        *("--workers", 2, "--redis", redis_url),
        *("--site", url, "--crawl-origin", "--never-offer", "/bbd"),
    ]
    with serving(site()) as origin:
        append_to_journal(folder, Crowd(clock=time.time() - 20 * 86400).browse(USUAL, 200))
        places = {"origin": origin.url, "data_dir": folder.path, "site": (url,)}
        run_once(RetrainSettings(**places, crawl_origin=True), lambda stage: None)
        folder.record(replace(folder.last_run(), young_since=0, largest_size=2**40))
        command = [*MINPATH, "serve", "--origin", origin.url, *options]
        council = Council(origin, folder, command, *ports)
        with council.proxy:
            council.start()
            yield council


def test_a_surge_is_offered_first_while_it_lasts(council):
    before = {page: council.block(page) for page in ("/", "/a", "/b")}
    council.publish(SNOW)

    assert council.send([SNOW, "/aaaa"] * 30)[0] == 3
    wait_until(lambda: all(council.block() == [SNOW, *before["/"][:2]] for _ in range(5)))
    assert council.block("/c")[0] == SNOW
    assert SNOW not in council.block("/ca")  # which links to it
    assert [council.block(page) for page in ("/a", "/b")] == [before["/a"], before["/b"]]
    assert council.origin.fetched.count("/sitemap.xml") == 1  # so there was no second crawl

    trend = council.trending()[SNOW]
    assert (trend["label"], trend["objection"]) == ("Page cad", "")
    assert 12 <= trend["went"] <= 30
    assert "Page cad" in council.admin("/")
    home, *_ = json.loads(council.admin("/shortcuts.json"))["pages"]
    assert [one["trending"] for one in home["shortcuts"]][:2] == [True, False]

    assert set(council.send([SNOW, "/aaaa"] * 10)) == {1}
    assert council.trending()[SNOW]["since"] == trend["since"]

    wait_until(lambda: council.send(["/c"] * 50) and council.trending() == {})
    wait_until(lambda: all(council.block() == before["/"] for _ in range(5)))


def test_an_hour_and_a_restart_later_only_the_trend_that_is_still_tapped_goes_on(council):
    before = council.block("/b")
    council.publish(SNOW)
    council.publish("/bad")
    council.send([SNOW, SNOW, "/bad"] * 20)
    firsts = {"/": [SNOW], "/b": ["/bad"]}
    wait_until(lambda: all(council.block(on)[:1] == firsts[on] for on in [*firsts] * 5))
    since, walked = council.trending()[SNOW]["since"], time.time()
    council.send([SNOW, "/aaaa"] * 8)  # too few to start a trend

    council.proxy.close()
    council.age_journal(before=walked)
    council.start()
    wait_until(lambda: council.trending().keys() == {SNOW})
    assert council.trending()[SNOW]["since"] == since
    wait_until(lambda: council.block()[0] == SNOW and council.block("/b") == before)


def test_a_trending_page_passes_the_same_checks_as_any_other(council):
    before = council.block()
    council.publish("/aad")
    council.send(["/aad"] * 40, address="12.0.0.1")
    council.publish("/bbd")
    council.publish("/bad", head="<meta name=robots content=noindex>")
    council.origin.pages["/cbd"] = page("Page cbd", "/")
    council.publish(SNOW)
    council.send(["/bbd", "/bad", "/cbd", SNOW] * 25)

    expected = {
        "/bbd": "it matches a never_offer pattern",
        "/bad": "it is marked noindex",
        "/cbd": "no public link or sitemap leads to it",
        SNOW: "",
    }
    wait_until(lambda: {k: one["objection"] for k, one in council.trending().items()} == expected)
    wait_until(lambda: council.block() == [SNOW, *before[:2]])

    council.origin.pages[SNOW] = Answer(status=404)
    wait_until(lambda: council.phone().is_refused(SNOW) and council.block() == before)
