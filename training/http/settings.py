"""Settings: the site's public address, and how forwarding and the crawl reach its origin."""

import re
import ssl
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, FilePath, field_validator

from minpath.models.errors import MinPathError
from minpath.models.settings import Group, Patterns, Strings, split_commas
from minpath.models.urls.pages import Site, host_of
from minpath.training.http.clients import Device

if TYPE_CHECKING:
    import aiohttp

NO_ORIGIN = "No origin is set: give the site's address with --origin URL."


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


SiteUrls = Annotated[
    tuple[Annotated[str, AfterValidator(_site_url)], ...],
    BeforeValidator(split_commas),
    AfterValidator(_one_folder),
]


def _folder(path: str) -> str:
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)+/?", path, re.ASCII):
        raise ValueError("give a path that the site does not use, such as /_minpath/")
    return path.rstrip("/") + "/"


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


class OriginSettings(SiteSettings):
    """The origin"""

    origin: str | None = Field(
        default=None,
        description="The site behind the proxy: http://HOST:PORT, https://HOST or unix:/PATH.",
    )
    origin_host: str | None = Field(
        default=None,
        pattern=r"^[\w.:\[\]-]+$",
        description="The Host header that the origin gets, in place of the visitor's.",
    )
    origin_ca: FilePath | None = Field(
        default=None, description="A PEM file of authorities to trust for an https origin."
    )

    @field_validator("origin")
    @classmethod
    def _is_a_server(cls, origin: str | None) -> str | None:
        if origin is None:
            return None
        parts = urlsplit(origin)
        if parts.scheme == "unix" and parts.path and not parts.netloc:
            return f"unix:{parts.path}"
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a URL such as http://127.0.0.1:8000 or unix:/run/site.sock")
        if parts.path.strip("/") or parts.query or parts.username:
            raise ValueError("give the scheme, host and port alone")
        return f"{parts.scheme}://{parts.netloc}"

    def require_origin(self) -> str:
        if self.origin is None:
            raise MinPathError(NO_ORIGIN)
        return self.origin

    @property
    def origin_url(self) -> str:
        """What request URLs start with, when sent through `connector`."""
        origin = self.require_origin()
        return "http://localhost" if origin.startswith("unix:") else origin

    def tls(self) -> ssl.SSLContext:
        """Trusts the system's authorities and `origin_ca`."""
        context = ssl.create_default_context()
        if self.origin_ca:
            try:
                context.load_verify_locations(self.origin_ca)
            except OSError as error:
                raise MinPathError(
                    f"origin_ca: cannot read {self.origin_ca} ({error}): give a PEM certificate."
                ) from error
        return context

    def connector(self) -> "aiohttp.BaseConnector":
        """Connections to the origin, with no cap, so that pages never queue behind long polls."""
        import aiohttp  # a third of the start-up of a command that makes no request

        if self.origin and self.origin.startswith("unix:"):
            path = self.origin.removeprefix("unix:")
            return aiohttp.UnixConnector(path, limit=0)
        secure = self.origin_url.startswith("https:")
        return aiohttp.TCPConnector(limit=0, ssl=self.tls() if secure else True)
