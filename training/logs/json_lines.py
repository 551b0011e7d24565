"""JSON lines read in columns. polars needs to be told their keys, which a few lines show."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import polars as pl
from pydantic_core import from_json

from minpath.training.logs.fields import column_name

_SHOWING_KEYS = 20  # lines of a block that Python reads, besides one for each rare key


def json_columns(lines: pl.Series, schema: Mapping[str, Any]) -> pl.DataFrame:
    """A row for each line. What is missing, of another type or no JSON at all is null."""

    def read(lines: pl.Series) -> pl.DataFrame:
        text = lines.fill_null("{}").str.join("\n").cast(pl.Binary).item()
        return pl.read_ndjson(text, schema=schema or {"": pl.String}, ignore_errors=True)

    try:
        return read(lines)
    except pl.exceptions.ComputeError:  # one broken line fails them all
        return read(lines.set(lines.str.json_path_match("$").is_null(), None))


def schema_for(names: Collection[str], lines: pl.Series) -> dict[str, Any]:
    """Where the lines keep `names`, which are in lower case and lead into objects by dots.

    Some lines show the common keys, and the rare ones are searched for in all. polars' own
    inference takes seven times as long, and makes a column of any header that a client sent.
    """
    showing = lines.gather_every(len(lines) // _SHOWING_KEYS + 1).drop_nulls().to_list()
    keys = {name.split(".", depth)[-1] for name in names for depth in range(4)}
    unseen = keys - set("".join(showing).lower().split('"'))
    pattern = f'(?i-u)"(?:{"|".join(map(re.escape, sorted(unseen)))})"'
    rare = lines.filter(lines.str.contains(pattern))
    uses = pl.DataFrame({"line": rare, "key": rare.str.extract_all(pattern)}).explode("key")
    records = []
    for line in (*showing, *uses.filter(pl.col("key").is_first_distinct())["line"].drop_nulls()):
        with suppress(ValueError):
            records.append(from_json(line))
    return _schema(records, names)


def _schema(records: list[Any], names: Collection[str], at: str = "") -> dict[str, Any]:
    values = defaultdict(list)
    for record in records:
        for key, value in record.items() if isinstance(record, dict) else ():
            values[key].append(value)
    schema: dict[str, Any] = {}
    for key, seen in values.items():
        name = at + column_name(key)
        if inner := _schema(seen, names, f"{name}."):
            schema[key] = pl.Struct(inner)
        elif name in names and not all(isinstance(one, dict | None) for one in seen):
            schema[key] = pl.String
    return schema


def flattened(columns: pl.DataFrame) -> pl.DataFrame:
    """No nesting: names in lower case with dots, and a list of texts as one with commas."""
    spellings = defaultdict(list)
    pending = [(column_name(column.name), column) for column in columns]
    for name, column in pending:
        if column.dtype == pl.Struct:
            pending += [(f"{name}.{column_name(one.name)}", one) for one in column.struct.unnest()]
        else:
            spellings[name].append(column)
    flat = pl.select(pl.coalesce(found).alias(name) for name, found in spellings.items())
    # Lists are read as their JSON, which takes a third of the time.
    text = pl.col(pl.String)
    items = text.str.slice(2).str.head(-2).str.replace_all('", "', ", ", literal=True)
    other = pl.when((text != "[]") & (text != "[null]")).then(text)
    return flat.with_columns(pl.when(text.str.starts_with('["')).then(items).otherwise(other))
