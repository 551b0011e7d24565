"""Listening sockets, opened once before any worker starts."""

import os
import socket
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from minpath.models.errors import MinPathError
from minpath.models.urls.pages import is_loopback
from minpath.proxy.settings import Settings

BACKLOG = 2048
DEFAULT_ADMIN = "127.0.0.1:8081"

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Sockets(NamedTuple):
    public: socket.socket
    admin: socket.socket
    preview: socket.socket | None = None


def open_sockets(settings: Settings) -> Sockets:
    public = _listen("listen", settings.listen)
    if hasattr(socket, "TCP_USER_TIMEOUT") and public.family != socket.AF_UNIX:
        # Connections inherit it. It ends those whose visitor has stopped reading.
        limit_ms = int(settings.timeout_seconds * 1000)
        public.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, limit_ms)
    preview = (
        _listen("preview_listen", settings.preview_listen) if settings.preview_listen else None
    )
    sockets = Sockets(public, _listen_for_admin(settings), preview)
    if any(_is_origin(listener, settings) for listener in sockets if listener):
        raise MinPathError(
            f"The origin {settings.origin} is one of the proxy's own ports: "
            "give the address that the site listens on."
        )
    return sockets


def url_of(listener: socket.socket) -> str:
    if listener.family == socket.AF_UNIX:
        return f"unix:{listener.getsockname()}"
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _listen_for_admin(settings: Settings) -> socket.socket:
    if settings.admin_listen:
        return _listen("admin_listen", settings.admin_listen)
    try:
        listener = _listen("admin_listen", DEFAULT_ADMIN)
        if not _is_origin(listener, settings):
            return listener
        listener.close()
    except MinPathError:
        pass
    return _listen("admin_listen", "127.0.0.1:0")


def _listen(setting: str, address: str) -> socket.socket:
    try:
        if address.startswith("unix:"):
            return _listen_on_path(Path(address.removeprefix("unix:")), setting == "listen")
        host, _, port = address.rpartition(":")
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        return socket.create_server(
            (host.strip("[]"), int(port)),
            family=family,
            backlog=BACKLOG,
            dualstack_ipv6=host == "[::]",
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        flag = setting.replace("_", "-")
        raise MinPathError(f"Cannot listen on {address} ({cause}): change --{flag}.") from None


def _listen_on_path(path: Path, for_everyone: bool) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as probe:
        if path.is_socket() and probe.connect_ex(str(path)) != 0:
            path.unlink()  # left by a process that was killed
    listener = socket.create_server(str(path), family=socket.AF_UNIX, backlog=BACKLOG)
    path.chmod(0o666 if for_everyone else 0o600)
    return listener


def leads_to(origin: str, listener: str) -> bool:
    """Whether requests for the origin would arrive at a listener, as `url_of` spells it."""
    asked, own = urlsplit(origin), urlsplit(listener)
    if "unix" in (asked.scheme, own.scheme):
        return origin == listener
    if own.port != (asked.port or _DEFAULT_PORTS[asked.scheme]):
        return False
    if own.hostname in ("0.0.0.0", "::"):
        return is_loopback(asked.netloc) or asked.hostname == own.hostname
    return own.hostname == ("127.0.0.1" if asked.hostname == "localhost" else asked.hostname)


def _is_origin(listener: socket.socket, settings: Settings) -> bool:
    return settings.origin is not None and leads_to(settings.origin, url_of(listener))
