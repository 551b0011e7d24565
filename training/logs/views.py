"""Which requests are for top-level documents.

The best evidence decides: the logged headers, then the crawl, the extension, and behaviour last.
"""

from functools import partial

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.rule import NO_PAGE
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, MAX_PAGE_LENGTH, Site, matcher
from minpath.training.http.documents import kind_of_url
from minpath.training.logs import naming, routers
from minpath.training.logs.columns import among, each, matches, per_value
from minpath.training.logs.table import FROM_SERVER, KIND, MAY_BE_PAGE, leave_out

_REASONS = {
    "asset": "assets",
    "data": "feeds and data files",
    **dict.fromkeys(
        ("fragment", "routed", "fetched html", "fetched"), "frames and requests by scripts"
    ),
    **dict.fromkeys(("prefetch", "routed ahead"), "prefetches"),
}
_PLUMBING = r"^[^?]*/(?:_minpath/|_next/|__manifest(?:\?|$))"  # our script's, and frameworks'


def with_kinds(requests: pl.DataFrame) -> pl.DataFrame:
    """A first guess, for what is decided before pages have names."""
    return requests.with_columns(
        pl.col("kind").fill_null(each(requests["target"], kind_of_url, KIND))
    )


def name_pages(
    requests: pl.DataFrame, site: Site, catalog: Catalog | None, script_path: str
) -> pl.DataFrame:
    """Each request's `page`, `source` and `kind`. A router's request names the page it is for."""
    # The proxy puts its folder within the site's own, if it is not there already.
    ours = f"^(?:{pl.escape_regex(site.path[:-1])})?/{pl.escape_regex(script_path.strip('/'))}/"
    logged = requests.select(pl.when(FROM_SERVER).then("target")).to_series()
    meant = routers.pages_meant(logged)
    rows = naming.named(requests.with_columns(target=pl.coalesce(meant, "target")), site, catalog)
    kind = pl.col("kind")
    guess = each(rows["page"], partial(_by_crawl, catalog) if catalog else kind_of_url, KIND)
    return rows.with_columns(
        kind=pl.when(meant.is_not_null() & (kind == "prefetch"))
        .then(pl.lit("routed ahead", KIND))
        .when(meant.is_not_null())
        .then(pl.lit("routed", KIND))
        .when(matches(logged, f"{_PLUMBING}|{ours}"))
        .then(guess.fill_null("data"))
        .otherwise(kind.fill_null(guess))
    )


def _by_crawl(catalog: Catalog, page: str) -> str | None:
    """Only a page that the crawl has read is known to be HTML."""
    if catalog.was_read(page):
        return "document"
    is_file = page in catalog.entries and not catalog.entries[page].html
    return kind_of_url(page) or ("download" if is_file else None)


def documents(
    rows: pl.DataFrame, site: Site, ignore: tuple[str, ...], tally: Tally
) -> pl.DataFrame:
    """Keep what the trail rule reads: pages, posts, redirects, errors and downloads."""
    for kind, reason in _REASONS.items():
        rows = leave_out(rows, pl.col("kind") == kind, reason, tally)
    if site.path != "/":
        rows = leave_out(rows, ~each(rows["page"], site.holds), "outside the site's path", tally)
    rows = leave_out(rows, _matching(rows["page"], ignore), "ignored by setting", tally)
    too_long = per_value(rows["page"], lambda pages: pages.str.len_bytes() > MAX_PAGE_LENGTH)
    rows = leave_out(rows, too_long, f"URLs of over {MAX_PAGE_LENGTH} characters", tally)
    # The rule would put a Referer's page back, as a step that was missed.
    seen = rows.filter(MAY_BE_PAGE)["page"].unique()
    unseen = pl.when(~among(pl.col("source"), seen)).then("source")
    a_file = each(rows.select(unseen).to_series(), kind_of_url, KIND).is_not_null()
    unwanted = _matching(rows["source"], ignore) & (pl.col("source") != ELSEWHERE)
    download = (pl.col("kind") == "download") & ~pl.col("status").is_between(400, 498)
    return rows.with_columns(
        source=pl.when(~(a_file | unwanted)).then("source"),
        status=pl.when(download).then(NO_PAGE).otherwise("status"),
    )


def _matching(pages: pl.Series, patterns: tuple[str, ...]) -> pl.Expr:
    return pl.lit(each(pages, matcher(patterns)) if patterns else False)
