"""How a setting is declared, and the settings that every command shares.

Each part of the product declares its own group beside its code. A field's name, type, default
and description make its flag, its MINPATH_* variable, its TOML key and its row in the docs.
"""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_settings import NoDecode

from minpath.models.devices import Device
from minpath.models.pages import Site, host_of


def _listed(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def as_pattern(pattern: str) -> str:
    pattern = pattern.strip()
    if not pattern.startswith(("/", "*")):
        raise ValueError("a pattern starts with / or *, as in /admin/ or *.pdf")
    return pattern


def _site_url(url: str) -> str:
    parts = urlsplit(url if "://" in url else f"https://{url}")
    if parts.scheme not in ("http", "https") or not host_of(parts.netloc) or parts.port == 0:
        raise ValueError("give a URL such as https://example.com")
    if "@" in parts.netloc:
        raise ValueError("give the URL that the public uses, with no user or password")
    # An address copied from the browser may end in the home page's file.
    folder = re.sub(r"/(?:index|default)\.\w+$", "", Site().page(parts.path or "/"))
    return f"{parts.scheme}://{parts.netloc}{folder.rstrip('/')}"


def _one_folder(urls: tuple[str, ...]) -> tuple[str, ...]:
    if any(urlsplit(alias).path not in ("", urlsplit(urls[0]).path) for alias in urls[1:]):
        raise ValueError("an alias is another host for the same path as the first URL's")
    return urls


# A list in TOML, a repeated flag, or one string with commas.
Strings = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)]
Patterns = Annotated[
    tuple[Annotated[str, AfterValidator(as_pattern)], ...], NoDecode, BeforeValidator(_listed)
]
SiteUrls = Annotated[
    tuple[Annotated[str, AfterValidator(_site_url)], ...],
    NoDecode,
    BeforeValidator(_listed),
    AfterValidator(_one_folder),
]


def _folder(path: str) -> str:
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)+/?", path, re.ASCII):
        raise ValueError("give a path that the site does not use, such as /_minpath/")
    return path.rstrip("/") + "/"


class Group(BaseModel):
    """Settings that belong together."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: object, validate: ValidatorFunctionWrapHandler) -> object:
        """pydantic would read `journal_days = true` as 1, and older days would be deleted."""
        value = validate(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError("give a number")
        return value


class SiteSettings(Group):
    """The site and its trails"""

    site: SiteUrls = Field(
        default=(),
        description="The public URL, with its path if it has one, then any aliases. Unset, the "
        "proxy tracks only local requests.",
    )
    idle_minutes: float = Field(
        default=10, gt=0, description="A trail ends after this long without a page."
    )
    ignore_params: Strings = Field(
        default=(), description="More query parameters that do not tell pages apart."
    )
    ignore: Patterns = Field(
        default=(), description="URL patterns that are not pages, such as /image/."
    )
    exclude: Patterns = Field(
        default=(),
        description="URL patterns that are never recorded, crawled, offered or given a block.",
    )
    script_path: Annotated[str, AfterValidator(_folder)] = Field(
        default="/_minpath/",
        description="Where the script and its endpoint are served, within the site's own path.",
    )
    tablets: bool = Field(default=False, description="Treat tablets as phones.")

    @property
    def phones(self) -> frozenset[Device]:
        """The devices that are tracked and get a block."""
        return frozenset({Device.PHONE, Device.TABLET} if self.tablets else {Device.PHONE})

    def as_site(self, learned: Site | None = None) -> Site:
        """The site as configured. Where `site` is unset, a model's `learned` one stands in."""
        learned = learned or Site()
        hosts = tuple(dict.fromkeys(urlsplit(url).netloc for url in self.site))
        path = f"{urlsplit(self.site[0]).path}/" if self.site else learned.path
        return Site(hosts or learned.hosts, self.ignore_params + learned.ignore_params, path=path)
