"""Our cookie, which is random and joins a visitor's requests, and the site's cookie of consent."""

import re
import secrets
from difflib import get_close_matches
from functools import cache
from hashlib import blake2b
from urllib.parse import unquote

from multidict import CIMultiDict, MultiMapping

from minpath.models.urls.pages import wildcards

NAME = "minpath"

_IDENTITY = re.compile(r"[\w-]{22}", re.ASCII)


def new_identity() -> str:
    return secrets.token_urlsafe(16)


def pseudonym(identity: str) -> str:
    """What the journal calls a visitor. The cookie cannot be worked out from it."""
    return blake2b(identity.encode(), digest_size=8).hexdigest()


def values_of(headers: MultiMapping[str], name: str) -> list[str]:
    return _pair(name).findall(";".join(("", *headers.getall("Cookie", ()))))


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


def read(headers: MultiMapping[str]) -> tuple[list[str], bool]:
    """The values of our cookie, and whether the site may know who asks.

    It may by HTTP credentials, or by any cookie but ours.
    """
    parts = _OURS.split(";".join(("", *headers.getall("Cookie", ()))))
    return parts[1::2], "Authorization" in headers or bool("".join(parts[::2]).strip("; "))


def identity_in(values: list[str]) -> str | None:
    """None unless there is exactly one of our cookies, in the form that we give out."""
    return values[0] if len(values) == 1 and _IDENTITY.fullmatch(values[0]) else None


def remove_from(headers: CIMultiDict[str]) -> None:
    """Take our cookie out of a request, and leave the site's own byte for byte."""
    lines = [_OURS.sub("", f";{line}").lstrip("; ") for line in headers.getall("Cookie")]
    if any(lines):
        headers.update([("Cookie", line) for line in lines if line])
    else:
        del headers["Cookie"]


def set_cookie(
    identity: str, secure: bool, lifetime_s: int | None, folder: str, name: str = NAME
) -> str:
    """Sent once and never renewed: a changed cookie evicts Chromium's back/forward cache."""
    # Path=/wiki covers /wiki and all below it, and not /wikipedia (RFC 6265, 5.1.4).
    value = f"{name}={identity}; Path={folder[:-1] or '/'}; HttpOnly; SameSite=Lax"
    if lifetime_s is not None:
        value += f"; Max-Age={lifetime_s}"
    return f"{value}; Secure" if secure else value


_ENOUGH_VIEWS = 10  # while nobody has consented
_ENOUGH_SINCE = 500  # since the last who did
_MOST_COOKIES = 50
_LONGEST_NAME = 64


class Consents:
    """Notices a `consent_cookie` that no visitor meets. It keeps cookies' names, never values."""

    def __init__(self) -> None:
        self._follow(None)

    def _follow(self, wanted: str | None) -> None:
        self._wanted = wanted
        self._refusals = 0  # in a row
        self._ever = False
        self._nearest = ""

    def note(self, wanted: str | None, headers: MultiMapping[str], tracked: bool) -> None:
        if wanted != self._wanted:
            self._follow(wanted)
        if wanted is None:
            return
        if tracked:
            self._ever, self._refusals = True, 0
        elif headers.get("Sec-GPC") != "1":
            self._refusals += 1
            if self._refusals <= _ENOUGH_SINCE and self._nearest != self._name:
                pairs = ";".join(headers.getall("Cookie", ())).split(";")[:_MOST_COOKIES]
                names = [pair.partition("=")[0].strip()[:_LONGEST_NAME] for pair in pairs]
                self._nearest = _nearest(self._name, [*names, self._nearest])

    @property
    def _name(self) -> str:
        return (self._wanted or "").partition("=")[0].strip()

    def problem(self, wanted: str | None) -> str:
        misspelt = self._nearest not in ("", self._name)
        enough = _ENOUGH_SINCE if self._ever else 1 if misspelt else _ENOUGH_VIEWS
        if wanted is None or wanted != self._wanted or self._refusals < enough:
            return ""
        if misspelt:
            cause = f"Phones send a cookie named {self._nearest}: did you mean that?"
        elif self._nearest:
            cause = "Phones send that cookie with other values: check the value, and use * in it."
        else:
            cause = "Phones send no cookie of that name: check how your banner spells it."
        return (
            f"Nobody is tracked, so nothing is learned: no recent view "
            f"({self._refusals:,} in a row) met consent_cookie = {wanted}. {cause}"
        )


def _nearest(wanted: str, names: list[str]) -> str:
    if wanted in names:
        return wanted
    spellings = {name.lower(): name for name in names}
    close = get_close_matches(wanted.lower(), spellings, n=1, cutoff=0.75)
    return spellings[close[0]] if close else ""
