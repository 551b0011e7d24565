"""Settings of the model."""

from minpath.models.settings import Group


class FitSettings(Group):
    """The model"""
