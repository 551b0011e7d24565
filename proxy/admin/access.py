"""Who may read the admin pages, and who may change something there."""

import asyncio
import hmac
import time
from base64 import b64decode
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from minpath.models.urls.pages import is_loopback, split_url
from minpath.proxy.settings import Settings
from minpath.training.http.clients import network_of

FOR_MONITORS = ("/healthz", "/readyz", "/metrics")
GUESS_S = 1.0  # a network gets one answer to a wrong password in this time
_LONGEST_WAIT_S = 10
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="minpath", charset="UTF-8"'}


def guard(current: Callable[[], Settings]) -> Middleware:
    turns = _Turns()

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        settings = current()
        if request.path in FOR_MONITORS:
            return await handler(request)
        if settings.admin_password:
            await _check_password(request, settings.admin_password.get_secret_value(), turns)
        elif is_loopback(settings.admin_listen or "localhost") and not is_loopback(request.host):
            # A web page can point its own host name at loopback (DNS rebinding), but not hide it.
            raise web.HTTPForbidden(text="Open this page as localhost or 127.0.0.1.\n")
        if request.method == "POST" and not request.match_info.http_exception:
            if not settings.has_buttons:
                raise web.HTTPForbidden(text="This port is read-only: set admin_password.\n")
            if not _is_from_admin_page(request):
                raise web.HTTPForbidden(text="Changes are accepted only from the admin pages.\n")
        return await handler(request)

    return guarded


class _Turns:
    """Makes a network wait out its wrong passwords, even to hear that the next one is right."""

    def __init__(self) -> None:
        self._free_at: dict[int | None, float] = {}

    def wait_s(self, network: int | None, wrong: bool, now: float) -> float:
        wait = max(0, self._free_at.get(network, now) - now)
        if wait > _LONGEST_WAIT_S:
            raise web.HTTPTooManyRequests(
                text="Too many wrong passwords. Try again in a few seconds.\n",
                headers={"Retry-After": str(_LONGEST_WAIT_S)},
            )
        if wrong:
            wait += GUESS_S
            waiting = {other: end for other, end in self._free_at.items() if end > now}
            self._free_at = waiting | {network: now + wait}
        return wait


async def _check_password(request: web.Request, password: str, turns: _Turns) -> None:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            given = b64decode(credentials).partition(b":")[2]
        except ValueError:
            given = b""
        right = hmac.compare_digest(given, password.encode(errors="surrogateescape"))
        network = network_of(request.remote or "")
        await asyncio.sleep(turns.wait_s(network, not right, time.monotonic()))
        if right:
            return
    raise web.HTTPUnauthorized(
        text="Give admin_password, with any user name.\n", headers=_CHALLENGE
    )


def _is_from_admin_page(request: web.Request) -> bool:
    """Browsers send Sec-Fetch-Site only over https and to loopback, but Origin with every POST."""
    if relation := request.headers.get("Sec-Fetch-Site"):
        return relation == "same-origin"
    origin = split_url(request.headers.get("Origin", ""))
    return origin is not None and origin[0].lower() == request.host.lower()
