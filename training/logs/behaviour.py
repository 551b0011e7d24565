"""What a URL is, by how visitors use it.

A page leads on, and is a Referer. A file, a frame or a script's request leads nowhere, and comes
without a click. A URL with no evidence either way stays in the trails, but is unproven.
"""

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE
from minpath.training.logs.columns import among, matches
from minpath.training.logs.table import GAP, IS_GET, IS_SHOWN, KIND, MAY_BE_PAGE, leave_out

ICON = "favicon|apple-touch-icon"

_CLICK_S = 3  # a person takes this long between two pages, and a page's own requests do not
_MIN_REQUESTS = 5  # before behaviour says anything about a URL
_MIN_POLLS = 4
_MIN_TIMINGS = 20  # before punctuality alone tells a timer from a few quick readers
_TIMER_S = 10  # people do not nearly all click within so long
_JITTER_S = 3  # nor after nearly the same wait
_PAGE_BY_NAME = r"(?i)^/$|^[^?]*\.[sx]?html?(?:\?|$)"
_IMAGE_BY_NAME = (
    r"(?i)=[^&]*\.(?:jpe?g|png|gif|webp|avif|svg)(?:&|$)"
    r"|^[^?]*(?:image|img|thumb|avatar|captcha)[^/?]*(?:/\d|\?)"
)
_FEED_BY_NAME = r"^[^?]*/(?:feed/?$|wp-json/|xmlrpc\.php)"  # a WordPress page's head links to them

_PAGE, _SOURCE = pl.col("page"), pl.col("source")
_URL = _PAGE.cast(pl.String)
_IS_DOCUMENT = pl.col("kind") == "document"
# The first folder and the depth, or a top-level name less its numbers and query.
_TOP = _URL.str.extract(r"^/[^/?]*\??", 0).str.replace_all(r"[0-9]+", "0")
_SHAPE = (_TOP, _URL.str.splitn("?", 2).struct[0].str.count_matches("/", literal=True))
# The `signs` of a page are that it opened a visit, or was a Referer.
_IS_PAGE = pl.col("sure") | (10 * pl.col("signs") > pl.col("loads"))
_COMES_AT_ONCE = (pl.col("loads") >= _MIN_REQUESTS) & (pl.col("soon") >= 0.7 * pl.col("loads"))


def _referers(rows: pl.DataFrame) -> pl.Series:
    """The site's URLs, each time that they led to another. Even an image's tab asks for an icon."""
    leads = rows.select("source", "page").filter(_SOURCE != ELSEWHERE, _SOURCE != _PAGE)
    return leads["source"].filter(~matches(leads["page"], ICON))


def proven_pages(rows: pl.DataFrame) -> pl.Series:
    """By a logged type, the crawl, the journal or analytics; by name; or as Referers."""
    shown = rows.lazy().filter(IS_SHOWN, MAY_BE_PAGE).select("page", "kind").collect()
    by_name = matches(shown["page"], _PAGE_BY_NAME)
    typed = shown["page"].filter(by_name | shown["kind"].is_not_null())
    led = _referers(rows)
    return pl.concat([typed.unique(), (led if len(led) else _followed(rows)).unique()]).unique()


def _followed(rows: pl.DataFrame) -> pl.Series:
    """In a log with no Referers, what they would have named: an asset came next, or a click."""
    rows = rows.select("visitor", "time", "page", "kind", "method", "status")
    rows = rows.sort("visitor", maintain_order=True).with_columns(gap=GAP)
    gap = pl.col("gap")
    led = (gap.shift(-1) >= _CLICK_S) | ((pl.col("kind") == "asset") & gap.is_not_null()).shift(-1)
    return rows.filter(IS_SHOWN, MAY_BE_PAGE, (gap >= _CLICK_S).fill_null(True), led)["page"]


def unproven(rows: pl.DataFrame, known: pl.Series) -> frozenset[str]:
    """People's URLs with no evidence. One that always failed has had no chance to give any.

    A page where trails end is nobody's Referer, but people come to it by a click: from the known
    page that they have just been reading. Rows are sorted by visitor, then time.
    """
    clicked = among(_SOURCE, known) & (_PAGE.shift() == _SOURCE) & (GAP >= _CLICK_S)
    loads = rows.select("visitor", "page", shown=IS_SHOWN, clicked=clicked.fill_null(False))
    urls = loads.filter("shown", ~among(_PAGE, known)).group_by("page")
    people = pl.col("visitor").filter("clicked").n_unique()
    proven = (people >= _MIN_REQUESTS) & (pl.col("clicked").mean() > 0.5)
    return frozenset(urls.agg(unproven=~proven).filter("unproven")["page"])


