"""The data folder, and how learning stands. Serving workers import this, so it stays light."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from glob import escape, glob
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.models.training.files import is_locked, write_whole
from minpath.models.training.schedule import LastRun, next_run, retry_wait
from minpath.models.training.settings import RetrainSettings

HELD = "A rollback holds the model: minpath rollback --release lets training go on."


@dataclass(frozen=True)
class TrainingStatus:
    trails: int  # of two links or more, as the last run counted them
    trails_needed: int
    last_run: float | None
    next_run: float | None  # None while it waits for traffic or for a release
    running: bool
    held: bool
    summary: str


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path / "journal"
        self.model = path / "model.npz"
        self.hold = path / "held"
        self.run_lock = path / "training.lock"
        self._record = path / "training.json"
        # The runs that `due` has called for since the record last changed, and when.
        self._calls: list[float] = []
        self._called_after: LastRun | None = None

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.journal.mkdir(mode=0o700, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise self.unwritable(error) from None

    def unwritable(self, error: OSError) -> MinPathError:
        return MinPathError(
            f"Cannot write to the data folder {self.path} ({error.strerror}): "
            "give a writable folder with free space as --data-dir."
        )

    def status(self, settings: RetrainSettings | None = None) -> TrainingStatus:
        settings = settings or RetrainSettings()
        last, running, held = self.last_run(), is_locked(self.run_lock), os.path.exists(self.hold)
        if held:
            summary = HELD
        elif running:
            summary = "Training is under way."
        else:
            summary = last.outcome if last else waiting(0, settings)
        return TrainingStatus(
            trails=last.trails if last else 0,
            trails_needed=settings.trails_needed,
            last_run=last.time if last else None,
            next_run=self._next_run(last, settings) if last and not (running or held) else None,
            running=running,
            held=held,
            summary=summary,
        )

    def due(self, settings: RetrainSettings, now: float) -> bool:
        """Whether to start a run now. The caller must then start one.

        A run that cannot even record its start, on a full disk say, backs off like any failure.
        """
        last = self.last_run()
        if last != self._called_after:
            self._calls, self._called_after = [], last
        if self._calls and 0 <= now - self._calls[-1] < retry_wait(len(self._calls), settings):
            return False
        if os.path.exists(self.hold) or is_locked(self.run_lock):
            return False
        if last is None:
            due = bool(self.sources(settings))
        else:
            planned = self._next_run(last, settings)
            clock_went_back = now < last.time - 60
            due = planned is not None and (now >= planned or clock_went_back)
        if due:
            self._calls.append(now)
        return due

    def sources(self, settings: RetrainSettings) -> dict[Path, int]:
        """The files to learn from, with their sizes."""
        sizes = _sizes(glob(f"{escape(str(self.journal))}/*.jsonl*"))
        for name in settings.logs:
            sizes |= files_named(name)
        return sizes

    def last_run(self) -> LastRun | None:
        """None also if the record is unreadable: the next run then starts a new one."""
        try:
            return LastRun.model_validate_json(self._record.read_bytes())
        except (OSError, ValueError):
            return None

    def record(self, run: LastRun) -> None:
        """Call this with `run_lock` held."""
        try:
            write_whole(self._record, run.model_dump_json(indent=2).encode())
        except OSError as error:
            raise self.unwritable(error) from None

    def _next_run(self, last: LastRun, settings: RetrainSettings) -> float | None:
        size = sum(self.sources(settings).values())
        return next_run(last, size, os.path.exists(self.model), settings)


def waiting(trails: int, settings: RetrainSettings) -> str:
    return (
        f"Waiting for traffic: {trails:,} of the {settings.trails_needed:,} trails "
        "of two links or more that training needs."
    )


def files_named(name: str) -> dict[Path, int]:
    """The files that an entry of `logs` stands for just now, with their sizes."""
    name = os.path.expanduser(name)
    matches = [name] if os.path.exists(name) else glob(name)
    inside = [path for match in matches for path in glob(f"{escape(match)}/*")]
    return _sizes(matches + inside)


def _sizes(paths: list[str]) -> dict[Path, int]:
    """Those that are files and hold something. Rotation may take one away at any moment."""
    sizes = {}
    for path in sorted(paths):
        with suppress(OSError):
            if os.path.isfile(path) and (size := os.path.getsize(path)):
                sizes[Path(path)] = size
    return sizes
