"""The data folder, its locks, and how learning stands. Workers import this, so it stays light."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from pydantic import TypeAdapter

from minpath.models.errors import MinPathError
from minpath.models.files import write_whole
from minpath.models.offers.editor_choices import EditorChoices, in_force, parse_choices
from minpath.training.retraining.schedule import LastRun, Retries, next_run
from minpath.training.settings import FolderSettings, RetrainSettings

HELD = "A rollback holds the model: minpath rollback --release lets training go on."

_RECORD = TypeAdapter(LastRun)


@dataclass(frozen=True)
class TrainingStatus:
    trails: int  # of two links or more, as the last run counted them
    trails_needed: int
    last_run: float | None
    next_run: float | None  # None while it waits for traffic or for a release
    running: bool
    held: bool
    failed: bool  # the last run did, and no other is under way
    summary: str


def editors_choices(settings: FolderSettings) -> EditorChoices:
    """For a command, whose settings may lead to no data folder, or to one that it cannot open."""
    folder = DataFolder(settings.data_folder) if settings.data_dir or settings.origin else None
    return folder.editors_choices() if folder and os.path.exists(folder.choices) else ()


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path / "journal"
        self.review = path / "review"  # what the upkeep publishes
        self.model = path / "model.npz"
        self.choices = path / "choices.json"  # what editors chose
        self.preview_key = path / "preview.key"
        self.trends = path / "trending.json"
        self.hold = path / "held"
        self.run_lock = path / "training.lock"
        self._record = path / "training.json"
        self._retries = Retries()

    @classmethod
    def existing(cls, settings: FolderSettings) -> "DataFolder":
        """For commands that act on a proxy's folder, where a new one could only be a slip."""
        if not os.path.isdir(settings.data_folder):
            raise MinPathError(
                f"There is no data folder {settings.data_folder}: "
                "give the same --data-dir, --origin or --config as to minpath serve."
            )
        return cls(settings.data_folder)

    def editors_choices(self) -> EditorChoices:
        """Those in force."""
        try:
            data = self.choices.read_bytes()
        except FileNotFoundError:
            return ()
        except OSError as error:
            raise MinPathError(f"Cannot read {self.choices} ({error.strerror}).") from None
        return in_force(parse_choices(data, str(self.choices)), time.time())

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.journal.mkdir(mode=0o700, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise self.unwritable(error) from None

    def problem(self) -> str:
        """Why it cannot be written just now; empty if it can. It is created if it is missing."""
        try:
            self.create()
        except MinPathError as error:
            return str(error)
        return ""

    def unwritable(self, error: OSError) -> MinPathError:
        return MinPathError(
            f"Cannot write to the data folder {self.path} ({error.strerror}): "
            "give a writable folder with free space as --data-dir."
        )

    def status(self, settings: RetrainSettings) -> TrainingStatus:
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
            failed=bool(last and last.failures) and not (running or held),
            summary=summary,
        )

    def due(self, settings: RetrainSettings, now: float) -> bool:
        """Whether to start a run. After a yes, start one, and ask again only when it has ended."""
        last = self.last_run()
        if self._retries.too_soon(last, settings, now):
            return False
        if os.path.exists(self.hold) or is_locked(self.run_lock):
            return False
        if last is None:
            due = self.data_size(settings) > 0
        else:
            planned = self._next_run(last, settings)
            clock_went_back = now < last.time - 60
            due = planned is not None and (now >= planned or clock_went_back)
        self._retries.started = due
        return due

    def data_size(self, settings: RetrainSettings) -> int:
        """The bytes that there are to learn from."""
        logs = [path for name in settings.logs for path in logs_named(name)]
        return sum(map(bytes_in, (self.journal, *logs)))

    def last_run(self) -> LastRun | None:
        """None also if the record is unreadable: the next run then starts a new one."""
        try:
            return _RECORD.validate_json(self._record.read_bytes())
        except (OSError, ValueError):
            return None

    def record(self, run: LastRun) -> None:
        """Call this with `run_lock` held."""
        try:
            write_whole(self._record, _RECORD.dump_json(run, indent=2))
        except OSError as error:
            raise self.unwritable(error) from None

    def _next_run(self, last: LastRun, settings: RetrainSettings) -> float | None:
        return next_run(last, self.data_size(settings), os.path.exists(self.model), settings)


def waiting(trails: int, settings: RetrainSettings) -> str:
    return (
        f"Waiting for traffic: {trails:,} of the {settings.trails_needed:,} trails "
        "of two links or more that training needs."
    )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for a lock. The system frees it when its holder dies, so none is ever stale."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def logs_named(name: str) -> list[Path]:
    """The files and folders that an entry of `logs` stands for, less the empty ones."""
    name = os.path.expanduser(name)
    matches = [name] if os.path.exists(name) else sorted(glob(name, recursive=True))
    return [path for path in map(Path, matches) if bytes_in(path)]


def files_in(path: Path) -> list[str]:
    """A file, or all that a folder holds."""
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return [file for file in (str(path), *inside) if os.path.isfile(file)]


def bytes_in(path: Path) -> int:
    size = 0
    for file in files_in(path):
        with suppress(OSError):
            size += os.path.getsize(file)
    return size
