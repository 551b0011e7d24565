"""The one table that every format is read into: a row for each request."""

import polars as pl

from minpath.models.trails.rule import SHOWN
from minpath.models.trails.traffic import Tally
from minpath.training.logs.columns import TEXT

# What a request was for, as far as is known. The first two may be views.
KIND = pl.Enum(
    [
        *("document", "html", "asset", "download", "data", "fragment", "prefetch"),
        # A script's request: by a router's URL, answered with HTML, or with nothing known of it.
        *("routed", "routed ahead", "fetched html", "fetched"),
    ]
)
METHOD = pl.Enum(["GET", "POST", "other", "back", "hide", "undo"])  # the last three are journals'

SCHEMA = pl.Schema(
    {
        "time": pl.Float64(),  # seconds since the epoch; null marks a broken line
        "client": TEXT,  # an address, or the journal's or analytics' name for a visitor
        "forwarded": TEXT,
        "agent": TEXT,
        "host": TEXT,
        "method": METHOD,
        "target": TEXT,  # null when the client did not speak HTTP
        "referer": TEXT,
        "status": pl.Int16(),
        "credentials": pl.Boolean(),
        "kind": KIND,
        "large": pl.Boolean(),  # the reply was longer than pages are
        "network": pl.Int32(),
        "phone": pl.Boolean(),
        "fragment": TEXT,  # of a URL that analytics reported, maybe empty; null in all other rows
        # The journal's alone:
        "returned": pl.Boolean(),
        "cohort": TEXT,
        "offered": TEXT,  # a list of pages, as JSON
        "pinned": TEXT,
        "digest": TEXT,  # of the page, or empty; null before version 3
        "claimed": pl.Boolean(),  # the script reported it
    }
)
TEXTS = [name for name, dtype in SCHEMA.items() if dtype == TEXT]
_UNPACKED = {**SCHEMA, **dict.fromkeys(TEXTS, pl.String())}
FROM_JOURNAL = pl.col("returned").is_not_null()
FROM_ANALYTICS = pl.col("fragment").is_not_null()
FROM_SERVER = ~FROM_JOURNAL & ~FROM_ANALYTICS
MAY_BE_PAGE = pl.col("kind").is_in(["document", "html"]).fill_null(True)
IS_GET = pl.col("method") == "GET"
IS_SHOWN = IS_GET & pl.col("status").is_in(SHOWN)
# Seconds since the visitor's previous row, in rows that are sorted by visitor.
GAP = pl.when(pl.col("visitor") == pl.col("visitor").shift()).then(pl.col("time").diff())


def as_table(columns: pl.DataFrame) -> pl.DataFrame:
    """The table's columns, null where a format does not log them. Texts are not yet categories."""
    logged = set(columns.columns)
    return columns.select(
        pl.col(name).cast(dtype) if name in logged else pl.lit(None, dtype).alias(name)
        for name, dtype in _UNPACKED.items()
    )


def leave_out(
    rows: pl.DataFrame, unwanted: pl.Expr | pl.Series, reason: str, tally: Tally
) -> pl.DataFrame:
    """Rows leave the table through here alone, so each is counted once."""
    mask = rows.select(unwanted).to_series().fill_null(False)
    if not mask.any():
        return rows
    tally.left_out[reason] += int(mask.sum())
    return rows.filter(~mask)
