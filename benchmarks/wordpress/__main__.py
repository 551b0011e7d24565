"""What minpath serves on a WordPress site with only `site` and `origin` set, as editors change it.

    python -m benchmarks.wordpress [--theme THEME] [--visits N] [--no-edits] [--keep FOLDER]

It builds a made-up council's site, sends simulated phones through the proxy, and trains. New
visitors then come twice: straight to the origin, and through the proxy. Last, pages are deleted,
moved and renamed. It exits with 1 if the shortcuts do not follow those edits. It needs Debian's
wordpress, wordpress-theme-twentytwentyone, wordpress-theme-twentytwentythree, php-xml and
mariadb-server.
"""

import argparse
import json
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.wordpress.council import council
from benchmarks.wordpress.server import WordPress, wordpress
from benchmarks.wordpress.visitors import Phone, send
from tests.support.programs import MINPATH, free_port, minpath, running

THEMES = ("twentytwentythree", "twentytwentyone")  # the default, and a classic one
RELOAD_S = 3  # a running proxy takes up a new model within two seconds


class Trial:
    def __init__(self, wordpress: WordPress, config: Path, admin: str) -> None:
        self.wordpress, self.config, self.admin = wordpress, config, admin
        self.site, self.home = wordpress.site, wordpress.home
        self._sent = 0

    def visitors(self, count: int) -> range:
        self._sent += count
        return range(self._sent - count, self._sent)

    def learn(self, visits: int) -> None:
        send(self.site, self.site, self.home, self.visitors(visits))
        result = minpath("retrain", "--config", self.config)
        if result.returncode:
            sys.exit(result.stderr)
        print(result.stdout.strip(), file=sys.stderr)
        time.sleep(RELOAD_S)

    def block(self, path: str) -> dict[str, str]:
        """The shortcuts that a new visitor gets, with their labels."""
        with closing(Phone(self.site, self.site, self.visitors(1)[0])) as phone:
            return phone.open(path).block

    def blocks(self) -> dict[str, dict[str, str]]:
        return {page.path: self.block(page.path) for page in self.home.tree()}


@contextmanager
def trial_in(folder: Path, theme: str) -> Iterator[Trial]:
    port, admin = free_port(), free_port()
    with wordpress(folder, f"http://127.0.0.1:{port}", theme, council()) as site:
        settings = {"site": site.site, "origin": site.origin, "data_dir": str(folder / "data")}
        settings |= {"listen": f"127.0.0.1:{port}", "admin_listen": f"127.0.0.1:{admin}"}
        config = folder / "minpath.toml"
        config.write_text("".join(f"{key} = {json.dumps(to)}\n" for key, to in settings.items()))
        with (
            (folder / "minpath.log").open("w") as log,
            running([*MINPATH, "serve", "--config", config], port, stdout=log, stderr=log),
        ):
            yield Trial(site, config, f"http://127.0.0.1:{admin}")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure(trial: Trial, visits: int) -> None:
    numbers = trial.visitors(visits)
    row("Visitors", "Taps a goal", "Pages a goal", "Views with a block", "Blocks used")
    row(*["---"] * 5)
    for name, address in ("Without shortcuts", trial.wordpress.origin), ("With", trial.site):
        n = send(address, trial.site, trial.home, numbers)
        costs = (f"{n[cost] / n['goals']:.2f}" for cost in ("taps", "views"))
        shares = n["blocks"] / n["views"], n["shortcuts"] / max(n["blocks"], 1)
        row(name, *costs, *(f"{share:.0%}" for share in shares))
    blocks = trial.blocks()
    print(f"\n{sum(map(bool, blocks.values()))} of {len(blocks)} pages have a block.")
    for path in ("/", "/bins/", "/bins/collections/missed/", "/council-tax/", "/?s=bin+day"):
        print(f"{path}: {' | '.join(trial.block(path).values())}")


def edit(trial: Trial, visits: int) -> bool:
    """Whether the shortcuts follow a deletion, a move and a new title."""
    home = trial.home
    deleted = home.find("/schools/primary/apply/")
    moved = home.find("/council-tax/your-bill/pay-council-tax/")
    renamed = home.find("/bins/collections/bin-day/")
    gone, old = deleted.path, moved.path
    before = trial.blocks()
    deleted.move(None)
    moved.move(moved.parent.parent)
    renamed.title = "Check your collection day"
    trial.wordpress.publish()
    with closing(Phone(trial.wordpress.origin, trial.site, 0)) as phone:
        guessed = phone.open(gone).path
    for _ in range(2):
        trial.learn(visits)
    after = trial.blocks()

    def offering(blocks: dict[str, dict[str, str]], *paths: str) -> set[str]:
        return {page for page, block in blocks.items() if block.keys() & paths}

    stale = offering(after, gone, guessed) & offering(before, gone) - offering(before, guessed)
    labels = Counter(block[renamed.path] for block in after.values() if renamed.path in block)
    outcomes = {
        f"Deleted {gone}, which WordPress redirects to {guessed}": (
            f"{len(offering(before, gone))} pages offered it; {len(stale)} offer either",
            not stale,
        ),
        f"Moved {old} to {moved.path}": (
            f"{len(offering(before, old))} pages offered it; {len(offering(after, moved.path))} do",
            (old in before["/"]) <= (moved.path in after["/"]),
        ),
        f"Renamed {renamed.path}": (", ".join(labels), labels.keys() == {renamed.title}),
    }
    print()
    row("Edit", "After two trainings", "Right")
    row(*["---"] * 3)
    for change, (outcome, is_right) in outcomes.items():
        row(change, outcome, "Yes" if is_right else "No")
    return all(is_right for _, is_right in outcomes.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--theme", choices=THEMES, default=THEMES[0])
    parser.add_argument("--visits", type=int, default=2000, help="to learn from; 0 only builds")
    parser.add_argument("--no-edits", action="store_true")
    parser.add_argument("--keep", type=Path, help="build in this new folder, and run until Ctrl-C")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped
    followed = True
    with (
        TemporaryDirectory() as scratch,
        trial_in((arguments.keep or Path(scratch)).resolve(), arguments.theme) as trial,
    ):
        print(f"Site {trial.site}, origin {trial.wordpress.origin}, admin {trial.admin}\n")
        if arguments.visits:
            trial.learn(arguments.visits)
            measure(trial, arguments.visits // 4)
            followed = arguments.no_edits or edit(trial, arguments.visits // 20)
        if arguments.keep:
            print(f"\nRunning with {trial.config}. Ctrl-C stops it.", flush=True)
            with suppress(KeyboardInterrupt):
                signal.pause()
    sys.exit(not followed)


if __name__ == "__main__":
    main()
