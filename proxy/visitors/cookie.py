"""Our cookie, which is random and joins a visitor's requests, and the site's cookie of consent."""

import re
import secrets
from functools import cache
from hashlib import blake2b
from urllib.parse import unquote

from multidict import MultiMapping

from minpath.models.urls.pages import wildcards

NAME = "minpath"

_IDENTITY = re.compile(r"[\w-]{22}", re.ASCII)


def new_identity() -> str:
    return secrets.token_urlsafe(16)


def pseudonym(identity: str) -> str:
    """What the journal calls a visitor. The cookie cannot be worked out from it."""
    return blake2b(identity.encode(), digest_size=8).hexdigest()


def values_of(headers: MultiMapping[str], name: str) -> list[str]:
    return _pair(name).findall(";".join(("", *headers.getall("cookie", ()))))


@cache
def _pair(name: str) -> re.Pattern[str]:
    """For text that starts with a semicolon, as a search for one is fast."""
    return re.compile(rf";[ \t]*+{re.escape(name)}=([^;]*)")


_OURS = _pair(NAME)


def consents(headers: MultiMapping[str], wanted: str) -> bool:
    """Whether a cookie is there as `wanted`: NAME, or NAME=VALUE with `*` for anything."""
    name, value = _wanted(wanted)
    # Banners escape their values, and a browser's tools show them either way.
    return any(value.match(_plain(given)) for given in values_of(headers, name))


@cache
def _wanted(wanted: str) -> tuple[str, re.Pattern[str]]:
    name, _, value = wanted.partition("=")
    return name.strip(), re.compile(wildcards(_plain(value) or "*"))


def _plain(value: str) -> str:
    return unquote(value.strip().strip('"'))


def split(headers: MultiMapping[str]) -> tuple[list[str], list[str]]:
    """The values of our cookie, and the Cookie headers without it, otherwise byte for byte."""
    ours, theirs = [], []
    for line in headers.getall("cookie", ()):
        parts = _OURS.split(f";{line}")
        ours += parts[1::2]
        if rest := "".join(parts[::2]).lstrip("; "):
            theirs.append(rest)
    return ours, theirs


def identity_in(values: list[str]) -> str | None:
    """None unless there is exactly one of our cookies, in the form that we give out."""
    return values[0] if len(values) == 1 and _IDENTITY.fullmatch(values[0]) else None


def set_cookie(
    identity: str, secure: bool, lifetime_s: int | None, folder: str, name: str = NAME
) -> str:
    """Sent once and never renewed: a changed cookie evicts Chromium's back/forward cache."""
    # Path=/wiki covers /wiki and all below it, and not /wikipedia (RFC 6265, 5.1.4).
    value = f"{name}={identity}; Path={folder[:-1] or '/'}; HttpOnly; SameSite=Lax"
    if lifetime_s is not None:
        value += f"; Max-Age={lifetime_s}"
    return f"{value}; Secure" if secure else value
