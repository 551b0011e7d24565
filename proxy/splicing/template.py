"""An operator's template is tried at the start, and never used on a page that it would harm."""

import re
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from xml.parsers import expat

from jinja2 import TemplateSyntaxError

from minpath.models.csp import Styling
from minpath.models.errors import MinPathError
from minpath.models.files import read_text
from minpath.templates import environment

_STYLE_ELEMENT = re.compile(r"<style\b[^>]*", re.IGNORECASE)
_STYLE_ATTRIBUTE = re.compile(r"<[^<>]*\sstyle\s*=", re.IGNORECASE)


class OwnTemplate:
    def __init__(self, path: Path, trial: dict[str, Any]) -> None:
        self.source = read_text("the template", path, "--template")
        try:
            self._template = environment.from_string(self.source)
            html = self._template.render(trial).strip()
        except TemplateSyntaxError as error:
            raise MinPathError(
                f"{path}, line {error.lineno}: {str(error.message).rstrip('.')}: mend the template."
            ) from None
        except Exception as error:  # a template can raise anything
            raise MinPathError(
                f"{path} fails to render ({error}): docs/reference/block.md lists its variables."
            ) from None
        if not _is_block(html):
            raise MinPathError(
                f"{path} is not one element with the id minpath: "
                'put all of it between <nav id="minpath"> and </nav>.'
            )

    def render(self, variables: dict[str, Any], *, xhtml: bool) -> str:
        """The block; empty if it would violate the page's policy or break its XML."""
        html = self._template.render(variables).strip()
        harmful = _violates(html, variables["csp"]) or (xhtml and not _well_formed(html))
        return "" if harmful else html


class _Outline(HTMLParser):
    """Finds where the first element ends, if it has the block's id."""

    root = ""
    depth = 0
    end: tuple[int, int] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.getpos() == (1, 0) and ("id", "minpath") in attrs:
            self.root = tag
        self.depth += tag == self.root

    def handle_endtag(self, tag: str) -> None:
        self.depth -= tag == self.root
        if tag == self.root and self.depth == 0 and self.end is None:
            self.end = self.getpos()


def _is_block(html: str) -> bool:
    outline = _Outline()
    outline.feed(html)
    lines = html.split("\n")
    return outline.end == (len(lines), len(lines[-1]) - len(f"</{outline.root}>"))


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
