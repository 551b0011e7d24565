"""Work on columns of text.

Logs repeat their strings endlessly, so those are kept as categories, and whatever is worked out
from a string is worked out once for each distinct value.
"""

from collections.abc import Callable
from typing import Any, cast

import polars as pl

TEXT = pl.Categorical()
HOST = r"(?:(?:[[:word:]-]+\.)+[[:word:]-]+|localhost)(?::\d+)?"  # in a URL with no scheme


def per_value(column: pl.Series, work: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`work(column)` done on its distinct strings. Nulls stay null, and texts are categories."""
    values, places = distinct(column)
    results = work(values).alias(column.name)
    return (results.cast(TEXT) if results.dtype == pl.String else results).gather(places)


def distinct(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct strings in a column, and each row's place among them."""
    if column.null_count() == len(column):
        return pl.Series(dtype=pl.String), pl.Series(dtype=pl.UInt32).clear(len(column))
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical(pl.Categories.random()))
    values = column.unique().drop_nulls()
    codes = values.to_physical()
    places = pl.zeros(cast(int, codes.max()) + 1, pl.UInt32, eager=True)
    places.scatter(codes, pl.int_range(len(codes), dtype=pl.UInt32, eager=True))
    return values.cast(pl.String), places.gather(column.to_physical())


def each(column: pl.Series, function: Callable[[str], Any], dtype: Any = pl.Boolean) -> pl.Series:
    """`per_value` for a function of one string."""
    return per_value(
        column, lambda texts: pl.Series([*map(function, texts.to_list())], dtype=dtype)
    )


def matches(column: pl.Series, pattern: str) -> pl.Series:
    return per_value(column, lambda texts: texts.str.contains(pattern))


def hosts_in(urls: pl.Series) -> pl.Series:
    """As a Host header would spell them."""
    host = r"(?i)^https?://(?:[^/?#]*@)?([^/?#]+?)(?::80|:443)?(?:[/?#]|$)"
    return per_value(urls, lambda texts: texts.str.extract(host).str.to_lowercase())


def targets_in(urls: pl.Series) -> pl.Series:
    return per_value(urls, lambda texts: "/" + texts.str.extract(r"(?i)^https?://[^/?#]+/?([^#]*)"))


def among(column: pl.Expr, values: pl.Series) -> pl.Expr:
    return column.is_in(values.implode()).fill_null(False)
