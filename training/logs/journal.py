"""The proxy's journal as a log format. The proxy has already judged each line to be a document."""

import polars as pl

from minpath.models.errors import MinPathError
from minpath.models.trails.journal import VERSION
from minpath.models.trails.steps import Cohort
from minpath.training.logs.json_lines import json_columns
from minpath.training.logs.table import as_table

_KEYS = {
    **dict.fromkeys(("v", "status", "network"), pl.Int64),
    **dict.fromkeys(("event", "visitor", "cohort", "host", "page", "referer"), pl.String),
    **dict.fromkeys(("returned", "credentials", "reported"), pl.Boolean),
    "time": pl.Float64,
    **dict.fromkeys(("offered", "pinned", "digest"), pl.String),
}
_METHODS = {"post": "POST", "back": "back", "hide": "hide", "undo": "undo"}
_WHOLE = pl.all_horizontal(
    pl.exclude("network", "pinned", "digest", "reported").is_not_null(),
    pl.col("v") >= 1,
    pl.col("offered").str.starts_with("["),
    pl.col("time").is_between(0, 1e11),
    pl.col("status").is_between(0, 999),
    pl.col("page").str.starts_with("/"),
    pl.col("cohort").is_in([cohort.value for cohort in Cohort]),
)


def parse(lines: pl.Series) -> pl.DataFrame:
    records = json_columns(lines, _KEYS)
    ours = pl.col("visitor").is_not_null() | pl.col("event").is_not_null()
    if (version := records.select(pl.col("v").filter(ours).max()).item() or 0) > VERSION:
        raise MinPathError(
            f"The journal has lines of version {version}, and this minpath reads up to version "
            f"{VERSION}: upgrade minpath."
        )
    rows = records.select(
        *(pl.when(pl.col(name) != "").then(name) for name in ("host", "referer")),
        "cohort",
        "returned",
        "credentials",
        "offered",
        "pinned",
        time=pl.when(_WHOLE).then("time"),
        client="visitor",
        method=pl.col("event").replace_strict(_METHODS, default="GET"),
        target="page",
        status=pl.col("status").cast(pl.Int16, strict=False),
        network=pl.col("network").cast(pl.Int32, strict=False),
        kind=pl.lit("document"),
        phone=True,
        digest=pl.when(pl.col("v") >= 3).then(pl.col("digest").fill_null("")),
        claimed="reported",
    )
    return as_table(rows)
