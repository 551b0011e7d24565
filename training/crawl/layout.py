"""What each link of a page costs on a phone, in taps, estimated from the markup alone.

A link costs one tap, one more for each menu that must be opened, and one for about every two
screens of scrolling. The page is laid out as a single column of text and pictures. Style sheets are
not read, so a long list of links outside the page's content counts as folded, whatever its name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

MOST_TAPS = 4
# In CSS pixels.
SCREEN, COLUMN, LINE, MENU_ROW, UNSIZED_PICTURE = 720, 360, 26, 44, 100
LINE_LETTERS = 42
LONG_MENU = 8  # links; a phone has no room to show more above the content
LINK_SHARE = 0.6  # of a menu's text; a wrapper that is only named like a menu has less

# The elements that start a new line, each with the room that themes leave around it.
_BLOCKS = {
    **dict.fromkeys(("div", "li", "dt", "dd", "tr", "br", "nav", "section", "summary"), 0),
    **dict.fromkeys(("p", "h3", "h4", "ul", "ol", "dl", "pre", "table", "figure", "hr"), 18),
    **dict.fromkeys(("h2", "main", "article"), 40),
    **dict.fromkeys(("h1", "header"), 70),
}
_PLAIN_TAGS = frozenset({"span", "li", "code", "em", "strong", "b", "i", "br", "dt", "dd", "tr"})
_PICTURES = frozenset({"img", "video", "iframe"})
_NOT_DRAWN = frozenset({"script", "style", "title", "svg", "select", "textarea", "noscript"})
_CONTAINERS = frozenset({"div", "ul", "ol", "nav", "header", "aside", "section", "table", "td"})
_CONTENT = frozenset({"main", "article", "footer", "contentinfo"})  # tags and roles
_MAIN_TAG = re.compile(r"""<main[\s>]|\srole=["']?main["'\s>]""", re.IGNORECASE)
_H1_TAG = re.compile(r"<h1[\s>]", re.IGNORECASE)
_MENUS = frozenset({"nav", "header", "aside", "navigation", "banner", "menu", "menubar"})
# Classes and ids.
_MENU_NAME = re.compile(r"menu|nav(?:bar|igation)?(?![a-z])|sidebar|drawer")
_FOLDED_NAME = re.compile(
    r"(?:^| )(?:collapse|off-?canvas|dropdown-menu|sub-?menu|modal|d-none|(?:max-\w+:)?hidden"
    r"|(?:is-)?hid(?:e|den)-(?:on-|for-)?(?:xs|small|phone|mobile|touch)[\w-]*)(?= |$)"
)
_OPEN_NAME = re.compile(r"(?:^| )(?:show|in|open)(?= |$)")
_TOGGLE_NAME = re.compile(r"toggle|burger|menu|drawer")
_TOGGLE_TEXT = re.compile(r"\bmen[uúüù]\b|[☰≡]", re.IGNORECASE)
_ICON_NAME = re.compile(r"(?:^| )(?:(?:ham)?burger|(?:menu|nav)-toggle)(?= |$)")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")


@dataclass(slots=True)
class _Region:
    """An element that a phone folds away, or might."""

    parent: "_Region | None"
    depth: int
    top: float
    folded: bool = False
    may_be_menu: bool = False
    in_nav: bool = False
    in_content: bool = False
    is_summary: bool = False  # which shows while the rest of its <details> is folded
    # Without those in the folded regions inside it.
    links: int = 0
    letters: int = 0
    link_letters: int = 0
    folds: int = 0  # that hide it, with its own

    @property
    def is_site_menu(self) -> bool:
        mostly_links = self.in_nav or self.link_letters >= LINK_SHARE * self.letters
        return self.may_be_menu and not self.in_content and self.links > 1 and mostly_links


class Layout:
    """Is told of a page's elements, text and links in order. `depth` is an element's nesting."""

    def __init__(self, html: str) -> None:
        # The content is in <main>, or else starts at the first <h1>. With neither, it is anywhere.
        self._has_main = bool(_MAIN_TAG.search(html))
        self._before_h1 = not self._has_main and bool(_H1_TAG.search(html))
        self._region = _Region(None, -1, 0)
        self._regions: list[_Region] = []
        self._links: list[tuple[_Region, float]] = []
        self._y = 0.0
        self._letters = 0  # since the last line break
        self._after_toggle = False  # a button has been passed, and the menu that it opens has not
        self._controlled: set[str] = set()  # the ids of the elements that such buttons name
        self._not_drawn: int | None = None  # the depth of an open element that shows no text
        self._button: int | None = None  # and of an open button that only its text can explain
        self._in_link = self._in_pre = False

    def open(self, tag: str, attributes: Mapping[str, str], depth: int) -> None:
        if tag in _NOT_DRAWN and self._not_drawn is None:
            self._not_drawn = depth
        if tag in _BLOCKS:
            self._break_line()
        elif tag in _PICTURES and self._not_drawn is None:
            self._y += _height(attributes)
        self._in_pre |= tag == "pre"
        if tag not in ("html", "body") and not _is_plain(tag, attributes):
            self._enter(tag, attributes, depth)

    def _enter(self, tag: str, attributes: Mapping[str, str], depth: int) -> None:
        name = f"{attributes.get('class', '')} {attributes.get('id', '')}".lower()
        kinds, parent = (tag, attributes.get("role")), self._region
        if tag == "summary" and parent.depth == depth - 1 and parent.folded:
            self._region = _Region(parent, depth, self._y, is_summary=True)
            self._regions.append(self._region)
            parent.top += MENU_ROW
            return
        if _is_toggle(tag, attributes, name):
            self._after_toggle = True
            self._controlled.update(attributes.get("aria-controls", "").split())
            return
        if _is_button(tag, attributes) and "aria-expanded" not in attributes:
            self._button = depth
        is_content = not _CONTENT.isdisjoint(kinds)
        if is_content or tag in ("h1", "p"):
            self._after_toggle = False
        if "main" in kinds or (tag == "h1" and self._before_h1):
            self._start_content()
        is_container = tag in _CONTAINERS or "-" in tag
        is_menu = is_container and bool(not _MENUS.isdisjoint(kinds) or _MENU_NAME.search(name))
        toggled = self._after_toggle and (is_menu or tag == "ul")
        toggled |= attributes.get("id") in self._controlled
        folded = toggled or _is_hidden(tag, attributes, name)
        outside = self._before_h1 or (self._has_main and not parent.in_content)
        may_be_menu = is_menu or (is_container and outside and not parent.in_nav)
        if folded or may_be_menu or is_content:
            in_content = is_content or parent.in_content
            in_nav = not in_content and (tag == "nav" or parent.in_nav)
            self._region = _Region(parent, depth, self._y, folded, may_be_menu, in_nav, in_content)
            self._regions.append(self._region)
            self._after_toggle &= not toggled

    def _start_content(self) -> None:
        """The elements around the content are no menus, however many links it has."""
        self._before_h1 = False
        region: _Region | None = self._region
        while region and region.may_be_menu:
            region.may_be_menu, region = False, region.parent

    def close(self, tag: str, depth: int) -> None:
        if self._not_drawn == depth:
            self._not_drawn = None
        if self._button == depth:
            self._button = None
        if tag in _BLOCKS:
            self._break_line()
            self._y += _BLOCKS[tag]
        self._in_link &= tag != "a"
        self._in_pre &= tag != "pre"
        if self._region.depth == depth:
            self._leave()

    def _leave(self) -> None:
        region = self._region
        self._region = parent = region.parent or region
        region.folded |= region.is_site_menu and region.links > LONG_MENU
        if region.folded:
            self._y = region.top
        else:
            if region.is_site_menu:  # its links stand side by side
                self._y = min(self._y, region.top + MENU_ROW * ceil(region.letters / LINE_LETTERS))
            parent.links += region.links
            parent.letters += region.letters
            parent.link_letters += region.link_letters

    def text(self, text: str) -> None:
        if self._not_drawn is not None or (text.isspace() and not self._in_pre):
            return
        if self._button is not None and _TOGGLE_TEXT.search(text):
            self._after_toggle = True
        letters = len(" ".join(text.split()))
        self._region.letters += letters
        self._region.link_letters += letters * self._in_link
        if self._in_pre:
            self._y += LINE * text.count("\n")
        else:
            self._letters += letters

    def link(self) -> None:
        self._in_link = True
        self._region.links += 1
        self._links.append((self._region, self._y + LINE * (self._letters // LINE_LETTERS)))

    def taps(self) -> list[int]:
        """For each link, once the page has ended."""
        while self._region.parent:
            self._leave()
        for region in self._regions:
            around = region.parent.folds if region.parent else 0
            region.folds = around + region.folded - region.is_summary
        return [taps_for(region.folds, y) for region, y in self._links]

    def _break_line(self) -> None:
        self._y += LINE * ceil(self._letters / LINE_LETTERS)
        self._letters = 0


def taps_for(folds: int, y: float) -> int:
    """For a link inside so many folded menus, `y` pixels down the page."""
    return min(1 + folds + int((y + SCREEN) // (2 * SCREEN)), MOST_TAPS)


def _is_plain(tag: str, attributes: Mapping[str, str]) -> bool:
    """A quick test for most of a page's elements, which can neither fold nor open anything."""
    if tag not in _PLAIN_TAGS or len(attributes) > ("class" in attributes):
        return False
    name = attributes.get("class", "").lower()
    return not (_FOLDED_NAME.search(name) or _ICON_NAME.search(name))


def _is_button(tag: str, attributes: Mapping[str, str]) -> bool:
    stays = tag == "a" and attributes.get("href", "#") == "#"
    return stays or tag in ("button", "label") or attributes.get("role") == "button"


def _is_toggle(tag: str, attributes: Mapping[str, str], name: str) -> bool:
    """Whether its attributes say that it opens something that is now closed."""
    if not (tag == "a" or _is_button(tag, attributes)):
        return bool(_ICON_NAME.search(name))
    if "aria-expanded" in attributes:
        return attributes["aria-expanded"] == "false"
    leads_away = tag == "a" and not attributes.get("href", "#").startswith("#")
    words = f"{name} {attributes.get('aria-label', '')} {attributes.get('for', '')}".lower()
    return not leads_away and bool(_TOGGLE_NAME.search(words))


def _is_hidden(tag: str, attributes: Mapping[str, str], name: str) -> bool:
    if tag in ("details", "dialog"):
        return "open" not in attributes
    return (
        not attributes.keys().isdisjoint(("hidden", "popover", "inert"))
        or (tag in _CONTAINERS and attributes.get("aria-hidden") == "true")
        or bool(_NOT_DISPLAYED.search(attributes.get("style", "")))
        or bool(_FOLDED_NAME.search(name) and not _OPEN_NAME.search(name))
    )


def _height(attributes: Mapping[str, str]) -> float:
    """Of a picture, which shrinks to fit the column."""
    width, height = (attributes.get(side, "") for side in ("width", "height"))
    if not re.fullmatch(r"\d{1,5}", height):
        return UNSIZED_PICTURE
    too_wide = re.fullmatch(r"\d{1,5}", width) and int(width) > COLUMN
    return int(height) * COLUMN / int(width) if too_wide else int(height)
