"""The report as JSON, and as one HTML file that asks the network for nothing."""

import json
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256

from minpath.models.scoring.scores import Estimate
from minpath.reports import wording
from minpath.reports.conclusions import conclusions
from minpath.reports.effect_wording import UNITS, outlook
from minpath.reports.figures import LISTED, Figures
from minpath.reports.plain import plain
from minpath.reports.savings import ENOUGH
from minpath.templates import environment

VERSION = 1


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
