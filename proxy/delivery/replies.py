"""What is known of a reply before its body is read."""

from functools import lru_cache

from multidict import MultiMapping

from minpath.models.csp import policies_of
from minpath.models.documents import is_xhtml, kind_of_reply, kind_of_url
from minpath.proxy.editing.caching import directives
from minpath.proxy.reasons import OPT_OUT_HEADER, Reason
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.splicing.block import PageInfo
from minpath.proxy.splicing.settings import DeliverySettings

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


def is_unread(rules: Rules, page: str) -> bool:
    """Whether no stranger has seen what this page asks of its visitors."""
    if rules.model is None:
        return "?" in page  # the check for a pin asks for the path alone
    catalog = rules.model.catalog
    return catalog.is_crawled and not catalog.was_read(catalog.canonical(page))
