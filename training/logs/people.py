"""Which visitors are people, and how much one of them may count.

Every test here needs more evidence than a short, honest log can give by chance. Rows are sorted by
visitor, then time.
"""

import polars as pl

from minpath.models.trails.networks import FEWEST_NETWORKS
from minpath.models.trails.steps import steady_beat
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE
from minpath.training.logs.behaviour import ICON
from minpath.training.logs.columns import among, matches
from minpath.training.logs.table import FROM_JOURNAL, FROM_SERVER, GAP, IS_GET, IS_SHOWN, leave_out

POLLING = "polling at a steady beat"
BEYOND_SHARE = "beyond one visitor's share"

_SCANNER_MISSES = 5
_CRAWLER_PAGES = {120: 60, 86_400: 500}  # different pages, within so many seconds
_ROBOTS_PAGES = 10
_LANDING_VISITORS = 5
_PROBE = r"(?i)/\.|wp-(?:login|admin|config)|xmlrpc|phpmyadmin|phpinfo|/cgi-bin/|/actuator|/vendor/"
_MIN_POLLS = 4
_MIN_CAP = 100
_MAX_REPEATS = 10  # enough for the trail rule to recognise a timer

_VISITOR = pl.col("visitor")
_ROW = pl.int_range(pl.len(), dtype=pl.UInt32)
_ROBOTS = pl.col("page") == "/robots.txt"
# A scanner asks mostly for what is not there.
_MISSED = pl.col("status").is_in([400, 403, 404, 405, 410, 444])
_SCANS = (_MISSED.mean() > 0.5) & (pl.col("page").filter(_MISSED).n_unique() >= _SCANNER_MISSES)


def files_fetched(rows: pl.DataFrame) -> pl.DataFrame:
    """Who fetched which assets, or robots.txt, and when. In an outage, asking for one must do."""
    asset = (pl.col("kind") == "asset") & ~pl.col("status").is_between(400, 498)
    return rows.lazy().filter(asset | _ROBOTS).select("visitor", "page", "time").collect()


def only_people(
    rows: pl.DataFrame, fetched: pl.DataFrame, known: pl.Series, tally: Tally
) -> pl.DataFrame:
    rows = leave_out(rows, _SCANS.over("visitor"), "scanners", tally)
    crawlers = _crawlers(rows, fetched.filter(_ROBOTS)["visitor"])
    rows = leave_out(rows, among(_VISITOR, crawlers), "crawlers posing as browsers", tally)
    met_outage = among(_VISITOR, _met_outage(rows, known))
    came_back = among(_VISITOR, rows.filter("returned")["visitor"]) | met_outage
    rows = leave_out(rows, FROM_JOURNAL & ~came_back, "cookie never came back", tally)
    assets = fetched.filter(~_ROBOTS)
    if not _records_assets(assets, rows.filter(FROM_SERVER, IS_SHOWN)["visitor"].unique()):
        return rows
    browser = ~FROM_SERVER | met_outage | among(_VISITOR, _may_be_browsers(rows, assets))
    return leave_out(rows, ~browser, "clients that fetched no asset", tally)


def _met_outage(rows: pl.DataFrame, known: pl.Series) -> pl.Series:
    """Those who got only an error, which sets no cookie and loads no asset, where people land.

    That is a known page, or one that several asked for who have a phone or followed a link.
    """
    error = IS_GET & (pl.col("status") >= 500)
    redirect = IS_GET & pl.col("status").is_in([301, 302, 307, 308])
    tried = rows.filter(error, (error | redirect).all().over("visitor"))
    tried = tried.filter(pl.col("page").n_unique().over("visitor") <= 2)
    likely = pl.col("phone").fill_null(False) | (pl.col("source") == ELSEWHERE).fill_null(False)
    crowd = _VISITOR.filter(likely).n_unique().over("page") >= _LANDING_VISITORS
    probe = matches(tried["page"], _PROBE)
    tried = tried.with_columns(landing=among(pl.col("page"), known) | (crowd & ~probe))
    return tried.filter(pl.col("landing").all().over("visitor"))["visitor"]


