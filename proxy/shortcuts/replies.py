"""What a reply is, from its status and headers alone."""

from mimetypes import MimeTypes

from multidict import MultiMapping

from minpath.proxy.editing.caching import directives
from minpath.proxy.shortcuts.reasons import OPT_OUT_HEADER, Reason

_HTML_TYPES = ("text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml")
_TYPES_BY_EXTENSION = MimeTypes().types_map[True]


def _media_type(headers: MultiMapping[str]) -> str:
    return headers.get("Content-Type", "").partition(";")[0].strip().lower()


def is_xhtml(headers: MultiMapping[str]) -> bool:
    return _media_type(headers) != "text/html"


def names_a_file(page: str) -> bool:
    """Whether its extension says that it is not HTML."""
    extension = "." + page.partition("?")[0].rpartition(".")[2].lower()
    return _TYPES_BY_EXTENSION.get(extension, "text/html") not in _HTML_TYPES


def _is_download(page: str, status: int, headers: MultiMapping[str]) -> bool:
    if status == 304:  # which need not say what it stands for
        return names_a_file(page)
    disposition = headers.get("Content-Disposition", "inline").lower()
    return _media_type(headers) not in _HTML_TYPES or not disposition.startswith("inline")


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


def policies(headers: MultiMapping[str]) -> tuple[str, ...]:
    return (
        *headers.getall("Content-Security-Policy", ()),
        *headers.getall("Content-Security-Policy-Report-Only", ()),
    )
