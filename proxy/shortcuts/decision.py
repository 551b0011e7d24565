"""The decision for one view, as plain values: what was asked, what is offered, how it ended.

Nothing here knows whether the visitor's request was for the page itself.
"""

from typing import NamedTuple

from minpath.models.offers import Offer
from minpath.models.purposes import Purpose
from minpath.proxy.reasons import Reason
from minpath.proxy.splicing.block import Link


class Arrival(NamedTuple):
    """A phone has come to a page that may be tracked."""

    purpose: Purpose
    host: str
    page: str
    referer: str = ""  # as `Site.referer` gives it
    may_track: bool = False  # the visitor has not refused
    identity: str | None = None  # from our cookie
    credentials: bool = False  # it sent HTTP credentials
    preview: bool = False  # as in Caller
    network: int | None = None  # as `network_of` gives it
    withdrew: bool = False  # it has our cookie, and now refuses to be tracked


class Choice(NamedTuple):
    offers: tuple[Offer, ...] = ()
    pages: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    language: str = ""  # of the page that they are for
    digest: str = "0"  # changes whenever the block would


class Decision(NamedTuple):
    """The links for a view, or else the reason why there are none."""

    choice: Choice = Choice()
    reason: Reason | None = None


class Outcome(NamedTuple):
    """What its delivery made of a decision."""

    reason: Reason | None = None  # why there was no block
    offered: tuple[str, ...] = ()  # the pages in the block that went out
    cookie_sent: bool = False
