"""The upkeep: one process of low priority, which a worker starts and sends its orders.

Each round it counts the journal's new lines, looks for trends in them, extends the index, publishes
all three, and starts a training or a report if one is due. Those two run in a child process, since
they read the whole journal into memory that is better given back.
"""

import gc
import json
import logging
import multiprocessing
import os
import select
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path

from minpath.models.errors import MinPathError, NoTrailError
from minpath.models.files import write_whole
from minpath.models.offers.model_file import load_if_readable
from minpath.models.offers.policy import NO_CATALOG
from minpath.models.progress import silent
from minpath.models.site.catalog import Catalog
from minpath.proxy.settings import Mode
from minpath.proxy.tasks import log_to_stderr
from minpath.proxy.upkeep.counts import JournalCounts, views_in
from minpath.proxy.upkeep.destinations import most_tapped, most_wanted, offered
from minpath.proxy.upkeep.index import Index
from minpath.proxy.upkeep.published import (
    OFFERED,
    RETRY_S,
    Orders,
    Published,
    ReportSummary,
    Summary,
    report_source,
    why_no_report,
)
from minpath.proxy.upkeep.trending import Trending
from minpath.training.diagnosis import unfound_part
from minpath.training.retraining.folder import DataFolder, bytes_in, is_locked
from minpath.training.retraining.model_history import latest_earlier
from minpath.training.retraining.run import run_once

REPORT_EVERY_S = 6 * 3600
_FIRST_REPORT_S = 60  # after the start, which has better uses for the processor
_NICENESS = 10
_ROUND_S = 0.25
_PUBLISH_EVERY_S = 1
_REST = 100  # times as long as publishing took, before the next time
_PAGES_A_ROUND = 1000
_MOST_UNCRAWLED = 2000
_YOUNG_JOURNAL = "No visit counts yet. A phone counts once it has opened a second page."

log = logging.getLogger("minpath.upkeep")


