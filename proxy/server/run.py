"""`minpath serve` from start to end."""

import ctypes
import gc
import logging
import os
import platform
import resource
import secrets
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import uvloop
from prometheus_client import values

from minpath.models.files import write_whole
from minpath.proxy.config import Config
from minpath.proxy.reasons import Reason
from minpath.proxy.server.preflight import check_settings, open_data_folder, writes_data
from minpath.proxy.server.sockets import open_sockets, url_of
from minpath.proxy.server.worker import Prepared, work
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.tasks import log_to_stderr
from minpath.training.default_folder import claim_default_folder
from minpath.training.retraining.folder import DataFolder

_IN_MEMORY = "/dev/shm"  # can be written when every disk is read-only or full

log = logging.getLogger(__name__)


def run(config: Config) -> None:
    """Serve until SIGTERM or SIGINT."""
    log_to_stderr()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    prepared = prepare(config)
    tune_process()
    _announce(prepared)
    if prepared.live.rules.settings.workers == 1:
        uvloop.run(work(prepared))
    else:
        from minpath.proxy.server.supervisor import supervise

        with _shared_metrics() as scratch:
            supervise(prepared, scratch)


def prepare(config: Config) -> Prepared:
    check_settings(settings := config.load())
    if settings.data_dir is None and writes_data(settings):
        # Fixed now, since `site` may be edited while the proxy runs.
        claimed = claim_default_folder(settings.require_origin(), settings.site)
        config = replace(config, flags={**config.flags, "data_dir": claimed})
    live = LiveRules(config, learns=True)
    settings = live.rules.settings
    sockets = open_sockets(settings)
    folder = open_data_folder(settings)
    _make_preview_key(live, folder)
    return Prepared(live, folder, sockets)


def _make_preview_key(live: LiveRules, folder: DataFolder) -> None:
    """With no folder to keep it in, preview links last only until the next start."""
    if not (live.rules.preview_key or live.rules.settings.replica):
        key = secrets.token_hex().encode()
        live.take("preview_key", key, "memory")
        if writes_data(live.rules.settings):
            with suppress(OSError):
                write_whole(folder.preview_key, key, private=True)


def _announce(prepared: Prepared) -> None:
    live, folder, sockets = prepared
    rules = live.rules
    log.info("Serving %s on %s", rules.settings.origin, url_of(sockets.public))
    log.info("Status and metrics are on %s", url_of(sockets.admin))
    if sockets.preview:
        log.info("A preview, for any browser, starts at %s", url_of(sockets.preview))
    if writes_data(rules.settings):
        log.info("The data folder is %s", folder.path)
    if rules.settings.replica:
        log.info("This is a replica: it follows the primary through Redis.")
        return
    if rules.model is None:
        log.info(
            "There is no model yet: shortcuts will appear once phones have left enough trails."
        )
    if rules.settings.only_local:
        log.warning("%s", Reason.NO_SITE.value)
    elif rules.settings.site:
        log.info("The site is %s", ", ".join(rules.settings.site))


@contextmanager
def _shared_metrics() -> Iterator[str]:
    """Workers count in files here, and the one that is scraped adds them up."""
    memory = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) and "TMPDIR" not in os.environ else None
    folder = tempfile.mkdtemp(prefix="minpath-metrics-", dir=memory)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
    values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
    supervisor = os.getpid()
    try:
        yield folder
    finally:
        if os.getpid() == supervisor:  # forked workers leave through here too
            shutil.rmtree(folder)


_OPEN_FILES = 65536  # each open request takes two
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def tune_process() -> None:
    """Call this once the model is loaded, and before any worker is forked."""
    _allow_many_connections()
    _keep_freed_memory()
    # The model and the modules live as long as we do. Scanning them again would add pauses, and
    # would copy into each worker the memory that they now share.
    gc.freeze()
    gc.set_threshold(10_000)
    sys.setswitchinterval(0.0005)  # a thread that parses a page soon lets the event loop go on


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _keep_freed_memory() -> None:
    """glibc returns each burst's buffers to the kernel, and faults them in again for the next.

    That took 23 page faults for each 100 KB page, and up to half of the time to relay it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 16 * 2**20)
        mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
