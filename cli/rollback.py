"""`minpath rollback`: undo the latest adoption."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from minpath.cli.options import with_settings
from minpath.proxy.settings import Settings
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.model_history import release_hold, roll_back
from minpath.training.settings import FolderSettings

Release = Annotated[bool, typer.Option("--release", help="End the hold, so that training goes on.")]


@with_settings(FolderSettings)
def rollback(settings: Settings, release: Release = False) -> None:
    folder = DataFolder.existing(settings)
    if release:
        print("Released: training goes on." if release_hold(folder) else "No model was held.")
        return
    model = roll_back(folder)
    print(
        f"Returned to the model of {datetime.fromtimestamp(model.trained_at, UTC):%F %T} UTC, "
        f"trained on {model.trails:,} trails. It stays until minpath rollback --release."
    )
