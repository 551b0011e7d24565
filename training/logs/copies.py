"""The same request in two places: in files that overlap, or in the journal and a log."""

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.training.logs.table import FROM_ANALYTICS, FROM_JOURNAL, GAP, leave_out

# What two formats would say alike of one request.
_REQUEST = (pl.col("time").floor(), "client", "agent", "method", "target", "referer", "status")
_LATEST_LINE_S = 60  # a slow reply is logged after later requests


def merged(files: list[pl.DataFrame], tally: Tally) -> pl.DataFrame:
    """In order of time. Lines of a second keep their order, even across a rotation.

    A request counts as often as the one file that has it most often says. Where time leaps back,
    another file has been appended, as by `cat`.
    """
    files = sorted(files, key=lambda rows: (rows["time"].min() or 0, rows["time"].max() or 0))
    starts = (pl.col("time").diff() < -_LATEST_LINE_S).fill_null(True)
    rows = pl.concat(rows.with_columns(file=starts) for rows in files)
    rows = rows.with_columns(pl.col("file").cum_sum()).sort("time", maintain_order=True)
    if rows["file"].n_unique() > 1:
        requests = rows.select("file", request=pl.struct(_REQUEST).hash()).with_row_index()
        repeated = requests.filter(pl.col("request").is_duplicated())
        turn = pl.int_range(pl.len()).over("file", "request")
        copies = repeated.with_columns(turn=turn).filter(
            ~pl.struct("request", "turn").is_first_distinct()
        )
        rows = leave_out(
            rows, requests["index"].is_in(copies["index"].implode()), "also in another file", tally
        )
    return rows.drop("file")


def without_journal_copies(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """While the proxy kept its journal, a phone's request is in a log a second time."""
    journaled = pl.col("time").filter(FROM_JOURNAL)
    meanwhile = pl.col("time").is_between(journaled.min().floor(), journaled.max() + 1)
    return leave_out(
        rows, meanwhile & pl.col("phone") & ~FROM_JOURNAL, "also in the journal", tally
    )


def without_echoes(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Analytics reports a view for each of a page's tags, and for a link to a part of it.

    Neither is a refresh. Rows are sorted by visitor.
    """
    again = FROM_ANALYTICS & GAP.is_not_null() & (pl.col("page") == pl.col("page").shift())
    moved = pl.col("fragment").ne_missing(pl.col("fragment").shift())
    rows = leave_out(rows, again & moved, "URLs that changed only after #", tally)
    return leave_out(rows.drop("fragment"), again & (GAP < 1), "reported twice", tally)
