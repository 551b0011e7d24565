"""`minpath trails`: the trails in logs, as a trails file."""

import sys
from functools import cache

from minpath.cli.options import Logs, with_settings
from minpath.models.trails.steps import Visit
from minpath.models.urls.hidden import looks_secret
from minpath.proxy.settings import Settings
from minpath.training.logs.hiding import hide, linked_pages
from minpath.training.logs.read import no_collection, read_logs
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.summary import summary


@with_settings(LogSettings)
def trails(logs: Logs, settings: Settings) -> None:
    if "max_views" not in settings.model_fields_set:
        settings = settings.model_copy(update={"max_views": 0})
    with no_collection():
        traffic, visits = read_logs(logs, settings).streamed()
        # Only the visits that may hold a secret are kept whole, until all have been seen.
        is_secret = cache(looks_secret)
        kept = [
            visit if any(is_secret(step.page) for step in visit.steps) else _lines(visit)
            for visit in visits
        ]
        doubtful = [visit for visit in kept if isinstance(visit, Visit)]
        public = linked_pages(doubtful) | traffic.known
        hide(
            doubtful,
            lambda page: is_secret(page) and page not in public,
            lambda place: not is_secret(place),
        )
    print(*summary(traffic), sep="\n", file=sys.stderr)
    sys.stdout.writelines(_lines(one) if isinstance(one, Visit) else one for one in kept)


def _lines(visit: Visit) -> str:
    return "".join(" ".join(trail.pages) + "\n" for trail in visit.trails())
