"""All the files that were given, parsed, with a note on each that was skipped or cut short."""

import re
from collections.abc import Sequence
from copy import copy
from pathlib import Path

import polars as pl

from minpath.models.errors import MinPathError
from minpath.models.trails.traffic import Tally
from minpath.training.logs.files import LogFile, NotALogError, UnreadableLogError
from minpath.training.logs.parse import Reader
from minpath.training.logs.sample import Sample
from minpath.training.logs.settings import LogSettings

# What minpath itself keeps beside the journal, or writes where it is run.
_OURS = re.compile(
    r".*\.(?:npz|lock|key)|(?:training|choices)\.json|held|report\.html|minpath\.toml|\..*\.tmp"
)
_NAMED_SKIPS = 3


def parse_all(
    paths: Sequence[Path], settings: LogSettings, tally: Tally
) -> tuple[pl.DataFrame, list[str]]:
    """The requests, each with the number of its `file`, and the lines of trails files."""
    sample = Sample(settings.max_views)
    listed: dict[tuple[str, ...], None] = {}  # a trails file's copy adds nothing
    unreadable: list[NotALogError] = []
    strays: dict[str, NotALogError] = {}
    for number, source in enumerate(_log_files(paths)):
        file, before = Reader(source, settings), copy(sample)
        try:
            for rows in file.requests():
                sample.add(rows.with_columns(file=number), file.tally)
        except NotALogError as error:
            if source.named:
                raise
            sample, error.__traceback__ = before, None  # which would hold the file's first lines
            if isinstance(error, UnreadableLogError):
                unreadable.append(error)
            elif not _in_data_folder(source.path):  # there, whatever is no log is minpath's own
                strays[source.name] = error
            continue
        finally:
            source.close()
        if file.tally.lines or source.named:
            tally.files[source.name] = file.format
        if source.cut and not file.tally.lines:
            unreadable.append(source.damaged())
        elif source.cut:
            tally.notes.append(f"{source.name} breaks off, and was read as far as it goes.")
        listed[tuple(file.trails)] = None
        tally.lines += file.tally.lines
        tally.left_out += file.tally.left_out
        tally.examples = file.tally.examples | tally.examples
        tally.notes += [note for note in file.tally.notes if note not in tally.notes]
    if not tally.lines:
        names = ", ".join(map(str, paths)) if paths != [Path("-")] else "Standard input"
        empty = MinPathError(f"{names} is empty: give a log that has requests in it.")
        raise [*unreadable, *strays.values(), empty][0]
    tally.notes += _notes(unreadable, [*strays])
    return sample.finished(tally), [line for lines in listed for line in lines]


def _log_files(paths: Sequence[Path]) -> list[LogFile]:
    """Each file once. Folders are searched to any depth: load balancers keep one a day."""
    found = {path.resolve(): LogFile(path) for path in paths if not path.is_dir()}
    for folder in filter(Path.is_dir, paths):
        for file in sorted(folder.rglob("*")):
            if file.is_file() and not _is_ours(file):
                found.setdefault(file.resolve(), LogFile(file, named=False))
    return list(found.values())


def _in_data_folder(path: Path) -> bool:
    return (path.parent / "journal").is_dir()


def _is_ours(path: Path) -> bool:
    in_review = path.parent.name == "review" and _in_data_folder(path.parent)
    return in_review or _OURS.fullmatch(path.name) is not None


def _notes(errors: list[NotALogError], strays: list[str]) -> list[str]:
    unread = [f"Skipped a file. {error}" for error in errors]
    if len(errors) > _NAMED_SKIPS:
        unread = [f"Skipped {len(errors):,} files that could not be read. For one, {errors[0]}"]
    if len(strays) > _NAMED_SKIPS:
        return [*unread, f"Skipped {len(strays):,} files that are not logs, such as {strays[0]}."]
    return unread + [f"Skipped {name}, which is not a log." for name in strays]
