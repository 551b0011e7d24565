"""What a page's Content-Security-Policy lets us add. No policy is ever changed.

The rules are those of CSP Level 3: "Does a source list allow all inline behavior for type?",
"Script directives pre-request check" and "Get fetch directive fallback list".
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from multidict import MultiMapping, istr

_HOST_SOURCE = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<host>\*|(?:\*\.)?[a-z0-9.-]+)(?::(?P<port>\*|[0-9]+))?/?"
)
_NONCE = re.compile(r"'nonce-([A-Za-z0-9+/_-]+={0,2})'", re.IGNORECASE)
_NONCE_OR_HASH = ("'nonce-", "'sha256-", "'sha384-", "'sha512-", "'sha-")
_OUT_OF_THE_SANDBOX = ["allow-scripts", "allow-same-origin"]
_WORD = re.compile(r"[^\t\n\f\r ]+")

Directives = dict[str, list[str]]


class Styling(NamedTuple):
    element: bool = True  # a <style> may be used,
    nonce: str = ""  # if it carries this
    attribute: bool = True  # style="..." may be used


# We add no integrity metadata, so an Integrity-Policy refuses what these policies would.
_INTEGRITY = {"script": "script-src 'none'", "style": "style-src-elem 'unsafe-inline'"}
_BLOCKED = re.compile(r"blocked-destinations=\(([^)]*)")
_HEADERS = [
    istr(policy + mode)
    for policy in ("Content-Security-Policy", "Integrity-Policy")
    for mode in ("", "-Report-Only")
]


def policies_of(headers: MultiMapping[str]) -> tuple[str, ...]:
    """A page's policies, report-only ones too, each as a Content-Security-Policy."""
    policies = []
    for name in filter(headers.__contains__, _HEADERS):
        if name.startswith("Content"):
            policies += headers.getall(name)
        else:
            blocked = " ".join(_BLOCKED.findall(",".join(headers.getall(name)))).split()
            policies += [_INTEGRITY[kind] for kind in blocked if kind in _INTEGRITY]
    return tuple(policies)


def styling(values: Iterable[str]) -> Styling:
    """What all the policies allow inline."""
    policies = _policies(values)
    attribute = not _strict_lists(policies, "style-src-attr")
    nonce = _common_nonce(_strict_lists(policies, "style-src-elem"))
    return Styling(nonce is not None, nonce or "", attribute)


def linking(values: Iterable[str], origin: str) -> str | None:
    """The nonce that our style sheet needs, empty if it needs none, or None if it may not load."""
    lists = (_governing(policy, "style-src-elem", "style-src") for policy in _policies(values))
    return _common_nonce([one or [] for one in lists if not _allows_origin(one, origin)])


def scripting(values: Iterable[str], origin: str) -> str | None:
    """The nonce that our script needs, empty if it needs none, or None if it may not run."""
    strict = []
    for policy in _policies(values):
        sandbox = {flag.lower() for flag in policy.get("sandbox", _OUT_OF_THE_SANDBOX)}
        requests = _governing(policy, "connect-src")
        if not sandbox >= set(_OUT_OF_THE_SANDBOX) or not _allows_origin(requests, origin):
            return None
        sources = _governing(policy, "script-src-elem", "script-src")
        if sources is not None and (
            "'strict-dynamic'" in map(str.lower, sources) or not _allows_origin(sources, origin)
        ):
            strict.append(sources)
    return _common_nonce(strict)


def _common_nonce(strict: list[list[str]]) -> str | None:
    """One that satisfies all these source lists. Empty if there is no list to satisfy."""
    return min(set.intersection(*map(_nonces, strict)), default=None) if strict else ""


def _governing(policy: Directives, *directives: str) -> list[str] | None:
    """The source list of the first directive that the policy has, or else its default one."""
    return next((policy[name] for name in (*directives, "default-src") if name in policy), None)


def _allows_origin(sources: list[str] | None, origin: str) -> bool:
    """A source with a path is taken to refuse, which is the safe side."""
    return sources is None or any(_matches(one.lower(), origin.lower()) for one in sources)


def _matches(source: str, origin: str) -> bool:
    """As in "Does url match expression in origin with redirect count?"."""
    scheme, _, authority = origin.partition("://")
    if source in ("*", "'self'", "http:", f"{scheme}:"):
        return True
    allowed, asked = _HOST_SOURCE.fullmatch(source), _HOST_SOURCE.fullmatch(authority)
    return bool(
        allowed
        and asked
        and allowed["scheme"] in (None, "http", scheme)
        and fnmatchcase(asked["host"], allowed["host"])
        and allowed["port"] in ("*", asked["port"])
    )


def _policies(values: Iterable[str]) -> list[Directives]:
    """One value may hold several, with commas between."""
    return [_parse(text) for value in values for text in value.split(",")]


def _parse(text: str) -> Directives:
    policy: Directives = {}
    for directive in text.split(";"):
        if words := _WORD.findall(directive):
            policy.setdefault(words[0].lower(), words[1:])
    return policy


def _strict_lists(policies: list[Directives], directive: str) -> list[list[str]]:
    """The source lists that govern `directive` and do not allow just any inline style."""
    strict = []
    for policy in policies:
        sources = _governing(policy, directive, "style-src")
        if sources is not None and not _allows_inline(sources):
            strict.append(sources)
    return strict


def _allows_inline(sources: list[str]) -> bool:
    lower = [source.lower() for source in sources]
    return "'unsafe-inline'" in lower and not any(s.startswith(_NONCE_OR_HASH) for s in lower)


def _nonces(sources: list[str]) -> set[str]:
    return {match[1] for source in sources if (match := _NONCE.fullmatch(source))}
