"""What must hold before the proxy starts.

A disk that is read-only or full stops nothing: the site is served, and the status page names it.
"""

import logging
import os
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.proxy.fleet.keys import FleetKeys
from minpath.proxy.records.access_log import write_to
from minpath.proxy.settings import Settings
from minpath.proxy.visitors.redis_client import client_for
from minpath.training.libraries import require_training
from minpath.training.retraining.folder import DataFolder

_WRONG_PATH = (FileNotFoundError, NotADirectoryError, IsADirectoryError)

log = logging.getLogger(__name__)


def check_settings(settings: Settings) -> None:
    """Those that only fail together, or when they are used."""
    if settings.replica:
        FleetKeys(settings)
    elif settings.model is None:
        require_training("Learning from traffic", "give --model FILE or --replica")
    if settings.origin_url.startswith("https:") or settings.origin_ca:
        settings.tls()
    if settings.redis:
        client_for(settings.redis)
    elif settings.workers > 1:
        raise MinPathError(
            "Several workers need Redis, or each would see only a part of a visitor's trail: "
            "add --redis URL, or use --workers 1."
        )
    check_access_log(settings, fatal=_WRONG_PATH)


def check_access_log(settings: Settings, fatal: tuple[type[OSError], ...] = (OSError,)) -> None:
    if settings.access_log:
        try:
            write_to(settings.access_log, b"")
        except OSError as error:
            if isinstance(error, fatal):
                raise MinPathError(
                    f"Cannot write {settings.access_log} ({error.strerror}): change --access-log."
                ) from None


def open_data_folder(settings: Settings) -> DataFolder:
    folder = DataFolder(settings.data_folder)
    if writes_data(settings) and (problem := folder.problem()):
        if settings.model is None and _leads_through_a_file(folder.path):
            raise MinPathError(problem)
        log.warning("%s The site is served, but nothing is recorded or learned.", problem)
    return folder


def writes_data(settings: Settings) -> bool:
    return not settings.replica and (settings.model is None or settings.journal_days > 0)


def _leads_through_a_file(path: Path) -> bool:
    return any(os.path.exists(part) and not os.path.isdir(part) for part in (path, *path.parents))
