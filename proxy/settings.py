"""Every setting of the product, in one class."""

from minpath.models.training.settings import TrainingSettings
from minpath.proxy.splicing.settings import BlockSettings


class Settings(BlockSettings, TrainingSettings):
    """All settings"""
