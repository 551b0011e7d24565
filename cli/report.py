"""`minpath report`: what logs say about shortcuts and stalls, as HTML or JSON."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from minpath.cli.options import Json, Logs, with_settings
from minpath.models.logs.summary import summary
from minpath.models.report.conclusions import conclusions
from minpath.models.report.documents import as_html, as_json
from minpath.models.report.evidence import gather
from minpath.models.report.figures import figures
from minpath.models.report.output import check_output, write_report
from minpath.models.training.settings import TrainingSettings
from minpath.proxy.settings import Settings
from minpath.templates import environment

USUAL_OUTPUT = Path("report.html")

Output = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html",
        help=f"The file to write. Default: {USUAL_OUTPUT}, or none with --json.",
    ),
]


@with_settings(TrainingSettings)
def report(logs: Logs, settings: Settings, output: Output = None, json: Json = False) -> None:
    """Report what shortcuts would save, what they did save, and which pages stall."""
    if output is None and not json:
        output = USUAL_OUTPUT
    if output:
        check_output(output)
    progress = partial(print, file=sys.stderr)
    evidence = gather(logs, settings, progress)
    progress(*summary(evidence.traffic), sep="\n")
    result = figures(evidence, settings, progress)
    if output:
        write_report(as_html(result, environment.get_template("report/page.html")), output)
    if json:
        print(as_json(result))
        return
    for conclusion in conclusions(result).values():
        print(f"{conclusion.headline}. {conclusion.detail}")
    print(f"Wrote {output}.")
