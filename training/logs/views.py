"""Which requests are for top-level documents.

The best evidence decides: the logged headers, then the crawl, the extension, and behaviour last.
"""

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.rule import NO_PAGE
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, MAX_PAGE_LENGTH, Site, matcher
from minpath.training.http.documents import EXTENSION, KIND_OF_EXTENSION
from minpath.training.logs import evidence, naming, routers
from minpath.training.logs.table import (
    FROM_ANALYTICS,
    FROM_SERVER,
    GAP,
    IS_GET,
    IS_SHOWN,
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
_MIN_REQUESTS = 5  # before behaviour says anything about a URL
_PLUMBING = r"^[^?]*/(?:_minpath/|_next/|__manifest(?:\?|$))"  # our script's, and frameworks'
_IMAGE_BY_NAME = (
    r"(?i)=[^&]*\.(?:jpe?g|png|gif|webp|avif|svg)(?:&|$)"
    r"|^[^?]*(?:image|img|thumb|avatar|captcha)[^/?]*(?:/\d|\?)"
)

_IS_PAGE = pl.col("sure") | (10 * pl.col("signs") > pl.col("loads"))


def kind_by_extension(targets: pl.Series) -> pl.Series:
    """Null for a target that may be a page."""

    def kinds(values: pl.Series) -> pl.Series:
        ends = values.str.extract(EXTENSION).str.to_lowercase()
        return ends.replace_strict(_KINDS, default=None, return_dtype=KIND)

    return per_value(targets, kinds)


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
    return requests.with_columns(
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


def with_disguised_files(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a kind to files with no telling extension: huge ones, and images by their names.

    A Referer clears the suspect. For images it clears all of a shape, as in a gallery's pages.
    """
    page, unknown = pl.col("page"), pl.col("kind").is_null()
    urls = rows.filter(unknown).group_by("page").agg(pl.col("large").any(), loads=pl.len())
    leads = evidence.referers(rows).value_counts(name="leads")
    text = page.cast(pl.String)
    urls = urls.join(leads, left_on="page", right_on="source", how="left").with_columns(
        pl.col("leads").fill_null(0), image=text.str.contains(_IMAGE_BY_NAME)
    )
    leads_on = (10 * pl.col("leads").sum() > pl.col("loads").sum()).over(_shape(text), "image")
    images = urls.filter("image").filter(~leads_on, pl.col("leads") == 0)["page"]
    huge = urls.filter("large", pl.col("leads") == 0)["page"]
    guess = (
        pl.when(among(page, images))
        .then(pl.lit("asset", KIND))
        .when(among(page, huge))
        .then(pl.lit("download", KIND))
    )
    return rows.with_columns(pl.col("kind").fill_null(guess)).drop("large")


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


def without_stale_referers(rows: pl.DataFrame) -> pl.DataFrame:
    """Some analytics give all the views of a visit the Referer of its first.

    An export is of that kind if most visitors' second views repeat it. Otherwise only a long run
    from another site is taken for stale, as people do go back to a search and choose again.
    """
    if not rows.select(FROM_ANALYTICS.any()).item():
        return rows
    source, onward = pl.col("source"), FROM_ANALYTICS & GAP.is_not_null()
    repeated = (onward & (source == source.shift())).fill_null(False)
    second = onward & GAP.shift().is_null() & source.shift().is_not_null()
    usual = (repeated.filter(second).mean() > 0.5).fill_null(False)
    long_run = (source == ELSEWHERE) & (repeated.shift() | repeated.shift(-1)).fill_null(False)
    return rows.with_columns(source=pl.when(~(repeated & (usual | long_run))).then(source))


def without_embedded(
    rows: pl.DataFrame, idle_s: float, tally: Tally
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Leave out images, frames and fragments whose URLs look like pages, and say who fetched them.

    They follow a page within moments, and lead nowhere. A rare one is known by others of its shape:
    `/image/608/200x200` by the rest of `/image/*/*`. Rows are sorted by visitor, then time.
    """
    loads = rows.filter(IS_SHOWN).select(
        "page", "source", "kind", gap=pl.when(idle_s >= GAP).then(GAP)
    )
    pages = _signs_of_pages(loads.filter(pl.col("source").ne_missing(ELSEWHERE)), loads)
    clicks = loads.filter(among(pl.col("page"), pages.filter(_IS_PAGE)["page"]))
    moment = _moment(clicks["gap"].drop_nulls(), loads["gap"].drop_nulls())
    # An image that other sites show, or that a search finds, opens visits as a page does.
    on_site = loads.filter(pl.col("source") != ELSEWHERE, pl.col("gap").is_not_null())
    found = pl.concat([_prompt(loads, loads, moment), _prompt(on_site, loads, moment)])
    embedded = IS_GET & among(pl.col("page"), found.unique())
    fetched = (
        rows.filter(embedded)
        .select("visitor", "page", "time")
        .unique(["visitor", "page"], keep="first")
    )
    return leave_out(rows, embedded, "loaded by a page, not by a click", tally), fetched


def _prompt(loads: pl.DataFrame, all_loads: pl.DataFrame, moment: float) -> pl.Series:
    """The URLs with no sign of being pages whose `loads` mostly came within a moment."""
    prompt = loads.filter(pl.col("gap") < moment).group_by("page").len("prompt")
    pages = _signs_of_pages(loads, all_loads).join(prompt, on="page", how="left")
    pages = pages.with_columns(pl.col("prompt").fill_null(0), doubtful=~_IS_PAGE)
    totals = pl.col("loads", "prompt", "signs").sum().over(_shape(pl.col("page").cast(pl.String)))
    return pl.concat([pages, pages.with_columns(totals).filter("doubtful")]).filter(
        ~_IS_PAGE, pl.col("loads") >= _MIN_REQUESTS, pl.col("prompt") >= 0.7 * pl.col("loads")
    )["page"]


def _signs_of_pages(loads: pl.DataFrame, all_loads: pl.DataFrame) -> pl.DataFrame:
    """For each URL, how often it was loaded, and how often it opened a visit or was a Referer."""
    leads = (
        all_loads.filter(pl.col("source") != pl.col("page")).group_by(page="source").len("leads")
    )
    pages = loads.group_by("page").agg(
        loads=pl.len(), opens=pl.col("gap").null_count(), sure=(pl.col("kind") == "document").any()
    )
    signs = pl.col("leads").fill_null(0) + pl.col("opens")
    return pages.join(leads, on="page", how="left").with_columns(signs=signs)


def _moment(click_gaps: pl.Series, all_gaps: pl.Series) -> float:
    """Seconds within which this log's visitors seldom click. A hasty log has none."""
    if len(click_gaps) < _MIN_REQUESTS:
        return 2 if 10 * (all_gaps >= 3).sum() > len(all_gaps) else 0
    return next((gap for gap in (3, 2, 1) if 5 * (click_gaps < gap).sum() < len(click_gaps)), 0)


def _shape(page: pl.Expr) -> pl.Expr:
    """The first folder and the depth, or a top-level name less its numbers and query."""
    path = page.str.splitn("?", 2).struct[0]
    top = page.str.extract(r"^/[^/?]*\??", 0).str.replace_all(r"[0-9]+", "0")
    return top + path.str.count_matches("/", literal=True).cast(pl.String)
