"""One file, read in the format that fits most of its first lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.training.logs import formats, refusals, sheets
from minpath.training.logs.analytics import Export
from minpath.training.logs.fields import Names, mapped
from minpath.training.logs.files import LogFile, NotALogError
from minpath.training.logs.json_lines import flattened
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.table import FROM_SERVER, leave_out
from minpath.training.logs.values import requests_from

Batches = Iterable[pl.DataFrame]  # of rows, each with the `line` to show if it is broken

_BROKEN = "broken lines"
_SAMPLE_LINES = 200
_LOGGED = (("time", "date"), ("client",), ("request", "target", "path"))  # one of each makes a log


class Reader:
    def __init__(self, source: LogFile, settings: LogSettings) -> None:
        self.format = "empty"
        self.tally = Tally()
        self.trails: list[str] = []  # a trails file has these, and no requests
        self._source = source
        self._settings = settings
        self._export = Export(source, settings, self.tally.notes)

    def requests(self) -> Iterator[pl.DataFrame]:
        is_parquet = self._source.start.startswith(b"PAR1")
        for rows in self._parquet() if is_parquet else self._csv() or self._lines():
            rows = self._whole(rows, rows["time"].is_not_null()).drop("line")
            other = rows["method"].is_null()
            rows = leave_out(rows, other, "events other than page views", self.tally)
            if self._settings.shared_address:
                rows = rows.with_columns(pl.when(~FROM_SERVER).then(pl.col("client", "forwarded")))
            yield rows

    def _parquet(self) -> Batches:
        self.format = "page views in Parquet"
        batches = sheets.parquet_batches(self._source, self._export.wants)
        first = list(islice(batches, 1))
        if first and (missing := self._export.missing(flattened(first[0]).columns)):
            raise refusals.lacks_columns(self._source, missing)
        return self._export.rows(chain(first, batches))

    def _csv(self) -> Batches | None:
        """None if the file has no header, of page views or of an access log."""
        names = mapped(self._settings.log_fields)
        for header in sheets.first_rows(self._source):
            logged = {field for field in names if not set(names[field]).isdisjoint(header.names)}
            is_log = all(logged.intersection(ways) for ways in _LOGGED)
            if not self._export.missing(header.names) and not (is_log and "status" in logged):
                self.format = "page views in CSV"
                wanted = filter(self._export.wants, header.names)
                return self._export.rows(sheets.csv_batches(self._source, header, wanted))
            if is_log:
                self.format = "CSV"
                wanted = filter({*chain(*names.values())}.__contains__, header.names)
                batches = sheets.csv_batches(self._source, header, wanted)
                return (_from_cells(cells, names) for cells in batches)
        return None

    def _lines(self) -> Batches:
        source, export = self._source, self._export
        refusals.refuse_if_no_text(source)
        blocks = source.blocks()
        if (first := next(blocks, None)) is None:
            return ()
        blocks = chain([first], blocks)
        if first.str.starts_with("#Fields:").any():
            self.format = "W3C"
            return _by_line(blocks, formats.W3C().parse)
        entries = first.filter(~first.str.starts_with("#"))
        some = entries.gather_every(len(entries) // _SAMPLE_LINES + 1)
        refusals.refuse_if_totals(source, some)
        spelling = formats.with_spaces if formats.has_separators(some) else formats.unescaped
        if 2 * spelling(some).str.contains(formats.TRAIL).sum() >= len(some):
            self._refuse_if_a_table()
            if not source.named and not spelling(entries).str.contains(r"\s\S").any():
                raise NotALogError(f"{source.name} only lists paths: name it to read it as trails.")
            return self._trails(map(spelling, blocks))
        layout, rows = formats.best_layout(some, self._settings)
        has_times = rows["time"].count()
        # Without addresses, what passes for a JSON log may be an export with statuses.
        if not (has_times and rows["client"].count() + rows["forwarded"].count()):
            if not export.missing(flattened(export.from_json(some)).columns):
                self.format = "page views in JSON"
                return export.rows(map(export.from_json, blocks))
            if not has_times:
                self._refuse_if_a_table()
                line = formats.unescaped(formats.unwrapped(some))[0]
                raise refusals.unknown_format(source, line, self._settings.log_format)
        self.format = layout.name
        blocks = map(formats.unwrapped, blocks) if layout.framed else blocks
        return _by_line(blocks, layout.parse)

    def _trails(self, blocks: Iterable[pl.Series]) -> Batches:
        self.format = "trails"
        for block in blocks:
            lines = block.filter(block != "")
            whole = self._whole(lines.to_frame("line"), lines.str.contains(formats.TRAIL))
            self.trails += whole["line"].to_list()
        return ()

    def _refuse_if_a_table(self) -> None:
        """A header that lacks only one column is surely a table's."""
        for header in sheets.first_rows(self._source):
            if len(missing := self._export.missing(header.names)) == 1:
                raise refusals.lacks_columns(self._source, missing)

    def _whole(self, rows: pl.DataFrame, whole: pl.Series) -> pl.DataFrame:
        self.tally.lines += len(rows)
        if whole.all():
            return rows
        faulty = rows.select("line").filter(~whole)
        is_comment = pl.col("line").str.starts_with("#")
        broken = leave_out(faulty, is_comment, "comments and headers", self.tally)["line"]
        for line in formats.unescaped(broken.head(1)):
            if line.strip():  # an export's line is made of its fields, and may have none
                self.tally.examples.setdefault(_BROKEN, refusals.fit_to_show(line)[:200])
            self.tally.left_out[_BROKEN] += len(broken)
        return rows.filter(whole)


def _from_cells(cells: pl.DataFrame, names: Names) -> pl.DataFrame:
    line = cells.select(line=pl.concat_str(pl.all().fill_null(""), separator=" "))
    if set(names["status"]).isdisjoint(cells.columns):
        cells = cells.with_columns(status=pl.lit("200"))
    return requests_from(cells, names).hstack(line)


def _by_line(blocks: Iterable[pl.Series], parse: formats.Parse) -> Batches:
    return (parse(lines).with_columns(line=lines) for lines in blocks)
