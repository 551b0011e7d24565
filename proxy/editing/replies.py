"""What a reply allows us to add to it."""

from multidict import CIMultiDict, MultiMapping

from minpath.models.site import objections
from minpath.proxy.editing.caching import directives
from minpath.proxy.reasons import OPT_OUT_HEADER, Reason
from minpath.training.crawl.document import Document
from minpath.training.crawl.replies import objection_to
from minpath.training.http.documents import kind_of_reply, kind_of_url


def why_left_alone(page: str, status: int, headers: MultiMapping[str]) -> Reason | None:
    """Why a reply must pass exactly as it is, without even our cookie."""
    if headers.get(OPT_OUT_HEADER, "").lower() == "off":
        return Reason.OPTED_OUT
    if status >= 500:
        return None  # a visitor who refreshes a failed page must be recognised
    if status not in (200, 304) and status < 400:
        return Reason.STATUS
    if status == 304:  # which need not say what it stands for
        kind = kind_of_url(page)
    else:
        kind = kind_of_reply(
            headers.get("content-type", ""), headers.get("content-disposition", "")
        )
    if kind is not None:
        return Reason.NOT_HTML if status < 400 else Reason.STATUS
    return Reason.NO_TRANSFORM if "no-transform" in directives(headers) else None


_WORDS = (b"password", b"cardnumber", b"card_number", b"card-number", b"cc-number")
# The most that is parsed while other visitors wait. It takes a few milliseconds.
_MOST_TAGS, _MOST_BYTES = 2000, 128 * 1024


def asks_secret(html: bytes) -> bool:
    """Whether a page may ask for a password or a card number, by the crawl's own rule.

    Parsing costs far more than serving, so it ends with the last form that holds one of the words.
    If that form comes too late, the answer is yes.
    """
    lower = html.lower()
    field = lower.find(b"<input")
    last_word = max(lower.rfind(word, field) for word in _WORDS) if field >= 0 else -1
    if last_word < 0:
        return False
    end = lower.find(b"</form", last_word)
    start = html if end < 0 else html[:end]
    if len(start) > _MOST_BYTES or start.count(b"<") > _MOST_TAGS:
        return True
    objection = objection_to(Document(start, CIMultiDict(), "http://site/"), home=None)
    return objection in (objections.LOG_IN, objections.PAYMENT)
