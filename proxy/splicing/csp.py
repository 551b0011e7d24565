"""Which styles a page's Content-Security-Policy lets the block have. No policy is ever changed.

The rules are those of CSP Level 3: "Does a source list allow all inline behavior for type?" and
"Get fetch directive fallback list".
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_NONCE = re.compile(r"'nonce-([A-Za-z0-9+/_-]+={0,2})'", re.IGNORECASE)
_NONCE_OR_HASH = ("'nonce-", "'sha256-", "'sha384-", "'sha512-", "'sha-")
_WORD = re.compile(r"[^\t\n\f\r ]+")

Policy = dict[str, list[str]]


class Styling(NamedTuple):
    element: bool = True  # a <style> may be used,
    nonce: str = ""  # if it carries this
    attribute: bool = True  # style="..." may be used


def styling(values: Iterable[str]) -> Styling:
    """What all the policies allow. One value may hold several, with commas between."""
    policies = [_parse(text) for value in values for text in value.split(",")]
    attribute = not _strict_lists(policies, "style-src-attr")
    strict = _strict_lists(policies, "style-src-elem")
    if not strict:
        return Styling(attribute=attribute)
    nonce = min(set.intersection(*map(_nonces, strict)), default="")
    return Styling(bool(nonce), nonce, attribute)


def _parse(text: str) -> Policy:
    policy: Policy = {}
    for directive in text.split(";"):
        if words := _WORD.findall(directive):
            policy.setdefault(words[0].lower(), words[1:])
    return policy


def _strict_lists(policies: list[Policy], directive: str) -> list[list[str]]:
    """The source lists that govern `directive` and do not allow just any inline style."""
    strict = []
    for policy in policies:
        sources = policy.get(directive, policy.get("style-src", policy.get("default-src")))
        if sources is not None and not _allows_inline(sources):
            strict.append(sources)
    return strict


def _allows_inline(sources: list[str]) -> bool:
    lower = [source.lower() for source in sources]
    return "'unsafe-inline'" in lower and not any(s.startswith(_NONCE_OR_HASH) for s in lower)


def _nonces(sources: list[str]) -> set[str]:
    return {match[1] for source in sources if (match := _NONCE.fullmatch(source))}
