"""Settings of the block."""

from minpath.models.settings import Group


class BlockSettings(Group):
    """The block"""
