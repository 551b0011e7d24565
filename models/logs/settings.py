"""Settings: reading logs."""

from minpath.models.settings import SiteSettings


class LogSettings(SiteSettings):
    """Reading logs"""
