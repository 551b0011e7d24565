"""Noticing a `consent_cookie` that no visitor meets, as when its name is misspelt."""

from difflib import get_close_matches

from multidict import MultiMapping

_ENOUGH_VIEWS = 10  # while nobody has consented
_ENOUGH_SINCE = 500  # since the last who did
_MOST_COOKIES = 50
_LONGEST_NAME = 64


class Consents:
    """It keeps cookies' names, never values."""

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
