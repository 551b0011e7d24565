"""The preview: a browser that has opened a signed link gets the block, and is not recorded.

The link leads to the real site, so the site's own links and redirects stay in the preview. Its
token becomes a cookie, and says when both expire.
"""

import hmac
import re
from urllib.parse import urlencode

from multidict import MultiMapping

from minpath.proxy.visitors import cookie

COOKIE = "minpath_preview"
ENDPOINT = "preview"  # under the script's path
LIFETIME_S = 3600

_TOKEN = re.compile(r"([0-9]{1,12})\.[0-9a-f]{24}")


def link(key: bytes, folder: str, page: str, now: float) -> str:
    """A path on the site that starts a preview, and then opens `page`."""
    query = {"token": _token(key, int(now) + LIFETIME_S), "page": page}
    return f"{folder}{ENDPOINT}?{urlencode(query, safe='/')}"


def seconds_left(key: bytes, token: str, now: float) -> int:
    """0 if the token has expired, or is not ours."""
    match = _TOKEN.fullmatch(token)
    if not (key and match and hmac.compare_digest(token, _token(key, int(match[1])))):
        return 0
    return max(0, int(match[1]) - int(now))


def is_previewing(key: bytes, headers: MultiMapping[str], now: float) -> bool:
    if COOKIE not in "".join(headers.getall("Cookie", ())):  # most requests come here
        return False
    return any(seconds_left(key, token, now) for token in cookie.values_of(headers, COOKIE))


def _token(key: bytes, expires: int) -> str:
    return f"{expires}.{hmac.digest(key, b'%d' % expires, 'sha256').hex()[:24]}"
