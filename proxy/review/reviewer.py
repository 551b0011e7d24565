"""A worker's side of the review: noticing that the ledger or the report is behind.

A `JobRunner` for each then has a separate process bring it up to date.
"""

import asyncio
import shutil
import tempfile
import time
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from minpath.proxy.review.counting import sizes_in
from minpath.proxy.review.jobs import LEDGER, REPORT, SUMMARY, Job, JobKind, Summary
from minpath.proxy.review.ledger import Ledger, reading
from minpath.proxy.review.runner import Freshness, JobRunner
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.shortcuts.rules import Rules
from minpath.reports.settings import ReportSettings
from minpath.training.libraries import can_train
from minpath.training.retraining.locks import is_locked
from minpath.training.retraining.model_history import latest_earlier
from minpath.training.retraining.state import DataFolder

COUNT_EVERY_S = 600
REPORT_EVERY_S = 6 * 3600
_FIRST_INDEX_S = 3  # after the start, which has better uses for the processor
_FIRST_REPORT_S = 60


class Reviewer:
    def __init__(self, live: LiveRules, data: DataFolder) -> None:
        self._live, self._data = live, data
        self._started = time.monotonic()
        self._scratch: Path | None = None
        self._stamped: tuple[Rules, str] | None = None
        self.ledger = JobRunner("ledger", self._job, self._ledger_freshness)
        self.report = JobRunner("report", self._job, self._report_freshness)

    @cached_property
    def folder(self) -> Path | None:
        """In the data folder or, where there is none to write to, a temporary one."""
        settings, kept = self._live.rules.settings, self._data.path / "review"
        if settings.model and not settings.journal_days:
            shutil.rmtree(kept, ignore_errors=True)
        elif not self._data.problem():
            with suppress(OSError):
                kept.mkdir(mode=0o700, exist_ok=True)
                return kept
        for place in (None, "/dev/shm"):
            with suppress(OSError):
                self._scratch = Path(tempfile.mkdtemp(prefix="minpath-review-", dir=place))
                return self._scratch
        return None

    def reading(self) -> AbstractContextManager[Ledger]:
        return reading(self.folder and self.folder / LEDGER)

    def has_index(self) -> bool:
        """Whether the list has anything to show, if only a start or an older state."""
        with self.reading() as ledger:
            any_page = ledger.execute("SELECT 1 FROM pages WHERE words NOT NULL LIMIT 1").fetchone()
            return bool(any_page or ledger.fact("stamp") == self._stamp())

    def why_no_report(self) -> str:
        """Empty if one can be made. This and `report_page` read files."""
        if not self._live.rules.settings.journal_days:
            return "There is no report, as journal_days = 0 keeps no journal."
        if not can_train():
            return "The light install makes no report: run minpath report on the journal elsewhere."
        return "" if sizes_in(self._data.journal) else "A report follows the first phone's visit."

    def report_page(self) -> bytes | None:
        with suppress(OSError):
            return (self.folder / REPORT).read_bytes() if self.folder else None
        return None

    async def keep_up(self) -> None:
        """So that whoever comes to look need not wait."""
        running_s = time.monotonic() - self._started
        if running_s < _FIRST_INDEX_S:
            return
        ledger = await asyncio.to_thread(self._ledger_freshness)
        if not ledger.same_rules or ledger.is_stale(COUNT_EVERY_S):
            await self.ledger.start()
        if running_s >= _FIRST_REPORT_S and await asyncio.to_thread(self._report_is_due):
            await self.report.start()

    async def close(self) -> None:
        await self.ledger.close()
        await self.report.close()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _report_is_due(self) -> bool:
        """Never beside training, as each may take much memory."""
        due = self._report_freshness().is_stale(REPORT_EVERY_S)
        return due and not is_locked(self._data.run_lock)

    def _ledger_freshness(self) -> Freshness:
        with self.reading() as ledger:
            return Freshness(
                ledger.fact("counted_at", 0),
                ledger.fact("stamp") == self._stamp(),
                ledger.fact("journal", {}) == sizes_in(self._data.journal),
            )

    def _report_freshness(self) -> Freshness:
        summary, sizes = Summary.read(self.folder), sizes_in(self._data.journal)
        if self.why_no_report():
            if self.folder and not sizes:  # the report names URLs that the journal no longer holds
                for name in (REPORT, SUMMARY):
                    (self.folder / name).unlink(missing_ok=True)
            return Freshness(0, True, True)
        return Freshness(summary.time, summary.stamp == self._stamp(), summary.journal == sizes)

    def _stamp(self) -> str:
        """The same in every worker, and after a restart."""
        rules = self._live.rules
        if self._stamped is None or self._stamped[0] is not rules:
            fields = {*ReportSettings.model_fields, "shortcuts"}
            text = rules.settings.model_dump_json(include=fields) + self._live.model_version
            self._stamped = rules, blake2b(text.encode(), digest_size=8).hexdigest()
        return self._stamped[1]

    def _job(self, kind: JobKind) -> Job:
        stamp, rules = self._stamp(), self._live.rules
        settings = rules.settings
        if self.folder is None:
            raise OSError("no folder can be written, not even a temporary one")
        return Job(
            kind=kind,
            folder=self.folder,
            journal=self._data.journal,
            model=(settings.model or self._data.model) if rules.model else None,
            earlier_model=None if settings.model else latest_earlier(self._data),
            settings=settings,
            shortcuts=settings.shortcuts,
            stamp=stamp,
        )
