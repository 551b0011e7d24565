"""Settings that are valid, but cannot be what was meant."""

from collections.abc import Iterator, Sequence

from minpath.models.urls.pages import Site, matcher
from minpath.proxy.settings import Mode
from minpath.proxy.shortcuts.rules import Rules


def mistakes_in_settings(rules: Rules, uncrawled: Sequence[str] = ()) -> Iterator[str]:
    """`uncrawled` are pages that only visitors have found."""
    settings, chosen = rules.settings, rules.chosen
    if settings.holdout == 1 and settings.mode is Mode.ON:
        yield (
            "holdout = 1 holds out every tracked visitor, and leaves nobody to compare them with. "
            "It is a share: 0.01 is one in a hundred, and 0.1 is usual."
        )
    folder = rules.site.path
    if outside := [on for on in settings.pins if not _may_match_in(rules.site, on)]:
        named = first_few(outside)
        yield f"These pins match no page, as the site's paths start with {folder}: {named}"
    patterns = {
        "never_offer": settings.never_offer,
        "no_block": settings.no_block,
        "pins": [on for on in settings.pins if on not in outside],
        "goals": settings.goals,
    }
    if rules.model is None or not (settings.labels or any(patterns.values())):
        return
    known = {*rules.catalog.entries, *rules.catalog.aliases, *chosen.pinned, *uncrawled}
    if unknown := [page for page in chosen.set_labels if page not in known]:
        named = first_few(unknown)
        yield f"These labels name no page that the crawl found, so check their paths: {named}"
    for setting, listed in patterns.items():
        if unknown := [pattern for pattern in listed if not _matches_any(rules, pattern, known)]:
            yield (
                f"These entries of {setting} match no known page, so correct or remove them in "
                f"the config file: {', '.join(unknown)}"
            )


def _matches_any(rules: Rules, pattern: str, pages: set[str]) -> bool:
    named = rules.canonical(rules.site.page(pattern.removesuffix("$")))
    return named in pages or any(map(matcher((pattern,)), pages))


def _may_match_in(site: Site, pattern: str) -> bool:
    start = site.page(pattern.partition("*")[0].removesuffix("$") or "/")
    is_whole = pattern.endswith("$") and "*" not in pattern
    return site.holds(start) or (site.path.startswith(start) and not is_whole)


def first_few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (" and more" if names[most:] else "")
