"""The models in a data folder. Each is copied aside before it is replaced, so none is lost.

model.npz           the one that is served
earlier-TIME.npz    those that it replaced, named by when they were trained
withdrawn-TIME.npz  those that a rollback took out of service
rejected.npz        the latest that did worse than the one being served
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.models.files import write_whole
from minpath.models.offers.model_file import load_if_readable, save_model
from minpath.models.offers.site_model import SiteModel
from minpath.models.site.catalog import NO_DOOR
from minpath.models.site.gate import Gate
from minpath.models.site.objections import is_too_few_people
from minpath.training.crawl.interest import check_not_lost
from minpath.training.retraining.folder import DataFolder, locked

EARLIER_KEPT = 5
_TIME = "%Y%m%dT%H%M%S.%fZ"


def latest_earlier(folder: DataFolder) -> Path | None:
    return next(iter(_earlier(folder)), None)


def serve(folder: DataFolder, model: SiteModel, in_place_of: SiteModel | None) -> None:
    """Replace the model, unless the operator has stepped in since `in_place_of` was read."""
    with _changing(folder):
        current = load_if_readable(folder.model)
        if folder.hold.exists() or _name(current) != _name(in_place_of):
            raise MinPathError("The model was rolled back or replaced during training, and stays.")
        if current is None or current.trained_at != model.trained_at:
            _copy_aside(folder, "earlier" if current else "withdrawn", current)
        save_model(model, folder.model)
        for path in _earlier(folder)[EARLIER_KEPT:]:
            path.unlink()


def keep_rejected(folder: DataFolder, model: SiteModel) -> None:
    with _changing(folder):
        save_model(model, folder.path / "rejected.npz")


def roll_back(folder: DataFolder) -> SiteModel:
    """Serve the model before this one, and hold it."""
    with _changing(folder):
        current = load_if_readable(folder.model)
        for path in _earlier(folder):
            previous = load_if_readable(path)
            # A run that was killed in mid-swap leaves a copy of the current model.
            if previous is not None and _name(previous) != _name(current):
                break
        else:
            raise MinPathError(
                f"{folder.path} has no earlier model to return to: "
                'to take the shortcuts away, set mode = "observe".'
            )
        write_whole(folder.hold, b"")
        _copy_aside(folder, "withdrawn", current)
        (folder.path / f"earlier-{_name(current)}.npz").unlink(missing_ok=True)
        previous = _brought_up_to_date(previous, current)
        save_model(previous, folder.model)
        path.unlink()
    return previous


def _brought_up_to_date(previous: SiteModel, current: SiteModel | None) -> SiteModel:
    """The earlier model with the current one's catalog, unless that crawl lost most of the site.

    Pages may have gone since either crawl. NO_DOOR makes the proxy check each before offering it.
    """
    if current is not None:
        with suppress(MinPathError):
            check_not_lost(current.catalog, previous.catalog)
            previous = recrawled(previous, current.gate)
    catalog = copy(previous.catalog)
    catalog.door = NO_DOOR
    return replace(previous, catalog=catalog)


def release_hold(folder: DataFolder) -> bool:
    """Whether there was a hold."""
    with _changing(folder):
        held = folder.hold.exists()
        folder.hold.unlink(missing_ok=True)
    return held


@contextmanager
def _changing(folder: DataFolder) -> Iterator[None]:
    """This lock is apart from the run's, so that a rollback never waits for a crawl."""
    try:
        with locked(folder.path / "model.lock"):
            for draft in folder.path.glob(".*.npz.*.tmp"):  # left by a process that was killed
                draft.unlink()
            yield
    except OSError as error:
        raise folder.unwritable(error) from None


def _copy_aside(folder: DataFolder, prefix: str, current: SiteModel | None) -> None:
    if folder.model.exists():
        write_whole(folder.path / f"{prefix}-{_name(current)}.npz", folder.model.read_bytes())


def _name(model: SiteModel | None) -> str:
    if model is None:
        return "unreadable"
    return f"{datetime.fromtimestamp(model.trained_at, UTC):{_TIME}}"


def _earlier(folder: DataFolder) -> list[Path]:
    """Newest first, and last those from a clock that ran ahead."""
    now = f"earlier-{datetime.now(UTC):{_TIME}}"
    paths = folder.path.glob("earlier-*.npz")
    return sorted(paths, key=lambda path: (path.stem <= now, path.stem), reverse=True)


def recrawled(old: SiteModel, gate: Gate) -> SiteModel:
    """The old model with the new crawl's pages, labels and bars.

    Enough people once viewed the pages that it offers, even if today's logs are thin.
    """
    catalog = copy(gate.catalog)
    offered = {
        catalog.canonical(page) for page, entry in old.catalog.entries.items() if not entry.barred
    }
    catalog.entries = entries = dict(catalog.entries)
    for page in offered & entries.keys():
        if is_too_few_people(entries[page].barred):
            entries[page] = entries[page]._replace(barred="")
    # A renamed page keeps its shortcuts, unless it was merged into one that has its own.
    pages, taken = list(old.model.pages), set(old.model.pages)
    for number, page in enumerate(pages):
        if (name := catalog.canonical(page)) not in taken:
            pages[number] = name
            taken.add(name)
    model = replace(old.model, pages=pages)
    return replace(old, model=model, catalog=catalog, offer_linked=gate.offer_linked)