class Upkeep:
    def __init__(self, published: Published, orders: Orders) -> None:
        self._out, self._data = published, DataFolder(orders.settings.data_folder)
        self._trending = Trending(self._data.trends)
        self._counts = JournalCounts(self._data.journal, published.path, self._trending.note)
        self._orders, self._model = orders, load_if_readable(orders.model) if orders.model else None
        # Whether the model lost most blocks as it came in, and not by later settings.
        self._training_lost: bool | None = None
        self._index = self._new_index()
        self._children: dict[str, BaseProcess] = {}
        self._has_news, self._publish_at = True, 0.0
        self._report_at = time.monotonic() + _FIRST_REPORT_S
        self._retry_at: dict[str, float] = {}

    def follow(self, orders: Orders) -> None:
        old, self._orders = self._orders, orders
        if orders.model and orders.model_version != old.model_version:
            self._model = load_if_readable(orders.model) or self._model
        if orders.stamp != old.stamp:
            self._index, self._has_news, self._publish_at = self._new_index(), True, 0.0

    def round(self) -> bool:
        """Gives whether more work is waiting. A chore that fails does not stop the others."""
        busy = False
        follows = self._learns and self._orders.settings.trending and not self._data.hold.exists()
        self._trending.model = self._model if follows else None
        for chore in (self._keep_list, self._find_trends, self._train_if_due, self._report_if_due):
            if time.monotonic() < self._retry_at.get(chore.__name__, 0):
                continue
            try:
                busy |= bool(chore())
            except Exception as error:
                self._retry_at[chore.__name__] = time.monotonic() + RETRY_S
                print(" ".join(str(error).split()) or repr(error), flush=True)
        return busy

    def _keep_list(self) -> bool:
        self._out.path.mkdir(mode=0o700, exist_ok=True)  # an operator may delete it
        catalog = self._model.catalog if self._model else NO_CATALOG
        busy = self._counts.count_new_lines(self._orders.settings.idle_minutes * 60, catalog)
        if not self._index.complete:
            busy = True
            if self._index.grow(_PAGES_A_ROUND).complete:
                self._keep_targets()
        self._has_news |= busy
        if self._has_news and time.monotonic() >= self._publish_at:
            self._publish(catalog)
        return busy and not (self._index.complete and self._counts.caught_up)

    def _publish(self, catalog: Catalog) -> None:
        started, counts, index = time.process_time(), self._counts, self._index
        totals = counts.totals()
        lines, destinations = index.lines(totals), offered(index, counts.days, self._model)
        viewed = [page for page, _ in Counter(views_in(totals)).most_common()]
        summary = Summary(
            time=time.time(),
            stamp=self._orders.stamp if index.complete else "",
            days=counts.by_day(),
            latest=counts.latest,
            listed=len(lines),
            unfound=unfound_part(views_in(counts.totals(2)), catalog, self._orders.policy),
            uncrawled=[page for page in viewed if page not in catalog.entries][:_MOST_UNCRAWLED],
            lost=index.lost_blocks() if self._training_lost else "",
            most_wanted=most_wanted(destinations, self._model),
            most_tapped=most_tapped(destinations),
        )
        rows = b"".join(OFFERED.dump_json(one) + b"\n" for one in destinations)
        write_whole(self._out.destinations_file, rows, private=True)
        write_whole(self._out.list_file, "".join(lines).encode(), private=True)
        write_whole(self._out.summary_file, summary.model_dump_json().encode(), private=True)
        rest_s = max(_PUBLISH_EVERY_S, _REST * (time.process_time() - started))
        self._has_news, self._publish_at = False, time.monotonic() + rest_s

    def _new_index(self) -> Index:
        """The shortcuts that are new are those that the previous model did not offer."""
        settings, model = self._orders.settings, self._model
        rules = settings.shortcuts, self._orders.policy
        try:
            version, targets, earlier, lost = json.loads(self._out.targets_file.read_bytes())
            if version != self._orders.model_version:  # also the same fit, with a new crawl
                earlier, lost = targets, None
        except (OSError, ValueError, TypeError):
            path = None if settings.model else latest_earlier(self._data)
            old = load_if_readable(path) if path else None
            earlier = Index(old, *rules).grow().targets() if old else None
            lost = None
        self._training_lost = lost
        return Index(model, *rules, earlier)

    def _keep_targets(self) -> None:
        if self._model:
            index = self._index
            if self._training_lost is None:
                self._training_lost = bool(index.lost_blocks())
            kept = self._orders.model_version, index.targets(), index.earlier, self._training_lost
            write_whole(self._out.targets_file, json.dumps(kept).encode(), private=True)

    @property
    def _learns(self) -> bool:
        return self._orders.settings.model is None and self._orders.settings.mode is not Mode.OFF

    def _find_trends(self) -> None:
        if self._counts.caught_up:
            self._trending.publish_if_due(self._orders.settings.min_people)

    def _train_if_due(self) -> None:
        is_free = self._learns and not self._is_running("training")
        if is_free and self._data.due(self._orders.settings, time.time()):
            self._start("training", self._train)

    def _train(self) -> None:
        try:
            log.info("%s", run_once(self._orders.settings, silent, scheduled=True))
        except MinPathError as error:
            print(f"minpath: {error}", file=sys.stderr)

    def _report_if_due(self) -> None:
        """When somebody has opened it, or else now and then while there is no training."""
        out, wanted = self._out, self._out.report_wanted.exists()
        if why_no_report(self._orders.settings, self._data.journal):
            for path in (out.report_file, out.report_summary_file):
                path.unlink(missing_ok=True)  # they name URLs that the journal no longer holds
        elif not self._is_running("report") and (wanted or time.monotonic() >= self._report_at):
            out.report_wanted.unlink(missing_ok=True)
            self._report_at = time.monotonic() + _FIRST_REPORT_S
            last = out.report_summary()
            source = report_source(self._data.journal, self._orders.stamp)
            is_old = not 0 <= time.time() - last.time < REPORT_EVERY_S
            is_due = wanted or (is_old and not is_locked(self._data.run_lock))
            if is_due and last.source != source:
                self._start("report", partial(self._report, source))

    def _report(self, source: str) -> None:
        from minpath.reports.rendering import make_report  # the light install cannot import this

        out, settings = self._out, self._orders.settings
        summary = ReportSummary(time=time.time(), source=source)
        summary.journal_bytes = bytes_in(self._data.journal)
        try:
            catalog = self._model.catalog if self._model else None
            html, found = make_report(
                [self._data.journal], settings, settings.shortcuts, catalog, self._orders.editors
            )
        except MinPathError as error:
            summary.refusal = _YOUNG_JOURNAL if isinstance(error, NoTrailError) else str(error)
            out.report_file.unlink(missing_ok=True)
        else:
            write_whole(out.report_file, html.encode(), private=True)
            summary.conclusions = {name: (one.headline, one.detail) for name, one in found.items()}
            summary.harm = next(
                (f"{one.headline}. {one.detail}" for one in found.values() if one.warns), ""
            )
        write_whole(out.report_summary_file, summary.model_dump_json().encode(), private=True)

    def _start(self, name: str, work: Callable[[], None]) -> None:
        """A daemon is ended when this process ends. Both kinds are safe to stop anywhere."""
        child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        child.start()
        self._children[name] = child

    def _is_running(self, name: str) -> bool:
        child = self._children.get(name)
        if child and child.exitcode and name == "report":  # it crashed, or ran out of memory
            refusal = f"Making the report ended with status {self._children.pop(name).exitcode}."
            failed = ReportSummary(time=time.time(), refusal=refusal).model_dump_json()
            write_whole(self._out.report_summary_file, failed.encode(), private=True)
        return child is not None and child.is_alive()


def _lower_priority() -> None:
    """Linux may schedule each session as a group, and then only the group's niceness counts
    against the workers (sched(7), "The autogroup feature"). This process leads a session."""
    os.nice(_NICENESS)
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(_NICENESS))


def main() -> None:
    """Orders come as lines of JSON on standard input, which ends when the worker does.

    Each line of standard output is a problem.
    """
    _lower_priority()  # only now, or on a busy machine the imports would take a minute
    gc.set_threshold(100_000)  # by default a third of the counting went to scanning recent visits
    log_to_stderr()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a reload is for the proxy
    published, upkeep, busy, unread = Published(Path(sys.argv[1])), None, False, b""
    for left in (*published.path.glob("ledger.*"), *published.path.glob(".*.tmp")):
        left.unlink()  # by 0.2.0, or by a process that was killed
    while True:
        if select.select([0], [], [], 0 if busy else _ROUND_S)[0]:
            if not (data := os.read(0, 1 << 16)):
                return
            *lines, unread = (unread + data).split(b"\n")
            for orders in map(Orders.model_validate_json, lines[-1:]):
                upkeep = upkeep or Upkeep(published, orders)
                upkeep.follow(orders)
        busy = upkeep is not None and upkeep.round()


if __name__ == "__main__":
    main()
