"""The entry point. Each command is the function of the same name in its own module."""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from minpath.models.errors import MinPathError

COMMANDS = (
    *("demo", "serve", "check", "train", "retrain", "rollback"),
    *("trails", "evaluate", "suggest", "report"),
)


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
    # Only the command asked for is imported, which keeps training libraries out of workers.
    for name in set(sys.argv[1:2]).intersection(COMMANDS) or COMMANDS:
        app.command(name)(getattr(import_module(f"minpath.cli.{name}"), name))
    try:
        app(prog_name="minpath")
    except MinPathError as error:
        sys.exit(f"minpath: {error}")
