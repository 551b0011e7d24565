"""CSV as databases export it and spreadsheets save it, and Parquet, as columns of text."""

import codecs
import csv
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO, StringIO
from itertools import islice
from typing import NamedTuple

import polars as pl
from w3lib.encoding import read_bom

from minpath.training.logs.fields import column_name
from minpath.training.logs.files import LONGEST_LINE, LogFile

_SEPARATORS = ",;\t|"
_TITLE_LINES = 30  # that may stand above the header
_BATCH_ROWS = 50_000


class Header(NamedTuple):
    line: int  # counted from 0
    separator: str
    names: list[str]


def first_rows(source: LogFile) -> Iterator[Header]:
    """Each way to read one of a file's first lines as the names of columns."""
    for number, line in enumerate(islice(_text_lines(source, [source.start]), _TITLE_LINES)):
        for separator in _SEPARATORS:
            if separator in line and not line.startswith("{"):
                yield Header(number, separator, [*map(column_name, line.split(separator))])


def csv_batches(source: LogFile, header: Header, wanted: Iterable[str]) -> Iterator[pl.DataFrame]:
    """The wanted columns of the rows that hold anything. A row with too many cells is all null."""
    places = {name: header.names.index(name) for name in wanted}
    lines = islice(_text_lines(source, source.pieces()), header.line + 1, None)
    # Python's reader is the more patient with rows of any length, and with spaces before quotes.
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    width, nothing = len(header.names), [None] * len(places)
    padding = [""] * width
    rows = (
        nothing if any(row[width:]) else [*map((row + padding).__getitem__, places.values())]
        for row in reader
        if any(map(str.strip, row))
    )
    size = min(_BATCH_ROWS, 20 * _BATCH_ROWS // len(places))
    try:
        while batch := list(islice(rows, size)):
            cells = pl.DataFrame(batch, dict.fromkeys(places, pl.String), orient="row")
            yield cells.select(pl.all().str.strip_chars())
    except csv.Error:
        line = header.line + 1 + reader.line_num
        fault = f"has a quote out of place at line {line} or before"
        raise source.refusal(f"{fault}: mend it, or export the table again") from None


def _text_lines(source: LogFile, pieces: Iterable[bytes]) -> Iterator[str]:
    """Matomo's exports and Excel's "Unicode text" are UTF-16, and say so."""
    rest = ""
    for text in codecs.iterdecode(pieces, read_bom(source.start)[0] or "utf-8", "replace"):
        *lines, rest = StringIO(rest + text.replace("\ufeff", ""), newline="").readlines() or [""]
        if len(rest) > LONGEST_LINE:
            raise source.endless()
        yield from lines
    if not source.cut:  # or else it is part of a row, and may end in part of a URL
        yield rest


def parquet_batches(source: LogFile, wanted: Callable[[str], bool]) -> Iterator[pl.DataFrame]:
    """Parquet is read from its end, so only what is piped or compressed is held whole."""
    on_disk = source.plain and source.path.is_file()
    whole = source.path if on_disk else BytesIO(b"".join(source.pieces()))
    try:
        table = pl.scan_parquet(whole, glob=False, low_memory=True)
        table = table.select(name for name in table.collect_schema() if wanted(column_name(name)))
        for start in range(0, table.select(pl.len()).collect().item(), 2 * _BATCH_ROWS):
            yield table.slice(start, 2 * _BATCH_ROWS).collect()
    except (pl.exceptions.PolarsError, OSError):
        raise source.damaged() from None
