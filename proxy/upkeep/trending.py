"""The upkeep's chore of finding trends in the journal's new lines, and publishing them."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.models.files import write_whole
from minpath.models.offers.site_model import SiteModel
from minpath.models.offers.trends import TRENDS, WINDOW_S, Demand, Trends, parse_trends
from minpath.models.trails.steps import Visit

DECIDE_EVERY_S = 2
_REST = 10  # times as long as deciding took, before the next time
_FIGURES_EVERY_S = 60  # a new file costs each worker its cached blocks


class Trending:
    """With no `model`, nothing trends."""

    def __init__(self, file: Path) -> None:
        self.model: SiteModel | None = None
        self._file, self._demand = file, Demand()
        self._decide_at = self._figures_at = 0.0
        self._published: Trends = ()
        with suppress(OSError):
            try:
                self._published = parse_trends(file.read_bytes(), str(file))
            except MinPathError:
                file.unlink()

    def note(self, visits: Iterable[Visit]) -> None:
        since = time.time() - WINDOW_S
        for visit in visits:
            if self.model and visit.steps[-1].time > since:
                self._demand.note(visit, self.model.gate)

    def publish_if_due(self, min_people: int) -> None:
        if time.monotonic() < self._decide_at:
            return
        started, old, model = time.process_time(), self._published, self.model
        trends = self._demand.trends(old, model, min_people, time.time()) if model else ()
        now = time.monotonic()
        self._decide_at = now + max(DECIDE_EVERY_S, _REST * (time.process_time() - started))
        if _offers(trends) != _offers(old) or (trends != old and now >= self._figures_at):
            write_whole(self._file, TRENDS.dump_json(trends), private=True)
            self._published, self._figures_at = trends, now + _FIGURES_EVERY_S


def _offers(trends: Trends) -> dict[str, tuple[str, ...]]:
    return {trend.page: trend.on for trend in trends}
