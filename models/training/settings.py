"""Settings of training as a whole."""

from minpath.models.crawl.settings import CrawlSettings
from minpath.models.logs.settings import LogSettings
from minpath.models.predictors.settings import FitSettings


class TrainingSettings(FitSettings, CrawlSettings, LogSettings):
    """Training"""
