"""All the files that were given, parsed, with a word on each that was not read as it stands."""

import re
from collections.abc import Sequence
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.models.trails.traffic import Tally
from minpath.training.logs.files import NotALogError, UnreadableLogError, log_files
from minpath.training.logs.parse import parse
from minpath.training.logs.sample import Sample
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.table import Parsed

# What minpath itself keeps beside the journal, or writes where it is run.
_OURS = re.compile(
    r".*\.(?:npz|lock|key)|(?:training|choices)\.json|held|report\.html|minpath\.toml|\..*\.tmp"
)
_NAMED_SKIPS = 3


def parse_all(paths: Sequence[Path], settings: LogSettings, tally: Tally) -> list[Parsed]:
    sample = Sample(settings.max_views)
    files: dict[tuple[int, int], Parsed] = {}
    refusals: list[NotALogError] = []
    strays: list[str] = []
    for source in log_files(paths):
        if not source.named and _is_ours(source.path):
            continue
        try:
            file = parse(source, settings, sample)
        except NotALogError as error:
            if source.named:
                raise
            if _in_data_folder(source.path) and not isinstance(error, UnreadableLogError):
                continue  # in a data folder, whatever is no log is minpath's own
            refusals.append(error)
            if not isinstance(error, UnreadableLogError):
                strays.append(source.name)
        else:
            if file.tally.lines and (source.checksum, file.tally.lines) in files:
                tally.notes.append(f"Skipped {source.name}, which is a copy of another file.")
            elif file.tally.lines or source.named or source.cut:
                files[source.checksum, file.tally.lines] = file
                tally.files[source.name] = file.format
                if source.cut:
                    tally.notes.append(f"{source.name} breaks off, and was read as far as it goes.")
        sample.keep_only(list(files.values()))
    sample.finish()
    for file in files.values():
        tally.lines += file.tally.lines
        tally.left_out += file.tally.left_out
        tally.examples = file.tally.examples | tally.examples
        tally.notes += [note for note in file.tally.notes if note not in tally.notes]
    unreadable = [error for error in refusals if isinstance(error, UnreadableLogError)]
    if not tally.lines:
        names = ", ".join(map(str, paths)) if paths != [Path("-")] else "Standard input"
        empty = MinPathError(f"{names} is empty: give a log that has requests in it.")
        raise next(iter(unreadable or refusals), empty)
    tally.sampled = sample.share
    tally.notes += _unread(unreadable) + _skipped(strays)
    tally.notes += _sampled(sample.share, settings.max_views)
    return list(files.values())


def _in_data_folder(path: Path) -> bool:
    return (path.parent / "journal").is_dir()


def _is_ours(path: Path) -> bool:
    in_review = path.parent.name == "review" and _in_data_folder(path.parent)
    return in_review or _OURS.fullmatch(path.name) is not None


def _unread(errors: list[UnreadableLogError]) -> list[str]:
    if len(errors) > _NAMED_SKIPS:
        return [f"Skipped {len(errors):,} files that could not be read. For one, {errors[0]}"]
    return [f"Skipped a file. {error}" for error in errors]


def _skipped(names: list[str]) -> list[str]:
    if len(names) > _NAMED_SKIPS:
        return [f"Skipped {len(names):,} files that are not logs, such as {names[0]}."]
    return [f"Skipped {name}, which is not a log." for name in names]


def _sampled(share: float, max_views: int) -> list[str]:
    if share == 1:
        return []
    return [
        f"Sampled {100 * share:.3g}% of the visitors, each with all their visits, to keep to "
        f"max_views = {max_views:,}. Counts of views and visits are those of the sample."
    ]
