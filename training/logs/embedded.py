"""Files, frames and scripts' requests whose URLs look like pages. None of them leads anywhere."""

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE
from minpath.training.logs.proof import referers
from minpath.training.logs.table import GAP, IS_GET, IS_SHOWN, KIND, among, leave_out

_MIN_REQUESTS = 5  # before behaviour says anything about a URL
_MIN_POLLS = 4
_TIMER_S = 10  # people do not nearly all click within so long
_IMAGE_BY_NAME = (
    r"(?i)=[^&]*\.(?:jpe?g|png|gif|webp|avif|svg)(?:&|$)"
    r"|^[^?]*(?:image|img|thumb|avatar|captcha)[^/?]*(?:/\d|\?)"
)
_FEED_BY_NAME = r"^[^?]*/(?:feed/?$|wp-json/|xmlrpc\.php)"  # a WordPress page's head links to them

_PAGE, _SOURCE = pl.col("page"), pl.col("source")
_IS_DOCUMENT = pl.col("kind") == "document"
# The `signs` of a page are that it opened a visit, or was a Referer.
_IS_PAGE = pl.col("sure") | (10 * pl.col("signs") > pl.col("loads"))
_COMES_AT_ONCE = (pl.col("loads") >= _MIN_REQUESTS) & (pl.col("soon") >= 0.7 * pl.col("loads"))


