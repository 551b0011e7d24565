"""What may be offered, and where a block may go. Training and serving ask the same gate."""

from dataclasses import dataclass
from functools import cached_property

from minpath.models.catalog import Catalog
from minpath.models.objections import ALREADY_LINKED, OTHER_LANGUAGE, UNDISCOVERED, on_this_page
from minpath.models.standing import Standings


@dataclass(frozen=True)
class Gate:
    catalog: Catalog
    offer_linked: bool = False

    def why_barred(self, page: str) -> str:
        """Empty if the page may be offered at all."""
        entry = self.catalog.entries.get(page)
        return UNDISCOVERED if entry is None else entry.barred

    def why_no_block(self, page: str) -> str:
        """Empty if the page may carry a block."""
        return self._standings.of(page).no_block

    def language_of(self, page: str) -> str:
        """A page that the crawl did not read has its neighbours' language. Empty if unknown."""
        return self._standings.of(page).language

    def why_withheld(self, page: str, shortcut: str) -> str:
        """Empty if `shortcut` may be offered on `page`."""
        no_block, language = self._standings.of(page)
        if reason := self.why_barred(shortcut):
            return reason
        if no_block:
            return on_this_page(no_block)
        there = self.catalog.entries[shortcut]
        if language and there.language and language != there.language:
            return OTHER_LANGUAGE
        if self.offer_linked:
            return ""
        linked = self.catalog.links_to(page, shortcut)
        # A page that the crawl has not read still has the site's menu.
        return ALREADY_LINKED if (there.in_menu if linked is None else linked) else ""

    def allows(self, page: str, shortcut: str) -> bool:
        return not self.why_withheld(page, shortcut)

    @cached_property
    def _standings(self) -> Standings:
        return Standings(self.catalog)
