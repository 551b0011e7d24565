"""The settings and the model of one moment, and every decision that follows from them alone.

A reload builds new Rules and swaps one reference. A request keeps the ones that it began with.
"""

from collections.abc import Sequence
from urllib.parse import urljoin

from multidict import MultiMapping

from minpath.models.devices import device_of, is_bot
from minpath.models.networks import network_of
from minpath.models.pages import MAX_PAGE_LENGTH, Site, is_loopback, matcher, split_url
from minpath.models.purposes import Purpose
from minpath.models.site_model import SiteModel
from minpath.models.trails.events import Event
from minpath.models.trails.rule import Journey
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode, Settings
from minpath.proxy.shortcuts.choosing import Chooser
from minpath.proxy.shortcuts.decision import Arrival
from minpath.proxy.shortcuts.withdrawals import REDIRECTS, SUSPICIOUS
from minpath.proxy.splicing.block import Blocks
from minpath.proxy.visitors import cookie

MAX_HOST_LENGTH = 260  # a DNS name and a port. The Host is part of a key in the cache of blocks.


class Rules:
    """Decides who is tracked and what they are offered. It does no I/O."""

    def __init__(self, settings: Settings, model: SiteModel | None) -> None:
        self.settings = settings
        self.model = model
        self.policy = settings.policy
        self.chosen = self.policy.choices.under(model)
        self.excluded = matcher(self.policy.excluded)
        learned = model.site if model else Site()
        self.site = settings.as_site(learned)
        self._only_local = settings.only_local
        self._bare_referers = learned.bare_referers
        self._phones = settings.phones
        self.script_folder = _script_folder(self.site, settings.script_path)
        self.blocks = Blocks(settings, self.script_folder)
        self.decide = Chooser(model, settings, self.blocks.fingerprint).decide
        self._crawled_host = model and _authority(model.catalog.door)
        self._inline_host = model and _authority(model.catalog.inline_door)
        self._withheld_from_all = self._why_nobody_gets_a_block()

    def admit(
        self,
        purpose: Purpose,
        caller: Caller,
        target: str,
        referer_url: str,
        client: MultiMapping[str],
    ) -> Arrival | Reason:
        """The view of `target`, or why there is none. The `client` headers only say who asks."""
        if not caller.preview and (reason := self._refuses_client(client, caller)):
            return reason
        page = self.site.page(target)
        if reason := self.refuses_page(page):
            return reason
        referer, tracked = self.site.referer(referer_url, caller.host), self._may_track(client)
        if referer.startswith("/") and self.refuses_page(referer):
            referer = ""
        return Arrival(
            purpose,
            caller.host,
            page,
            referer,
            may_track=tracked,
            identity=cookie.identity_in(client) if tracked else None,
            credentials="Authorization" in client,
            preview=caller.preview,
            network=network_of(caller.address),
            withdrew=not tracked and bool(cookie.values_of(client, cookie.NAME)),
        )

    def _refuses_client(self, headers: MultiMapping[str], caller: Caller) -> Reason | None:
        """Why a client's traffic is only forwarded."""
        user_agent = headers.get("User-Agent", "")
        if device_of(user_agent, headers.get("Sec-CH-UA-Mobile")) not in self._phones:
            return Reason.NOT_A_PHONE
        if self.settings.mode is Mode.OFF:
            return Reason.OFF
        if is_bot(user_agent):
            return Reason.BOT
        return self.refuses_host(caller.host, caller.local)

    def refuses_host(self, host: str, direct: bool = True) -> Reason | None:
        """A stranger chooses the Host, so only the operator can say which one is the site."""
        if len(host) > MAX_HOST_LENGTH:
            return Reason.OTHER_HOST
        if self._only_local:
            return None if direct and is_loopback(host) else Reason.NO_SITE
        owned = self.settings.any_host or self.site.owns(host) or is_loopback(host)
        return None if owned else Reason.OTHER_HOST

    def refuses_page(self, page: str) -> Reason | None:
        if len(page) > MAX_PAGE_LENGTH:
            return Reason.LONG_URL
        if not self.site.holds(page):
            return Reason.OTHER_PATH
        return Reason.EXCLUDED if self.excluded(page) else None

    def _may_track(self, headers: MultiMapping[str]) -> bool:
        if headers.get("Sec-GPC") == "1":
            return False
        wanted = self.settings.consent_cookie
        return wanted is None or cookie.consents(headers, wanted)

    def _why_nobody_gets_a_block(self) -> Reason | None:
        if self.settings.mode is Mode.OBSERVE:
            return Reason.OBSERVING
        if self.model is None and not self.chosen.pins:
            return Reason.NO_MODEL
        return Reason.COUNT_IS_ZERO if self.settings.shortcuts == 0 else None

    def withholds_block(self, host: str, pseudonym: str | None) -> Reason | None:
        """Why a visitor gets no block on any page. Only tracked visitors can be held out."""
        if reason := self._withheld_from_all or self.refuses_host(host):
            return reason
        # The same visitor gets the same draw everywhere, and a larger share keeps the smaller.
        share = self.settings.holdout
        if share and pseudonym is not None and int(pseudonym, 16) < share * 2**64:
            return Reason.HOLDOUT
        return None

    def set_cookie(self, arrival: Arrival, new_identity: str | None, secure: bool) -> str | None:
        """The Set-Cookie header that is due, if one is."""
        if arrival.withdrew:
            return cookie.set_cookie("", secure, 0, self.site.path)
        lifetime_s = self.settings.cookie_days * 86400 or None
        return new_identity and cookie.set_cookie(new_identity, secure, lifetime_s, self.site.path)

    def front_may_refuse_style(self, caller: Caller, refused_since: bool) -> bool:
        """A server in front may add a Content-Security-Policy, which only the crawl and later
        checks get to see. What they saw may be stale, so it never costs a page the script."""
        if self.settings.front_policy or (caller.local and caller.host != self._crawled_host):
            return False
        return refused_since or caller.host != self._inline_host

    def canonical(self, page: str) -> str:
        return self.model.catalog.canonical(page) if self.model else page

    def is_refusal(self, page: str, status: int, headers: MultiMapping[str]) -> bool:
        """Whether a reply keeps a page from its visitor. A move to https, say, does not."""
        if status not in REDIRECTS:
            return status in SUSPICIOUS
        try:
            moved = split_url(urljoin(f"http://site{page}", headers.get("Location", "")))
        except ValueError:
            return True
        return moved is None or self.canonical(self.site.page(moved[1])) != page

    def event(self, time: float, page: str, referer: str, post: bool = False) -> Event:
        """A request in the model's terms, as the log readers would give it."""
        if self._bare_referers and referer == "/":
            referer = ""
        return Event(time, self.canonical(page), self.canonical(referer), post=post)

    def journey(self, events: Sequence[Event]) -> Journey:
        catalog = self.model.catalog if self.model else None
        return Journey(events, self.settings.idle_minutes * 60, catalog)


def _authority(door: str) -> str | None:
    parts = split_url(door)
    return parts and parts[0].lower()


def _script_folder(site: Site, script_path: str) -> str:
    """Within the site's own path, which is all that its cookie and its front server reach."""
    return script_path if script_path.startswith(site.path) else site.path[:-1] + script_path
