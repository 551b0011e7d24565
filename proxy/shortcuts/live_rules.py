"""Following the config file and the model file. What is wrong in either leaves the old in force."""

import logging
import os
from pathlib import Path

from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import load_model
from minpath.proxy.config import Config
from minpath.proxy.settings import NEED_A_RESTART, Settings
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.retraining.folder import DataFolder

POLL_EVERY_S = 0.5

log = logging.getLogger(__name__)


class _Watched:
    """A file that counts as changed once it has held still between two looks.

    Editors and `cp` empty a file before they fill it, and an empty config file is a valid one.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.acted_on = self._last_seen = self._look()

    def _look(self) -> tuple[int, ...] | None:
        try:
            stat = self.path.stat() if self.path else None
        except OSError:
            return None
        return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)

    def changed(self) -> bool:
        before, self._last_seen = self._last_seen, self._look()
        if self._last_seen != before or before == self.acted_on:
            return False
        self.acted_on = before
        return True


class LiveRules:
    """Keeps `rules` current, whole and valid. `poll` reads files, so call it off the event loop."""

    def __init__(self, config: Config, learns: bool) -> None:
        self.problems: dict[str, str] = {}
        self.quiet = False
        self._config = config
        self._config_file = _Watched(config.file)
        self._asked_to_reload = False
        settings = config.load()
        learned = DataFolder(settings.data_folder).model if learns and not settings.model else None
        self._model_file = _Watched(settings.model or learned)
        self.model_version = ""  # differs whenever the model does
        self.rules = Rules(settings, load_model(settings.model) if settings.model else None)
        self._note_version()
        if learned is not None and os.path.exists(learned):
            self._reload_model(learned)  # if it is damaged, the next training replaces it

    def reload_soon(self) -> None:
        self._asked_to_reload = True

    def poll(self) -> None:
        asked, self._asked_to_reload = self._asked_to_reload, False
        if self._config_file.changed() or asked:
            self._reload_settings()
        if self._model_file.changed() and self._model_file.path:
            self._reload_model(self._model_file.path)

    def _reload_settings(self) -> None:
        old = self.rules.settings
        try:
            new = self._config.load()
            fixed = {key: getattr(old, key) for key in _differing(old, new) & NEED_A_RESTART}
            self.rules = Rules(new.model_copy(update=fixed), self.rules.model)
        except MinPathError as error:
            self._refuse("config", f"{error} The old settings stay.")
            return
        self.problems.pop("config", None)
        if fixed:
            self._refuse("config", f"Restart the proxy to change {', '.join(sorted(fixed))}.")
        changed = ", ".join(sorted(_differing(old, self.rules.settings))) or "none"
        self._say(logging.INFO, f"Reloaded the settings. Changed: {changed}.")

    def _reload_model(self, path: Path) -> None:
        try:
            model = load_model(path)
            rules = Rules(self.rules.settings, model)
            self._note_version()
            self.rules = rules
        except MinPathError as error:
            self._refuse(
                "model", f"{error} The old model stays." if self.rules.model else str(error)
            )
        else:
            self.problems.pop("model", None)
            self._say(logging.INFO, f"Serving the model in {path}, from {model.trails:,} trails.")

    def _note_version(self) -> None:
        self.model_version = str(self._model_file.acted_on)

    def _refuse(self, source: str, problem: str) -> None:
        self.problems[source] = problem
        self._say(logging.WARNING, problem)

    def _say(self, level: int, message: str) -> None:
        if not self.quiet:
            log.log(level, "%s", message)


def _differing(old: Settings, new: Settings) -> set[str]:
    return {key for key in Settings.model_fields if getattr(old, key) != getattr(new, key)}
