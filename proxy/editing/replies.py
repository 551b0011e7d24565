"""What a reply allows us to add to it."""

from functools import lru_cache

from multidict import CIMultiDict, MultiMapping

from minpath.models.site import objections
from minpath.proxy.editing.block import PageInfo
from minpath.proxy.editing.caching import directives
from minpath.proxy.editing.settings import DeliverySettings
from minpath.proxy.reasons import OPT_OUT_HEADER, Reason
from minpath.training.crawl.document import Document
from minpath.training.crawl.replies import objection_to
from minpath.training.http.csp import policies_of
from minpath.training.http.documents import is_xhtml, kind_of_reply, kind_of_url

# A site has few types.
_kind_of_reply, _is_xhtml = lru_cache(64)(kind_of_reply), lru_cache(64)(is_xhtml)


def _is_download(page: str, status: int, headers: MultiMapping[str]) -> bool:
    if status == 304:  # which need not say what it stands for
        return kind_of_url(page) is not None
    kind = _kind_of_reply(headers.get("Content-Type", ""), headers.get("Content-Disposition", ""))
    return kind is not None


def hands_off(page: str, status: int, headers: MultiMapping[str]) -> Reason | None:
    """Why a reply must pass exactly as it is, without even our cookie."""
    if headers.get(OPT_OUT_HEADER, "").lower() == "off":
        return Reason.OPTED_OUT
    if status >= 500:
        return None  # a visitor who refreshes a failed page must be recognised
    if status not in (200, 304) and status < 400:
        return Reason.STATUS
    if _is_download(page, status, headers):
        return Reason.NOT_HTML if status < 400 else Reason.STATUS
    return Reason.NO_TRANSFORM if "no-transform" in directives(headers) else None


def page_info(
    origin: str,
    headers: MultiMapping[str],
    settings: DeliverySettings,
    language: str = "",
    feature_phone: bool = False,
    unseen_policy: bool = False,
) -> PageInfo:
    policies = (*policies_of(headers), *filter(None, [settings.front_policy]))
    xhtml = _is_xhtml(headers["Content-Type"])
    return PageInfo(origin, policies, xhtml, language, feature_phone, unseen_policy=unseen_policy)


_WORDS = (b"password", b"cardnumber", b"card_number", b"card-number", b"cc-number")


def asks_secret(html: bytes) -> bool:
    """Whether a page asks for a password or a card number, by the crawl's own rule.

    Parsing costs far more than serving, so it is done only if the page holds one of these words.
    """
    lower = html.lower()
    field = lower.find(b"<input")
    if field < 0 or all(lower.rfind(word, field) < 0 for word in _WORDS):
        return False
    objection = objection_to(Document(html, CIMultiDict(), "http://site/"), home=None)
    return objection in (objections.LOG_IN, objections.PAYMENT)
