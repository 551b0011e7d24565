"""Why a page has the shortcuts that it has, in words. `suggest` and `/why` both say these."""

import math
import re
from collections.abc import Collection, Sequence

from minpath.models.offers.policy import Policy, why_no_block, why_not_offered
from minpath.models.offers.selection import select
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.models.urls.hidden import is_hidden
from minpath.models.urls.pages import Site, is_loopback, matcher, split_url

_FIXES = {
    objections.ALREADY_LINKED: "see offer_linked",
    objections.UNDISCOVERED: "if it is public, see start_urls",
    objections.NOFOLLOW: "if it is public, see start_urls",
    objections.UNPROVEN: "if it is a page, see start_urls",
    objections.UNTRIED: "if it is a page, see start_urls",
    objections.NOINDEX: "remove that mark to have it offered",
    objections.NAMELESS: "give it a title, or pin it and see labels",
    objections.WITHDRAWN: "it returns when they do",
    objections.OVER_BUDGET: "raise crawl_pages",
    objections.NO_NEIGHBOUR: "the next training reads it if a public link leads there",
    objections.EXCLUDED: "see exclude and ignore",
    objections.NO_ROOM: "see pins and shortcuts",
}
_UNNAMED = "(a URL that only the logs know)"
_MOST_NAMED = 3
# Not the start of v1.2/docs or index.php/Main_Page.
_DOMAIN = re.compile(r"[\w.-]+\.(?!(?:php|aspx?|cgi|html?)$)[^\W\d]\w+(?::\d+)?")


def parse_typed(text: str, site: Site) -> tuple[str, str]:
    """The host and target of a URL, a path, or either as people shorten them."""
    text = text.strip().strip('<>"')  # as mail and config files wrap a URL
    whole = split_url(text) or split_url(f"http://{text.removeprefix('//')}")
    first, slash, _ = text.removeprefix("//").partition("/")
    names_a_host = bool(split_url(text) or (slash and _DOMAIN.fullmatch(first)))
    if whole and whole[0] and (names_a_host or site.owns(whole[0]) or is_loopback(whole[0])):
        return whole
    return "localhost", "/" + text.removeprefix("/")


def pattern_for(page: str, **patterns: Sequence[str]) -> str:
    """Which pattern of which setting a page matches; empty if none."""
    for name, listed in patterns.items():
        for pattern in listed:
            if matcher((pattern,))(page):
                return f"the page matches the {name} pattern {pattern}"
    return ""


def passed_over(
    model: SiteModel | None,
    trail: Sequence[str],
    count: int,
    policy: Policy,
    shown: Collection[str] = (),
    asked: Sequence[str] = (),
) -> list[tuple[str, str]]:
    """Pages that are not offered, each with the cause and what to do.

    They are those `asked` for, or else pins and the pages that visitors go on to.
    """
    goals = asked or (model.withheld.get(model.name_of(trail[-1]), ()) if model else ())
    _, left_out = select(model, trail, count, policy, shown=shown, asked=goals)
    withdrawn = [page for page in left_out if policy.why_withdrawn(page)]
    causes = []
    for page in asked or (*withdrawn, *goals, *left_out):
        # The crawl never finds what the settings exclude, so theirs is the first cause.
        objection = left_out.get(page) and (why_not_offered(model, page, policy) or left_out[page])
        if objection and (asked or objection != objections.ON_TRAIL):
            causes.append((_UNNAMED if is_hidden(page) else page, _with_fix(objection)))
    return list(dict.fromkeys(causes))


def _with_fix(objection: str) -> str:
    return f"{objection}: {_FIXES[objection]}" if objection in _FIXES else objection


def why_none(
    model: SiteModel | None,
    trail: Sequence[str],
    count: int,
    policy: Policy,
    shown: Collection[str] = (),
) -> str:
    """The objection to a block on the page, or else those to where its visitors go."""
    here = trail[-1]
    if not count:
        return "shortcuts is set to 0"
    if objection := why_no_block(model, here, policy):
        if model and objection == objections.NO_NEIGHBOUR and (near := _read_under(model, here)):
            return (
                f"the crawl met no link to this very address, though it read {near}: ask about the "
                "address that the site's links use, or add this one to start_urls"
            )
        return pattern_for(here, no_block=policy.choices.no_block) or _with_fix(objection)
    chance = select(model, trail, count, policy._replace(min_chance=0), shown=shown).chance
    causes = passed_over(model, trail, count, policy, shown)
    # What is too unlikely matters less than a goal that visitors do go on to, but is barred.
    barred = [one for one in causes if not objections.is_too_weak(one[1])]
    named = "; ".join(f"{page} ({cause})" for page, cause in (barred or causes)[:_MOST_NAMED])
    others = f"the pages that visitors go on to are not offered: {named}"
    if chance is not None and chance < policy.min_chance:
        return _too_unlikely(chance, policy.min_chance) + (f". Also, {others}" if barred else "")
    if not named:
        return "too few visitors go on from here to a page that is two taps away or more"
    return others


def _read_under(model: SiteModel, page: str) -> str:
    """A page that the crawl read in the folder that `page` names, its index if there is one."""
    folder, catalog = page.partition("?")[0].rstrip("/") + "/", model.catalog
    under = (one for one in catalog.entries if one.startswith(folder) and catalog.was_read(one))
    return min(under, key=lambda one: (not one.startswith(f"{folder}index."), len(one)), default="")


def _too_unlikely(chance: float, min_chance: float) -> str:
    enough = math.floor(chance * 1000) / 1000
    return (
        f"the chance that a shortcut here is used is {enough:.1%}, and min_chance is "
        f"{min_chance:g}: to show them, set min_chance = {enough:g}"
    )
