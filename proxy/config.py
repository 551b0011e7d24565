"""Where settings come from: flags, then MINPATH_* variables, then a TOML file."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from minpath.models.errors import MinPathError
from minpath.models.files import read_text
from minpath.proxy.settings import Settings


@dataclass(frozen=True)
class Config:
    """The sources of the settings. Each `load` reads them again."""

    flags: Mapping[str, Any] = field(default_factory=dict)
    file: Path | None = None  # by default, the one that MINPATH_CONFIG names
    kind: type[Settings] = Settings

    def __post_init__(self) -> None:
        if self.file is None and (named := os.environ.get("MINPATH_CONFIG")):
            object.__setattr__(self, "file", Path(named))

    def load(self) -> Settings:
        in_file = self._read_file()
        variables = _variables()
        try:
            return self.kind(**{**in_file, **variables, **self.flags})
        except ValidationError as error:
            raise MinPathError(self._explain(error)) from None

    def outranked(self) -> dict[str, str]:
        """The file's keys that have no effect, each with the flag or variable that overrules it."""
        in_file, variables, settings = self._read_file(), _variables(), self.load()
        above = {**variables, **self.flags}

        def agrees(key: str) -> bool:
            try:
                return self.kind(**{**in_file, **above, key: in_file[key]}) == settings
            except ValidationError:
                return False

        return {key: self._source(key) for key in in_file if key in above and not agrees(key)}

    def _source(self, key: str) -> str:
        if key in self.flags:
            return "--" + key.replace("_", "-")
        return f"MINPATH_{key.upper()}" if key in _variables() else f"{self.file}: {key}"

    def _read_file(self) -> dict[str, Any]:
        if self.file is None:
            return {}
        text = read_text("the config file", self.file, "--config")
        try:
            values = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            fix = _fix_for(text)
            raise MinPathError(f"{self.file} is not valid TOML: {error}. {fix}") from None
        # People copy names from the flags, dashes and all.
        settings: dict[str, Any] = {}
        for key, value in values.items():
            name = key.replace("-", "_")
            if name in settings:
                raise MinPathError(f"{self.file} sets {name} twice: keep one.")
            if isinstance(value, dict) and name not in Settings.model_fields:
                raise MinPathError(f"{self.file}: remove [{key}], as the file has no sections.")
            for inner in value if isinstance(value, dict) else ():
                if inner.replace("-", "_") in Settings.model_fields:
                    raise MinPathError(
                        f"{self.file}: move {inner} above [{key}], which takes all lines after it."
                    )
            settings[name] = value
        return settings

    def _explain(self, error: ValidationError) -> str:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            return reason
        key = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            close = get_close_matches(key, Settings.model_fields, n=1)
            fix = f"did you mean {close[0]}?" if close else "see minpath serve --help."
            where = "There" if key in self.flags else f"In {self.file}, there"
            return f"{where} is no setting {key!r}: {fix}"
        secret = key == "admin_password" or "@" in str(problem["input"])  # as in a URL with one
        value = "" if secret else f" {problem['input']!r}"
        return f"{self._source(key)}{value} is not valid: {reason[0].lower()}{reason[1:]}."


def _variables() -> dict[str, str]:
    environment = {name.lower(): value for name, value in os.environ.items()}
    named = {name: environment.get(f"minpath_{name}") for name in Settings.model_fields}
    return {name: value for name, value in named.items() if value}


def _fix_for(text: str) -> str:
    """For text that is not TOML, by the slips that typing and pasting make."""
    if re.search(r"^```", text, re.MULTILINE):
        return "Remove the lines that start with ```, which came with pasted text."
    tables = re.findall(r"^\s*\[(labels|pins)\]", text, re.MULTILINE)
    if twice := [name for name in tables if tables.count(name) > 1]:
        return f"Keep one [{twice[0]}] line, and put all of its entries under it."
    if re.search(r"^\s*[/*]\S*\s*=", text, re.MULTILINE):
        return 'Put each path in quotes, as in "/bins/calendar" = "Bin days".'
    fix = 'Write each setting once, on its own line, such as shortcuts = 3 or mode = "on".'
    if "\N{NO-BREAK SPACE}" in text:
        fix += " The file has no-break spaces, as pasted text may: retype them."
    if re.search(r"(?:^|[=\[,])\s*[\u2018\u201c\u201e]", text, re.MULTILINE):
        fix += " The file has curly quotes, as pasted text may: retype them."
    return fix
