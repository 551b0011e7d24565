"""The life of one run of retraining: read, count, crawl, fit, compare, adopt.

A run is recorded as failed before it starts, so that one that is killed is retried after a wait.
"""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from minpath.models.errors import MinPathError, NoTrailError
from minpath.models.offers.model_file import load_if_readable
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.model import Model
from minpath.models.progress import Progress
from minpath.models.trails.split import improvable
from minpath.training.crawl.interest import check_not_lost
from minpath.training.credit.trails import apart_from_pins
from minpath.training.diagnosis import pages_with_shortcuts, unfound_part, why_no_shortcuts
from minpath.training.logs.read import Log, read_logs
from minpath.training.retraining import model_history
from minpath.training.retraining.adoption import FEWEST_NEW_TRAILS, try_against
from minpath.training.retraining.folder import (
    HELD,
    DataFolder,
    bytes_in,
    locked,
    logs_named,
    waiting,
)
from minpath.training.retraining.model_history import recrawled
from minpath.training.retraining.schedule import LastRun
from minpath.training.retraining.surges import without_surges
from minpath.training.settings import RetrainSettings
from minpath.training.survey import Survey, survey
from minpath.training.train import build

SHORT_TRAILS = 5  # of one link, that count as one longer trail where those are rare
INTERRUPTED = "The last training was interrupted, and will be tried again."
TOO_FEW_TO_TEST = "Kept the model: too few trails have come since to test a new one on."


def run_once(
    settings: RetrainSettings, progress: Progress, *, force: bool = False, scheduled: bool = False
) -> str:
    """Gives the outcome in words.

    `force` adopts the new model whatever the old one was. A `scheduled` run that comes before the
    interval is up crawls only if a new model could come of it.
    """
    folder = DataFolder(settings.data_folder)
    folder.create()
    with locked(folder.run_lock):
        if folder.hold.exists():
            raise MinPathError(HELD)
        now, size = time.time(), folder.data_size(settings)
        last = (folder.last_run() or LastRun(time=now, young_since=now)).as_of(now)
        begun = replace(last, time=now, failures=last.failures + 1, outcome=INTERRUPTED)
        folder.record(begun)
        within_interval = 0 <= now - last.full_run < settings.retrain_hours * 3600
        early = scheduled and within_interval and not last.failures
        run = _Run(folder, settings, progress, force, begun, load_if_readable(folder.model))
        try:
            outcome = " ".join([run.learn(early), *run.notes])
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
    old: SiteModel | None  # the model being served
    notes: list[str] = field(default_factory=list)  # what the operator should know of the logs

    def learn(self, early: bool) -> str:
        old = self.old
        log, starts, remarks = self._read_all()
        self.record = replace(self.record, trails=len(starts))
        if old is not None and early:
            seen_until = self._seen_by(old)
            if sum(start > seen_until for start in starts) < FEWEST_NEW_TRAILS:
                return TOO_FEW_TO_TEST
        self.record = replace(self.record, full_run=self.record.time)
        if log is None or len(starts) < (1 if old else self.settings.trails_needed):
            self.notes += remarks  # which may say why the logs gave so few
            return waiting(len(starts), self.settings)
        found = survey(log, self.settings, self.progress, old.catalog if old else None)
        del log
        views = found.traffic.views_by_page()
        if found.gate and (part := unfound_part(views, found.gate.catalog, self.settings.policy)):
            self.notes.append(part)
        if (share := found.traffic.tally.sampled) < 1:
            self.notes.append(f"It learned from a sample of {share:.0%} of the visitors.")
        if found.gate and self.settings.trending:
            found = found.with_visits(without_surges(found.traffic.visits, found.gate))
        if old is not None and not self.force:
            return self._adopt_if_no_worse(old, found)
        if old is None:
            self.record = replace(self.record, young_since=time.time())
        return f"{self._adopt(found)}."

    def _read_all(self) -> tuple[Log | None, list[float], list[str]]:
        """As `_read`, for the journal and the logs. If the logs fail, for the journal alone."""
        journal = [self.folder.journal] if bytes_in(self.folder.journal) else []
        logs: list[Path] = []
        for name in self.settings.logs:
            paths = logs_named(name)
            logs += paths
            if not paths:
                self.notes.append(f"The log {name} is missing or empty.")
        if logs:
            try:
                return self._read(journal + logs)
            except MinPathError as error:
                self.notes.append(f"The access logs were left out. {error}")
        try:
            return self._read(journal) if journal else (None, [], [])
        except NoTrailError:  # a young journal holds nothing but first views, and that is no fault
            return None, [], []

    def _read(self, paths: list[Path]) -> tuple[Log, list[float], list[str]]:
        """With the start of each trail that could be shortened, and the readers' remarks."""
        log = read_logs(paths, self.settings)
        traffic = log.traffic()
        long, short = [], []
        for visit in (part for whole in traffic.visits for part in apart_from_pins(whole)):
            tapped = any(step.taken for step in visit.steps)  # which stands for two taps or more
            for trail in visit.trails():
                if tapped or improvable(trail):
                    long.append(trail.start)
                elif len(trail.pages) > 1:
                    short.append(trail.start)
        # One link can be shortened only if it is buried, and that takes a crawl to tell.
        return log, max(long, short[SHORT_TRAILS - 1 :: SHORT_TRAILS], key=len), traffic.tally.notes

    def _seen_by(self, model: SiteModel) -> float:
        # A model from a clock that ran ahead must not make every later trail an old one.
        trained_at = model.trained_at if model.trained_at <= self.record.time else 0.0
        return self.record.seen_until.get(model.trained_at, trained_at)

    def _adopt_if_no_worse(self, old: SiteModel, found: Survey) -> str:
        assert found.gate is not None
        try:
            check_not_lost(found.gate.catalog, old.catalog)
        except MinPathError as error:
            raise MinPathError(f"{error} minpath retrain --force accepts such a crawl.") from None
        # Whichever model is served, a page that the crawl now bars must no longer be offered.
        kept = recrawled(old, found.gate)
        # Trails from a clock that ran ahead would be the test for as long as it was ahead. A day
        # allows for time zones.
        trails = [trail for trail in found.trails if trail.start <= self.record.time + 86400]
        compared = try_against(
            kept, self._seen_by(old), found, trails, self.settings, self.progress
        )
        if compared is None:
            model_history.serve(self.folder, kept, old)
            return TOO_FEW_TO_TEST
        result = (
            f"On {compared.test_trails:,} trails that neither saw, the new model made "
            f"{compared.new.saved.value:.0%} of the possible savings and the old one "
            f"{compared.old.saved.value:.0%}."
        )
        if compared.passed:
            return f"{self._adopt(found, like=compared.model.model)}. {result}"
        model_history.serve(self.folder, kept, old)
        model_history.keep_rejected(self.folder, compared.model)
        return f"Kept the model. {result}"

    def _adopt(self, found: Survey, like: Model | None = None) -> str:
        model = build(found, self.settings, self.progress, like)
        seen_until = dict(list(self.record.seen_until.items())[-model_history.EARLIER_KEPT :])
        # A log's clock may run ahead, and trails from now on must still count as new.
        seen_until[model.trained_at] = min(found.traffic.visits[-1].start, model.trained_at)
        self.record = replace(self.record, seen_until=seen_until)
        self.folder.record(self.record)
        model_history.serve(self.folder, model, self.old)
        if not any(pages_with_shortcuts(model, self.settings.policy)):
            self.notes.append(why_no_shortcuts(model, found.traffic))
        which = "new" if self.old else "first"
        return f"Adopted a {which} model, trained on {model.trails:,} trails"
