"""Settings of the block."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from minpath.models.settings import Group


class Placement(StrEnum):
    BOTTOM = "bottom"
    TOP = "top"
    MARKER = "marker"


class Delivery(StrEnum):
    INLINE = "inline"
    SCRIPT = "script"
    PLAIN = "plain"


def _heading(value: object) -> object:
    """Pages are told apart by the first part of their language, so pt-BR stands for pt."""
    texts = value.values() if isinstance(value, dict) else [] if value is None else [value]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError('give some words, or a table of them such as {fr = "Raccourcis"}')
    if not isinstance(value, dict):
        return value
    headings: dict[str, str] = {}
    for tag, text in value.items():
        if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", tag.lower())):
            raise ValueError(f"{tag} is no language code, as fr is")
        if headings.setdefault(match[1], text) != text:
            raise ValueError(f"give one heading for {match[1]}, as its regions are not told apart")
    return headings


class DeliverySettings(Group):
    """Delivery"""

    delivery: Delivery = Field(
        default=Delivery.INLINE,
        description="What pages get: inline (the block and a script), script (the same script "
        "for everyone, so that a CDN can keep them) or plain (the block alone).",
    )
    front_policy: str | None = Field(
        default=None,
        description="The Content-Security-Policy that a server in front adds, which minpath "
        "cannot see.",
    )
    prefetch: bool = Field(default=True, description="Fetch a shortcut's page when it is pressed.")


class BlockSettings(DeliverySettings):
    """The block"""

    placement: Placement = Field(
        default=Placement.BOTTOM,
        description="Where the block shows: bottom (a bar on the screen), top (of the page) "
        "or marker (after a <!-- minpath --> comment).",
    )
    heading: Annotated[str | dict[str, str] | None, BeforeValidator(_heading)] = Field(
        default=None,
        description="The heading of the block, or in the config file a table with one for each "
        "language. Unset, it is Shortcuts in the page's language.",
    )
    template: Path | None = Field(
        default=None, description="A Jinja template to use in place of the built-in block."
    )
