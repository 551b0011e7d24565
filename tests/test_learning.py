"""From an empty data folder to shortcuts, by `minpath serve` and simulated phones alone."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.crawling import serving
from tests.support.learning import Phone, site
from tests.support.programs import MINPATH, free_port, minpath, running, wait_until


def send_phones(url, goals):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda goal: Phone(url).go_to(goal), goals))


def at_home(url):
    return Phone(url).view("/")


@contextmanager
def proxy(origin, *options):
    port = free_port()
    addresses = ("--listen", f"127.0.0.1:{port}", "--admin-listen", f"127.0.0.1:{free_port()}")
    with running([*MINPATH, "serve", "--origin", origin.url, *addresses, *options], port):
        yield f"http://127.0.0.1:{port}"


def test_one_process_learns_is_tuned_follows_its_visitors_and_is_rolled_back(tmp_path):
    config = tmp_path / "minpath.toml"
    config.write_text("shortcuts = 3\n")
    options = ("--config", config, "--data-dir", tmp_path / "data")
    with serving(site()) as origin, proxy(origin, *options) as url:
        assert at_home(url) == []

        assert send_phones(url, ["/aaaa", "/aaaa", "/bcab"] * 7)[:3] == [4, 4, 4]
        offered = wait_until(lambda: at_home(url))
        assert offered[0] == "/aaaa"
        assert "/bcab" in offered
        assert Phone(url).view("/bc")[0] == "/bcab"
        assert Phone(url).go_to("/aaaa") == 1

        config.write_text("shortcuts = 1\n")
        wait_until(lambda: at_home(url) == ["/aaaa"])

        send_phones(url, ["/cccc"] * 100)
        wait_until(lambda: at_home(url) == ["/cccc"])

        # The phones may have lasted for more than one new model.
        while (result := minpath("rollback", *options)).returncode == 0:
            pass
        assert "no earlier model" in result.stderr
        wait_until(lambda: at_home(url) == ["/aaaa"])


def test_two_workers_train_once_and_both_serve_the_result(tmp_path, redis_url):
    options = ("--workers", 2, "--redis", redis_url, "--data-dir", tmp_path / "data")
    with serving(site()) as origin, proxy(origin, *options) as url:
        send_phones(url, ["/abca"] * 20)
        wait_until(lambda: all(at_home(url)[:1] == ["/abca"] for _ in range(20)))
        assert origin.fetched.count("/robots.txt") == 1
