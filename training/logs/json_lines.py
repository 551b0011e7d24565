"""JSON lines read in columns. polars needs to be told their keys, which a few lines show."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from typing import Any

import polars as pl
from pydantic_core import from_json

from minpath.training.logs.fields import column_name
from minpath.training.logs.files import Block

Schema = Mapping[str, Any]

_SHOWING_KEYS = 20  # lines of a block that Python reads, besides one for each rare key


def json_columns(block: Block, schema: Schema) -> pl.DataFrame:
    """A row for each line. What is missing, of another type or no JSON at all is null."""
    read = partial(pl.read_ndjson, schema=schema, ignore_errors=True)
    try:
        return read(block.json)
    except pl.exceptions.ComputeError:  # one broken line fails them all
        whole = block.lines.str.json_path_match("$").is_not_null()
        return read(Block(pl.select(pl.when(whole).then(block.lines)).to_series()).json)


def _json_object(line: str) -> dict[str, Any]:
    """Empty if the line holds none."""
    try:
        value = from_json(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


class Keys:
    """Where a file's lines keep `names`, which are in lower case and lead into objects by dots."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._sought = {name.split(".", depth)[-1] for name in names for depth in range(4)}

    def schema(self, lines: pl.Series) -> Schema:
        """Some lines show the common keys. The rare ones are searched for in all."""
        showing = lines.gather_every(len(lines) // _SHOWING_KEYS + 1).drop_nulls().to_list()
        unseen = self._sought - set("".join(showing).lower().split('"'))
        pattern = _any_key(frozenset(unseen))
        if len(rare := lines.filter(lines.str.contains(pattern))):
            uses = pl.DataFrame({"line": rare, "key": rare.str.extract_all(pattern)}).explode("key")
            showing += uses.unique("key", keep="first", maintain_order=True)["line"].to_list()
        tree: dict[str, Any] = {}
        for line in showing:
            _add_keys(tree, _json_object(line), "", self._names)
        return {key: _dtype(branch) for key, branch in tree.items()}


@lru_cache(maxsize=16)
def _any_key(keys: frozenset[str]) -> str:
    """With the opening quote in front of them all, the search takes half the time."""
    return f'(?i-u)"(?:{"|".join(map(re.escape, sorted(keys)))})"'


def _add_keys(
    tree: dict[str, Any], record: dict[str, Any], at: str, names: Collection[str]
) -> None:
    for key, value in record.items():
        name = at + column_name(key)
        if isinstance(value, dict):
            branch = tree[key] if isinstance(tree.get(key), dict) else {}
            _add_keys(branch, value, f"{name}.", names)
            if branch:
                tree[key] = branch
        elif name in names and value is not None:
            tree.setdefault(key, pl.String)


def _dtype(branch: Any) -> Any:
    if isinstance(branch, dict):
        return pl.Struct({key: _dtype(twig) for key, twig in branch.items()})
    return branch


def flattened(columns: pl.DataFrame) -> pl.DataFrame:
    """No nesting: names in lower case with dots, and a list of texts as one with commas."""
    found: defaultdict[str, list[pl.Expr]] = defaultdict(list)
    pending: list[tuple[str, pl.Expr, Any]] = [
        (column_name(column.name), pl.nth(n), column.dtype) for n, column in enumerate(columns)
    ]
    for name, column, dtype in pending:
        if isinstance(dtype, pl.Struct):
            pending += [
                (f"{name}.{column_name(part.name)}", column.struct[n], part.dtype)
                for n, part in enumerate(dtype.fields)
            ]
        else:
            found[name].append(column)
    flat = columns.select(**{name: pl.coalesce(spellings) for name, spellings in found.items()})
    return _without_lists(flat)


def _without_lists(columns: pl.DataFrame) -> pl.DataFrame:
    """Lists of texts are read as their JSON, which takes a third of the time."""
    text = pl.col(pl.String)
    inside = text.str.slice(2).str.head(-2)  # slices copy nothing
    columns = columns.with_columns(
        pl.when(text.str.starts_with('["'))
        .then(inside)
        .when((text != "[]") & (text != "[null]"))
        .then(text)
    )
    several = columns.select(text.str.contains('", "', literal=True).any())
    names = [column.name for column in several if column.item()]
    return columns.with_columns(pl.col(names).str.replace_all('", "', ", ", literal=True))
