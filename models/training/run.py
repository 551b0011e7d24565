"""The life of one run of retraining: read, count, crawl, fit, compare, adopt.

A run is recorded as failed before it starts, so that one that is killed is retried after a wait.
"""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from minpath.models.crawl.crawler import Progress
from minpath.models.crawl.verdicts import check_not_lost
from minpath.models.errors import MinPathError
from minpath.models.evaluation.split import improvable
from minpath.models.logs.read import read_logs
from minpath.models.site_model import SiteModel
from minpath.models.training import shelf
from minpath.models.training.adoption import only, recrawled, try_against
from minpath.models.training.credit import credited_trails
from minpath.models.training.files import locked
from minpath.models.training.schedule import LastRun
from minpath.models.training.settings import RetrainSettings
from minpath.models.training.sources import bytes_in, logs_named
from minpath.models.training.state import HELD, DataFolder, waiting
from minpath.models.training.train import Survey, build, survey

INTERRUPTED = "The last training was interrupted, and will be tried again."


def run_once(settings: RetrainSettings, progress: Progress, *, force: bool = False) -> str:
    """Gives the outcome in words. `force` adopts the new model whatever the old one was."""
    folder = DataFolder(settings.data_folder)
    folder.create()
    with locked(folder.run_lock):
        if folder.hold.exists():
            raise MinPathError(HELD)
        now, size = time.time(), folder.data_size(settings)
        last = folder.last_run() or LastRun(time=now, young_since=now)
        begun = replace(last, time=now, failures=last.failures + 1, outcome=INTERRUPTED)
        folder.record(begun)
        run = _Run(folder, settings, progress, force, begun)
        try:
            outcome = " ".join([run.learn(), *run.notes])
        except MinPathError as error:
            failure = " ".join([f"Training failed. {error}", *run.notes])
            folder.record(replace(run.record, time=time.time(), outcome=failure))
            raise
        sized = replace(run.record, size=size, largest_size=max(size, last.largest_size))
        folder.record(replace(sized, time=time.time(), failures=0, outcome=outcome))
    return outcome


@dataclass
class _Run:
    folder: DataFolder
    settings: RetrainSettings
    progress: Progress
    force: bool
    record: LastRun
    notes: list[str] = field(default_factory=list)  # what the operator should know of the logs

    def learn(self) -> str:
        old = shelf.readable(self.folder.model)
        paths, trails = self._gather()
        self.record = replace(self.record, trails=trails)
        if trails < (1 if old else self.settings.trails_needed):
            return waiting(trails, self.settings)
        found = survey(paths, self.settings, self.progress)
        if old is not None and not self.force:
            return self._challenge(old, found)
        if old is None:
            self.record = replace(self.record, young_since=time.time())
        return f"{self._adopt(found, old)}."

    def _gather(self) -> tuple[list[Path], int]:
        """The logs that can be read, and how many trails they hold that could be shortened."""
        journal = [self.folder.journal] if bytes_in(self.folder.journal) else []
        logs: list[Path] = []
        for name in self.settings.logs:
            logs += (paths := logs_named(name))
            if not paths:
                self.notes.append(f"The log {name} is missing or empty.")
        if logs:
            try:
                return journal + logs, self._count(journal + logs)
            except MinPathError as error:
                self.notes.append(f"The access logs were left out. {error}")
        try:
            return journal, self._count(journal) if journal else 0
        except MinPathError as error:
            self.notes.append(str(error))
            return journal, 0

    def _count(self, paths: list[Path]) -> int:
        visits = read_logs(paths, self.settings).traffic().visits
        return sum(map(improvable, credited_trails(visits, None)))

    def _challenge(self, old: SiteModel, found: Survey) -> str:
        assert found.gate is not None
        try:
            check_not_lost(found.gate.catalog, old.catalog)
        except MinPathError as error:
            raise MinPathError(f"{error} minpath retrain --force accepts such a crawl.") from None
        # Whoever wins, a page that the crawl now bars must no longer be offered.
        kept = recrawled(old, found.gate, self.settings.min_people)
        trails = credited_trails(found.traffic.visits, found.gate.catalog)
        seen_until = self.record.seen_until.get(old.trained_at, old.trained_at)
        trial = try_against(kept, seen_until, found, trails, self.settings, self.progress)
        if trial is None:
            shelf.serve(self.folder, kept, old)
            return "Kept the model: too few trails have come since to test a new one on."
        result = (
            f"On {trial.test_trails:,} trails that neither saw, the new model made "
            f"{trial.new.saved.value:.0%} of the possible savings and the old one "
            f"{trial.old.saved.value:.0%}."
        )
        if trial.passed:
            return f"{self._adopt(only(found, trial.visits), old)}. {result}"
        shelf.serve(self.folder, kept, old)
        shelf.keep_rejected(self.folder, trial.model)
        return f"Kept the model. {result}"

    def _adopt(self, found: Survey, old: SiteModel | None) -> str:
        model = build(found, self.settings, self.progress)
        shelf.serve(self.folder, model, old)
        seen_until = dict(list(self.record.seen_until.items())[-shelf.EARLIER_KEPT :])
        # A log's clock may run ahead, and trails from now on must still count as new.
        seen_until[model.trained_at] = min(found.traffic.visits[-1].start, model.trained_at)
        self.record = replace(self.record, seen_until=seen_until)
        return f"Adopted a {'new' if old else 'first'} model, trained on {model.trails:,} trails"
