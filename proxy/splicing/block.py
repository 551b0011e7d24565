"""The block: one element, in ASCII so that it fits a page in any charset, where text stays text."""

import hashlib
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote
from xml.parsers import expat

from jinja2 import Template, TemplateSyntaxError

from minpath.models.errors import MinPathError
from minpath.proxy.splicing.csp import Styling, styling
from minpath.proxy.splicing.scanner import Spot, has_block
from minpath.proxy.splicing.settings import BlockSettings
from minpath.templates import environment

_CACHED_BLOCKS = 4096

_ORIGIN = re.compile(r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]+)?")
# Controls, what XML forbids, and the bidi overrides that could reorder the text around a label.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_STYLE_ELEMENT = re.compile(r"<style\b[^>]*", re.IGNORECASE)
_STYLE_ATTRIBUTE = re.compile(r"<[^<>]*\sstyle\s*=", re.IGNORECASE)
_ONE_ELEMENT = re.compile(r"(<([a-z][\w-]*)\s[^>]*>).*</\2>", re.IGNORECASE | re.DOTALL)


class Link(NamedTuple):
    href: str  # a target on this site, starting with /
    label: str


class PageInfo(NamedTuple):
    """What the request and the response's headers say of the page."""

    origin: str  # such as https://example.com; made from the Host header, so not to be trusted
    policies: tuple[str, ...]  # Content-Security-Policy values, report-only ones too
    xhtml: bool
    language: str = ""


class Blocks:
    """Renders blocks as the settings say."""

    def __init__(self, settings: BlockSettings) -> None:
        self._settings = settings
        self._built_in = environment.get_template("block.html")
        self._own: Template | None = None
        self._cached = lru_cache(_CACHED_BLOCKS)(self._render)
        source = self._load_own() if settings.template else ""
        sample = self._fill(self._built_in, [Link("/", "")], "", Styling(), viewport=True)
        identity = repr((source, sample, settings.heading, settings.placement))
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def render(self, links: tuple[Link, ...], page: PageInfo, spot: Spot) -> bytes:
        """The block; empty when no link is left to show."""
        return self._cached(links, page, spot._replace(offset=0))

    def _render(self, links: tuple[Link, ...], page: PageInfo, spot: Spot) -> bytes:
        shown = [
            Link(href, _printable(link.label))
            for link in links
            if (href := _href(link.href, page.origin, spot.rebased))
        ]
        if not shown:
            return b""
        allowed = styling(page.policies + spot.policies)
        html = self._fill(self._own or self._built_in, shown, page.language, allowed, spot.viewport)
        if self._own and (_violates(html, allowed) or (page.xhtml and not _well_formed(html))):
            html = self._fill(self._built_in, shown, page.language, allowed, spot.viewport)
        return html.encode("ascii", "xmlcharrefreplace")

    def _fill(
        self, template: Template, links: list[Link], language: str, allowed: Styling, viewport: bool
    ) -> str:
        return template.render(
            links=links,
            heading=_printable(self._settings.heading),
            placement=self._settings.placement,
            language=language,
            csp=allowed,
            viewport=viewport,
        ).strip()

    def _load_own(self) -> str:
        """Compile the operator's template and try it out. Gives its source."""
        path = self._settings.template
        assert path is not None
        try:
            source = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise MinPathError(
                f"Cannot read the template {path} ({error.strerror}): check --template."
            ) from None
        except UnicodeDecodeError:
            raise MinPathError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
        try:
            self._own = environment.from_string(source)
            html = self._fill(self._own, [Link("/trial", "Trial")], "en", Styling(), viewport=True)
        except TemplateSyntaxError as error:
            raise MinPathError(
                f"{path}, line {error.lineno}: {str(error.message).rstrip('.')}: mend the template."
            ) from None
        except Exception as error:  # a template can raise anything
            raise MinPathError(
                f"{path} fails to render ({error}): see docs/block.md for what it can use."
            ) from None
        element = _ONE_ELEMENT.fullmatch(html)
        if not (element and has_block(element[1].encode())):
            raise MinPathError(
                f'{path} is not one element with the id minpath: wrap it in <nav id="minpath">.'
            )
        return source


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("", " ".join(text.split()))


def _href(target: str, origin: str, rebased: bool) -> str:
    """A URL that leads to `target` on this site; empty if there is none."""
    # Browsers read a backslash as a slash and drop tabs, so /\host would be another site.
    href = quote(target, safe="/?#[]:@!$&'()*+,;=%|", errors="surrogateescape")
    if not (rebased or href.startswith("//")):
        return href
    return origin + href if _ORIGIN.fullmatch(origin) else ""


def _violates(html: str, allowed: Styling) -> bool:
    if not allowed.attribute and _STYLE_ATTRIBUTE.search(html):
        return True
    return not all(allowed.element and allowed.nonce in tag for tag in _STYLE_ELEMENT.findall(html))


def _well_formed(html: str) -> bool:
    try:
        expat.ParserCreate().Parse(html, True)
    except expat.ExpatError:
        return False
    return True
