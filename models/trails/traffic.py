"""What logs say once they have been read: all that training, evaluation and the report need."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from minpath.models.trails.steps import Trail, Visit
from minpath.models.urls.pages import Site


@dataclass
class Tally:
    """What was read, and what was left out."""

    files: dict[str, str] = field(default_factory=dict)  # name to format
    lines: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # lines, by a reason in plain words
    examples: dict[str, str] = field(default_factory=dict)  # a line for some of the reasons
    notes: list[str] = field(default_factory=list)  # sentences, such as on files that were skipped
    sampled: float = 1.0  # the share of the visitors who were kept; a note says so if it is less


@dataclass
class Traffic:
    site: Site
    visits: list[Visit]  # people's, oldest first
    guarded: frozenset[str] = frozenset()  # often refused, or seen only with HTTP credentials
    tally: Tally = field(default_factory=Tally)
    moved: frozenset[str] = frozenset()  # people were sent on from these for good: 301 or 308
    phone_share: float | None = None  # of the visits whose device is known, if there are any
    unproven: frozenset[str] = frozenset()  # viewed, but nothing shows that they are pages
    claimed: frozenset[str] = frozenset()  # named only by Referers, or by the script's reports
    known: frozenset[str] = frozenset()  # the proxy knew that these are not one person's

    def is_page(self, page: str) -> bool:
        """Whether there is evidence that a viewed URL is a page. Advice is for these alone."""
        return page not in self.unproven

    def views_by_page(self) -> Counter[str]:
        return Counter(step.page for visit in self.visits for step in visit.steps)

    @cached_property
    def trails(self) -> list[Trail]:
        return [trail for visit in self.visits for trail in visit.trails()]
