"""Sites that change pages in the browser: their routers' requests, turned into page views.

A router fetches a page when it is tapped, or ahead of time in case it is. A fetch that stands alone
is taken for a tap. A page that was fetched ahead shows only when a later Referer names it.
"""

from functools import reduce

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE
from minpath.training.logs.behaviour import proven_pages
from minpath.training.logs.columns import among, matches, per_value
from minpath.training.logs.table import GAP, IS_GET, KIND

# What routers ask for, and the page that is meant.
_SPELLINGS = (
    # Next.js, exported
    (r"^([^?]*?)(?:/__next\.[^/?]*|/index)?\.txt(\?(?:.*&)?_rsc=)", "${1}${2}"),
    (r"([?&])(?:_rsc|_data)=[^&]*&?", "${1}"),  # Next.js's app router; Remix
    (r"^(.*?)/_next/data/[^/]+(?:/index|(/[^?]*))\.json(?:\?.*)?$", "${1}${2}"),  # its pages router
    (r"^([^?]*?/)(?:(?:_root|_)\.data|([^/?]+)\.data)(\?|$)", "${1}${2}${3}"),  # React Router
    (r"^([^?]*)/__data\.json", "${1}"),  # SvelteKit
    (r"^([^?]*)/_payload\.json.*", "${1}"),  # Nuxt
    (r"([?&])(?:_routes|x-sveltekit-[a-z-]+)=[^&]*&?", "${1}"),
)
_MARKS = r"_rsc|_data|_next/data|\.data|_payload|_routes|x-sveltekit"  # each of those has one
_MOMENT = 2  # seconds; a page's links are fetched ahead as soon as it is shown
_NOTE = (
    "The site changes pages in the browser, so {}. An analytics export, or the proxy's journal, "
    "has every view."
)
_ROUTED = ["routed", "routed ahead"]
_FETCHES = [*_ROUTED, "fetched html", "fetched"]


def pages_meant(targets: pl.Series) -> pl.Series:
    """Null for a target that is not a router's."""

    def page_for(urls: pl.Series) -> pl.Series:
        meant = reduce(lambda urls, spelling: urls.str.replace_all(*spelling), _SPELLINGS, urls)
        return meant.str.replace(r"^(\?|$)", "/${1}").set(meant == urls, None)

    return per_value(
        pl.select(pl.when(matches(targets, _MARKS)).then(targets)).to_series(), page_for
    )


def followed(rows: pl.DataFrame, idle_s: float, tally: Tally) -> pl.DataFrame:
    """The rows, in which the fetches that were views have become documents."""
    kind = pl.col("kind")
    fetches = rows.select("page", "kind").filter(kind.is_in(_FETCHES))
    if fetches.is_empty():
        return rows
    is_known = among(pl.col("page"), proven_pages(rows))
    # Scripts also fetch parts of pages. Only a router asks for URLs that are pages themselves.
    is_router = is_known.any() | (pl.col("page").n_unique() > 1)
    routed = fetches.filter(kind.is_in(_ROUTED)).select(is_router).item()
    html = fetches.filter(kind == "fetched html").select(3 * is_known.sum() > pl.len()).item()
    for_page = IS_GET & (
        (kind.is_in(_ROUTED) & routed)
        | ((kind == "fetched html") & html)
        | (kind.is_in(_FETCHES) & is_known)
    ).fill_null(False)
    before = (rows["kind"] == "document").sum()
    if rows.select(for_page.any()).item():
        rows = _with_views(rows.sort("visitor", maintain_order=True), for_page, idle_s)
    if (rows["kind"] == "document").sum() > before:
        tally.notes.append(_NOTE.format("views were worked out from its router's requests"))
    elif 3 * len(fetches.filter(kind != "fetched")) >= before + rows["kind"].null_count():
        tally.notes.append(_NOTE.format("its trails may end early, as this log shows no taps"))
    return rows


def _with_views(rows: pl.DataFrame, for_page: pl.Expr, idle_s: float) -> pl.DataFrame:
    page, source, kind = pl.col("page"), pl.col("source"), pl.col("kind")
    loaded = kind.is_in(["document", "html"]).fill_null(True) & IS_GET
    rows = rows.with_row_index("row").with_columns(fetch=for_page, loaded=loaded)
    taps = _taps(rows.filter(pl.col("fetch") | pl.col("loaded")))
    fetched = rows.filter(pl.col("fetch") | (kind == "prefetch"))["page"].unique()
    viewed = pl.col("loaded") | among(pl.col("row"), taps)
    stands_on = pl.when(viewed).then(page).when(among(source, fetched)).then(source)
    rows = rows.with_columns(
        viewed=viewed, place=stands_on, stay=(GAP.fill_null(float("inf")) > idle_s).cum_sum()
    )
    place = pl.col("place")
    shown = ~pl.col("viewed") & place.is_not_null() & pl.struct("stay", "place").is_first_distinct()
    shown &= IS_GET & (source != ELSEWHERE)
    return rows.with_columns(
        page=pl.when(shown).then(source).otherwise(page),
        source=pl.when(~shown).then(source),  # the way there is unknown, as with no Referer
        status=pl.when(shown).then(200).otherwise("status"),
        kind=pl.when(shown | (pl.col("viewed") & pl.col("fetch")))
        .then(pl.lit("document", KIND))
        .otherwise(kind),
    ).drop("row", "fetch", "loaded", "viewed", "place", "stay")


def _taps(rows: pl.DataFrame) -> pl.Series:
    """Among loads and fetches, the rows of the fetches that a visitor asked for."""
    source, fetch = pl.col("source"), pl.col("fetch")
    stays_on = (GAP.shift(-1).is_not_null() & (source.shift(-1) == source)).fill_null(False)
    status = pl.col("status")
    after_redirect = (status.is_between(300, 399) & (status != 304)).shift()
    in_a_burst = ((GAP < _MOMENT) & ~after_redirect).fill_null(False)
    in_a_burst |= stays_on & (GAP.shift(-1) < _MOMENT) & (status < 300)
    rows = rows.with_columns(burst=in_a_burst | (pl.col("kind") == "routed ahead").fill_null(False))
    alone = ~fetch | ~pl.col("burst")
    if rows.filter(fetch).select(pl.col("burst").mean() > 0.2).item():
        # This router fetches ahead, also for one link: one scrolled into view, or a new page's.
        # So a Referer's first mention is a tap only if it follows the tap on that page.
        first_mention = fetch & pl.struct("visitor", "source").is_first_distinct()
        follows = (pl.col("page").shift() == source) & GAP.is_not_null()
        alone &= ~(fetch & stays_on)
        alone = (
            pl.when(~(first_mention & follows & alone).fill_null(False))
            .then(alone & ~first_mention)
            .forward_fill()
        )
    return rows.filter(fetch, alone, pl.col("page").ne_missing(source))["row"]
