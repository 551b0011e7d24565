"""From logs to a finished report, for callers that have no terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from minpath.models.catalog import Catalog
from minpath.models.progress import silent
from minpath.reports.conclusions import conclusions
from minpath.reports.figures import figures
from minpath.reports.inputs import gather_offline
from minpath.reports.rendering import as_html
from minpath.reports.settings import ReportSettings
from minpath.reports.wording import Conclusion


@dataclass(frozen=True)
class Report:
    html: str
    conclusions: dict[str, Conclusion]  # by the id of their section, the most important first


def make_report(
    paths: Sequence[Path],
    settings: ReportSettings,
    shortcuts: int,
    catalog: Catalog | None = None,
) -> Report:
    """`shortcuts` is the number that the proxy shows. Its model's `catalog` stands for a crawl."""
    found = figures(gather_offline(paths, settings, catalog), settings, silent, shortcuts)
    return Report(as_html(found), conclusions(found))
