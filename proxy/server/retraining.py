"""Starting the training process when it is due: from one worker, however many there are."""

import asyncio
import fcntl
import logging
import time
from typing import IO

from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.tasks import run_aside
from minpath.training.retraining.state import DataFolder
from minpath.training.settings import RetrainSettings

log = logging.getLogger(__name__)


class Retrainer:
    def __init__(self, live: LiveRules, folder: DataFolder) -> None:
        self._live = live
        self._folder = folder
        self._lock: IO[bytes] | None = None

    def close(self) -> None:
        if self._lock is not None:
            self._lock.close()

    async def run_if_due(self) -> None:
        settings = self._live.rules.settings
        if settings.mode is Mode.OFF or not await asyncio.to_thread(self._leads):
            return
        if not await asyncio.to_thread(self._folder.due, settings, time.time()):
            return
        wanted = settings.model_dump_json(include=set(RetrainSettings.model_fields))
        failure = await run_aside("minpath.training.retraining", wanted, quietly=False)
        if not failure:  # a run that fails has said why on our standard error
            log.info("%s", (await asyncio.to_thread(self._folder.status, settings)).summary)

    def _leads(self) -> bool:
        """The kernel frees the lock when its holder dies, and another worker then takes over."""
        try:
            if self._lock is None:
                self._lock = (self._folder.path / "scheduler.lock").open("ab")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:  # another worker leads, or the folder cannot be written yet
            return False
        return True
