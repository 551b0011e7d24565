"""The same request in two places: in files that overlap, or in the journal and a log."""

import polars as pl

from minpath.models.traffic import Tally
from minpath.training.logs.table import FROM_ANALYTICS, FROM_JOURNAL, GAP, leave_out

_REQUEST = ("time", "client", "agent", "host", "method", "target", "referer", "status")


def merged(files: list[pl.DataFrame], tally: Tally) -> pl.DataFrame:
    """In order of time. Lines of a second keep their order, even across a rotation.

    A request counts as often as the one file that has it most often says.
    """
    files = sorted(files, key=lambda rows: (rows["time"].min() or 0, rows["time"].max() or 0))
    rows = pl.concat(rows.with_columns(file=pl.lit(n, pl.UInt32)) for n, rows in enumerate(files))
    rows = rows.sort("time", maintain_order=True)
    if len(files) > 1:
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
    """A page with two analytics tags reports each view twice. Rows are sorted by visitor."""
    echo = FROM_ANALYTICS & (GAP < 1) & (pl.col("page") == pl.col("page").shift())
    return leave_out(rows, echo, "reported twice", tally)
