"""An operator's template is tried at the start, and never used on a page that it would harm."""

import re
from pathlib import Path
from typing import Any

from jinja2 import TemplateSyntaxError
from lxml import etree
from lxml.html import fragments_fromstring

from minpath.models.errors import MinPathError
from minpath.models.files import read_text
from minpath.templates import environment
from minpath.training.http.csp import Styling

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


def _is_block(html: str) -> bool:
    """An element that is put after it must come out beside it, and not inside."""
    root, *after = fragments_fromstring(f"{html}<i></i>")
    if isinstance(root, str) or len(after) != 1 or root.get("id") != "minpath":
        return False
    return html.lower().endswith(f"</{root.tag!s}>") and not root.tail


def _well_formed(html: str) -> bool:
    try:
        etree.fromstring(html.encode(errors="replace"), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return False
    return True


def _violates(html: str, allowed: Styling) -> bool:
    if not allowed.attribute and _STYLE_ATTRIBUTE.search(html):
        return True
    return not all(allowed.element and allowed.nonce in tag for tag in _STYLE_ELEMENT.findall(html))
