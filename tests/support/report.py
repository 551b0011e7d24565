"""Visits written in shorthand, and simulated journals."""

import json
import random
from datetime import UTC, datetime

from minpath.models.trails.rule import Event, Journey
from minpath.models.trails.steps import Cohort
from tests.support.browsers import PHONE_AGENT

MORNING = 1_780_300_800  # 2026-06-01 08:00 UTC
DAY = 86_400
LONG_WAY = "/ /sport /tennis /scores"


def events(story, start=MORNING):
    """Each word is a request: `/b!` failed, `/b<a` came from /a, `/b+/c` offered /c.

    `-/b` is no request: the visitor put the block away on /b.
    """
    time = start
    for number, word in enumerate(story.split()):
        word, *offered = word.split("+")
        page, _, referer = word.rstrip("!").partition("<")
        status = 503 if word.endswith("!") else 200
        referer, hide = referer and f"/{referer.lstrip('/')}", page.startswith("-")
        yield Event(
            time, page.lstrip("-"), referer, status, "hide" if hide else "view", (*offered,)
        )
        time += 2 + number % 3 * 4  # uneven, or it would be taken for a timer


def visit(story, visitor=None, cohort=Cohort.OBSERVED, start=MORNING):
    (only,) = Journey(events(story, start), idle_s=600).visits
    only.visitor, only.cohort = visitor, cohort
    return only


def write_log(path, stories, agent=PHONE_AGENT):
    """A combined log with a visitor a minute, each from an address of their own."""
    lines = [
        f"198.51.{number // 250}.{number % 250 + 1} - - [{_clock(event.time)}] "
        f'"GET {event.page} HTTP/1.1" {event.status} 512 '
        f'"{event.referer and "https://example.com"}{event.referer or "-"}" "{agent}"\n'
        for number, story in enumerate(stories)
        for event in events(story, MORNING + 60 * number)
    ]
    path.write_text("".join(lines))
    return path


def _clock(time):
    return f"{datetime.fromtimestamp(time, UTC):%d/%b/%Y:%H:%M:%S %z}"


def trial(visitors, with_shortcuts, held_out, seed=0):
    """Each visitor's cohort and story. Half are held out, and each draws a story of their side."""
    rng = random.Random(seed)
    sides = [(Cohort.SHORTCUTS, with_shortcuts), (Cohort.HOLDOUT, held_out)]
    chosen = (rng.choice(sides) for _ in range(visitors))
    return [(cohort, rng.choice(stories)) for cohort, stories in chosen]


def write_journal(path, visitors):
    lines = [
        {
            **{"v": 2, "time": event.time, "visitor": f"{number:016x}"},
            **{"event": event.kind, "network": None},
            **{"returned": place > 0, "cohort": cohort, "host": "example.com"},
            **{"page": event.page, "referer": event.referer, "status": event.status},
            **{"offered": event.offered, "taken": False, "credentials": False},
        }
        for number, (cohort, story) in enumerate(visitors)
        for place, event in enumerate(events(story, MORNING + 60 * number))
    ]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path
