"""The settings and the model of one moment, and every decision that follows from them alone.

A reload builds new Rules and swaps one reference. A request keeps the ones that it began with.
"""

import time
from collections.abc import Sequence
from math import inf
from urllib.parse import urljoin

from multidict import MultiMapping

from minpath.models.offers.editor_choices import EditorChoices, in_force
from minpath.models.offers.policy import NO_CATALOG
from minpath.models.offers.site_model import SiteModel
from minpath.models.offers.trends import Trends, trends_by_page
from minpath.models.site.catalog import Entry
from minpath.models.trails.rule import Event, Journey
from minpath.models.urls.hidden import known_places
from minpath.models.urls.pages import MAX_PAGE_LENGTH, Site, is_loopback, matcher, split_url
from minpath.proxy.editing.block import Blocks
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode, Settings
from minpath.proxy.shortcuts.choosing import Chooser
from minpath.proxy.visitors import cookie
from minpath.training.http.clients import device_of, is_bot
from minpath.training.http.purposes import Purpose

MAX_HOST_LENGTH = 260  # a DNS name and a port. The Host is part of a key in the cache of blocks.


class Rules:
    """Decides who is tracked and what they are offered. It does no I/O."""

    def __init__(
        self,
        settings: Settings,
        model: SiteModel | None,
        choices: EditorChoices = (),
        preview_key: bytes = b"",
        trends: Trends = (),
    ) -> None:
        self.settings = settings
        self.model = model
        self.catalog = model.catalog if model else NO_CATALOG
        self.preview_key = preview_key
        self.editors = in_force(choices, time.time())
        trends = trends if settings.trending and model else ()
        self.trends = {trend.page: trend for trend in trends if trend.until > time.time()}
        ends = [one.ends for one in self.editors] + [one.until for one in self.trends.values()]
        self.expires = min(ends, default=inf)
        trending = trends_by_page(self.trends.values())
        self.policy = settings.policy.with_editors(self.editors)._replace(trending=trending)
        self.chosen = self.policy.choices.under(model)
        self.nominated = {*self.chosen.pinned, *self.trends}  # offered only after a page check
        self.excluded = matcher(self.policy.excluded)
        learned = model.site if model else Site()
        self.site = settings.as_site(learned)
        self.only_local = settings.only_local
        self._bare_referers = learned.bare_referers
        self._phones = settings.phones
        self.script_folder = _script_folder(self.site, settings.script_path)
        self.blocks = Blocks(settings, self.script_folder)
        self.decide = Chooser(model, settings, self.blocks.fingerprint).decide
        public = model and model.as_public
        self.decide_for_report = Chooser(public, settings, self.blocks.fingerprint).decide
        for one in filter(None, (model, public)):
            one.gate.why_no_block(self.site.path)  # indexes the catalog now, off the event loop
        named = {self.site.path, *self.chosen.pinned, *self.chosen.pinned_on, *self.chosen.labels}
        self._known = {*named, *self.catalog.aliases, *(model.model.pages if model else ())}
        self.known_places = known_places(named) | (model.public_places if model else set())
        self._crawled_host = model and _authority(model.catalog.door)
        self._inline_host = model and _authority(model.catalog.inline_door)
        self._withheld_from_all = self._why_nobody_gets_a_block()

    def refuses_client(self, headers: MultiMapping[str], caller: Caller) -> Reason | None:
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
        if self.only_local:
            return None if direct and is_loopback(host) else Reason.NO_SITE
        owned = self.settings.any_host or self.site.owns(host) or is_loopback(host)
        return None if owned else Reason.OTHER_HOST

    def refuses_page(self, page: str) -> Reason | None:
        if len(page) > MAX_PAGE_LENGTH:
            return Reason.LONG_URL
        if not self.site.holds(page):
            return Reason.OTHER_PATH
        return Reason.EXCLUDED if self.excluded(page) else None

    def may_track(self, headers: MultiMapping[str]) -> bool:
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

    def front_may_refuse_style(self, caller: Caller, refused_since: bool) -> bool:
        """A server in front may add a Content-Security-Policy, which only the crawl and later
        checks get to see. What they saw may be stale, so it never costs a page the script."""
        if self.settings.front_policy or (caller.local and caller.host != self._crawled_host):
            return False
        return refused_since or caller.host != self._inline_host

    def knows(self, page: str) -> bool:
        """Whether the model or a setting shows that a page or a Referer is not one person's."""
        entries = self.catalog.entries
        is_known = page in entries or page in self._known or not page.startswith("/")
        return is_known or page.removesuffix("/") in entries or f"{page}/" in entries

    def canonical(self, page: str) -> str:
        return self.catalog.canonical(page)

    def entry(self, page: str) -> Entry | None:
        return self.catalog.entries.get(page)

    def is_unread(self, page: str) -> bool:
        """Whether no stranger has seen what this page asks of its visitors."""
        if self.model is None:
            return "?" in page  # the check for a pin asks for the path alone
        return self.catalog.is_crawled and not self.catalog.was_read(self.canonical(page))

    def leads_back(self, page: str, location: str) -> bool:
        """Whether a redirect names the same page, as a move to https does."""
        try:
            moved = split_url(urljoin(f"http://site{page}", location))
        except ValueError:
            return False
        return moved is not None and self.canonical(self.site.page(moved[1])) == page

    def event(self, time: float, page: str, referer: str, purpose: Purpose) -> Event:
        """A request in the model's terms, as the log readers would give it."""
        if self._bare_referers and referer == "/":
            referer = ""
        post, back, hide = purpose is Purpose.POST, purpose is Purpose.BACK, purpose is Purpose.HIDE
        page, referer, undo = self.canonical(page), self.canonical(referer), purpose is Purpose.UNDO
        return Event(time, page, referer, 200, post, (), back, hide, (), undo)

    def journey(self, events: Sequence[Event]) -> Journey:
        return Journey(events, self.settings.idle_minutes * 60, self.catalog)


def _authority(door: str) -> str | None:
    parts = split_url(door)
    return parts and parts[0].lower()


def _script_folder(site: Site, script_path: str) -> str:
    """Within the site's own path, which is all that its cookie and its front server reach."""
    return script_path if script_path.startswith(site.path) else site.path[:-1] + script_path
