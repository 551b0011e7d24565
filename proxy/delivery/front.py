"""The Content-Security-Policy that a server in front adds, after a page has left the proxy."""

from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from minpath.models.pages import split_url
from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.shortcuts.rules import Rules


class Front(NamedTuple):
    policies: tuple[str, ...] = ()
    unknown: bool = False  # it may add any

    @property
    def digest(self) -> str:
        return _digest(self)


def front_of(rules: Rules, caller: Caller) -> Front:
    """The operator's word, or else what the crawl got at the address that this caller asks for."""
    if rules.settings.front_policy:
        return Front((rules.settings.front_policy,))
    catalog = rules.model.catalog if rules.model else None
    if catalog and catalog.policies is not None and _authority(catalog.door) == caller.host:
        return Front(catalog.policies)
    return Front(unknown=not caller.local)


@lru_cache(16)
def _authority(door: str) -> str | None:
    parts = split_url(door)
    return parts and parts[0].lower()


@lru_cache(16)
def _digest(front: Front) -> str:
    return blake2b(repr(front).encode(), digest_size=2).hexdigest()
