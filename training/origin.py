"""How to reach the site behind the proxy. Forwarding and the crawl connect the same way."""

import ssl
from urllib.parse import urlsplit

import aiohttp
from pydantic import Field, FilePath, field_validator

from minpath.models.errors import MinPathError
from minpath.models.settings import SiteSettings

NO_ORIGIN = "No origin is set: give the site's address with --origin URL."

# An idle connection closes before gunicorn's 2 seconds or Apache's 5 are up. Otherwise their close
# could cross a POST, which may not be sent again.
_KEEPALIVE_S = 1.5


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

    def connector(self) -> aiohttp.BaseConnector:
        """Connections to the origin, with no cap, so that pages never queue behind long polls."""
        if self.origin and self.origin.startswith("unix:"):
            path = self.origin.removeprefix("unix:")
            return aiohttp.UnixConnector(path, limit=0, keepalive_timeout=_KEEPALIVE_S)
        secure = self.origin_url.startswith("https:")
        return aiohttp.TCPConnector(
            limit=0, keepalive_timeout=_KEEPALIVE_S, ssl=self.tls() if secure else True
        )