def _crawlers(rows: pl.DataFrame, read_robots: pl.Series) -> pl.Series:
    """They go through more pages than anyone could read, or ask for robots.txt on the way."""
    busy = rows.select("visitor", "time", "page").filter(pl.len().over("visitor") >= _ROBOTS_PAGES)
    found = [busy.filter(among(_VISITOR, read_robots))["visitor"]]
    for seconds, most in _CRAWLER_PAGES.items():
        spells = busy.group_by("visitor", pl.col("time") // seconds).agg(pl.col("page").n_unique())
        found.append(spells.filter(pl.col("page") >= most)["visitor"])
    return pl.concat(found).unique()


def _records_assets(assets: pl.DataFrame, viewers: pl.Series) -> bool:
    """Whether browsers' assets are in this log. Behind a CDN, only icons and stray misses are."""
    counts = assets["visitor"].filter(~matches(assets["page"], ICON)).value_counts()
    counts = counts.filter(among(_VISITOR, viewers))
    fetchers, several = len(counts), (counts["count"] >= 3).sum()
    return (
        fetchers >= max(3, len(viewers) / 2)
        or fetchers >= max(5, len(viewers) / 5)
        # Programs can far outnumber people, but then those who fetch assets fetch a page's worth.
        or several >= max(10, len(viewers) / 50, fetchers / 2)
    )


def _may_be_browsers(rows: pl.DataFrame, assets: pl.DataFrame) -> pl.Series:
    """Those who fetched an asset, and those who came in by a page that has none in this log.

    Such a page is known by the browsers that came in by it, and fetched nothing until they left.
    """
    fetchers = assets.group_by("visitor").agg(fetched=pl.col("time").min())
    time = pl.col("time")
    arrivals = (
        rows.filter(IS_SHOWN)
        .with_columns(left=pl.when(_VISITOR.shift(-1) == _VISITOR).then(time.shift(-1)))
        .filter(_VISITOR.ne_missing(_VISITOR.shift()))
        .join(fetchers, on="visitor", how="left")
        .with_columns(late=(pl.col("fetched") >= pl.col("left")) & (pl.col("left") > time))
    )
    late = pl.col("late").sum()
    plain = (late >= 2) & (2 * late > pl.col("fetched").count())
    excused = arrivals.filter(plain | plain.over("page"))
    return pl.concat([fetchers["visitor"], excused["visitor"]])


def guarded(rows: pl.DataFrame) -> frozenset[str]:
    """Pages that people are often refused, or see only with HTTP credentials."""
    refused = IS_GET & pl.col("status").is_in([401, 403])
    has_many = rows["network"].n_unique() >= FEWEST_NETWORKS
    place = pl.coalesce("network", -1 - _VISITOR.cast(pl.Int64)) if has_many else _VISITOR
    suspects = rows.filter(refused | pl.col("credentials"))["page"].unique()
    pages = (
        rows.filter(among(pl.col("page"), suspects), refused | IS_SHOWN)
        .group_by("page")
        .agg(
            people=place.n_unique(),
            refused=pl.min_horizontal(who.filter(refused).n_unique() for who in (place, _VISITOR)),
            open=(IS_SHOWN & ~pl.col("credentials")).any(),
        )
    )
    often = (pl.col("refused") >= 2) & (5 * pl.col("refused") >= pl.col("people"))
    return frozenset(pages.filter(often | ~pl.col("open"))["page"])


def moved(rows: pl.DataFrame) -> frozenset[str]:
    """Pages that have a new URL for good. Actions answer with the other redirects."""
    return frozenset(rows.filter(IS_GET, pl.col("status").is_in([301, 308]))["page"].unique())


def without_polling(rows: pl.DataFrame, idle_s: float, tally: Tally) -> pl.DataFrame:
    """A timer that is slower than the idle timeout would make a visit of each of its requests."""
    late = (idle_s < GAP) & (idle_s < GAP).shift(-1).fill_null(True)
    loads = rows.select("visitor", "page", "time", late=late, shown=IS_SHOWN).with_row_index()
    series = (
        loads.filter("shown", pl.col("late").sum().over("visitor") > 0)
        .group_by("visitor", "page")
        .agg("time", pl.col("index").slice(1).filter(pl.col("late").slice(1)))
        .filter(pl.col("time").list.len() >= _MIN_POLLS)
    )
    polls = [row for *_, times, lone in series.iter_rows() if steady_beat(times) for row in lone]
    return leave_out(rows, _ROW.is_in(polls), POLLING, tally)


def capped(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Cut short those who ask for far more than others do, and sooner if they repeat themselves."""
    cap = max(_MIN_CAP, 10 * (rows["visitor"].unique_counts().quantile(0.5, "lower") or 0))
    heavy = rows.with_row_index().filter(pl.len().over("visitor") > cap)
    heavy = heavy.with_columns(repeats=_ROW.over("visitor", "page"))
    beyond = (cap <= _ROW) | (pl.col("repeats").cum_max() > _MAX_REPEATS)
    surplus = heavy.filter(beyond.over("visitor"))["index"]
    return leave_out(rows, among(_ROW, surplus), BEYOND_SHARE, tally)
