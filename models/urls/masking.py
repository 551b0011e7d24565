"""Taking secrets and e-mail addresses out of a URL, before it is stored or shown anywhere.

What is surely private becomes HIDDEN. What only looks like a token may be a public page's name, so
it becomes HIDDEN and a short digest: such pages stay apart, and the crawl knows the link to each.
A short code gets no digest, as anybody could try every code against it.
"""

import re
from hashlib import blake2b
from itertools import pairwise
from urllib.parse import unquote

HIDDEN = "~hidden"

_MASK = re.compile(rf"{HIDDEN}(?:-[0-9a-f]{{8}})?(?:\.\w{{2,5}})?")
_BLANK = re.compile(rf"{HIDDEN}(?!-)")
# Not logo@2x.png or lib@1.2.min.js.
_EMAIL = re.compile(r"[^\s/@]@(?!\d(?:\.\d+)?x\.|\d+\.\d)(?:[\w-]++\.)+[^\W\d_]{2}")
_SECRET_NAME = re.compile(
    r"token|secret|passw(?:ort|(?:or)?d)|passcode|passphrase|credential|signature|nonce|csrf|xsrf"
    r"|jwt|saml|kennwort|wachtwoord|mot[_-]?de[_-]?passe|contrase|(?<![a-z])(?:senha|jeton)"
    r"|(?:api|access|auth|private|sess|order|reset|activation)[_-]?key"
    r"|(?:auth|reset|access|login|activation|confirmation|verification)[_-]?code"
    r"|(?<![a-z])(?:pass|pin|pwd?|t?otp|sig|hmac)(?![a-z])"
)
# In a path or a parameter's name, these say that what follows may open a door.
_TELLING = re.compile(
    r"(?<!p)reset|passw|recover|forgot|confirm|verif|activat|invit|magic|unsubscrib|token"
    r"|secret(?!ar)|session|log[io]n|signin(?!g)"
    r"|kennwort|cksetz|einlad|abmeld|best(?:ae?|%c3%a4)tig|aktivier|wachtwoord"
    r"|mot-de-passe|initialis|contrase|restablec|redefinir|recuper"
    r"|(?<![a-z])(?:(?:log|sign)[-_][io]n|o?auth|sso|otp)(?![a-z])"
    r"|(?<![a-z])(?:share|key|code|hash|ticket|sid)(?!-?[a-z])"  # not /key-rings/
)
# These say that an id, or a parameter called `code`, names something that the site shows to all.
_LISTED = re.compile(
    r"(?:produ[ck]t|produit|item|article|artikel|post|blog|news|page|category|categorie|catalog"
    r"|listing|course|event|recipe|video|doc|job|wiki|sku|zip)e?s?|p"
)
_LONGEST_NAME = 4  # words; a telling word in a headline's slug tells nothing
_SMALL = r"[^\W\dA-Z_]"
_WORD = rf"(?:[A-Z]?{_SMALL}{{1,20}}+(?:[A-Z]{_SMALL}{{3,20}}+)*+|\d{{1,4}})"
_WORDS = re.compile(rf".{{0,5}}|{_WORD}(?:[-_.+ ]++{_WORD})*+")
# Not oauth2 or FTSE100.
_SHORT_CODE = re.compile(
    r"(?![A-Za-z]{3,}\d{1,4}$)(?:[A-Za-z0-9]{6,12}|[A-Z0-9]{3,6}[-+ ][A-Z0-9]{3,6})|\d{6,}"
)
_RUN = re.compile(r"[A-Za-z0-9_-]{20,}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,4}$")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_UUID_PART = 12  # its longest
_DEEPEST = 3  # URLs within URLs, as in ?next=
# A token in small letters has a part as long as a UUID's, and the words of a slug seldom do.
_WORTH_A_LOOK = re.compile(rf"[@%=]|[a-z0-9]{{{_UUID_PART}}}|{_TELLING.pattern}")
# For polars, which has no lookaround: `masked` leaves alone any target that this does not match.
MAY_BE_MASKED = re.sub(r"\(\?<?![^)]*\)", "", f"[A-Z]|{_WORTH_A_LOOK.pattern}")


