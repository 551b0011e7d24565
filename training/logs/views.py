"""Which requests are for top-level documents.

The best evidence decides: the logged headers, then the crawl, the extension, and behaviour last.
"""

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.rule import NO_PAGE
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, MAX_PAGE_LENGTH, Site, matcher
from minpath.training.http.documents import EXTENSION, KIND_OF_EXTENSION
from minpath.training.logs import naming, routers
from minpath.training.logs.table import (
    FROM_ANALYTICS,
    FROM_SERVER,
    KIND,
    MAY_BE_PAGE,
    TEXT,
    among,
    each,
    leave_out,
    per_value,
)

_KINDS = {end: kind.value for end, kind in KIND_OF_EXTENSION.items()}
_REASONS = {
    "asset": "assets",
    "data": "feeds and data files",
    **dict.fromkeys(
        ("fragment", "routed", "fetched html", "fetched"), "frames and requests by scripts"
    ),
    **dict.fromkeys(("prefetch", "routed ahead"), "prefetches"),
}
_PLUMBING = r"^[^?]*/(?:_minpath/|_next/|__manifest(?:\?|$))"  # our script's, and frameworks'


def kind_by_extension(targets: pl.Series) -> pl.Series:
    """Null for a target that may be a page."""

    def kinds(values: pl.Series) -> pl.Series:
        ends = values.str.extract(EXTENSION).str.to_lowercase()
        return ends.replace_strict(_KINDS, default=None, return_dtype=KIND)

    return per_value(targets, kinds)


def with_kinds(requests: pl.DataFrame) -> pl.DataFrame:
    """A first guess, for what is decided before pages have names."""
    return requests.with_columns(pl.col("kind").fill_null(kind_by_extension(requests["target"])))


def name_pages(
    requests: pl.DataFrame, site: Site, catalog: Catalog | None, script_path: str
) -> pl.DataFrame:
    """Put `page` for `target` and `source` for `referer`, as the trail rule wants them."""
    # The proxy puts its folder within the site's own, if it is not there already.
    ours = f"^(?:{pl.escape_regex(site.path[:-1])})?/{pl.escape_regex(script_path.strip('/'))}/"
    logged = requests.select(pl.when(FROM_SERVER).then("target")).to_series()
    reported = requests.select(pl.when(FROM_ANALYTICS).then("target")).to_series()
    meant = per_value(logged, lambda targets: routers.pages_meant(targets).cast(TEXT))
    plumbing = per_value(logged, lambda targets: targets.str.contains(f"{_PLUMBING}|{ours}"))
    pages = naming.pages(meant.fill_null(requests["target"]), site, catalog)
    kind, guess = pl.col("kind"), kind_by_extension(pages)
    rows = requests.with_columns(
        page=pages,
        fragment=per_value(reported, lambda targets: targets.str.extract("#(.*)").cast(TEXT)),
        source=naming.sources(requests["referer"], site, catalog),
        kind=pl.when(meant.is_not_null() & (kind == "prefetch"))
        .then(pl.lit("routed ahead", KIND))
        .when(meant.is_not_null())
        .then(pl.lit("routed", KIND))
        .when(plumbing)
        .then(guess.fill_null("data"))
        .otherwise(kind.fill_null(_by_crawl(pages, guess, catalog) if catalog else guess)),
    ).drop("target", "referer")
    return rows if catalog else naming.with_one_spelling(rows)


def _by_crawl(pages: pl.Series, guess: pl.Series, catalog: Catalog) -> pl.Series:
    # Only a page that the crawl has read is known to be HTML.
    read = each(pages, catalog.was_read, pl.Boolean())
    files = {page for page, entry in catalog.entries.items() if not entry.html}
    return pl.select(
        pl.when(read)
        .then(pl.lit("document", KIND))
        .when(each(pages, files.__contains__, pl.Boolean()))
        .then(guess.fill_null("download"))
        .otherwise(guess)
    ).to_series()


def documents(
    rows: pl.DataFrame, site: Site, ignore: tuple[str, ...], tally: Tally
) -> pl.DataFrame:
    """Keep what the trail rule reads: pages, posts, redirects, errors and downloads."""
    for kind, reason in _REASONS.items():
        rows = leave_out(rows, pl.col("kind") == kind, reason, tally)
    if site.path != "/":
        outside = ~each(rows["page"], site.holds, pl.Boolean())
        rows = leave_out(rows, outside, "outside the site's path", tally)
    rows = leave_out(rows, _matching(rows["page"], ignore), "ignored by setting", tally)
    too_long = per_value(rows["page"], lambda pages: pages.str.len_bytes() > MAX_PAGE_LENGTH)
    rows = leave_out(rows, too_long, f"URLs of over {MAX_PAGE_LENGTH} characters", tally)
    # The rule would put a Referer's page back, as a step that was missed.
    pages = rows.filter(MAY_BE_PAGE)["page"].unique()
    a_file = kind_by_extension(rows["source"]).is_not_null() & ~among(pl.col("source"), pages)
    unwanted = _matching(rows["source"], ignore) & (pl.col("source") != ELSEWHERE)
    download = (pl.col("kind") == "download") & ~pl.col("status").is_between(400, 498)
    return rows.with_columns(
        source=pl.when(~(a_file | unwanted)).then("source"),
        status=pl.when(download).then(NO_PAGE).otherwise("status"),
    )


def _matching(pages: pl.Series, patterns: tuple[str, ...]) -> pl.Expr:
    return pl.lit(each(pages, matcher(patterns), pl.Boolean()) if patterns else False)