def with_guessed_kinds(rows: pl.DataFrame) -> pl.DataFrame:
    """Give a kind to URLs that are never a Referer, and are huge or named like images or feeds.

    If URLs of the same shape are Referers, as a gallery's pages are, the name counts for nothing.
    """
    urls = rows.select("page", "large").filter(rows["kind"].is_null()).unique()
    leads = among(_PAGE, _referers(rows).unique())
    images = urls.filter(_URL.str.contains(_IMAGE_BY_NAME)).filter(leads.mean().over(_SHAPE) < 0.1)
    feeds = urls.filter(_URL.str.contains(_FEED_BY_NAME))
    suspects = {"asset": images, "download": urls.filter("large"), "data": feeds}
    guesses = (
        pl.when(among(_PAGE, these.filter(~leads)["page"])).then(pl.lit(kind, KIND))
        for kind, these in suspects.items()
    )
    return rows.with_columns(pl.coalesce("kind", *guesses))


def without_embedded(
    rows: pl.DataFrame, known: pl.Series, idle_s: float, tally: Tally
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Rows, sorted by visitor, less what pages load by themselves; and who fetched that."""
    loads = rows.filter(IS_SHOWN).select("visitor", "time", "page", "source", "kind")
    leads = loads.filter(_SOURCE != _PAGE).group_by(page="source").len("leads")
    found = rows["page"].clear()
    # With no Referers, a request is put down to the one before it, so one may hide the next.
    while loads["kind"].ne_missing("document").any():
        loads = loads.with_columns(gap=pl.when(idle_s >= GAP).then(GAP))
        more = _loaded_at_once(loads, leads).append(_loaded_by_scripts(loads, leads, known))
        if more.drop_nulls().is_empty():
            break
        found, loads = found.append(more), loads.filter(~among(_PAGE, more))
    embedded = IS_GET & among(_PAGE, found)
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
    totals = pl.col("loads", "soon", "signs").sum().over(_SHAPE)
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
    # The visitor's next request was made on the same page as this one.
    stayed = pl.col("gap").shift(-1).is_not_null() & (_SOURCE.shift(-1) == _SOURCE)
    dead_ends = (
        loads.with_columns(on=_SOURCE.fill_null(previous), stayed=stayed)
        .filter(pl.col("kind").ne_missing("document"), pl.col("on") != _PAGE)
        .join(leads, on="page", how="anti")
        .join(loads.group_by(on="page").len("views"), on="on")
    )
    polled = dead_ends.group_by("page").agg(
        often=pl.len() >= _MIN_POLLS * pl.col("visitor").n_unique(),
        everywhere=(_SOURCE.n_unique() > 1) & (pl.col("stayed").mean() > 0.5),
    )
    once = _loaded_once_a_view(dead_ends, known, slow_click_s=loads["gap"].quantile(0.9) or 0)
    return pl.concat([polled.filter("often", "everywhere")["page"], once])


def _loaded_once_a_view(
    dead_ends: pl.DataFrame, known: pl.Series, slow_click_s: float
) -> pl.Series:
    """Each request was made `on` a page, which had so many `views` in all."""
    gap, on_path = pl.col("gap"), pl.col("on").cast(pl.String).str.replace(r"\?.*", "")
    # The same for `/a?sync=1` on `/a` and `/b?sync=2` on `/b`, or for `/api/1` and `/api/2`.
    pattern = _URL.str.strip_prefix(on_path).str.replace_all("^/|=[^&]*|[0-9]+", "")
    patterns = dead_ends.group_by(pattern.alias("pattern")).agg(
        "page",
        loads=pl.len(),
        urls=_PAGE.n_unique(),
        sources=pl.col("on").n_unique(),
        views=pl.col("views").filter(pl.col("on").is_first_distinct()).sum(),
        same_path=_URL.str.starts_with(on_path + "?").all(),
        chained=pl.col("on").is_in(_PAGE.implode()).any(),  # as one search follows another
        stayed=pl.col("stayed").any(),
        known=among(_PAGE, known).any(),
        no_referers=_SOURCE.is_null().all(),
        soonest=gap.quantile(0.1),
        latest=gap.quantile(0.9),
    )
    loads, urls, sources, latest = map(pl.col, ("loads", "urls", "sources", "latest"))
    soon, widespread = latest <= _TIMER_S, sources >= 3
    punctual = soon & (latest - pl.col("soonest") <= _JITTER_S) & (2 * latest < slow_click_s)
    # Any one of these signs is true of some page where trails end.
    signs = pl.sum_horizontal("same_path", "stayed", widespread, punctual)
    usual = (loads >= _MIN_REQUESTS) & (2 * loads > pl.col("views")) & ~pl.col("chained")
    by_query = pl.col("pattern").str.contains(r"\?") & (urls <= sources)
    by_referers = soon & pl.col("stayed") & ~pl.col("known")
    by_timing = pl.col("no_referers") & punctual & widespread & (loads >= _MIN_TIMINGS)
    no_choice = (urls <= sources) | (urls == loads)  # one URL for each page, or for each request
    timed = patterns.filter(usual, signs >= 2, by_query | ((by_referers | by_timing) & no_choice))
    return timed["page"].explode()
