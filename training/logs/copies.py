"""What is recorded twice: by files that overlap, by the journal and a log, or by analytics."""

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE
from minpath.training.logs.columns import among
from minpath.training.logs.table import FROM_ANALYTICS, FROM_JOURNAL, GAP, leave_out

# What two formats would say alike of one request.
_REQUEST = (pl.col("time").floor(), "client", "agent", "method", "target", "referer", "status")
_LATEST_LINE_S = 60  # a slow reply is logged after later requests
_REPORT_DELAY_S = 10  # analytics reports a view once the page has loaded
_ZONES = range(-14 * 3600, 14 * 3600 + 1, 900)


def merged(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """In order of time. Lines of a second keep their order, even across a rotation.

    A request counts as often as the one file that has it most often says. Where time leaps back,
    another file has been appended, as by `cat`.
    """
    time, file, part = pl.col("time"), pl.col("file"), pl.col("part")
    starts = (time.diff() < -_LATEST_LINE_S) | (file != file.shift())
    rows = rows.with_columns(part=starts.fill_null(False).cum_sum())
    if not rows["part"].max():
        return rows.sort(time, maintain_order=True)
    rows = rows.sort(time, time.min().over(part), time.max().over(part), maintain_order=True)
    requests = rows.select(part, request=pl.struct(_REQUEST).hash())
    repeated = pl.when(pl.col("request").is_duplicated()).then("request")  # far fewer groups
    turns = requests.select("request", turn=pl.int_range(pl.len()).over(part, repeated))
    return leave_out(rows, ~turns.to_struct().is_first_distinct(), "also in another file", tally)


def without_journal_copies(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """While the proxy kept its journal, a phone's request is in a log or an export a second time.

    Where an export does not say who had a phone, it is those whose views are mostly in the journal.
    """
    time, phone = pl.col("time"), pl.col("phone")
    journal = rows.lazy().filter(FROM_JOURNAL).select("time", "page").sort("time").collect()
    if len(journal) in (0, len(rows)):
        return rows
    first, last = journal["time"][0] // 1, journal["time"][-1]
    views = rows.filter(FROM_ANALYTICS, time.is_between(first - _ZONES[-1], last + _ZONES[-1]))
    ahead = _clock_ahead(views, journal)
    meanwhile = (
        pl.when(FROM_ANALYTICS)
        .then((time - ahead).is_between(first, last + _REPORT_DELAY_S))
        .otherwise(time.is_between(first, last + 1))
    )
    unknown = views.filter(meanwhile, phone.is_null()).select("visitor", "page", time - ahead)
    phones = _matched(unknown, journal).filter(pl.col("matched").mean().over("visitor") > 0.5)
    phone |= among(pl.col("visitor"), phones["visitor"])
    return leave_out(rows, meanwhile & phone & ~FROM_JOURNAL, "also in the journal", tally)


def _clock_ahead(views: pl.DataFrame, journal: pl.DataFrame) -> int:
    """Seconds. An export may be in local time and not say so, as that of Matomo's API is."""
    if views.is_empty():
        return 0
    some = views.select("time", "page").gather_every(len(views) // 1000 + 1)
    tried = some.join(pl.DataFrame({"zone": _ZONES}), how="cross")
    zones = _matched(tried.with_columns(pl.col("time") - pl.col("zone")), journal)
    counts = zones.group_by("zone").agg(pl.col("matched").sum()).sort("matched", descending=True)
    (zone, best), (_, second) = counts.head(2).rows()
    return zone if best > 1.2 * second else 0  # on a busy site, some match in any zone


def _matched(views: pl.DataFrame, journal: pl.DataFrame) -> pl.DataFrame:
    """With `matched`: whether the journal has the same page at about the same time."""
    joined = views.sort("time").join_asof(
        journal.with_columns(matched=True),
        on="time",
        by="page",
        strategy="nearest",
        tolerance=_REPORT_DELAY_S,
        check_sortedness=False,
    )
    return joined.with_columns(pl.col("matched").fill_null(False))


def without_echoes(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Analytics reports a view for each of a page's tags, and for a link to a part of it.

    Neither is a refresh. Rows are sorted by visitor.
    """
    again = FROM_ANALYTICS & GAP.is_not_null() & (pl.col("page") == pl.col("page").shift())
    moved = pl.col("fragment").ne_missing(pl.col("fragment").shift())
    rows = leave_out(rows, again & moved, "URLs that changed only after #", tally)
    return leave_out(rows, again & (GAP < 1), "reported twice", tally)


def without_stale_referers(rows: pl.DataFrame) -> pl.DataFrame:
    """Some analytics give all the views of a visit the Referer of its first.

    An export is of that kind if most visitors' second views repeat it. Otherwise only a long run
    from another site is taken for stale, as people do go back to a search and choose again.
    """
    source, onward = pl.col("source"), FROM_ANALYTICS & GAP.is_not_null()
    repeated = (onward & (source == source.shift())).fill_null(False)
    second = onward & GAP.shift().is_null() & source.shift().is_not_null()
    usual = (repeated.filter(second).mean() > 0.5).fill_null(False)
    long_run = (source == ELSEWHERE) & (repeated.shift() | repeated.shift(-1)).fill_null(False)
    return rows.with_columns(source=pl.when(~(repeated & (usual | long_run))).then(source))
