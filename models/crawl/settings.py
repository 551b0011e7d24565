"""Settings: the crawl."""

from minpath.models.origin import OriginSettings


class CrawlSettings(OriginSettings):
    """The crawl"""
