"""What editors choose with the admin pages' buttons, and the file `choices.json` that holds it."""

import json
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from enum import StrEnum
from hashlib import blake2b
from math import inf
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from minpath.models.errors import MinPathError

VERSION = 1


class Kind(StrEnum):
    """Each is named after the setting that does the same."""

    PIN = "pin"
    LABEL = "label"
    NEVER_OFFER = "never_offer"
    NO_BLOCK = "no_block"


class EditorChoice(BaseModel, frozen=True):
    kind: Kind
    page: Annotated[str, Field(pattern=r"^/([^/\\]|$)")]  # one page of the site, never a pattern
    on: str = ""  # for a pin: the page that shows it
    below: bool = False  # for a pin: the pages under that one show it too
    until: date | None = None  # for a pin: its last day, in UTC
    label: str = ""
    made: float = 0  # seconds since the epoch
    replaced: "EditorChoice | None" = None  # what it took the place of, for Undo

    @property
    def id(self) -> str:
        """A choice replaces an earlier one with the same id."""
        subject = json.dumps([self.kind, self.page, self.on, self.below])
        return blake2b(subject.encode(), digest_size=8).hexdigest()

    @property
    def patterns(self) -> tuple[str, ...]:
        """Of the pages that show a pin."""
        return (f"{self.on}$", *[self.on.rstrip("/") + "/"] * self.below)

    @property
    def ends(self) -> float:
        return datetime.combine(self.until, time.max, UTC).timestamp() if self.until else inf


EditorChoices = tuple[EditorChoice, ...]


class _File(BaseModel):
    version: int
    choices: EditorChoices


class _Header(BaseModel):
    version: int


def in_force(choices: Iterable[EditorChoice], now: float) -> EditorChoices:
    return tuple(choice for choice in choices if now < choice.ends)


def with_choice(choices: EditorChoices, new: EditorChoice) -> EditorChoices:
    old = next((one for one in choices if one.id == new.id), None)
    if old and (old.label, old.until) == (new.label, new.until):  # as after a double click
        return choices
    replaced = old and old.model_copy(update={"replaced": None})
    return (*without(choices, new.id), new.model_copy(update={"replaced": replaced}))


def without(choices: EditorChoices, id: str, restore: bool = False) -> EditorChoices:
    """With `restore`, the choice gives way to the one that it replaced, if any."""
    kept = (one if one.id != id else one.replaced if restore else None for one in choices)
    return tuple(filter(None, kept))


def parse_choices(data: bytes, where: str) -> EditorChoices:
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        if _Header.model_validate_json(data).version > VERSION:
            raise MinPathError(f"{where} is from a later release of minpath: upgrade this one.")
        return _File.model_validate_json(data).choices
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise MinPathError(
            f"The editors' choices in {where} are damaged ({cause}): restore the file from a "
            "backup, or delete it to start afresh."
        ) from None


def dump_choices(choices: EditorChoices) -> bytes:
    text = _File(version=VERSION, choices=choices).model_dump_json(indent=2, exclude_defaults=True)
    return f"{text}\n".encode()
