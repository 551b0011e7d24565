"""The rsync steps in docs/reference/deployment.md, on two proxies whose machines are folders."""

import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.crawling import serving
from tests.support.learning import next_page, site
from tests.support.programs import MINPATH, free_port, program, running, wait_until
from tests.test_learning import Phone

GUIDE = (Path(__file__).parents[1] / "docs/reference/deployment.md").read_text()
SCRIPT = re.search(r"### Without replicas.*?```sh\n(.*?)```", GUIDE, re.DOTALL)[1]
MACHINES = ("web1", "web2")


def run_the_script(root):
    program("rsync")
    script = SCRIPT.replace("$proxy:", f"{root}/$proxy").replace("/etc/", f"{root}/")
    script = script.replace("minpath train", f"{shlex.join(MINPATH)} train")
    result = subprocess.run(["sh", "-c", script], cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def model_of(root, machine):
    return root / machine / "srv/minpath/model.npz"


@contextmanager
def fleet(root, ports, with_model):
    with ExitStack() as stack:
        for machine, port in zip(MACHINES, ports, strict=True):
            model = model_of(root, machine)
            model.parent.mkdir(parents=True, exist_ok=True)
            command = [
                *(*MINPATH, "serve", "--config", root / "minpath.toml", "--listen", port),
                *("--admin-listen", free_port(), "--data-dir", root / machine / "var/lib/minpath"),
                *(("--model", model) if with_model else ("--mode", "observe")),
            ]
            stack.enter_context(running(command, port))
        yield [f"http://127.0.0.1:{port}" for port in ports]


def send_phones(root, urls, goal, count):
    """Each walks to the goal through the proxies by turns, so no journal holds a whole trail."""

    def lines():
        return sum(path.read_text().count("\n") for path in root.glob("web*/**/*.jsonl"))

    expected = lines() + count * len(goal)
    for _ in range(count):
        phone, here = Phone(urls[0]), "/"
        for turn in range(len(goal)):
            phone._url = urls[turn % 2]
            phone.view(here)
            here = next_page(here, goal, ())
    wait_until(lambda: lines() >= expected)


def all_offer_first(urls, goal):
    return all(Phone(url).view("/")[:1] == [goal] for url in urls)


def test_a_fleet_is_trained_from_its_journals_and_can_go_back(tmp_path, redis_url):
    ports = [free_port(), free_port()]
    with serving(site()) as origin:
        names = [f"http://127.0.0.1:{port}" for port in ports]
        (tmp_path / "minpath.toml").write_text(
            f'site = {names}\norigin = "{origin.url}"\nredis = "{redis_url}"\ntrails_needed = 999'
        )
        with fleet(tmp_path, ports, with_model=False) as urls:
            send_phones(tmp_path, urls, "/abca", 20)
            run_the_script(tmp_path)

        with fleet(tmp_path, ports, with_model=True) as urls:
            assert all_offer_first(urls, "/abca")
            send_phones(tmp_path, urls, "/cccc", 60)
            run_the_script(tmp_path)
            wait_until(lambda: all_offer_first(urls, "/cccc"))

            for model in (model_of(tmp_path, machine) for machine in MACHINES):
                shutil.copy(f"{model}~", model)
            wait_until(lambda: all_offer_first(urls, "/abca"))
