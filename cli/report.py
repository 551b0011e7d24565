"""`minpath report`: what logs say about shortcuts and stalls, as HTML or JSON."""

from pathlib import Path
from typing import Annotated

import typer

from minpath.cli.options import Json, Logs, only_settings, with_settings
from minpath.models.progress import to_stderr
from minpath.proxy.settings import Settings
from minpath.reports.conclusions import conclusions
from minpath.reports.figures import figures
from minpath.reports.inputs import gather
from minpath.reports.rendering import as_html, as_json, check_output, write_report
from minpath.reports.settings import ReportSettings
from minpath.training.logs.summary import summary
from minpath.training.retraining.folder import editors_choices

USUAL_OUTPUT = Path("report.html")

Output = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html",
        help=f"The file to write. Default: {USUAL_OUTPUT}, or none with --json.",
    ),
]


@with_settings(ReportSettings, only_settings("shortcuts", "data_dir"))
def report(logs: Logs, settings: Settings, output: Output = None, json: Json = False) -> None:
    if output is None and not json:
        output = USUAL_OUTPUT
    if output:
        check_output(output)
    editors = editors_choices(settings)
    inputs = gather(logs, settings, to_stderr)
    to_stderr("\n".join(summary(inputs.survey.traffic)))
    result = figures(inputs, settings, to_stderr, settings.shortcuts, editors)
    if output:
        write_report(as_html(result), output)
    if json:
        print(as_json(result))
        return
    for conclusion in conclusions(result).values():
        print(f"{conclusion.headline}. {conclusion.detail}")
    print(f"Wrote {output}.")
