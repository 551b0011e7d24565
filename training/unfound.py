"""A busy part of the site that the crawl never found. Nothing in it can be offered."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from minpath.models import objections
from minpath.models.actions import is_action, is_personal
from minpath.models.catalog import Catalog
from minpath.models.folders import stems_of
from minpath.models.pages import matcher
from minpath.models.policy import Policy

_SHARE = 0.05
_SHARE_OF_ONE_PAGE = 0.15  # a new article is often popular, and the next crawl will find it
_FEWEST_VIEWS = 5


def unfound_part(views: Mapping[str, int], catalog: Catalog, policy: Policy) -> str:
    """A sentence that names the busiest such folder; empty if none matters."""
    if not catalog.is_crawled:
        return ""
    found = {stem for page in catalog.entries for stem in stems_of(page)}
    left_out = matcher((*policy.excluded, *policy.choices.no_block))
    folders: Counter[str] = Counter()
    pages: dict[str, list[str]] = defaultdict(list)
    for page in sorted(views.keys() - catalog.entries.keys(), key=lambda page: (len(page), page)):
        if left_out(page) or is_personal(page) or is_action(page):
            continue
        *below, _ = stems = stems_of(page)
        unknown = [stem for stem in below if stem not in found]
        if unknown and not any(_is_private(stem, catalog) for stem in stems):
            folders[unknown[-1]] += views[page]
            pages[unknown[-1]].append(page)
    total = sum(views.values())
    for folder, count in folders.most_common():
        entrance, *others = pages[folder]
        if count >= max(_FEWEST_VIEWS, total * (_SHARE if others else _SHARE_OF_ONE_PAGE)):
            part = f"pages under {folder}/" if others else entrance
            return (
                f"{count / total:.0%} of the views are of {part}, which the crawl "
                f"never found, so no shortcut leads there. If it is public, add "
                f"{entrance} to start_urls; if not, add it to no_block."
            )
    return ""


def _is_private(stem: str, catalog: Catalog) -> bool:
    entries = (catalog.entries.get(page) for page in (stem, f"{stem}/"))
    return any(entry and entry.barred in objections.PRIVATE for entry in entries)
