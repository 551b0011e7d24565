"""Why a page got no block. The name is a metric label, and the value is for the operator."""

from enum import Enum

OPT_OUT_HEADER = "X-MinPath"


class Reason(Enum):
    # The request
    NOT_A_PHONE = "The browser is not a phone's."
    BOT = "The client says that it is a bot."
    OFF = "The mode is off."
    NO_SITE = (
        "The site is not named, so only local requests are tracked or get shortcuts: set site to "
        "its public URL, as in --site https://example.com or MINPATH_SITE."
    )
    OTHER_HOST = "The Host is not this site's: add it to the site setting."
    OTHER_PATH = "The page lies outside the path in the site setting."
    EXCLUDED = "The page matches an exclude or ignore pattern."
    LONG_URL = "The URL is too long to track."
    # The visitor and the model
    OBSERVING = "The mode is observe, so no visitor sees shortcuts."
    NO_MODEL = "There is no model yet."
    COUNT_IS_ZERO = "The number of shortcuts is set to 0."
    HOLDOUT = "The visitor is in the holdout."
    NOT_PUBLIC = "The page is not known to be public, or asks for a password or a payment."
    NO_BLOCK = "The page matches a no_block pattern, or an editor turned its shortcuts off."
    NO_SHORTCUTS = (
        "No shortcut here is likely enough to be used (min_chance), or saves enough (min_savings)."
    )
    # The reply
    STATUS = "The origin's status is not 200."
    NOT_HTML = "The reply is not an HTML page, or is a download."
    OPTED_OUT = f"The origin sent {OPT_OUT_HEADER}: off."
    NO_TRANSFORM = "Cache-Control says no-transform."
    CODING = "The Content-Encoding is unknown, or the body does not match it."
    # The markup
    AMP = "It is an AMP page, which shortcuts would make invalid."
    ENCODING = "The page is in UTF-16, or another encoding that ASCII does not fit into."
    FRAGMENT = "It is a fragment, with no doctype, html, head or body."
    FRAMESET = "It is a frameset."
    HAS_BLOCK = "The page has an element with the id minpath already."
    CUT_SHORT = "The page ends inside a tag, a comment or a script, where shortcuts cannot go."
    NO_BODY = "The page ends before its body starts."
    NO_MARKER = "The placement is marker, and the page has no <!-- minpath --> comment."
    SCAN_LIMIT = "The place for shortcuts lies too far into the page."
    WML = "It is a WML deck."
    # Ourselves
    ERROR = "Adding shortcuts failed: see the proxy's log."

    @property
    def label(self) -> str:
        return self.name.lower()


# These lie in the page itself, so they hold for every visitor for as long as it is unchanged.
IN_THE_PAGE = frozenset(
    {Reason.NOT_HTML, Reason.OPTED_OUT, Reason.NO_TRANSFORM, Reason.AMP, Reason.ENCODING}
    | {Reason.FRAGMENT, Reason.FRAMESET, Reason.HAS_BLOCK, Reason.NO_BODY, Reason.NO_MARKER}
    | {Reason.SCAN_LIMIT, Reason.WML, Reason.CUT_SHORT}
)
