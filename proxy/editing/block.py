"""The block, its words and its style sheet. It is ASCII, so it fits a page in any charset."""

import hashlib
import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b
from importlib.resources import files
from typing import Any, NamedTuple
from unicodedata import bidirectional
from urllib.parse import quote

from minpath import templates
from minpath.models.predictors.settings import USUAL_COUNT
from minpath.proxy.editing.markup import NOTHING_DECLARED, Declared
from minpath.proxy.editing.settings import BlockSettings, Delivery, Placement
from minpath.proxy.editing.template import OwnTemplate
from minpath.templates import environment
from minpath.training.http.csp import linking, styling


class Words(NamedTuple):
    heading: str
    hide: str
    show: str


_TABLE = (files(templates) / "block" / "words.toml").read_text("utf-8")
_BUILT_IN = {language: Words(*words) for language, words in tomllib.loads(_TABLE).items()}


def words_for(language: str, heading: str | Mapping[str, str] | None) -> Words:
    """`heading` is the setting. A language that has no words of its own gets the English ones."""
    primary = language.partition("-")[0]
    if isinstance(heading, Mapping):
        heading = heading.get(primary) or (None if primary in _BUILT_IN else heading.get("en"))
    words = _BUILT_IN.get(language, _BUILT_IN["en"])
    return words._replace(heading=heading) if heading else words


_RIGHT_TO_LEFT = frozenset(["ar", "ckb", "dv", "fa", "he", "iw", "ps", "sd", "ug", "ur", "yi"])


def _direction(label: str, language: str) -> str:
    """A label in scripts of both directions runs as its page does.

    `auto` would go by its first letter, which may be that of "PDF" in a Hebrew label.
    """
    kinds = set(map(bidirectional, label))
    if "L" not in kinds or kinds.isdisjoint(("R", "AL")):
        return "auto"
    return "rtl" if language in _RIGHT_TO_LEFT else ""


# With no .css, since front servers often look for such files on their own disk.
_NAME = re.compile(r"style-([01])([01])([0-9]{1,2})-[0-9a-f]+")


class Sheet(NamedTuple):
    """All that the rules depend on."""

    bar: bool
    responsive: bool
    links: int

    @property
    def text(self) -> str:
        return _text(self)

    @property
    def name(self) -> str:
        """It changes whenever the text does."""
        version = blake2b(self.text.encode(), digest_size=4).hexdigest()
        return f"style-{self.bar:d}{self.responsive:d}{self.links}-{version}"


def sheet_named(name: str) -> Sheet | None:
    """Whatever its version."""
    match = _NAME.fullmatch(name)
    return match and Sheet(match[1] == "1", match[2] == "1", int(match[3]))


@lru_cache(64)
def _text(sheet: Sheet) -> str:
    return environment.get_template("block/style.css").render(sheet._asdict()).replace("\n", "")


_CACHED_BLOCKS = 8192
_CACHED_LINKS = 4096

_ORIGIN = re.compile(r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]+)?")
# Controls, what XML forbids, and the bidi overrides that could reorder the text around a label.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
LIKELY = 0.45


class Link(NamedTuple):
    href: str  # a target on this site, starting with /
    label: str
    likely: bool = False  # for operators' templates: its chance of a tap is at least LIKELY


class ShownLink(NamedTuple):
    """As templates get it."""

    href: str
    label: str
    likely: bool
    dir: str  # the value for that attribute, if it needs one


@lru_cache(_CACHED_LINKS)
def _shown(link: Link, origin: str, rebased: bool, language: str) -> ShownLink:
    href, label = url_for(link.href, origin, rebased), _printable(link.label)
    return ShownLink(href, label, link.likely, _direction(label, language))


class PageInfo(NamedTuple):
    """What the request and the response's headers say of the page."""

    origin: str  # such as https://example.com; made from the Host header, so not to be trusted
    policies: tuple[str, ...]  # Content-Security-Policy values, report-only ones too
    xhtml: bool
    language: str = ""
    feature_phone: bool = False  # its browser has no modern engine
    saves_data: bool = False
    unseen_policy: bool = False  # a server in front may add one that refuses a <style>


