"""`minpath evaluate`: what visitors would be served, and by each kind of model."""

from typing import Annotated

import typer

from minpath.cli.options import Json, Logs, only_settings, with_settings
from minpath.models.errors import MinPathError
from minpath.models.predictors.settings import KINDS
from minpath.models.progress import to_stderr
from minpath.proxy.settings import Settings
from minpath.reports.comparison import compare
from minpath.reports.comparison_output import as_json, as_text
from minpath.training.logs.read import read_logs
from minpath.training.logs.summary import summary
from minpath.training.settings import TrainingSettings
from minpath.training.survey import survey

USUAL_KINDS = "follow-counts,markov"

Kinds = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KIND,...",
        help=f"The kinds to compare with --kind, or all. Default: {USUAL_KINDS}.",
    ),
]


@with_settings(TrainingSettings, only_settings("shortcuts"))
def evaluate(logs: Logs, settings: Settings, kinds: Kinds = None, json: Json = False) -> None:
    chosen = _kinds(",".join(kinds or [USUAL_KINDS]))
    found = survey(read_logs(logs, settings), settings, to_stderr)
    to_stderr("\n".join(summary(found.traffic)))
    comparison = compare(found, chosen, settings, to_stderr, settings.shortcuts)
    print(as_json(comparison) if json else as_text(comparison))


def _kinds(listed: str) -> list[str]:
    kinds = listed.replace(",", " ").split()
    for kind in kinds:
        if kind not in (*KINDS, "all"):
            raise MinPathError(f"--kinds has no {kind!r}: choose from {', '.join(KINDS)} or all.")
    return list(KINDS) if "all" in kinds else kinds
