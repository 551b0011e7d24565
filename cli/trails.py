"""`minpath trails`: the trails in logs, as a trails file."""

import sys

from minpath.cli.options import Logs, with_settings
from minpath.models.urls.hidden import looks_secret
from minpath.proxy.settings import Settings
from minpath.training.logs.hiding import hide, linked_pages
from minpath.training.logs.read import no_collection, read_logs
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.summary import summary


@with_settings(LogSettings)
@no_collection()
def trails(logs: Logs, settings: Settings) -> None:
    if "max_views" not in settings.model_fields_set:
        settings = settings.model_copy(update={"max_views": 0})
    traffic = read_logs(logs, settings).unbounded()
    visits = traffic.visits
    if secrets := set(filter(looks_secret, traffic.views_by_page())):
        doubtful = [visit for visit in visits if any(step.page in secrets for step in visit.steps)]
        private = secrets - linked_pages(doubtful) - traffic.known
        hide(doubtful, private.__contains__, lambda place: not looks_secret(place))
    print(*summary(traffic), sep="\n", file=sys.stderr)
    sys.stdout.writelines(f"{' '.join(one.pages)}\n" for visit in visits for one in visit.trails())
