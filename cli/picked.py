"""Flags for a few settings, for commands to which the rest of their groups do not apply."""

from typing import Any

from pydantic import create_model

from minpath.models.settings import Group
from minpath.proxy.settings import Settings


def picked(*names: str) -> type[Group]:
    """A group for `with_settings`."""
    fields: dict[str, Any] = {
        name: (Settings.model_fields[name].annotation, Settings.model_fields[name])
        for name in names
    }
    return create_model("Picked", __base__=Group, __doc__="As in minpath serve", **fields)
