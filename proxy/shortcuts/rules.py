"""The settings and the model of one moment, and every decision that follows from them alone.

A reload builds new Rules and swaps one reference. A request keeps the ones that it began with.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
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
from minpath.models.urls.pages import (
    ELSEWHERE,
    MAX_PAGE_LENGTH,
    Site,
    is_loopback,
    matcher,
    split_url,
)
from minpath.proxy.editing.block import Blocks
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode, Settings
from minpath.proxy.shortcuts.choosing import Chooser
from minpath.proxy.visitors import cookie
from minpath.training.http.clients import device_of, is_bot

MAX_HOST_LENGTH = 260  # a DNS name and a port. The Host is part of a key in the cache of blocks.


@dataclass(slots=True)
class Page:
    """What the rules make of a request's target, or of a Referer."""

    url: str = ""  # as `Site.page` spells it. A Referer's may be empty or ELSEWHERE.
    canonical: str = ""
    refusal: Reason | None = None  # why it is not tracked
    is_known: bool = True  # the model or a setting shows that it is not one person's
    is_unread: bool = False  # no crawl or check has read it, so it may ask for a password


NO_URL = Page()
_NO_PAGE_REFERERS = {"": NO_URL, ELSEWHERE: Page(ELSEWHERE, ELSEWHERE)}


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
        self.only_local, self.is_off = settings.only_local, settings.mode is Mode.OFF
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
        self._known_pages: dict[str, Page] = {}  # a cache, which `is_known` keeps bounded
        self.known_places = known_places(named) | (model.public_places if model else set())
        self._crawled_host = model and _authority(model.catalog.door)
        self._inline_host = model and _authority(model.catalog.inline_door)
        self._withheld_from_all = self._why_nobody_gets_a_block()

    def refuses_client(self, headers: MultiMapping[str], caller: Caller) -> Reason | None:
        """Why a client's traffic is only forwarded."""
        user_agent = headers.get("user-agent", "")
        if device_of(user_agent, headers.get("sec-ch-ua-mobile")) not in self._phones:
            return Reason.NOT_A_PHONE
        if self.is_off:
            return Reason.OFF
        if is_bot(user_agent):
            return Reason.BOT
        return self.refuses_host(caller.host, caller.local)

    def refuses_host(self, host: str, local: bool = True) -> Reason | None:
        """A stranger chooses the Host, so only the operator can say which one is the site."""
        if len(host) > MAX_HOST_LENGTH:
            return Reason.OTHER_HOST
        if self.only_local:
            return None if local and is_loopback(host) else Reason.NO_SITE
        owned = self.settings.any_host or self.site.owns(host) or is_loopback(host)
        return None if owned else Reason.OTHER_HOST

    def refuses_page(self, page: str) -> Reason | None:
        if len(page) > MAX_PAGE_LENGTH:
            return Reason.LONG_URL
        if not self.site.holds(page):
            return Reason.OTHER_PATH
        return Reason.EXCLUDED if self.excluded(page) else None

    def page(self, target: str) -> Page:
        return self._known_pages.get(target) or self._judged(self.site.page(target))

    def referer(self, url: str, host: str) -> Page:
        name = self.site.referer(url, host)
        page = self._known_pages.get(name) or _NO_PAGE_REFERERS.get(name) or self._judged(name)
        return NO_URL if page.refusal else page

    def _judged(self, url: str) -> Page:
        entries, canonical = self.catalog.entries, self.canonical(url)
        spellings = url, url.removesuffix("/"), f"{url}/"
        is_known = url in self._known or any(map(entries.__contains__, spellings))
        if self.model is None:
            is_unread = "?" in url  # the check for a pin asks for the path alone
        else:
            is_unread = self.catalog.is_crawled and not self.catalog.was_read(canonical)
        page = Page(url, canonical, self.refuses_page(url), is_known, is_unread)
        if is_known:
            self._known_pages[url] = page
        return page

    def may_track(self, headers: MultiMapping[str]) -> bool:
        if headers.get("sec-gpc") == "1":
            return False
        wanted = self.settings.consent_cookie
        return wanted is None or cookie.consents(headers, wanted)

    def _why_nobody_gets_a_block(self) -> Reason | None:
        if self.settings.mode is Mode.OBSERVE:
            return Reason.OBSERVING
        if self.model is None and not self.chosen.pins:
            return Reason.NO_MODEL
        return Reason.COUNT_IS_ZERO if self.settings.shortcuts == 0 else None

    def withholds_block(self, pseudonym: str | None) -> Reason | None:
        """Why a visitor gets no block on any page. Only tracked visitors can be held out."""
        if self._withheld_from_all:
            return self._withheld_from_all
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

    def canonical(self, page: str) -> str:
        return self.catalog.canonical(page)

    def entry(self, page: str) -> Entry | None:
        return self.catalog.entries.get(page)

    def leads_back(self, page: str, location: str) -> bool:
        """Whether a redirect names the same page, as a move to https does."""
        try:
            moved = split_url(urljoin(f"http://site{page}", location))
        except ValueError:
            return False
        return moved is not None and self.canonical(self.site.page(moved[1])) == page

    def event(self, time: float, page: Page, referer: Page, kind: str) -> Event:
        """A request in the model's terms, as the log readers would give it."""
        is_bare = self._bare_referers and referer.url == "/"
        return Event(time, page.canonical, "" if is_bare else referer.canonical, 200, kind)

    def journey(self, events: Sequence[Event]) -> Journey:
        return Journey(events, self.settings.idle_minutes * 60, self.catalog)


def _authority(door: str) -> str | None:
    parts = split_url(door)
    return parts and parts[0].lower()


def _script_folder(site: Site, script_path: str) -> str:
    """Within the site's own path, which is all that its cookie and its front server reach."""
    return script_path if script_path.startswith(site.path) else site.path[:-1] + script_path
