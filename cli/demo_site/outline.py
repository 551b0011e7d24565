"""The demo site's pages. They form a tree, which their paths spell out."""

import tomllib
from importlib.resources import files
from typing import NamedTuple

ASSETS = files("minpath.templates") / "demo"


class Page(NamedTuple):
    path: str
    title: str
    about: str
    seekers: int = 0  # visitors in a thousand who come for this page


class Outline:
    def __init__(self) -> None:
        rows = tomllib.loads((ASSETS / "site.toml").read_text(encoding="utf-8"))
        self.pages = [Page(path, *row) for path, row in rows.items()]

    def ancestors(self, page: Page) -> list[Page]:
        """From the home page down."""
        return [other for other in self.pages if page.path.startswith(other.path) and other != page]

    def children(self, page: Page) -> list[Page]:
        depth = page.path.count("/") + 1
        below = (other for other in self.pages if other.path.startswith(page.path))
        return [other for other in below if other.path.count("/") == depth]