def masked(target: str, depth: int = 0) -> str:
    """A target (`/path?query`) with its private parts replaced. A second pass changes nothing."""
    small = target.lower()
    if not (_WORTH_A_LOOK.search(small) or (small != target and _RUN.search(target))):
        return target
    path, mark, query = target.partition("?")
    segments, told = [], False
    for segment in _without_keys(path).split("/"):
        segments.append(_segment(segment, told, depth))
        told = told or _tells(segments[-1])
    path = "/".join(segments)
    listed = bool(query) and _lists(path)
    return path + mark + "&".join(_pair(pair, told, depth, listed) for pair in query.split("&"))


def stands_for_many(page: str) -> bool:
    """Whether the masking left no trace of which URL it was. Such a page must not be offered."""
    return _BLANK.search(page) is not None


def _without_keys(path: str) -> str:
    """A UUID is a key, in whatever language, unless the path calls it a public thing's name."""
    if not _UUID.search(path):
        return path
    parts = path.split("/")
    told = any(map(_tells, parts))
    return "/".join(
        _UUID.sub(lambda key: _digest(key[0]), part)
        if told or not _LISTED.fullmatch(before)
        else part
        for before, part in pairwise(["", *parts])
    )


def _segment(segment: str, told: bool, depth: int) -> str:
    if "=" in segment:  # /a;token=x, /token=x
        return ";".join(
            _pair(part, told, depth) if "=" in part else _value(part, told, depth)
            for part in segment.split(";")
        )
    return _value(segment, told, depth)


def _pair(pair: str, told: bool, depth: int, listed: bool = False) -> str:
    name, equals, value = pair.partition("=")
    name = _value(name, told and not value.strip("="), depth)
    is_code = told and _tells(name)  # as in /verify?code=4821
    if value and (is_code or _SECRET_NAME.search(unquote(name).lower())):
        return f"{name}={HIDDEN}"
    # ?id=UUID names a page. Under another name, a UUID is more often a key to one.
    is_key = _tells(name) or (not name.lower().endswith("id") and bool(_UUID.match(value)))
    listed = is_key and not told and (listed or _lists(name))  # /product?code=AB1234
    return name + equals + _value(value, told or is_key, depth, listed)


def _value(value: str, told: bool, depth: int, listed: bool = False) -> str:
    if _MASK.fullmatch(value):
        return value
    text = unquote(unquote(value))
    if "@" in text and _EMAIL.search(text):
        return HIDDEN
    if "/" in text or "?" in text:
        if depth == _DEEPEST or masked(text, depth + 1) != text:
            return HIDDEN
        if text.startswith(("/", "http")):
            return value
    opens = told and not _WORDS.fullmatch(text)
    if opens and not listed and _SHORT_CODE.fullmatch(text):
        return HIDDEN
    if opens or any(map(_is_random, _RUN.findall(text))):
        extension = _EXTENSION.search(value)  # it tells a file from a page
        return _digest(text) + (extension[0] if extension else "")
    return value


def _digest(text: str) -> str:
    return f"{HIDDEN}-{blake2b(text.encode(errors='replace'), digest_size=4).hexdigest()}"


def _tells(text: str) -> bool:
    return (
        _TELLING.search(text.lower()) is not None
        and _UUID.sub("", text).strip("-").count("-") < _LONGEST_NAME
    )


def _lists(text: str) -> bool:
    return any(map(_LISTED.fullmatch, re.findall("[a-z]+", text.lower())))


def _is_random(run: str) -> bool:
    """Random text changes between digits, capitals and small letters far more often than words."""
    parts = re.findall("[^-_]+", run)
    changes = len(_SYLLABLE.findall(run)) - len(parts)
    if run not in (run.lower(), run.upper()):
        return 5 * changes >= len(run)
    # A slug with a short id is how many public pages are named.
    return any(len(part) > _UUID_PART and len(_SYLLABLE.findall(part)) > 3 for part in parts)
