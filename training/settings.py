"""Settings of training as a whole."""

import os
import re
from pathlib import Path

from pydantic import Field

from minpath.models.errors import MinPathError
from minpath.models.policy import Policy
from minpath.models.predictors.settings import FitSettings
from minpath.models.settings import Strings
from minpath.training.choices import ChoiceSettings
from minpath.training.crawl.settings import CrawlSettings
from minpath.training.logs.settings import LogSettings
from minpath.training.origin import OriginSettings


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
        """By default each origin has its own, so that two sites never learn from each other."""
        if self.data_dir is not None:
            return self.data_dir
        if self.origin is None:
            raise MinPathError("No data folder is set: give --data-dir DIR, or --origin URL.")
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        return Path(state, "minpath", re.sub(r"[^\w.]+", "-", self.origin))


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
    trails_needed: int = Field(
        default=20, ge=1, description="Trails of two links or more that the first model waits for."
    )
