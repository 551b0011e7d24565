"""Who may read the admin pages, and who may change something there."""

import asyncio
import hmac
import time
from base64 import b64decode
from collections.abc import Callable, Hashable
from ipaddress import ip_network

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from minpath.models.urls.pages import is_loopback, split_url
from minpath.proxy.forwarding.callers import Proxies
from minpath.proxy.shortcuts.rules import Rules
from minpath.training.http.clients import network_of

FOR_MONITORS = ("/healthz", "/readyz", "/metrics")
COOKIE = "minpath_admin"  # marks a browser that has given the right password before
GUESS_S = 1.0  # a client gets one answer to a wrong password in this time
_LONGEST_WAIT_S = 10
_MOST_GUESSERS = 10  # at one time, since a front server may pass on made-up addresses
_COOKIE_S = 400 * 86400
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="minpath", charset="UTF-8"'}


def guard(current: Callable[[], Rules]) -> Middleware:
    limit = _GuessLimit()
    proxies = Proxies(map(ip_network, current().settings.trusted_proxies))

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        settings, key, cookie = current().settings, current().preview_key, ""
        if request.path in FOR_MONITORS:
            return await handler(request)
        if settings.admin_password:
            password = settings.admin_password.get_secret_value().encode(errors="surrogateescape")
            cookie = hmac.digest(key, b"admin " + password, "sha256").hex() if key else ""
            network = network_of(proxies.caller(request).address)
            client = COOKIE if _has_cookie(request, cookie) else network
            await _check_password(request, password, limit, client)
        elif is_loopback(settings.admin_listen or "localhost") and not is_loopback(request.host):
            # A web page can point its own host name at loopback (DNS rebinding), but not hide it.
            raise web.HTTPForbidden(text="Open this page as localhost or 127.0.0.1.\n")
        if request.method == "POST" and not request.match_info.http_exception:
            if not settings.has_buttons:
                raise web.HTTPForbidden(text="This port is read-only: set admin_password.\n")
            if not _is_from_admin_page(request):
                raise web.HTTPForbidden(text="Changes are accepted only from the admin pages.\n")
        reply = await handler(request)
        if cookie and not _has_cookie(request, cookie):
            reply.set_cookie(COOKIE, cookie, max_age=_COOKIE_S, httponly=True, samesite="Lax")
        return reply

    return guarded


class _GuessLimit:
    """Makes a client wait out its wrong passwords, even to hear that the next one is right.

    A client is a network. Browsers with the cookie are one more client, so editors get in even if
    a front server gives them a guesser's address. The cookie never stands in for the password.
    """

    def __init__(self) -> None:
        self._free_at: dict[Hashable, float] = {}

    def wait_s(self, client: Hashable, wrong: bool, now: float) -> float:
        self._free_at = waiting = {one: end for one, end in self._free_at.items() if end > now}
        wait = waiting.get(client, now) - now
        has_room = client == COOKIE or client in waiting or len(waiting) < _MOST_GUESSERS
        if wait > _LONGEST_WAIT_S or not has_room:
            raise web.HTTPTooManyRequests(
                text="Too many wrong passwords. Try again in a few seconds.\n",
                headers={"Retry-After": str(_LONGEST_WAIT_S)},
            )
        if wrong:
            wait += GUESS_S
            waiting[client] = now + wait
        return wait


def _has_cookie(request: web.Request, value: str) -> bool:
    given = request.cookies.get(COOKIE, "")
    return bool(value) and given.isascii() and hmac.compare_digest(given, value)


async def _check_password(
    request: web.Request, password: bytes, limit: _GuessLimit, client: Hashable
) -> None:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            given = b64decode(credentials).partition(b":")[2]
        except ValueError:
            given = b""
        right = hmac.compare_digest(given, password)
        await asyncio.sleep(limit.wait_s(client, not right, time.monotonic()))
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
