"""The files that the upkeep publishes and workers read, and the orders that it gets from one.

All of them can be worked out again, so one that is missing or damaged reads as empty.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from minpath.models.offers.editor_choices import EditorChoices
from minpath.models.offers.policy import Policy
from minpath.proxy.settings import Settings
from minpath.proxy.upkeep.counts import Answered, Day, journal_files
from minpath.proxy.upkeep.destinations import Offered
from minpath.training.libraries import can_train
from minpath.training.retraining.folder import bytes_in

RETRY_S = 30  # after the upkeep, or one of its chores, has failed
OFFERED = TypeAdapter(Offered)


class Orders(BaseModel):
    """A worker sends these at the start, and again whenever its settings or its model change."""

    settings: Settings
    model: Path | None
    model_version: str
    stamp: str  # differs whenever the list of shortcuts may
    editors: EditorChoices = ()

    @property
    def policy(self) -> Policy:
        return self.settings.policy.with_editors(self.editors)


class Summary(BaseModel):
    """What the status page says of the journal and the list."""

    time: float = 0
    stamp: str = ""  # of the orders, once the list is complete
    days: list[Day] = []
    latest: list[Answered] = []  # the journal's last lines
    listed: int = 0  # pages with a block
    unfound: str = ""  # a busy part of the site that the crawl never found
    uncrawled: list[str] = []  # the busiest pages that only visitors have found
    lost: str = ""  # says so if the latest training took most blocks away
    most_wanted: list[str] = []  # of the destinations
    most_tapped: list[Offered] = []


class ReportSummary(BaseModel):
    time: float = 0
    source: str = ""  # differs whenever the journal or the orders that it was made from do
    conclusions: dict[str, tuple[str, str]] = {}  # a headline and its detail, by section
    harm: str = ""  # says so, with what to do, if shortcuts seem to do harm
    journal_bytes: int = 0
    refusal: str = ""  # why there is no report


class Published:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.summary_file = path / "summary.json"
        self.list_file = path / "list.tsv"
        self.destinations_file = path / "destinations.jsonl"
        self.targets_file = path / "targets.json"
        self.report_file = path / "report.html"
        self.report_summary_file = path / "report.json"
        self.report_wanted = path / "report.wanted"  # the one file that a worker writes

    def summary(self) -> Summary:
        with suppress(OSError, ValueError):
            return Summary.model_validate_json(self.summary_file.read_bytes())
        return Summary()

    def report_summary(self) -> ReportSummary:
        with suppress(OSError, ValueError):
            return ReportSummary.model_validate_json(self.report_summary_file.read_bytes())
        return ReportSummary()

    def offered(self) -> Iterator[Offered]:
        """Line by line, as parsing all in one call would hold up the worker's event loop."""
        with suppress(OSError, ValueError), self.destinations_file.open("rb") as lines:
            yield from map(OFFERED.validate_json, lines)

    def report(self) -> bytes | None:
        with suppress(OSError):
            return self.report_file.read_bytes()
        return None

    def list_lines(self) -> Iterator[str]:
        with suppress(OSError), self.list_file.open(encoding="utf-8", newline="\n") as lines:
            yield from lines


def report_source(journal: Path, stamp: str) -> str:
    return f"{stamp} {bytes_in(journal)}"


def why_no_report(settings: Settings, journal: Path) -> str:
    """Empty if one can be made."""
    if not settings.journal_days:
        return "There is no report, as journal_days = 0 keeps no journal."
    if not can_train():
        return "The light install makes no report: run minpath report on the journal elsewhere."
    return "" if journal_files(journal) else "A report follows the first phone's visit."
