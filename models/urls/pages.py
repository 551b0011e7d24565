"""Page identity: every spelling of a URL comes down to one string.

A page is a path and a sorted query, less the parameters that only track. It is ASCII and holds no
white space, so it can stand in a trails file or a Redis entry as it is. It is a name: to fetch a
page or link to it, use the catalog's `href`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property, lru_cache
from ipaddress import ip_address
from string import ascii_letters, digits
from urllib.parse import quote

MAX_PAGE_LENGTH = 2048
ELSEWHERE = "elsewhere"  # a Referer on another site; no page is spelled so, as pages start with /

# `sid`, `ref` and `source` are missing on purpose: some sites tell pages apart by them.
TRACKING_PARAMS = (
    *("utm_*", "mtm_*", "pk_campaign", "pk_kwd", "pk_source", "pk_medium", "hsa_*", "_hsenc"),
    *("gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_*", "srsltid", "_ga", "_gl", "_hsmi"),
    *("fbclid", "igshid", "msclkid", "ttclid", "twclid", "yclid", "li_fat_id", "mc_cid", "mc_eid"),
    *("mkt_tok", "_kx", "epik", "__hstc", "__hssc", "__hsfp"),
    *("phpsessid", "jsessionid", "aspsessionid*", "sessionid", "session_id", "sessid"),
    *("cfid", "cftoken", "oscsid", "zenid"),
)

KEPT_IN_HREF = "/?:@!$&'()*+,;=%[]"  # the marks that a link's target need not escape
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_PLAIN_PATH = re.compile(r"/[A-Za-z0-9/._~-]*")
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9/._~?:@!$&()*+,;=-]*")
PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_WEB_URL = re.compile(r"https?://([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_AUTHORITY = re.compile(r"(?:[^@]*@)?(?:www\.)?(\[[0-9a-f:.]+\]|[\w.-]+?)\.?(?::\d*)?")


@lru_cache(maxsize=256)
def host_of(authority: str) -> str:
    """A host as sites are compared: no port, case or `www.`. Empty if it is no host."""
    match = _AUTHORITY.fullmatch(authority.lower())
    return match[1] if match else ""


@lru_cache(maxsize=64)
def is_loopback(authority: str) -> bool:
    host = host_of(authority)
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def split_url(url: str) -> tuple[str, str] | None:
    """The authority and the target of an http or https URL."""
    match = _WEB_URL.fullmatch(url)
    if match is None:
        return None
    authority, target = match.groups()
    return authority, target if target.startswith("/") else f"/{target}"


def _unescape_unreserved(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character in _UNRESERVED else match[0].upper()


def _normal_escapes(text: str) -> str:
    """RFC 3986, 6.2.2. Browsers disagree on escaping an apostrophe, so it always is."""
    if _PLAIN_TEXT.fullmatch(text):
        return text
    escaped = quote(text, safe="/?:@!$&()*+,;=%", errors="surrogateescape")
    return _ESCAPE.sub(_unescape_unreserved, escaped)


@dataclass(frozen=True)
class Site:
    """Which URLs are the site's own, and which of them name the same page."""

    hosts: tuple[str, ...] = ()  # as Host headers, the public one first; empty when unknown
    ignore_params: tuple[str, ...] = ()
    bare_referers: bool = False  # its Referrer-Policy sends the origin without the path
    path: str = "/"  # the folder that it lives in, with a slash at each end

    @cached_property
    def _own(self) -> frozenset[str]:
        return frozenset(map(host_of, self.hosts))

    @cached_property
    def _ignored(self) -> re.Pattern[str]:
        names = (*TRACKING_PARAMS, *self.ignore_params)
        return re.compile("|".join(map(translate, names)), re.IGNORECASE)

    def owns(self, authority: str) -> bool:
        return host_of(authority) in self._own

    def holds(self, page: str) -> bool:
        """Whether a page of the site's host lies in its folder. /wiki is in /wiki/."""
        if self.path == "/":  # `fit` takes pages of any spelling
            return True
        return page.startswith(self.path) or page.partition("?")[0] == self.path[:-1]

    def page(self, target: str) -> str:
        """The page that a request target (`/path?query`) names."""
        if _PLAIN_PATH.fullmatch(target):
            return target
        path, _, query = _normal_escapes(target.partition("#")[0]).partition("?")
        path = PATH_SESSION.sub("", path)
        pairs = (pair.replace("%20", "+") for pair in query.split("&") if pair)
        kept = [pair for pair in pairs if not self._ignored.match(_name(pair))]
        # The sort is stable because order matters among the values of one name.
        return f"{path}?{'&'.join(sorted(kept, key=_name))}" if kept else path

    def referer(self, url: str, host: str = "") -> str:
        """A Referer as the trail rule wants it: a page, ELSEWHERE, or empty if it says nothing.

        `host` is the request's own Host, which is on the site whatever its name.
        """
        if not url:
            return ""
        parts = split_url(url)
        if parts is None:
            return ELSEWHERE
        authority, target = parts
        if not (host and authority == host) and not self.owns(authority):
            return ELSEWHERE
        if len(target) > MAX_PAGE_LENGTH or (self.bare_referers and target == "/"):
            return ""
        page = self.page(target)
        return page if self.holds(page) else ELSEWHERE


def _name(pair: str) -> str:
    return pair.partition("=")[0]


@lru_cache(maxsize=32)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Test pages against patterns as in robots.txt: a prefix, `*` for anything, `$` the end.

    The parameters that a pattern names may come in any order, and among others.
    """
    if not patterns:
        return lambda page: False
    globs = [_as_glob(pattern) for pattern in patterns]
    as_written = re.compile("|".join(map(wildcards, globs)))
    queries = [_in_any_order(glob) for glob in globs if "?" in glob or "&" in glob]
    return lambda page: (
        as_written.match(page) is not None
        or ("?" in page and any(matches(page) for matches in queries))
    )


def wildcards(glob: str) -> str:
    """A regular expression for a whole text, in which `*` is anything and nothing else special."""
    return translate(re.sub(r"[?[]", r"[\g<0>]", glob))


def spelled(pattern: str) -> str:
    """As the pages that it should meet are."""
    path, mark, query = _normal_escapes(pattern).partition("?")
    return path + mark + query.replace("%20", "+")


def _as_glob(pattern: str) -> str:
    return spelled(pattern[:-1] if pattern.endswith("$") else f"{pattern}*")


def _in_any_order(glob: str) -> Callable[[str], bool]:
    first, mark, rest = glob.partition("?" if "?" in glob else "&")
    start = re.compile(wildcards(f"{first}?*" if mark == "?" else f"{first}*"))
    rest = re.sub(r"(?<=[^&])\*(?=[^*&]+=)", "*&*", rest)  # a=1*b=2 names two parameters
    wanted = [re.compile(wildcards(pair)) for pair in rest.split("&")]
    no_others = mark == "?" and "*" not in rest

    def matches(page: str) -> bool:
        pairs = page.partition("?")[2].split("&")
        return (
            start.match(page) is not None
            and all(any(map(one.match, pairs)) for one in wanted)
            and not (no_others and len(pairs) > len(wanted))
        )

    return matches


ROOT = ""
MAX_DEPTH = 8


def stems_of(page: str) -> list[str]:
    """The most specific first: /a/b?c gives /a/b, /a and the root."""
    parts = page.partition("?")[0].rstrip("/").split("/", MAX_DEPTH + 1)[: MAX_DEPTH + 1]
    stems = ("/".join(parts[:depth]) for depth in range(len(parts), 0, -1))
    return [*filter(None, stems), ROOT]
