"""A primary and two replicas behind the guide's nginx, from an empty start and through faults."""

import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from redis import Redis

from tests.support.crawling import serving
from tests.support.learning import Phone, site
from tests.support.programs import (
    MINPATH,
    free_port,
    minpath,
    nginx,
    redis_server,
    running,
    wait_until,
)
from tests.test_learning import at_home, send_phones

GUIDE = (Path(__file__).parents[1] / "docs/reference/deployment.md").read_text()
UPSTREAM = re.search(r"## A fleet.*?```nginx\n(.*?)```", GUIDE, re.DOTALL)[1]
EARLIER_MODEL = Path(__file__).parent / "stored/2/model.npz"  # of visitors who went to /aaaa


class Fleet:
    """nginx sends visitors to the replicas alone, so all that the primary knows is from them."""

    def __init__(self, folder, origin):
        self.folder, self.origin, self._stack = folder, origin, ExitStack()
        self.data = folder / "data"
        self.front, self.redis, self.admin, *self.ports = (free_port() for _ in range(5))
        self.url, *self.replica_urls = (f"http://127.0.0.1:{n}" for n in (self.front, *self.ports))

    def close(self):
        self._stack.close()

    def start_redis(self):
        return self._stack.enter_context(redis_server(self.redis))

    def start_primary(self):
        return self._serve(free_port(), self.admin, "--site", self.url, "--data-dir", self.data)

    def start_replica(self, number):
        return self._serve(self.ports[number], free_port(), "--replica", "--workers", number + 1)

    def start_nginx(self):
        upstream = UPSTREAM.replace("10.0.0.9:8000", self.origin.url.removeprefix("http://"))
        for number, port in enumerate(self.ports, start=1):
            upstream = upstream.replace(f"10.0.0.{number}:8080", f"127.0.0.1:{port}")
        upstream = re.sub("fail_timeout=\\w+", "max_fails=0", upstream)
        server = (
            f"server {{ listen 127.0.0.1:{self.front}; location / {{ proxy_pass http://minpath; "
            "proxy_http_version 1.1; proxy_set_header Host $http_host; } }"
        )
        self._stack.enter_context(nginx(self.folder, upstream + server, self.front))

    def _serve(self, port, admin, *options):
        command = [*MINPATH, "serve", "--origin", self.origin.url, "--listen", port, *options]
        command += ["--redis", f"redis://127.0.0.1:{self.redis}", "--admin-listen", admin]
        return self._stack.enter_context(running(command, admin))

    def send(self, goal, phones):
        """Gives the number of views, and when they began and ended."""
        start = time.time()
        return sum(send_phones(self.url, [goal] * phones)) + phones, (start, time.time())

    def journal(self):
        text = "".join(path.read_text() for path in self.folder.glob("data/journal/*"))
        return [json.loads(line) for line in text[: text.rfind("\n") + 1].splitlines()]

    def lines_between(self, start, end):
        return sum(start <= line["time"] <= end for line in self.journal())

    def status(self):
        time.sleep(0.2)
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.admin}/status.json") as r:
            return json.load(r)

    def all_track(self):
        """A replica does so once it has the primary's settings."""
        replicas = self.status()["replicas"]
        return len(replicas) == 2 and "only forwards" not in str(self.status()["problems"])

    def all_offer_first(self, page):
        """To phones that are not tracked, and so change nothing."""
        time.sleep(0.2)
        phones = (Phone(url, {"Sec-GPC": "1"}) for url in self.replica_urls * 4)
        return all(phone.view("/")[:1] == [page] for phone in phones)


def test_a_fleet_learns_and_comes_through_its_faults(tmp_path):
    with serving(site()) as origin, closing(Fleet(tmp_path, origin)) as fleet:
        fleet.start_nginx()
        assert at_home(fleet.url) == []  # from the origin
        redis = fleet.start_redis()
        with ThreadPoolExecutor() as pool:
            starting = pool.map(fleet.start_replica, (0, 1))
            primary, replicas = fleet.start_primary(), [*starting]
        wait_until(fleet.all_track)

        fleet.send("/abca", 24)
        wait_until(lambda: fleet.all_offer_first("/abca"))
        wait_until(lambda: [one["current"] for one in fleet.status()["replicas"]] == [True] * 2)
        wait_until(lambda: fleet.status()["problems"] == [])
        assert not (tmp_path / "state").exists()

        # With the primary dead, a new replica has shortcuts at once, and its lines wait.
        primary.kill()
        replicas[0].kill()
        replicas[0].wait()
        assert Phone(fleet.url).go_to("/abca") == 1
        fleet.start_replica(0)
        assert at_home(fleet.replica_urls[0])[:1] == ["/abca"]
        views, period = fleet.send("/abca", 3)
        fleet.start_primary()
        wait_until(lambda: fleet.lines_between(*period) >= views)

        shutil.copy(EARLIER_MODEL, fleet.data / "earlier-1.npz")
        assert minpath("rollback", "--data-dir", fleet.data).returncode == 0
        wait_until(lambda: fleet.all_offer_first("/aaaa"))

        # Redis fails, and comes back empty.
        redis.kill()
        assert Phone(fleet.url).go_to("/aaaa") == 1
        wait_until(lambda: "cannot reach its replicas" in str(fleet.status()["problems"]))
        fleet.start_redis()
        wait_until(lambda: "has dropped" in str(fleet.status()["problems"]))
        with Redis("127.0.0.1", fleet.redis) as client:
            wait_until(lambda: client.exists("minpath:{fleet}:1:source:model"))
        assert fleet.lines_between(*period) == views
