"""The council's pages, and what its visitors want from them."""

from dataclasses import dataclass, field
from pathlib import Path

# Each is a search that many make, with the title of the page that they want.
SEARCHES = {
    "bin day": "Find your bin day",
    "pay council tax": "Pay your council tax",
    "term dates": "School term dates and holidays",
}
_PARAGRAPH = (
    "<p>You can use this service online at any time. It takes about ten minutes, and you will need "
    "your postcode and any reference number that we have sent you. If you need help, call us or "
    "visit the town hall on a weekday.</p>"
)


@dataclass(eq=False)
class Page:
    slug: str
    title: str
    demand: float = 0
    parent: "Page | None" = None
    children: "list[Page]" = field(default_factory=list)

    @property
    def path(self) -> str:
        return f"{self.parent.path}{self.slug}/" if self.parent else "/"

    @property
    def route(self) -> "list[Page]":
        """From the home page down to this one."""
        return [*self.parent.route, self] if self.parent else [self]

    def tree(self) -> "list[Page]":
        return [self, *(page for child in self.children for page in child.tree())]

    def find(self, path: str) -> "Page":
        return next(page for page in self.tree() if page.path == path)

    def move(self, parent: "Page | None") -> None:
        """With no parent, the page leaves the site."""
        self.parent.children.remove(self)
        self.parent = parent
        if parent:
            parent.children.append(self)

    def content(self, site: str) -> str:
        def link(page: Page) -> str:
            return f'<a href="{site}{page.path}">{page.title}</a>'

        if self.children:
            items = "".join(f"<li>{link(child)}</li>" for child in self.children)
            return f"{_PARAGRAPH}<ul>{items}</ul>"
        return f"{_PARAGRAPH * 4}<p>More about {link(self.parent)}</p>"


def council() -> Page:
    """The home page."""
    route = [Page("home", "Welcome to Eastmere")]
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines()[1:]:
        del route[1 + (len(line) - len(line.lstrip())) // 2 :]
        slug, title, demand, *_ = *line.strip().split(" | "), 1
        page = Page(slug, title, float(demand), route[-1])
        route[-1].children.append(page)
        route.append(page)
    return route[0]
