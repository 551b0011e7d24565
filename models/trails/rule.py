"""The trail rule: one visitor's events, in order of time, become visits.

A refresh is known by its place in that order, and not by headers. Firefox and WebKit send no
Cache-Control on a reload, and Chromium sends `max-age=0` after a POST too.
"""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from minpath.models.trails.steps import Step, Visit
from minpath.models.urls.pages import ELSEWHERE

SHOWN = (200, 203, 304)
NO_PAGE = 204  # also stands for a download: either way the browser stays where it was
ABANDONED = 499  # nginx's status for a visitor who left before the reply


class Event(NamedTuple):
    """A visitor's GET of a top-level document, their POST of a form, or a script's report."""

    time: float  # seconds since the epoch
    page: str
    referer: str = ""  # as Site.referer gives it
    status: int = 200
    kind: str = "view"  # "post", "back", "hide" or "undo", as in Purpose. All others are views.
    offered: tuple[str, ...] = ()  # the shortcuts that the reply carried
    pinned: tuple[str, ...] = ()  # those of `offered` that the operator pinned


def failed(status: int) -> bool:
    """The page exists as far as the visitor knows, and did not arrive."""
    return status >= 500 or status in (408, ABANDONED)


def _after_undoing(events: Iterable[Event]) -> list[Event]:
    """The proxy guesses what a request was, and the script knows. So the script has the last word.

    What it takes back is like a page that was not found: no step, and links from it carry on from
    the page before. One later request may have overtaken its report.
    """
    kept: list[Event] = []
    for event in events:
        if event.kind != "undo":
            kept.append(event)
            continue
        for at in (-1, -2)[: len(kept)]:
            if kept[at].page == event.page:
                kept[at] = kept[at]._replace(status=404, offered=())
                break
    return kept


# Each branch repeats the path that leads to it, so a visit's trails are quadratic in its steps.
MAX_STEPS = 200


class SiteMap(Protocol):
    """What a crawl adds to the rule."""

    def links_to(self, page: str, other: str) -> bool | None:
        """None when either page is unknown."""

    def reloads_itself(self, page: str) -> bool: ...

    def has_aliases(self, page: str) -> bool: ...


class Journey:
    """All the visits that one visitor's events make. `here` is the step that they stand on."""

    def __init__(self, events: Iterable[Event], idle_s: float, site_map: SiteMap | None = None):
        self.visits: list[Visit] = []
        self.here: Step | None = None
        self._idle_s = idle_s
        self._map = site_map
        self._latest: dict[str, Step] = {}  # where a Referer points, within the current visit
        self._last_time = 0.0
        self._acted = False  # a POST, a redirect or an error page came after the last view
        self._redirected = ""  # the page that was asked for, if it is sending the visitor on
        self._error_pages: set[str] = set()  # that were not found or were refused
        for event in _after_undoing(events):
            self.add(event)

    def add(self, event: Event) -> None:
        time, page, referer, status, kind, offered, pinned = event
        if kind == "hide":
            if step := self._stay_on(page):
                step.hid = True
            return
        here = self.here
        if here is not None and time - self._last_time > self._idle_s:
            if here.page == page and not self._acted:
                referer = ""  # a late reload, with the Referer of old
            here = self.here = None
        self._last_time = time
        failing = status not in SHOWN
        if kind == "post" or (failing and not failed(status)):
            self._pass_by(page, referer, status, kind)
            return
        if here is None or here.page != page:
            if here is not None:
                here.left = True
            returned_to = self._stay_on(page) if kind == "back" else None
            here = self.here = returned_to or self._move(page, referer, time)
        elif kind == "back" or self._acted:
            pass
        elif here.failing or not self._repeat_is_no_reload(page, referer):
            # Tested before the Referer, because a reload repeats the old one.
            here.repeats = here.repeats or []
            here.repeats.append(time)
        self._acted, self._redirected = False, ""
        self._error_pages.discard(page)
        here.failing = failing
        here.failures += failing
        if offered:
            here.offered = tuple(dict.fromkeys(here.offered + offered))
        if pinned:
            here.pinned = tuple(dict.fromkeys(here.pinned + pinned))

    def _stay_on(self, page: str) -> Step | None:
        """The step of this visit on `page`: on the way to here if there is one, else the latest."""
        step = self.here
        if step is None:
            return None
        while step is not None and step.page != page:
            step = step.parent
        step = step or self._latest.get(page)
        return step if step is not None and step.page == page else None

    def _pass_by(self, page: str, referer: str, status: int, kind: str) -> None:
        """No step, but the same page after it is no refresh either."""
        self._acted = True
        is_redirect = 300 <= status < 400 and kind != "post"
        self._redirected = (self._redirected or page) if is_redirect else ""
        if 400 <= status < 500:
            self._error_pages.add(page)
            # Links followed from an error page carry on from the page before it.
            known = self._latest.get(page)
            before = self._latest.get(referer) or known or self.here
            if before is not None and not (known and known.page == page):
                self._latest[page] = before

    def _move(self, page: str, referer: str, time: float) -> Step:
        parent = self._parent(page, referer, time)
        known = self._latest.get(page)
        if known and known.page == page and parent and parent in (known, known.parent):
            if not known.failing:
                return known  # Back to a page that the browser did not keep
            parent = known.parent  # a new try, so that the stall is not forgotten
        return self._step(page, time, parent)

    def _parent(self, page: str, referer: str, time: float) -> Step | None:
        """The step that the visitor came from, or None if a new visit starts."""
        here = self.here
        if referer == ELSEWHERE or (here is not None and len(self.visits[-1].steps) >= MAX_STEPS):
            return None
        if not referer:
            return self._linking_to(page)
        if here is not None and referer in self._latest:
            return here if here.page == referer else self._latest[referer]
        if referer == page or referer in self._error_pages:
            return None
        # A page that came from a cache or a prefetch, or one that was read for a long time.
        missed = self._step(referer, time, self._linking_to(referer))
        missed.requested = False
        return missed

    def _linking_to(self, page: str) -> Step | None:
        """The nearest step of the current trail that may have led to `page`."""
        step = self.here
        if self._map is not None:
            while step is not None and self._map.links_to(step.page, page) is False:
                if page in step.offered or page == step.page:
                    break
                step = step.parent
        return step

    def _step(self, page: str, time: float, parent: Step | None) -> Step:
        offered = parent.offered if parent else ()
        step = Step(page, time, parent, page in offered or self._redirected in offered)
        if parent is None:
            self.visits.append(Visit([step]))
            self._latest = {page: step}
        else:
            self.visits[-1].steps.append(step)
            self._latest[page] = step
        return step

    def _repeat_is_no_reload(self, page: str, referer: str) -> bool:
        """A timer sent it, or a link to another URL of this page, as to a list's `?page=2`."""
        if self._map is None:
            return False
        clicked = referer == page and self._map.has_aliases(page)
        return clicked or self._map.reloads_itself(page)
