"""The report as JSON, and as one HTML file that asks the network for nothing.

The file is for its owner alone, as it may name private URLs.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from minpath.models.errors import MinPathError
from minpath.models.files import write_errors, write_whole
from minpath.models.offers.editor_choices import EditorChoices
from minpath.models.progress import silent
from minpath.models.scoring.scores import Estimate
from minpath.models.site.catalog import Catalog
from minpath.reports import wording
from minpath.reports.conclusions import conclusions
from minpath.reports.effect_wording import UNITS, outlook
from minpath.reports.figures import LISTED, Figures, figures
from minpath.reports.inputs import gather
from minpath.reports.savings import ENOUGH
from minpath.reports.settings import ReportSettings
from minpath.reports.wording import Conclusion, plain
from minpath.templates import environment

VERSION = 1


class Report(NamedTuple):
    html: str
    conclusions: dict[str, Conclusion]  # by the id of their section, the most important first


def make_report(
    paths: Sequence[Path],
    settings: ReportSettings,
    shortcuts: int,
    catalog: Catalog | None = None,
    editors: EditorChoices = (),
) -> Report:
    """It asks the site for nothing: `catalog` stands for a crawl."""
    inputs = gather(paths, settings.model_copy(update={"origin": None}), silent, catalog)
    found = figures(inputs, settings, silent, shortcuts, editors)
    return Report(as_html(found), conclusions(found))


def as_json(figures: Figures) -> str:
    document = {"version": VERSION, "conclusions": plain(conclusions(figures)), **plain(figures)}
    return json.dumps(document, indent=2, allow_nan=False)


def as_html(figures: Figures) -> str:
    return environment.get_template("report/page.html").render(
        **vars(figures),
        **{name: getattr(wording, name) for name in wording.__all__},
        conclusions=conclusions(figures),
        units=UNITS,
        outlook=outlook,
        plain=plain,
        digest=_digest,
        highest=_highest,
        listed=LISTED,
        enough=ENOUGH,
    )


def _highest(estimates: Iterable[Estimate]) -> float:
    """How far a chart's axis must reach."""
    return max(value if high is None else high for value, _, high in estimates)


def _digest(script: str) -> str:
    """The page's Content-Security-Policy lets this one script run, and no other."""
    return b64encode(sha256(script.encode()).digest()).decode()


def check_output(path: Path) -> None:
    """Fail before the work if `write_report` would fail after it, or would replace a log."""
    with write_errors("the report", path):
        if path.exists() and not (path.is_file() and _is_replaceable(path)):
            raise MinPathError(f"{path} exists and is not an HTML file: choose another --output.")
        TemporaryFile(dir=path.resolve().parent).close()


def write_report(html: str, path: Path) -> None:
    with write_errors("the report", path):
        write_whole(path, html.encode(), private=True)


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix in (".html", ".htm") or file.read(2) in (b"<!", b"")
