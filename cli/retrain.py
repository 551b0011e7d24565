"""`minpath retrain`: one run of what the proxy does on its schedule."""

from typing import Annotated

import typer

from minpath.cli.options import with_settings
from minpath.models.progress import to_stderr
from minpath.proxy.settings import Settings
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings

Force = Annotated[
    bool,
    typer.Option("--force", help="Adopt the new model untested, as after a redesign of the site."),
]


@with_settings(RetrainSettings)
def retrain(settings: Settings, force: Force = False) -> None:
    settings.require_origin()
    folder = DataFolder(settings.data_folder) if settings.logs else DataFolder.existing(settings)
    if folder.status(settings).running:
        to_stderr("Waiting for the training that is under way")
    print(run_once(settings, to_stderr, force=force))
