"""Settings: the operator's own choices, training as a whole, and the data folder."""

import json
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from minpath.models.errors import MinPathError
from minpath.models.offers.policy import Choices, Policy
from minpath.models.predictors.settings import FitSettings
from minpath.models.settings import Patterns, Strings, as_pattern
from minpath.models.urls.pages import MAX_PAGE_LENGTH, Site, is_loopback, split_url
from minpath.training.crawl.settings import CrawlSettings
from minpath.training.default_folder import default_folder
from minpath.training.http.settings import OriginSettings, SiteSettings
from minpath.training.logs.settings import LogSettings


def _table(value: object) -> object:
    """A flag or a variable gives a table as JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError('give a table, or JSON such as {"/a/page": "…"}') from None


def _without_host(url: str, info: ValidationInfo) -> str:
    """An address may be copied from the browser, but a pin never leaves the site."""
    parts = split_url(url.strip())
    if parts is None:
        return url.strip()
    site = Site(tuple(urlsplit(own).netloc for own in info.data.get("site", ())))
    if not (site.owns(parts[0]) or is_loopback(parts[0])):
        raise ValueError("its host is not in the site setting: give a path such as /bins/")
    return parts[1]


def _target(target: str) -> str:
    if not re.match(r"/(?![/\\])", target) or "*" in target or len(target) > MAX_PAGE_LENGTH:
        raise ValueError("give the path of one page, as in /bins/calendar")
    return target


def _label(label: str) -> str:
    if not label.strip():
        raise ValueError("a label needs words: to drop a link, see never_offer")
    return " ".join(label.split())


_OnSite = Annotated[str, AfterValidator(_without_host)]
_Target = Annotated[_OnSite, AfterValidator(_target)]
_Targets = Annotated[
    tuple[_Target, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Pins = Annotated[
    dict[Annotated[_OnSite, AfterValidator(as_pattern)], _Targets],
    BeforeValidator(_table),
]
Labels = Annotated[dict[_Target, Annotated[str, AfterValidator(_label)]], BeforeValidator(_table)]


class ChoiceSettings(SiteSettings):
    """Your own choices"""

    never_offer: Patterns = Field(
        default=(), description="URL patterns that are never a shortcut, but may carry a block."
    )
    no_block: Patterns = Field(
        default=(), description="URL patterns that are tracked, but carry no block."
    )
    labels: Labels = Field(
        default={},
        description="A table of pages, each with the words for its shortcut. JSON in a flag or a "
        "variable.",
    )
    pins: Pins = Field(
        default={},
        description="A table of URL patterns, each with the pages that come first in its blocks. "
        "JSON in a flag or a variable.",
    )

    def as_choices(self) -> Choices:
        return Choices(self.as_site(), self.pins, self.labels, self.never_offer, self.no_block)


class TrainingSettings(FitSettings, CrawlSettings, LogSettings, ChoiceSettings):
    """Training"""

    @property
    def policy(self) -> Policy:
        return Policy(
            self.min_savings,
            self.exclude + self.ignore,
            min_chance=self.min_chance,
            choices=self.as_choices(),
            front_door=self.front_door,
        )


class FolderSettings(OriginSettings):
    """The data folder"""

    data_dir: Path | None = Field(
        default=None,
        description="Holds the journal and the learned models. Unset, a folder named after the "
        "origin in ~/.local/state/minpath.",
    )

    @property
    def data_folder(self) -> Path:
        if self.data_dir is not None:
            return self.data_dir
        if self.origin is None:
            raise MinPathError("No data folder is set: give --data-dir DIR, or --origin URL.")
        return default_folder(self.origin, self.site)


class RetrainSettings(FolderSettings, TrainingSettings):
    """Learning from the proxy's own traffic"""

    logs: Strings = Field(
        default=(),
        description="Access logs to learn from beside the journal: files, folders or patterns "
        "such as /var/log/nginx/access.log*.",
    )
    retrain_hours: float = Field(
        default=24, gt=0, description="Time between trainings. The first ones come sooner."
    )
    trending: bool = Field(
        default=True,
        description="Offer a page within minutes of a surge in demand for it. false leaves that "
        "to the daily training.",
    )
    trails_needed: int = Field(
        default=20,
        ge=1,
        description="Trails of two links or more that the first model waits for. "
        "Five times as many of one link will also do.",
    )
