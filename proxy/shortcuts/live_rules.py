"""Following the config file and each source. What is wrong in one leaves the old in force."""

import logging
import os
import threading
import time
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from minpath.models.errors import MinPathError
from minpath.models.offers.editor_choices import parse_choices
from minpath.models.offers.model_file import load_model, parse_model
from minpath.models.offers.trends import parse_trends
from minpath.proxy.config import Config
from minpath.proxy.settings import NEED_A_RESTART, Settings
from minpath.proxy.shared_settings import of_replica, parse_shared
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.retraining.folder import DataFolder

POLL_EVERY_S = 0.5

log = logging.getLogger(__name__)


class Source(NamedTuple):
    """Something that Rules are made from, besides the settings."""

    file: Callable[[DataFolder], Path]
    parse: Callable[[bytes, str], Any]  # is told where the bytes are from, for its MinPathError


# Each name is also an argument of Rules, which is left out while its file is missing or empty.
SOURCES = {
    "model": Source(lambda folder: folder.model, parse_model),
    "choices": Source(lambda folder: folder.choices, parse_choices),
    "trends": Source(lambda folder: folder.trends, parse_trends),
    "preview_key": Source(lambda folder: folder.preview_key, lambda key, where: key),
}


def version_of(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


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
    """Keeps `rules` current, whole and valid. Call `poll` and `take` off the event loop.

    A replica has no files but the config file: `take` gives it each source, and the primary's
    settings.
    """

    def __init__(self, config: Config, learns: bool) -> None:
        self.problems: dict[str, str] = {}
        self.quiet = False
        self.started = time.time()
        self._changing = threading.RLock()
        self.config = config
        self._config_file = _Watched(config.file)
        self._asked_to_reload = False
        self.own_settings = settings = config.load()
        self.model_version = ""  # differs whenever the model does
        # For a primary to publish: the bytes and the version of each source in force.
        self.contents = {name: (b"", version_of(b"")) for name in SOURCES if name != "model"}
        self._values: dict[str, Any] = {"model": None}
        self._files = _files_of(settings, learns)
        self._watched = {name: _Watched(path) for name, path in self._files.items()}
        if settings.model and not settings.replica:  # it must be sound: no training replaces it
            self._values["model"] = load_model(settings.model)
            self._note("model", settings.model.read_bytes(), settings)
        self.rules = _rules_from(settings, self._values)
        for name, path in self._files.items():
            if not self._values.get(name) and os.path.exists(path):
                self._reload_file(name)

    @property
    def primarys_settings(self) -> Settings | None:
        return self._values.get("settings")

    def reload_soon(self) -> None:
        self._asked_to_reload = True

    def poll(self) -> None:
        asked, self._asked_to_reload = self._asked_to_reload, False
        with self._changing:
            if self._config_file.changed() or asked:
                self._reload_settings()
            for name, watched in self._watched.items():
                if watched.changed():
                    self._reload_file(name)
            if time.time() >= self.rules.expires:  # a pin or a trend has ended
                self.rules = _rules_from(self.own_settings, self._values)

    def take(self, name: str, data: bytes, where: str) -> None:
        """Put a source's new content in force, unless it is damaged."""
        with self._changing:
            values = {other: value for other, value in self._values.items() if other != name}
            try:
                if name == "settings":
                    values[name] = parse_shared(data, where)
                elif data or name == "model":
                    values[name] = SOURCES[name].parse(data, where)
                rules = _rules_from(self.own_settings, values)
            except MinPathError as error:
                self.refuse(name, str(error))
                return
            self._note(name, data, rules.settings)
            self._values, self.rules = values, rules
            self.problems.pop(name, None)
        if name == "model" and (model := rules.model):
            self._say(logging.INFO, f"Serving the model in {where}, from {model.trails:,} trails.")

    def refuse(self, name: str, problem: str) -> None:
        if self._values.get(name):
            problem += " The old model stays." if name == "model" else " The old content stays."
        self.problems[name] = problem
        self._say(logging.WARNING, problem)

    def _note(self, name: str, data: bytes, settings: Settings) -> None:
        version = version_of(data)
        if settings.redis and not settings.replica:
            self.contents = {**self.contents, name: (data, version)}
        if name == "model":
            self.model_version = version

    def _reload_settings(self) -> None:
        old = self.own_settings
        try:
            new = self.config.load()
            fixed = {key: getattr(old, key) for key in _differing(old, new) & NEED_A_RESTART}
            new = new.model_copy(update=fixed)
            self.rules, self.own_settings = _rules_from(new, self._values), new
        except MinPathError as error:
            self.refuse("config", f"{error} The old settings stay.")
            return
        self.problems.pop("config", None)
        if fixed:
            self.refuse("config", f"Restart the proxy to change {', '.join(sorted(fixed))}.")
        changed = ", ".join(sorted(_differing(old, new))) or "none"
        self._say(logging.INFO, f"Reloaded the settings. Changed: {changed}.")

    def _reload_file(self, name: str) -> None:
        path = self._files[name]
        try:
            data = path.read_bytes()
        except OSError as error:
            if name == "model" or not isinstance(error, FileNotFoundError):
                self.refuse(name, f"Cannot read {path} ({error.strerror}).")
                return
            data = b""
        self.take(name, data, str(path))

    def _say(self, level: int, message: str) -> None:
        if not self.quiet:
            log.log(level, "%s", message)


def _rules_from(own: Settings, values: dict[str, Any]) -> Rules:
    settings = of_replica(own, values.get("settings")) if own.replica else own
    return Rules(settings, **{name: values[name] for name in values.keys() & SOURCES})


def _files_of(settings: Settings, learns: bool) -> dict[str, Path]:
    if settings.replica:
        return {}
    files = {}
    if learns:
        folder = DataFolder(settings.data_folder)
        files = {name: source.file(folder) for name, source in SOURCES.items()}
    return {**files, "model": settings.model} if settings.model else files


def _differing(old: Settings, new: Settings) -> set[str]:
    return {key for key in Settings.model_fields if getattr(old, key) != getattr(new, key)}
