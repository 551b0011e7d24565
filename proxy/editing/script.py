"""The browser script as it is served, the tag that loads it, and its rules for prefetching."""

import json
from functools import cache, lru_cache
from hashlib import blake2b
from html import escape
from importlib.resources import files
from typing import NamedTuple

from multidict import CIMultiDict, MultiMapping

from minpath import templates
from minpath.proxy.editing.block import PageInfo, url_for
from minpath.proxy.editing.markup import Declared
from minpath.training.http.csp import scripting

PREFETCH_NAME = "prefetch.json"
PREFETCH_TYPE = "application/speculationrules+json"
# A header names these Speculation Rules, because rules inside a page need leave from its policy.
# They match only the link that is being pressed: see templates/script/prefetch.js.
_PRESSED = {"where": {"selector_matches": "[data-minpath-pressed]"}, "eagerness": "immediate"}
PREFETCH_RULES = json.dumps({"prefetch": [_PRESSED]}).encode()


def saves_data(request_headers: MultiMapping[str]) -> bool:
    return request_headers.get("save-data", "").lower().startswith("on")


_CACHED_TAGS = 256


class Script(NamedTuple):
    body: bytes
    version: str  # hexadecimal; changes whenever the body does

    @property
    def name(self) -> str:
        return f"minpath.{self.version}.js"


@cache
def script() -> Script:
    """`npm run build` makes the file from templates/script/."""
    body = (files(templates) / "minpath.min.js").read_bytes()
    return Script(body, blake2b(body, digest_size=4).hexdigest())


class Tag(NamedTuple):
    """What one page's script element says."""

    folder: str  # the path under which the script and its endpoint live
    seen: bool = False  # the proxy has recorded the view that this reply is for
    preview: bool = False  # so it runs in a frame too
    prefetch: bool = False
    local: bool = False  # `site` is unset, so the script removes a block that is not on loopback

    @property
    def digest(self) -> str:
        return f"{script().version}{self.seen:d}"

    def mark(self, headers: CIMultiDict[str]) -> None:
        """For the reply that holds the tag. The origin's own rules stay beside ours."""
        if self.prefetch:
            headers.add("Speculation-Rules", _rules_header(self.folder))

    def may_run(self, page: PageInfo) -> bool:
        """As far as the page's headers tell."""
        return bool(_element(self, page.origin, page.policies, False))

    def render(self, page: PageInfo, declared: Declared) -> bytes:
        """Empty if the page's policy would refuse the script or its requests."""
        return _element(self, page.origin, page.policies + declared.policies, declared.rebased)


@lru_cache(_CACHED_TAGS)
def _rules_header(folder: str) -> str:
    return f'"{url_for(folder + PREFETCH_NAME, "", False)}"'


@lru_cache(_CACHED_TAGS)
def _element(tag: Tag, origin: str, policies: tuple[str, ...], rebased: bool) -> bytes:
    src, nonce = url_for(tag.folder + script().name, origin, rebased), scripting(policies, origin)
    if not src or nonce is None:
        return b""
    attributes = f'async="" src="{escape(src)}"'  # with a value, as XHTML wants
    attributes += f' nonce="{nonce}"' if nonce else ""
    attributes += ' data-seen=""' * tag.seen + ' data-preview=""' * tag.preview
    attributes += ' data-local=""' * tag.local
    return f"<script {attributes}></script>".encode()
