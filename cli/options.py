"""Flags for settings, made from their declarations."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from pydantic import create_model
from pydantic.fields import FieldInfo

from minpath.models.settings import Group
from minpath.proxy.config import Config
from minpath.proxy.settings import Settings

Command = Callable[..., None]
Logs = Annotated[
    list[Path],
    typer.Argument(
        metavar="LOG...",
        help="Access logs, journals or trails files; folders of them; - for standard input.",
        readable=False,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


def with_settings(*groups: type[Group]) -> Callable[[Command], Command]:
    """Give a command --config and a flag for each setting of `groups`.

    The command takes a parameter `settings: Settings`, or `config: Config` to load them itself.
    """
    options = {
        name: _option(name, field, heading(group, name))
        for group in groups
        for name, field in group.model_fields.items()
    }

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters

        @functools.wraps(command)
        def run(config: Path | None, **arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in options}
            # A flag may be repeated, and each may hold several values with commas.
            flags = {
                name: ",".join(value) if isinstance(value, list) else value
                for name, value in given.items()
                if value not in (None, [])
            }
            configured = Config(flags, config)
            wanted = {"config": configured} if "config" in own else {"settings": configured.load()}
            command(**arguments, **wanted)

        config = typer.Option("--config", metavar="FILE", help="A TOML file of settings.")
        parameters = [
            *(
                parameter.replace(kind=parameter.KEYWORD_ONLY)
                for name, parameter in own.items()
                if name not in ("settings", "config")
            ),
            _parameter("config", Annotated[Path | None, config]),
            *options.values(),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def only_settings(*names: str) -> type[Group]:
    """A group for `with_settings`, where the rest of these settings' groups do not apply."""
    fields: dict[str, Any] = {
        name: (Settings.model_fields[name].annotation, Settings.model_fields[name])
        for name in names
    }
    return create_model("Some", __base__=Group, __doc__="As in minpath serve", **fields)


def heading(group: type[Group], name: str) -> str:
    """The title of the group that declares a setting."""
    owner = next(base for base in group.__mro__ if name in inspect.get_annotations(base))
    return inspect.cleandoc(owner.__doc__ or "").partition("\n")[0]


def default_of(field: FieldInfo) -> str:
    """A default as an operator would type it; empty if there is none."""
    if isinstance(field.default, tuple | dict):
        return ", ".join(map(str, field.default))
    if isinstance(field.default, bool):
        return str(field.default).lower()
    return "" if field.default is None else str(field.default)


def _option(name: str, field: FieldInfo, panel: str) -> inspect.Parameter:
    """Values stay text, so that flags, variables and files are checked in one place."""
    flag = name.replace("_", "-")
    kind: Any = str
    spelling = f"--{flag}"
    if field.annotation is bool:
        kind, spelling = bool, f"--{flag}/--no-{flag}"
    elif get_origin(field.annotation) is tuple:
        kind = list[str]
    default = default_of(field)
    option = typer.Option(
        spelling,
        help=f"{field.description} Default: {default}." if default else field.description,
        metavar="",
        show_default=False,
        rich_help_panel=panel,
    )
    return _parameter(name, Annotated[kind | None, option])


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
