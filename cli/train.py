"""`minpath train`: logs and a crawl in, a model file out."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from minpath.cli.options import Logs, with_settings
from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import check_writable, load_if_readable
from minpath.models.progress import to_stderr
from minpath.proxy.settings import Settings
from minpath.training.diagnosis import pages_with_shortcuts
from minpath.training.logs.files import LogFile
from minpath.training.logs.parse import Reader
from minpath.training.settings import TrainingSettings
from minpath.training.train import train_model

Output = Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")]


@with_settings(TrainingSettings)
def train(logs: Logs, settings: Settings, output: Output = Path("model.npz")) -> None:
    settings.require_origin()
    check_writable(output)
    previous = load_if_readable(output)  # a missing or damaged model is simply replaced
    if previous is None and _is_a_log(output, settings):
        raise MinPathError(f"{output} is a log: choose another --output.")
    model = train_model(logs, settings, output, to_stderr, previous)
    useful = len([*pages_with_shortcuts(model, settings.policy)])
    print(f"Wrote {output}: a {model.model.kind} model with shortcuts on {useful:,} pages.")


def _is_a_log(path: Path, settings: Settings) -> bool:
    """`--output access.log*`, with the file's name forgotten, must not cost the first of them."""
    with suppress(MinPathError):
        file = Reader(LogFile(path.resolve()), settings)
        next(file.requests(), None)
        return file.tally.lines > 0
    return False
