"""Appending the replicas' lines to the journal exactly once, wherever the process is killed.

Redis gives a batch again until it is acknowledged, and after a failover perhaps even then. So a
note in the data folder names the latest batches that were written. Before each write it also says
where the journal ended, and after a crash the lines that are found beyond there are left out.
"""

import logging
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from minpath.models.files import write_whole
from minpath.proxy.fleet.keys import Batch
from minpath.proxy.records.appender import append
from minpath.proxy.records.journal import todays_file
from minpath.training.retraining.folder import DataFolder, locked

_REMEMBERED = 2000  # batches

log = logging.getLogger(__name__)


class _Note(BaseModel):
    version: int = 1
    written: list[str] = []
    unfinished: dict[str, int] = {}  # a day's file, and its size before a write that may have begun

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json().encode(), private=True)


def write_once(folder: DataFolder, batches: Sequence[Batch]) -> None:
    """When this returns, the lines are on the disk."""
    today, path = todays_file(folder.journal), folder.path / "intake.json"
    with locked(folder.path / "intake.lock"):
        note = _Note()
        with suppress(FileNotFoundError, ValidationError):
            note = _Note.model_validate_json(path.read_bytes())
        known = set(note.written)
        new = [batch for batch in batches if batch.id not in known]
        lines = [line for batch in new for line in _lines_in(batch)]
        for name, start in note.unfinished.items():
            lines = _not_in(folder.journal / name, start, lines)
        note.unfinished.setdefault(today.name, today.stat().st_size if today.exists() else 0)
        note.save(path)
        append(today, b"".join(line + b"\n" for line in lines), 0o600)
        with today.open("rb") as file:
            os.fsync(file.fileno())
        _Note(written=[*note.written, *(batch.id for batch in new)][-_REMEMBERED:]).save(path)


def _lines_in(batch: Batch) -> list[bytes]:
    try:
        return zlib.decompress(batch.compressed).splitlines()
    except zlib.error:
        log.warning("The replicas' batch %s in Redis is damaged, and is left out.", batch.id)
        return []


def _not_in(path: Path, start: int, lines: list[bytes]) -> list[bytes]:
    missing = Counter(lines)
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(start)
        missing.subtract(found for line in file if (found := line.rstrip(b"\n")) in missing)
    return list(missing.elements())