class Blocks:
    """Renders blocks as the settings say. The style sheet is served in `folder`."""

    def __init__(self, settings: BlockSettings, folder: str = "") -> None:
        self._settings = settings
        self._folder = "" if settings.delivery is Delivery.PLAIN else folder
        # Templates are written for the default of three links, so they are tried with three.
        responsive = NOTHING_DECLARED.with_viewport(b"initial-scale=1")
        links = 3 * [ShownLink("/", "Home", False, "auto")]
        trial = self._variables(links, PageInfo("", (), xhtml=False), responsive)
        self._built_in = environment.get_template("block.html")
        self._own = OwnTemplate(settings.template, trial) if settings.template else None
        self._cached = lru_cache(_CACHED_BLOCKS)(self._render)
        identity = (
            self._built_in.render(trial),
            self._own and self._own.source,
            settings.heading,
            settings.placement,
            settings.front_policy,
            self._folder,
        )
        self.fingerprint = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]

    def render(
        self, links: tuple[Link, ...], page: PageInfo, declared: Declared, scripted: bool = False
    ) -> bytes:
        """The block; empty when no link is left to show. `scripted` pages have our script."""
        return self._cached(links, page, declared, scripted)

    def _render(
        self, links: tuple[Link, ...], page: PageInfo, declared: Declared, scripted: bool
    ) -> bytes:
        language = page.language.partition("-")[0]
        shown = [_shown(link, page.origin, declared.rebased, language) for link in links]
        if not (shown := [link for link in shown if link.href]):
            return b""
        variables = self._variables(shown, page, declared, scripted)
        own = self._own and self._own.render(variables, xhtml=page.xhtml)
        html = own or self._built_in.render(variables).replace("\n", "")
        return html.encode("ascii", "xmlcharrefreplace")

    def _variables(
        self, links: list[ShownLink], page: PageInfo, declared: Declared, scripted: bool = False
    ) -> dict[str, Any]:
        words = words_for(page.language, self._settings.heading)
        placement = placement_for(self._settings.placement, page)
        csp = styling(page.policies + declared.policies)
        # Blocks with fewer links share the usual sheet, so that a visitor fetches only one.
        sheet = Sheet(
            placement is Placement.BOTTOM, declared.responsive, max(USUAL_COUNT, len(links))
        )
        inline = csp.element and not page.unseen_policy
        return {
            "links": links,
            "heading": _printable(words.heading),
            "words": words,
            "placement": placement,
            "language": page.language.partition("-")[0],
            "csp": csp,
            "rules": sheet.text,
            "linked": None if inline else self._linked(sheet, page, declared),
            "responsive": declared.responsive,
            "fixed_scale": declared.fixed_scale,
            "scripted": scripted,
            "feature_phone": page.feature_phone,
            "prefetch": scripted and self._settings.prefetch and not page.saves_data,
        }

    def _linked(self, sheet: Sheet, page: PageInfo, declared: Declared) -> dict[str, str] | None:
        """The attributes of a link to the sheet; None if the page could not load it."""
        href = self._folder and url_for(self._folder + sheet.name, page.origin, declared.rebased)
        nonce = linking(page.policies + declared.policies, page.origin)
        if not href or nonce is None:
            return None
        return {"href": href, "nonce": nonce} if nonce else {"href": href}


def placement_for(chosen: Placement, page: PageInfo) -> Placement:
    """A feature phone cannot fix a bar to its screen, and the end of a page is many keys away."""
    return Placement.TOP if page.feature_phone and chosen is Placement.BOTTOM else chosen


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("", " ".join(text.split()))


def url_for(target: str, origin: str, rebased: bool) -> str:
    """A URL that leads to `target` on this site; empty if there is none."""
    # Browsers read a backslash as a slash and drop tabs, so /\host would be another site.
    href = quote(target, safe="/?#[]:@!$&'()*+,;=%|", errors="surrogateescape")
    if not (rebased or href.startswith("//")):
        return href
    return origin + href if _ORIGIN.fullmatch(origin) else ""
