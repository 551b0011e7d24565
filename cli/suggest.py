"""`minpath suggest`: what a model would offer, and why it would not offer the rest."""

import json as json_text
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from minpath.cli.options import only_settings, with_settings
from minpath.models.errors import MinPathError
from minpath.models.offers.explanations import parse_typed, passed_over, pattern_for, why_none
from minpath.models.offers.model_file import load_model
from minpath.models.offers.policy import Policy
from minpath.models.offers.selection import select, shown_before
from minpath.models.offers.site_model import SiteModel
from minpath.proxy.settings import Settings
from minpath.proxy.upkeep.counts import JournalCounts, Key
from minpath.proxy.upkeep.index import Index
from minpath.proxy.upkeep.listing import ListedShortcut, Listing, Query, listing
from minpath.reports.wording import counted, legible, percent, readable
from minpath.training.retraining.folder import DataFolder, editors_choices

File = Annotated[Path, typer.Argument(metavar="FILE", help="A model file.", readable=False)]
Pages = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PAGE...]",
        help="A trail: paths or URLs, oldest first. With none, every page that has a block.",
    ),
]
Why = Annotated[
    list[str] | None, typer.Option(metavar="PAGE", help="Say why this page is or is not offered.")
]
Since = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="In the list, mark what this older model did not offer."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the list as JSON.")]

_SETTINGS = (
    *("site", "exclude", "ignore", "shortcuts", "min_chance", "min_savings", "data_dir"),
    *("pins", "labels", "never_offer", "no_block"),
)
_PIN_NOTE = "The proxy shows a pin once the site has given its page to a stranger."


@with_settings(only_settings(*_SETTINGS))
def suggest(
    file: File,
    settings: Settings,
    pages: Pages = None,
    why: Why = None,
    since: Since = None,
    json: Json = False,
) -> None:
    if pages and (since or json):
        raise MinPathError("--since and --json are for the whole list: give no page with them.")
    if why and not pages:
        raise MinPathError(
            "--why needs the page that the shortcut would be on: give it after FILE."
        )
    model, policy = load_model(file), settings.policy.with_editors(editors_choices(settings))
    if pages:
        _after_trail(model, pages, why or [], policy, settings)
        return
    found = _whole_list(model, load_model(since) if since else None, policy, settings)
    if json:
        print(json_text.dumps(asdict(found), indent=2))
    else:
        _print_list(found)


def _after_trail(
    model: SiteModel, pages: list[str], why: list[str], policy: Policy, settings: Settings
) -> None:
    trail, asked = ([_page(model, text, settings) for text in texts] for texts in (pages, why))
    here, count = trail[-1], settings.shortcuts
    shown = shown_before(model, trail, count, policy)
    found = select(model, trail, count, policy, shown=shown)
    if found.offers:
        print(f"Shortcuts on {here}, with the taps that each is expected to save:")
    else:
        excluded = pattern_for(here, exclude=settings.exclude, ignore=settings.ignore)
        cause = excluded or why_none(model, trail, count, policy, shown)
        print(f"No shortcuts on {here}: {cause}.")
    for offer in found.offers:
        savings = "pin" if offer.pinned else f"{offer.savings:.2f}"
        print(f"  {savings:>5}  {offer.href}  {offer.label}")
    if any(offer.pinned for offer in found.offers):
        print(_PIN_NOTE)
    elif found.chance is not None:
        each = " + ".join(f"{offer.chance:.0%}" for offer in found.offers)
        parts = f" ({each})" if len(found.offers) > 1 else ""
        print(f"The chance that the block is used is {found.chance:.0%}{parts}.")

    if others := passed_over(model, trail, count, policy, shown, asked):
        print("Not offered:" if asked else "These are not offered:")
    for page, cause in others:
        print(f"  {page}: {cause}")
    if reason := model.gate.why_barred(here):
        print(f"{here} itself is never offered: {reason}.")


def _page(model: SiteModel, text: str, settings: Settings) -> str:
    site = settings.as_site(model.site)
    return model.catalog.canonical(site.page(parse_typed(text, site)[1]))


def _whole_list(
    model: SiteModel, earlier: SiteModel | None, policy: Policy, settings: Settings
) -> Listing:
    """With the journal's counts, if the settings lead to one."""
    count, totals, since = settings.shortcuts, Counter[Key](), None
    if settings.data_dir or settings.origin:
        counts = JournalCounts(DataFolder(settings.data_folder).journal)
        while counts.count_new_lines(settings.idle_minutes * 60, model.catalog):
            pass
        totals, since = counts.totals(), next((day.day for day in counts.by_day()), None)
    offered = Index(earlier, count, policy).grow().targets() if earlier else None
    lines = Index(model, count, policy, offered).grow().lines(totals)
    return listing(lines, since, model, count, policy, Query())


def _print_list(found: Listing) -> None:
    counts = found.counted_since is not None
    print(f"{counted(found.total, 'page')} with a block, busiest first.")
    for row in found.pages:
        views = counted(row.views if counts else row.views_in_logs, "view")
        known = counts or row.views_in_logs
        print(f"\n{readable(row.page)}  {legible(row.title)}" + (f"  ({views})" if known else ""))
        for one in row.shortcuts:
            chance = "" if one.chance is None else percent(one.chance)
            notes = "; ".join(filter(None, _notes(one, counts)))
            print(f"  {chance:>5}  {readable(one.href)}  {legible(one.label)}  ({notes})")
    if any(one.pinned for row in found.pages for one in row.shortcuts):
        print(f"\n{_PIN_NOTE}")


def _notes(one: ListedShortcut, counts: bool) -> list[str]:
    return [
        "pinned" * one.pinned,
        "new" * one.new,
        "" if one.savings is None else f"saves {one.savings:.2f} taps",
        one.after and f"after {readable(one.after)}",
        f"shown {one.shown:,}, taken {one.taken:,}" * counts,
    ]
