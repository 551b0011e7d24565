"""Following the config file and each source. What is wrong in one leaves the old in force."""

import logging
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from minpath.models.errors import MinPathError
from minpath.models.offers.editor_choices import parse_choices
from minpath.models.offers.model_file import load_model, parse_model
from minpath.proxy.config import Config
from minpath.proxy.settings import NEED_A_RESTART, Settings
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.retraining.folder import DataFolder

POLL_EVERY_S = 0.5

log = logging.getLogger(__name__)


class Source(NamedTuple):
    """Something that Rules are made from, besides the settings."""

    file: Callable[[DataFolder], Path]
    parse: Callable[[bytes, str], Any]  # is told where the bytes are from, for its MinPathError


# Each name is also an argument of Rules, which is left out while there is no such file.
SOURCES = {
    "model": Source(lambda folder: folder.model, parse_model),
    "choices": Source(lambda folder: folder.choices, parse_choices),
    "preview_key": Source(lambda folder: folder.preview_key, lambda key, where: key),
}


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
        self.config = config
        self._config_file = _Watched(config.file)
        self._asked_to_reload = False
        settings = config.load()
        self.files: dict[str, Path] = {}
        if learns:
            folder = DataFolder(settings.data_folder)
            self.files = {name: source.file(folder) for name, source in SOURCES.items()}
        if settings.model:
            self.files["model"] = settings.model
        self._watched = {name: _Watched(path) for name, path in self.files.items()}
        self.versions: dict[str, str] = {}  # each differs whenever its source does
        self._values: dict[str, Any] = {"model": None}
        if settings.model:  # one that is named must be sound, whereas training replaces its own
            self._values["model"] = load_model(settings.model)
            self.versions["model"] = str(self._watched["model"].acted_on)
        self.rules = Rules(settings, **self._values)
        for name, path in self.files.items():
            if name not in self.versions and os.path.exists(path):
                self._reload_file(name)

    @property
    def model_version(self) -> str:
        return self.versions.get("model", "")

    def reload_soon(self) -> None:
        self._asked_to_reload = True

    def poll(self) -> None:
        asked, self._asked_to_reload = self._asked_to_reload, False
        if self._config_file.changed() or asked:
            self._reload_settings()
        for name, watched in self._watched.items():
            if watched.changed():
                self._reload_file(name)
        if time.time() >= self.rules.expires:  # a pin's last day has ended
            self.rules = Rules(self.rules.settings, **self._values)

    def take(self, name: str, data: bytes, where: str, version: str) -> None:
        """Put a source's new content in force, unless it is damaged."""
        try:
            self._use({**self._values, name: SOURCES[name].parse(data, where)}, name, version)
        except MinPathError as error:
            self._refuse_source(name, str(error))
            return
        if name == "model" and (model := self.rules.model):
            self._say(logging.INFO, f"Serving the model in {where}, from {model.trails:,} trails.")

    def _reload_settings(self) -> None:
        old = self.rules.settings
        try:
            new = self.config.load()
            fixed = {key: getattr(old, key) for key in _differing(old, new) & NEED_A_RESTART}
            self.rules = Rules(new.model_copy(update=fixed), **self._values)
        except MinPathError as error:
            self._refuse("config", f"{error} The old settings stay.")
            return
        self.problems.pop("config", None)
        if fixed:
            self._refuse("config", f"Restart the proxy to change {', '.join(sorted(fixed))}.")
        changed = ", ".join(sorted(_differing(old, self.rules.settings))) or "none"
        self._say(logging.INFO, f"Reloaded the settings. Changed: {changed}.")

    def _reload_file(self, name: str) -> None:
        path = self.files[name]
        try:
            data = path.read_bytes()
        except OSError as error:
            if isinstance(error, FileNotFoundError) and name != "model":
                self._use({key: one for key, one in self._values.items() if key != name}, name, "")
            else:
                self._refuse_source(name, f"Cannot read {path} ({error.strerror}).")
        else:
            self.take(name, data, str(path), str(self._watched[name].acted_on))

    def _use(self, values: dict[str, Any], name: str, version: str) -> None:
        rules = Rules(self.rules.settings, **values)
        self._values, self.versions[name] = values, version
        self.rules = rules
        self.problems.pop(name, None)

    def _refuse_source(self, name: str, problem: str) -> None:
        stays = "The old model stays." if name == "model" else "What was read before stays."
        self._refuse(name, f"{problem} {stays}" if self._values.get(name) else problem)

    def _refuse(self, source: str, problem: str) -> None:
        self.problems[source] = problem
        self._say(logging.WARNING, problem)

    def _say(self, level: int, message: str) -> None:
        if not self.quiet:
            log.log(level, "%s", message)


def _differing(old: Settings, new: Settings) -> set[str]:
    return {key for key in Settings.model_fields if getattr(old, key) != getattr(new, key)}
