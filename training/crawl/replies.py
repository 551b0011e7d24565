"""The verdict on one reply. The crawl, the check of offered pages and /why all ask here."""

import json
import re
from collections import Counter
from importlib.resources import files
from typing import NamedTuple

from minpath import templates
from minpath.models.site import objections
from minpath.models.urls.actions import mentions_log_in, starts_with_log_in
from minpath.training.crawl.addresses import Address, Addresses
from minpath.training.crawl.client import Fetched
from minpath.training.crawl.document import Document, PasswordForm

_LONGEST_REDIRECT_S = 5  # a later refresh to another page is a time-out, on a page in its own right
# The title of a page that was not found, whatever its status. The browser script has the same rule.
_NOT_FOUND = re.compile(
    json.loads((files(templates) / "script/not_found.json").read_bytes()), re.IGNORECASE
)


class ReplyVerdict(NamedTuple):
    objection: str  # empty if strangers may be sent to the page
    document: Document | None = None
    leads_to: Address | None = None  # where on the site it redirects
    permanent: bool = False
    timed: bool = False  # it reloads itself


def verdict_on(
    page: str, reply: Fetched, addresses: Addresses, home: Document | None
) -> ReplyVerdict:
    """`home` is the home page, if it has been read: its log-in box is part of the site's frame."""
    if reply.location:
        return _redirect(addresses.of(reply.location), permanent=reply.status in (301, 308))
    if reply.status != 200:
        return ReplyVerdict(reply.outcome)
    if not reply.html:
        return ReplyVerdict(objections.NOT_HTML)
    document = Document(reply.body, reply.headers, reply.url)
    timed = False
    if refresh := document.refresh:
        address = addresses.of(refresh.url)
        timed = address is not None and address.page == page
        if not timed and refresh.seconds <= _LONGEST_REDIRECT_S:
            return _redirect(address, permanent=refresh.seconds == 0)
    return ReplyVerdict(objection_to(document, home), document, timed=timed)


def objection_to(document: Document, home: Document | None) -> str:
    if _asks_password(document, home):
        return objections.LOG_IN
    if document.asks_payment:
        return objections.PAYMENT
    if _NOT_FOUND.match(document.title):
        return objections.SAYS_NOT_FOUND
    return objections.NOINDEX if document.noindex else ""


def _redirect(address: Address | None, permanent: bool) -> ReplyVerdict:
    objection = objections.REDIRECTS if address else objections.LEAVES_SITE
    return ReplyVerdict(objection, leads_to=address, permanent=permanent)


def _asks_password(document: Document, home: Document | None) -> bool:
    """Many sites have a log-in box on every page, which asks nothing of a reader."""
    if not document.password_forms:  # it may mail a link, or ask for the password next
        return document.asks_user_name and starts_with_log_in(document.title)
    if mentions_log_in(document.title):
        return True
    own = Counter(form for form in document.password_forms if not form.aside)
    return bool(own - _boxes(home))


def _boxes(home: Document | None) -> Counter[PasswordForm]:
    """A form that takes a password alone is a lock on its page, and never a log-in box."""
    return Counter(form for form in (home.password_forms if home else ()) if len(form.fields) > 1)
