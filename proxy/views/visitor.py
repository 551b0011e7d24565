"""Who sent a request, as far as cookies tell, and the cookie that they are due."""

import time

from multidict import CIMultiDict, MultiMapping

from minpath.models.trails.networks import Shares
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.shortcuts.rules import Page, Rules
from minpath.proxy.views.tracking import NOT_VIEWS
from minpath.proxy.visitors import cookie
from minpath.proxy.visitors.preview import is_previewing
from minpath.training.http.clients import network_of
from minpath.training.http.purposes import Purpose


class Visitor:
    def __init__(self, rules: Rules, caller: Caller, asked: MultiMapping[str]) -> None:
        self._rules, self._caller = rules, caller
        self._ours, self._sites_cookies = cookie.split(asked)
        self.has_credentials = bool(self._sites_cookies) or "authorization" in asked
        self.previews = self.has_credentials and is_previewing(
            rules.preview_key, asked, time.time()
        )
        self.identity: str | None = None  # None unless they are recorded
        self.pseudonym: str | None = None
        self.network: int | None = None
        self.due_cookie: str | None = None  # as a Set-Cookie header
        self.has_cookie = False  # it came with the request, or has gone out with the reply

    def identify(self, purpose: Purpose, referer: Page, shares: Shares) -> None:
        """Find their identity, or give them one. Only for a visitor who may be tracked."""
        identity, self.network = cookie.identity_in(self._ours), network_of(self._caller.address)
        if not shares.admits(self.network, identity is not None, time.monotonic()):
            return
        if identity:
            self.has_cookie = True
        elif purpose in NOT_VIEWS:
            return
        else:
            identity = cookie.new_identity()
            self._set_cookie(identity, self._rules.settings.cookie_days * 86400 or None)
            # Coming from one of our pages without a cookie most likely means that cookies are off.
            if referer.url.startswith("/") and purpose != "prefetch":
                return
        self.identity, self.pseudonym = identity, cookie.pseudonym(identity)

    def forget(self) -> None:
        """Delete the cookie of a visitor who may not be tracked."""
        if self._ours:
            self._set_cookie("", 0)

    def remove_cookie(self, request: CIMultiDict[str]) -> None:
        """The origin never gets our cookie."""
        if self._ours and "cookie" in request:
            if self._sites_cookies:
                request.update([("Cookie", line) for line in self._sites_cookies])
            else:
                del request["cookie"]

    def add_cookie(self, reply: CIMultiDict[str]) -> None:
        if self.due_cookie:
            reply.add("Set-Cookie", self.due_cookie)
            self.has_cookie = True

    def _set_cookie(self, value: str, lifetime_s: int | None) -> None:
        secure = self._caller.scheme == "https"
        self.due_cookie = cookie.set_cookie(value, secure, lifetime_s, self._rules.site.path)
