"""What a request is for, from its headers alone. The proxy and the log readers both ask here."""

import re
from functools import lru_cache
from typing import Literal

from multidict import MultiMapping, istr

_HTML = re.compile(r"text/html|xhtml\+xml")
# Plain http has no Sec-Fetch-*, so scripts are known by their frameworks' headers.
SCRIPT_HEADERS = (
    *("HX-Request", "Turbo-Frame", "X-Turbo-Request-Id", "Turbolinks-Referrer", "X-PJAX"),
    *("X-Inertia", "X-Up-Version", "X-Livewire", "X-Livewire-Navigate", "X-Barba", "RSC"),
)
PURPOSE_HEADERS = ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz")
_PURPOSES = [*map(istr, PURPOSE_HEADERS)]
_SCRIPTED = frozenset(map(istr, SCRIPT_HEADERS))
_FETCHES = re.compile(r"WebKit/|Gecko/")
_MODERN_ENGINE = re.compile(r"WebKit/(?:53[7-9]|5[4-9]\d|[6-9]\d\d)|Gecko/")
_ONLY_CLAIMS_ONE = re.compile(r"KAIOS|Opera Mini|IEMobile|UCWEB|BB10", re.IGNORECASE)

Purpose = Literal[
    "view",
    "prefetch",  # no view, but the visitor may be shown this very reply
    "post",
    "back",  # the script's word that a page is shown again, which is never a refresh
    "hide",  # its word that the visitor put the block away
    "undo",  # its word that the latest record of a page is wrong
    "other",
]


def purpose_of(method: str, headers: MultiMapping[str], frames_too: bool = False) -> Purpose:
    if method == "POST":
        # Beacons and pings change nothing that a page shows.
        return "other" if headers.get("sec-fetch-mode") == "no-cors" else "post"
    destination = headers.get("sec-fetch-dest")
    if frames_too and destination == "iframe":
        destination = "document"
    if method != "GET" or destination not in (None, "document", "empty") or "range" in headers:
        return "other"
    if destination != "document" and not _could_be_navigation(headers):
        return "other"
    for name in filter(headers.__contains__, _PURPOSES):
        if headers[name].startswith("pre"):  # prefetch, prerender, preview
            return "prefetch"
    # A service worker passes a navigation on with an empty destination.
    fetched = destination == "empty" and headers.get("sec-fetch-mode") != "navigate"
    return "other" if fetched else "view"


def has_modern_engine(user_agent: str) -> bool:
    """False for feature phones and PDAs, which get no script."""
    return _has_modern_engine(user_agent[:512])


@lru_cache(maxsize=4096)
def _has_modern_engine(start: str) -> bool:
    return _MODERN_ENGINE.search(start) is not None and _ONLY_CLAIMS_ONE.search(start) is None


def _could_be_navigation(headers: MultiMapping[str]) -> bool:
    accept = headers.get("accept", "*/*")
    if not _HTML.search(accept) and (accept != "*/*" or _asks_for_pages_by_type(headers)):
        return False
    # Android's WebView puts the app's name in X-Requested-With on navigations too.
    scripted = headers.get("x-requested-with", ".").count(".") == 0
    return not scripted and headers.keys().isdisjoint(_SCRIPTED)


def _asks_for_pages_by_type(headers: MultiMapping[str]) -> bool:
    """From a modern browser */* means fetch(). Pocket Internet Explorer sends it for pages, and
    so do curl and its kin, which may borrow a browser's name but send no Accept-Language.
    """
    browser = "accept-language" in headers or "sec-fetch-mode" in headers
    return browser and _FETCHES.search(headers.get("user-agent", "")) is not None
