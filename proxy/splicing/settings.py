"""Settings of the block."""

from enum import StrEnum
from pathlib import Path

from pydantic import Field

from minpath.models.settings import Group


class Placement(StrEnum):
    BOTTOM = "bottom"
    TOP = "top"
    MARKER = "marker"


class BlockSettings(Group):
    """The block"""

    placement: Placement = Field(
        default=Placement.BOTTOM,
        description="Where the block shows: bottom (a bar on the screen), top (of the page) "
        "or marker (after a <!-- minpath --> comment).",
    )
    heading: str = Field(
        default="Shortcuts",
        min_length=1,
        description="The heading of the block, in the site's language.",
    )
    template: Path | None = Field(
        default=None, description="A Jinja template to use in place of the built-in block."
    )
