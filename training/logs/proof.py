"""Which URLs are known to be pages. Any other that was viewed may still be a file."""

import polars as pl

from minpath.models.urls.pages import ELSEWHERE
from minpath.training.logs.table import GAP, IS_SHOWN, MAY_BE_PAGE, among, per_value

CLICK_S = 3  # a person takes this long between two pages, and a page's own requests do not

_CLICKERS = 5
_PAGE_BY_NAME = r"(?i)^/$|^[^?]*\.[sx]?html?(?:\?|$)"


def is_icon(pages: pl.Series) -> pl.Series:
    return per_value(pages, lambda values: values.str.contains("favicon|apple-touch-icon"))


def referers(rows: pl.DataFrame) -> pl.Series:
    """The site's URLs, each time that they led to another. Even an image's tab asks for an icon."""
    source = pl.col("source")
    leads = rows.select("source", "page").filter(source != ELSEWHERE, source != pl.col("page"))
    return leads["source"].filter(~is_icon(leads["page"]))


def proven_pages(rows: pl.DataFrame) -> pl.Series:
    """By a logged type, the crawl, the journal or analytics; by name; or as Referers."""
    shown = rows.select("page", "kind").filter(rows.select(IS_SHOWN & MAY_BE_PAGE).to_series())
    by_name = per_value(shown["page"], lambda pages: pages.str.contains(_PAGE_BY_NAME))
    typed = shown.filter(by_name | pl.col("kind").is_not_null())["page"]
    led = referers(rows)
    return pl.concat([typed.unique(), (led if len(led) else _followed(rows)).unique()]).unique()


def _followed(rows: pl.DataFrame) -> pl.Series:
    """In a log with no Referers, what they would have named: an asset came next, or a click."""
    rows = rows.select("visitor", "time", "page", "kind", "method", "status")
    rows = rows.sort("visitor", maintain_order=True).with_columns(gap=GAP)
    gap = pl.col("gap")
    led = (gap.shift(-1) >= CLICK_S) | ((pl.col("kind") == "asset") & gap.is_not_null()).shift(-1)
    return rows.filter(IS_SHOWN, MAY_BE_PAGE, (gap >= CLICK_S).fill_null(True), led)["page"]


def unproven(rows: pl.DataFrame, known: pl.Series) -> frozenset[str]:
    """People's URLs with no evidence. One that always failed has had no chance to give any.

    A page where trails end is nobody's Referer, but people come to it by a click: from the known
    page that they have just been reading. Rows are sorted by visitor, then time.
    """
    page, source = pl.col("page"), pl.col("source")
    clicked = among(source, known) & (source == page.shift()) & (GAP >= CLICK_S)
    loads = rows.select("visitor", "page", shown=IS_SHOWN, clicked=clicked.fill_null(False))
    urls = (
        loads.filter("shown", ~among(page, known))
        .group_by("page")
        .agg(people=pl.col("visitor").filter("clicked").n_unique(), share=pl.col("clicked").mean())
    )
    return frozenset(urls.filter((pl.col("people") < _CLICKERS) | (pl.col("share") <= 0.5))["page"])
