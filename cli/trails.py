"""`minpath trails`: the trails in logs, as a trails file."""

import sys

from minpath.cli.options import Logs, with_settings
from minpath.models.logs.read import no_collection, read_logs
from minpath.models.logs.settings import LogSettings
from minpath.models.logs.summary import summary
from minpath.proxy.settings import Settings


@with_settings(LogSettings)
def trails(logs: Logs, settings: Settings) -> None:
    """Print the trails in logs: one a line, oldest first, with spaces between the pages."""
    with no_collection():
        traffic, visits = read_logs(logs, settings).streamed()
        lines = [" ".join(trail.pages) + "\n" for visit in visits for trail in visit.trails()]
    print(*summary(traffic), sep="\n", file=sys.stderr)
    sys.stdout.writelines(lines)
