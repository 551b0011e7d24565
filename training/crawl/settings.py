"""Settings: the crawl."""

from pydantic import Field, field_validator

from minpath.models.settings import Strings
from minpath.models.urls.pages import split_url
from minpath.training.http.settings import OriginSettings


class CrawlSettings(OriginSettings):
    """The crawl"""

    start_urls: Strings = Field(
        default=(), description="Public pages that neither / nor a sitemap leads to."
    )
    crawl_origin: bool = Field(
        default=False,
        description="Crawl the origin although site is set. You vouch that no server in front of "
        "it guards a page.",
    )
    crawl_pages: int = Field(default=10_000, ge=1, description="Most pages that a crawl asks for.")
    crawl_rate: float | None = Field(
        default=None,
        gt=0,
        description="Most requests a second. Unset: 5, no limit on this machine, or as robots.txt "
        "asks.",
    )
    min_people: int = Field(
        default=3, ge=1, description="A page is offered only if this many people viewed it."
    )
    offer_linked: bool = Field(
        default=False,
        description="Also offer pages that the current page seems to link to in plain sight.",
    )

    @property
    def front_door(self) -> str:
        """The public URL through which pages are asked for. Empty if they come from the origin."""
        return self.site[0] if self.site and not self.crawl_origin else ""

    @field_validator("start_urls")
    @classmethod
    def _are_urls(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        if not all(url.startswith("/") or split_url(url) for url in urls):
            raise ValueError("give a path such as /archive/, or a whole URL on the site")
        return urls
