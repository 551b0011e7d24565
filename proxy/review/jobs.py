"""The two jobs that a worker hands to a separate process, and the files that they leave."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from minpath.reports.settings import ReportSettings

LEDGER = "ledger.sqlite"
REPORT = "report.html"
SUMMARY = "report.json"

JobKind = Literal["ledger", "report"]


class Job(BaseModel):
    kind: JobKind
    folder: Path
    journal: Path
    model: Path | None
    earlier_model: Path | None
    settings: ReportSettings
    shortcuts: int
    stamp: str  # differs whenever the model or the settings do


class Summary(BaseModel):
    """What the status page says of the latest report."""

    time: float = 0
    journal: dict[str, int] = {}  # the sizes of the files that it was made from
    stamp: str = ""
    conclusions: dict[str, tuple[str, str]] = {}  # a headline and its detail, by section
    refusal: str = ""  # why there is no report

    @classmethod
    def read(cls, folder: Path | None) -> "Summary":
        try:
            return cls.model_validate_json((folder / SUMMARY).read_bytes()) if folder else cls()
        except (OSError, ValueError):
            return cls()
