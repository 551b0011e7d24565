"""`minpath suggest`: what a model would offer, and why it would not offer the rest."""

from pathlib import Path
from typing import Annotated

import typer

from minpath.cli.options import with_settings
from minpath.cli.picked import picked
from minpath.models.crawl import reasons
from minpath.models.model_file import load_model
from minpath.models.pages import matcher, split_url
from minpath.models.site_model import VEIL, SiteModel, veiled
from minpath.proxy.settings import Settings

File = Annotated[Path, typer.Argument(metavar="FILE", help="A model file.", readable=False)]
Pages = Annotated[
    list[str], typer.Argument(metavar="PAGE...", help="A trail: paths or URLs, oldest first.")
]
Why = Annotated[
    list[str] | None, typer.Option(metavar="PAGE", help="Say why this page is or is not offered.")
]


@with_settings(picked("site", "exclude", "shortcuts", "min_savings"))
def suggest(file: File, pages: Pages, settings: Settings, why: Why = None) -> None:
    """Print the shortcuts that follow a trail, and why other likely pages are not offered."""
    model = load_model(file)
    trail = [_page(model, text) for text in pages]
    excluded = matcher(settings.exclude)
    offers = model.offers(
        trail, settings.shortcuts, min_savings=settings.min_savings, barred=excluded
    )
    here = trail[-1]
    if offers:
        print(f"Shortcuts on {here}, with the links that each is expected to save:")
    else:
        print(f"No shortcuts on {here}: {_why_none(model, here, settings)}.")
    for offer in offers:
        print(f"  {offer.savings:5.2f}  {offer.href}  {offer.label}")

    asked = [_page(model, text) for text in why or ()]
    likely = model.withheld.get(veiled(here, model.catalog), ())
    offered = {offer.page for offer in offers}
    others = [page for page in dict.fromkeys(asked or likely) if page not in offered]
    if others:
        print("Not offered:" if asked else "Visitors also go on to these, which are not offered:")
    lines = (f"  {_shown(page)}: {_why_not(model, trail, page, settings)}" for page in others)
    for line in dict.fromkeys(lines):
        print(line)
    if reason := model.gate.why_barred(here):
        print(f"{here} itself is never offered: {reason}.")


def _page(model: SiteModel, text: str) -> str:
    parts = split_url(text)
    target = parts[1] if parts else text if text.startswith("/") else f"/{text}"
    return model.catalog.canonical(model.site.page(target))


def _shown(page: str) -> str:
    return "(a URL that only the logs know)" if page.startswith(VEIL) else page


def _why_none(model: SiteModel, here: str, settings: Settings) -> str:
    if not settings.shortcuts:
        return "shortcuts is set to 0"
    if here not in model.catalog.entries:
        return "the crawl did not find this page, and no trail leads on from it to a public one"
    return f"no page that may be offered here would save {settings.min_savings:g} links a view"


def _why_not(model: SiteModel, trail: list[str], page: str, settings: Settings) -> str:
    if reason := model.gate.why_withheld(trail[-1], page):
        return reason
    if page in trail:
        return reasons.ON_TRAIL
    if matcher(settings.exclude)(page):
        return reasons.EXCLUDED
    for offer in model.offers(trail, 1, barred=lambda other: other != page):
        return f"it would save only {offer.savings:.2f} links a view"
    return "too few visitors go on to it from here"
