"""`minpath serve` from start to end."""

import logging
import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop
from prometheus_client import values

from minpath.proxy.config import Config
from minpath.proxy.reasons import Reason
from minpath.proxy.server.sockets import open_sockets, url_of
from minpath.proxy.server.startup import check_settings, open_data_folder, writes_data
from minpath.proxy.server.tuning import tune_process
from minpath.proxy.server.worker import Prepared, work
from minpath.proxy.shortcuts.live_rules import LiveRules

_IN_MEMORY = "/dev/shm"  # can be written when every disk is read-only or full

log = logging.getLogger(__name__)


def run(config: Config) -> None:
    """Serve until SIGTERM or SIGINT."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%F %T")
    logging.getLogger("minpath").setLevel(logging.INFO)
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
    check_settings(config.load())
    live = LiveRules(config, learns=True)
    settings = live.rules.settings
    sockets = open_sockets(settings)
    return Prepared(live, open_data_folder(settings), sockets)


def _announce(prepared: Prepared) -> None:
    live, folder, sockets = prepared
    rules = live.rules
    log.info("Serving %s on %s", rules.settings.origin, url_of(sockets.public))
    log.info("Status and metrics are on %s", url_of(sockets.admin))
    if sockets.preview:
        log.info("The phones' view, for any browser, is on %s", url_of(sockets.preview))
    if writes_data(rules.settings):
        log.info("The data folder is %s", folder.path)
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
