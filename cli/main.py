"""The entry point. Each command is the function of the same name in its own module."""

import gc
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from minpath.models.errors import MinPathError
from minpath.training.libraries import require_training

COMMANDS = {
    "demo": "Serve a built-in site through the proxy, with shortcuts from simulated visits.",
    "serve": "Run the proxy in front of --origin. Without --model, it learns from its own traffic.",
    "check": "Test the config, origin, Redis and model that `serve` would use with these settings.",
    "train": "Learn shortcuts from logs and a crawl of the site, and write a model file.",
    "retrain": "Learn from the proxy's journal now. A running proxy takes up the result.",
    "rollback": "Return to the previous learned model, and hold it until released.",
    "trails": "Print the trails in logs: one a line, oldest first, with spaces between pages.",
    "evaluate": "Fit models on the first 80% of the trails, and score them on the rest.",
    "suggest": "Print the shortcuts that follow a trail, and why other pages are not offered.",
    "report": "Report what shortcuts would save, what they did save, and which pages stall.",
}
_NEED_TRAINING = ("demo", "train", "retrain", "trails", "evaluate", "report")


def _print_version(asked: bool) -> None:
    if asked:
        print("minpath", version("minpath-proxy"))
        raise typer.Exit


def _minpath(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn where a site's visitors are heading, and add shortcut links for phones."""


def main() -> None:
    app = typer.Typer(
        callback=_minpath,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    try:
        _add_commands(app, asked=next((word for word in sys.argv[1:] if word != "--"), ""))
        app(prog_name="minpath")
    except MinPathError as error:
        sys.exit(f"minpath: {error}")


def _add_commands(app: typer.Typer, asked: str) -> None:
    """Only the one asked for is imported: --help is quick, and workers load no training library."""
    if asked in _NEED_TRAINING:
        require_training(f"minpath {asked}")
    # What is imported lives until the end. Searching it for garbage would add a third to the time.
    gc.disable()
    for name, summary in COMMANDS.items():
        module = import_module(f"minpath.cli.{name}") if name == asked else None
        app.command(name, help=summary)(getattr(module, name) if module else lambda: None)
    gc.freeze()
    gc.enable()