def with_guessed_kinds(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a kind to URLs that are never a Referer, and are huge or named like images or feeds.

    If URLs of the same shape are Referers, as a gallery's pages are, the name counts for nothing.
    """
    unknown = rows.lazy().filter(pl.col("kind").is_null()).group_by("page")
    urls = unknown.agg(pl.col("large").any()).collect()
    if urls.is_empty():
        return rows.drop("large")
    leads, text = among(_PAGE, referers(rows).unique()), _PAGE.cast(pl.String)
    suspects = {
        "asset": urls.filter(text.str.contains(_IMAGE_BY_NAME)).filter(
            leads.mean().over(_shape(text)) < 0.1
        ),
        "download": urls.filter("large"),
        "data": urls.filter(text.str.contains(_FEED_BY_NAME)),
    }
    guesses = (
        pl.when(among(_PAGE, these.filter(~leads)["page"])).then(pl.lit(kind, KIND))
        for kind, these in suspects.items()
    )
    return rows.with_columns(pl.coalesce("kind", *guesses)).drop("large")


def without_embedded(
    rows: pl.DataFrame, known: pl.Series, idle_s: float, tally: Tally
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows, sorted by visitor, less what pages load by themselves; and who fetched that."""
    found = rows["page"].clear()
    if rows["kind"].ne_missing("document").any():
        loads = rows.select("visitor", "time", "page", "source", "kind", shown=IS_SHOWN)
        loads = loads.filter("shown").with_columns(gap=pl.when(idle_s >= GAP).then(GAP))
        leads = loads.filter(_SOURCE != _PAGE).group_by(page="source").len("leads")
        found = pl.concat([_loaded_at_once(loads, leads), _loaded_by_scripts(loads, leads, known)])
    embedded = IS_GET & among(_PAGE, found.drop_nulls().unique())
    fetched = rows.filter(embedded).select("visitor", "page", "time")
    fetched = fetched.unique(["visitor", "page"], keep="first")
    return leave_out(rows, embedded, "loaded by a page, not by a click", tally), fetched


def _loaded_at_once(loads: pl.DataFrame, leads: pl.DataFrame) -> pl.Series:
    """The URLs that mostly follow a page too soon to be clicks.

    A rare one is known by others of its shape: `/image/608/200x200` by the rest of `/image/*/*`.
    """
    gap = pl.col("gap")
    # An image that other sites show would seem to open visits, as a page does.
    loads = loads.filter(_SOURCE.ne_missing(ELSEWHERE))
    urls = (
        loads.group_by("page")
        .agg("gap", loads=pl.len(), opens=gap.null_count(), sure=_IS_DOCUMENT.any())
        .join(leads, on="page", how="left")
        .with_columns(signs=pl.col("leads").fill_null(0) + pl.col("opens"))
    )
    clicks = urls.filter(_IS_PAGE)["gap"].explode().drop_nulls()
    too_soon = _shortest_click(clicks, loads["gap"].drop_nulls())
    urls = urls.with_columns(soon=gap.list.eval(pl.element() < too_soon).list.sum())
    totals = pl.col("loads", "soon", "signs").sum().over(_shape(_PAGE.cast(pl.String)))
    shapes = urls.with_columns(totals, doubtful=~_IS_PAGE).filter("doubtful").drop("doubtful")
    return pl.concat([urls, shapes]).filter(~_IS_PAGE, _COMES_AT_ONCE)["page"]


def _shortest_click(click_gaps: pl.Series, all_gaps: pl.Series) -> float:
    """Seconds within which this log's visitors seldom click. 0 if they often click at once."""
    if len(click_gaps) < _MIN_REQUESTS:
        return 2 if 10 * (all_gaps >= 3).sum() > len(all_gaps) else 0
    return next((gap for gap in (3, 2, 1) if 5 * (click_gaps < gap).sum() < len(click_gaps)), 0)


def _loaded_by_scripts(loads: pl.DataFrame, leads: pl.DataFrame, known: pl.Series) -> pl.Series:
    """The URLs that timers ask for: again on page after page, or once on most views of a page."""
    previous = pl.when(pl.col("gap").is_not_null()).then(_PAGE.shift())
    stayed = pl.col("gap").shift(-1).is_not_null() & (_SOURCE.shift(-1) == _SOURCE)
    views = loads.group_by(on="page").len("views")
    ends = (
        loads.with_columns(on=_SOURCE.fill_null(previous), stayed=stayed)
        .filter(pl.col("kind").ne_missing("document"), pl.col("on") != _PAGE)
        .join(leads, on="page", how="anti")
        .join(views, on="on")
    )
    polled = ends.group_by("page").agg(
        often=pl.len() >= _MIN_POLLS * pl.col("visitor").n_unique(),
        everywhere=(_SOURCE.n_unique() > 1) & (pl.col("stayed").mean() > 0.5),
    )
    url, on_path = _PAGE.cast(pl.String), pl.col("on").cast(pl.String).str.replace(r"\?.*", "")
    # The same for `/a?sync=1` on `/a` and `/b?sync=2` on `/b`, or for `/api/1` and `/api/2`.
    pattern = url.str.strip_prefix(on_path).str.replace_all("^/|=[^&]*|[0-9]+", "")
    patterns = ends.group_by(pattern.alias("pattern")).agg(
        "page",
        loads=pl.len(),
        urls=_PAGE.n_unique(),
        sources=pl.col("on").n_unique(),
        views=pl.col("views").filter(pl.col("on").is_first_distinct()).sum(),
        own=url.str.starts_with(on_path + "?").all(),
        chained=pl.col("on").is_in(_PAGE.implode()).any(),  # as one search follows another
        stayed=pl.col("stayed").any(),
        prompt=(pl.col("gap").quantile(0.9) <= _TIMER_S) & ~among(_PAGE, known).any(),
    )
    count, urls, sources = pl.col("loads"), pl.col("urls"), pl.col("sources")
    # Any one of these signs is true of some page where trails end.
    signs = pl.sum_horizontal("own", "stayed", sources >= 3)
    by_query = pl.col("pattern").str.contains(r"\?") & (urls <= sources)
    by_timing = pl.col("prompt") & pl.col("stayed") & ((urls <= sources) | (urls == count))
    timed = patterns.filter(~pl.col("chained")).filter(
        count >= _MIN_REQUESTS, 2 * count > pl.col("views"), signs >= 2, by_query | by_timing
    )
    return pl.concat([polled.filter("often", "everywhere")["page"], timed["page"].explode()])


def _shape(page: pl.Expr) -> pl.Expr:
    """The first folder and the depth, or a top-level name less its numbers and query."""
    path = page.str.splitn("?", 2).struct[0]
    top = page.str.extract(r"^/[^/?]*\??", 0).str.replace_all(r"[0-9]+", "0")
    return top + path.str.count_matches("/", literal=True).cast(pl.String)
