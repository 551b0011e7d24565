"""The proxy's own settings, and the class that gathers all of the product's."""

import re
from enum import StrEnum
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from minpath.models.settings import Group, Strings
from minpath.proxy.editing.settings import BlockSettings
from minpath.reports.settings import ReportSettings
from minpath.training.settings import RetrainSettings


def _address(address: str) -> str:
    match = re.fullmatch(r"unix:.+|(?:([\w.-]*|\[[\da-fA-F:.]+\]):)?(\d+)", address)
    if match is None or int(match[2] or 0) > 65535:
        raise ValueError("give HOST:PORT, as in 127.0.0.1:8080, or unix:/PATH")
    return f"127.0.0.1:{address}" if address.isdigit() else address


def _networks(networks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(ip_network(network, strict=False)) for network in networks)


def _redis_url(url: str) -> str:
    if not re.match(r"rediss?(\+cluster|\+sentinel)?://|unix://", url):
        raise ValueError("give a URL such as redis://127.0.0.1:6379")
    return url


def _cookie(cookie: str) -> str:
    if not re.fullmatch(r"\s*[^\s=;*]+\s*(?:=[^;]*)?", cookie):
        raise ValueError("give one cookie as NAME or NAME=VALUE, with any * in the value")
    return cookie


def _password(password: object) -> object:
    if not isinstance(password, str | SecretStr) or not password:
        raise ValueError("give some text, in quotes")
    return password


Count = Annotated[int, Field(ge=0, le=10)]
ListenAddress = Annotated[str, AfterValidator(_address)]


class Mode(StrEnum):
    ON = "on"
    OBSERVE = "observe"
    OFF = "off"


class ShortcutSettings(Group):
    """Shortcuts"""

    shortcuts: Count = Field(
        default=3, description="The most links on a page, up to 10. 0 turns the block off."
    )
    shortcuts_faithful: Count | None = Field(
        default=None, description="The count for a visitor who refreshed and stayed."
    )
    shortcuts_partially_impatient: Count | None = Field(
        default=None, description="The count for a visitor who refreshed, then gave up."
    )
    shortcuts_completely_impatient: Count | None = Field(
        default=None, description="The count for a visitor who gave up without a refresh."
    )
    mode: Mode = Field(
        default=Mode.ON, description="on, observe (learn but add no block) or off (only forward)."
    )
    holdout: float = Field(
        default=0, ge=0, le=1, description="The share of visitors, 0 to 1, who get no block."
    )
    consent_cookie: Annotated[str, AfterValidator(_cookie)] | None = Field(
        default=None,
        description="Track only visitors with this cookie: NAME, or NAME=VALUE (* is anything).",
    )


class StateSettings(Group):
    """Models and visitors"""

    model: Path | None = Field(
        default=None, description="A model file to serve and follow. Unset, the proxy learns one."
    )
    redis: Annotated[str, AfterValidator(_redis_url)] | None = Field(
        default=None, description="A Redis URL for visitors' trails. Unset, they stay in memory."
    )
    redis_prefix: str = Field(
        default="minpath",
        pattern=r"^[\w.:-]+$",
        description="What keys start with. Give each site that shares a Redis its own.",
    )
    replica: bool = Field(
        default=False,
        description="Learn nothing, keep nothing on disk, and follow the primary through Redis.",
    )
    cookie_days: int = Field(
        default=0,
        ge=0,
        le=400,
        description="Remember visitors, and their past trails, this long. 0 is until the "
        "browser closes.",
    )
    journal_days: int = Field(
        default=30, ge=0, le=3650, description="Keep the journal this long. 0 writes none."
    )


class ServerSettings(Group):
    """The server"""

    listen: ListenAddress = Field(
        default="127.0.0.1:8080", description="Where visitors connect: HOST:PORT or unix:/PATH."
    )
    admin_listen: ListenAddress | None = Field(
        default=None,
        description="Where status, health and metrics are served. Unset, 127.0.0.1:8081 or, if "
        "that is taken, a free port.",
    )
    preview_listen: ListenAddress | None = Field(
        default=None, description="A port that sends any browser to a fresh preview link."
    )
    workers: int = Field(default=1, ge=1, le=256, description="Processes. Several need Redis.")
    trusted_proxies: Annotated[Strings, AfterValidator(_networks)] = Field(
        default=(
            *("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"),
            *("::1/128", "fc00::/7"),
        ),
        description="Networks whose forwarding headers are believed.",
    )
    timeout_seconds: float = Field(
        default=300,
        gt=0,
        le=86400,
        description="How long the origin or a visitor may stay silent within a request.",
    )
    drain_seconds: float = Field(
        default=25, ge=0, description="How long open requests may take after SIGTERM."
    )
    access_log: Path | None = Field(
        default=None, description="A file for a log in combined format; - for standard output."
    )


class AdminSettings(Group):
    """The admin pages"""

    admin_password: Annotated[SecretStr, BeforeValidator(_password)] | None = Field(
        default=None,
        description="Turns on the buttons that change shortcuts. The admin pages then ask for it, "
        "with any user name.",
    )


class Settings(
    AdminSettings,
    ServerSettings,
    BlockSettings,
    ShortcutSettings,
    StateSettings,
    RetrainSettings,
    ReportSettings,
):
    """All settings"""

    any_host: ClassVar[bool] = False  # for the demo, whose made-up site has nothing to guard

    @property
    def has_buttons(self) -> bool:
        return self.admin_password is not None or self.any_host

    @property
    def only_local(self) -> bool:
        """Whether visitors from elsewhere are only forwarded, for want of `site`."""
        return not (self.site or self.any_host)


# These shape sockets and connections. Every other setting follows the config file as it changes.
NEED_A_RESTART = frozenset(
    {*ServerSettings.model_fields, *StateSettings.model_fields}
    | {"origin", "origin_host", "origin_ca", "data_dir", "idle_minutes"}
)
