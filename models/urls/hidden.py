"""Hidden names, which stand for URLs that may be one person's.

A URL is written down only if the crawl reached it, the operator named it, or several people asked
for it. Any other is stored as its nearest known folder and a label that tells it from the rest, as
in `/news/~hidden-3f9a0c1b5d7e2468`. That is enough for stems, refreshes and Back.
"""

import re
from collections.abc import Callable, Iterable
from hashlib import blake2b
from urllib.parse import unquote

from minpath.models.urls.pages import matcher, spelled, stems_of

MARK = "~hidden"
KEY_FILE = "url.key"  # in the data folder: the keys of the digests, one a line, the current last

_LABEL = re.compile(rf"{MARK}-([0-9a-f]{{16}})")


def keyed_digest(key: str, page: str) -> str:
    """The proxy's label for a page. Without the key, no guess can be tested against it."""
    return blake2b(page.encode(), digest_size=8, key=key.encode()[:64]).hexdigest()


def is_hidden(name: str) -> bool:
    return MARK in name or "/#" in name  # as SiteModel has it


def digest_in(name: str) -> str:
    """The label of a hidden name. Empty for any other."""
    match = _LABEL.search(name)
    return match[1] if match else ""


def without_label(name: str) -> str:
    """One name for all the hidden pages of a folder."""
    return _LABEL.sub(MARK, name)


def places_of(page: str) -> list[str]:
    """Where a hidden name can stand, nearest first: /a/b?c gives /a/b?, /a/b/, /a/ and /."""
    path, mark, _ = page.partition("?")
    folders = [f"{stem}/" for stem in stems_of(path)]
    return [path + mark, *folders] if mark else folders


def known_places(pages: Iterable[str]) -> set[str]:
    """The places that give nothing away, if these pages are known."""
    return {place for page in pages for place in places_of(f"{page}?")}


def hidden_name(
    page: str, label: str, is_known: Callable[[str], bool], goals: tuple[str, ...] = ()
) -> str:
    """In the nearest place that `is_known`. It matches the goals that the page matches."""
    mark = f"{MARK}-{label}"
    name = next(filter(is_known, places_of(page)), "/") + mark
    if not matcher(goals)(page):
        return name
    reached = [goal for goal in goals if matcher((goal,))(page)]
    if page in map(spelled, reached):
        return page
    names = [name, *(_filled(goal, mark) for goal in reached)]
    return max(names, key=lambda name: sum(matcher((goal,))(name) for goal in reached))


def _filled(pattern: str, mark: str) -> str:
    """A name that matches a pattern, and holds only the operator's own text."""
    name = spelled(pattern.removesuffix("$"))
    if not (pattern.endswith("$") or name.endswith("*")):
        name += "&*" if "?" in name else "*" if name.endswith("/") else "/*"
    return "/" + name.replace("*", mark).removeprefix("/")


# Not logo@2x.png or lib@1.2.min.js.
_EMAIL = r"[^\s/@]@(?!\d(?:\.\d+)?x\.|\d+\.\d)(?:[\w-]++\.)+[^\W\d_]{2}"
_CREDENTIAL = r"(?:token|secret|password|signature|key|(?<![a-z])(?:code|pin|pwd?|otp|sig))]?=."
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CODE = re.compile(r"(?:reset|invite|verify|confirm|activate|unsubscribe)/[^/]*\d", re.IGNORECASE)
_SECRET = re.compile(f"{_EMAIL}|{_CREDENTIAL}|{_CODE.pattern}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9_-]{20,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_LONGEST_ID = 12  # a slug with a short id is how many public pages are named


def looks_secret(page: str) -> bool:
    """A link that many share may still be a secret. Ask only if no public link leads there."""
    runs = _RUN.findall(unquote(page))
    return names_a_secret(page) or any(UUID.search(run) or _is_random(run) for run in runs)


def names_a_secret(page: str) -> bool:
    """An address or a credential, and not just an id that may be a public page's."""
    text = unquote(unquote(page))
    return (_SECRET if "@" in text or "=" in text else _CODE).search(text) is not None


def _is_random(run: str) -> bool:
    """Random text changes between digits, capitals and small letters far more often than words."""
    parts = re.findall("[^-_]+", run)
    if run not in (run.lower(), run.upper()):
        return 5 * (len(_SYLLABLE.findall(run)) - len(parts)) >= len(run)
    return any(len(part) > _LONGEST_ID and len(_SYLLABLE.findall(part)) > 3 for part in parts)
