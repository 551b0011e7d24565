"""An access log of simulated visitors. Each has a goal, and some take a wrong turn or give up."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

from minpath.cli.demo_site.outline import Outline, Page

VISITS = 2000
_FROM_SEARCH = 0.25  # start part of the way down
_WRONG_TURN = 0.12  # at each step
_GIVE_UP = 0.04  # at each step
AGENT = (
    "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Chrome/140.0.0.0 Mobile Safari/537.36"
)


def simulated_log(outline: Outline, site_url: str) -> Iterator[str]:
    """Lines in the combined format, the same on every run but for their dates."""
    chance = Random(1)
    first = datetime.now(UTC) - timedelta(days=8)
    goals = chance.choices(outline.pages, [page.seekers for page in outline.pages], k=VISITS)
    for number, goal in enumerate(goals):
        address = f"10.{number // 250}.{number % 250}.1"
        time = first + timedelta(minutes=5 * number)
        for path, came_from in requests_to(outline, goal, chance):
            referer = site_url + came_from if came_from else "-"
            yield (
                f'{address} - - [{time:%d/%b/%Y:%H:%M:%S %z}] "GET {path} HTTP/1.1" 200 2000 '
                f'"{referer}" "{AGENT}"\n'
            )
            time += timedelta(seconds=chance.randint(4, 25))


def requests_to(outline: Outline, goal: Page, chance: Random) -> Iterator[tuple[str, str]]:
    """Each path with its Referer. Back sends no request, so a wrong turn is a single line."""
    route = [*outline.ancestors(goal), goal]
    if chance.random() < _FROM_SEARCH:
        del route[: chance.randrange(1, len(route))]
    yield route[0].path, ""
    for here, onward in pairwise(route):
        if chance.random() < _WRONG_TURN:
            wrong = [page for page in outline.children(here) if page != onward]
            yield chance.choice(wrong).path, here.path
        if chance.random() < _GIVE_UP:
            return
        yield onward.path, here.path
