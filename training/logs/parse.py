"""One file, read in the format that fits most of its first lines."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from minpath.training.logs import formats, sheets
from minpath.training.logs.analytics import Export
from minpath.training.logs.fields import mapped, nginx_pattern
from minpath.training.logs.files import Block, LogFile, NotALogError
from minpath.training.logs.formats import ALB, W3C, Common, Format, Json, Pattern
from minpath.training.logs.framing import as_json, as_text, unescaped, unwrapped
from minpath.training.logs.journal import JournalFormat, visitors_in
from minpath.training.logs.json_lines import flattened
from minpath.training.logs.refusals import (
    fit_to_show,
    lacks_columns,
    refuse_if_no_text,
    refuse_if_totals,
    unknown_format,
)
from minpath.training.logs.sample import UNSAMPLED, Sample
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.table import FROM_SERVER, Parsed, leave_out
from minpath.training.logs.values import requests_from

BROKEN = "broken lines"
_COMMENTS = "comments and headers"
_SAMPLE_LINES = 200


class _Way(NamedTuple):
    """One way to read a file's lines."""

    layout: Format
    spelling: Callable[[Block], Block]  # as the layout wants them
    framed: bool = False  # by a container or syslog

    def prepared(self, block: Block) -> Block:
        return self.spelling(block.with_lines(unwrapped(block.lines)) if self.framed else block)


def parse(source: LogFile, settings: LogSettings, sample: Sample | None = None) -> Parsed:
    """Its requests go through `sample`, which may thin them out later too."""
    return _Reading(source, settings, sample or Sample(settings.max_views)).parsed()


class _Reading:
    def __init__(self, source: LogFile, settings: LogSettings, sample: Sample) -> None:
        self._source = source
        self._settings = settings
        self._sample = sample
        self._export = Export(source.name, settings.log_fields, settings.tablets)
        self._parsed = Parsed("empty")

    def parsed(self) -> Parsed:
        source = self._source
        pieces = source.pieces()
        start = next(pieces, b"")
        pieces = chain([start], pieces)
        if start.startswith(b"PAR1"):
            self._read_parquet(pieces)
        elif not self._read_csv(start, pieces):
            refuse_if_no_text(source, start)
            self._read_lines(start, source.blocks(pieces))
        return self._parsed

    def _read_csv(self, start: bytes, pieces: Iterable[bytes]) -> bool:
        """False if the file has no header, of page views or of an access log."""
        names = mapped(self._settings.log_fields)
        needed = (("time", "date"), ("client",), ("request", "target", "path"))
        for header in sheets.first_rows(self._source, start):
            logged = {field for field in names if not set(names[field]).isdisjoint(header.names)}
            is_log = all(logged.intersection(ways) for ways in needed)
            if not self._export.missing(header.names) and not (is_log and "status" in logged):
                wanted: Iterable[str] = filter(self._export.wants, header.names)
                batches = sheets.csv_batches(self._source, start, pieces, header, wanted)
                self._read_export("CSV", batches)
                return True
            if is_log:
                self._parsed.format = "CSV"
                wanted = (name for field in logged for name in names[field] if name in header.names)
                for cells in sheets.csv_batches(self._source, start, pieces, header, wanted):
                    line = pl.concat_str(pl.all().fill_null(""), separator=" ")
                    full = cells if "status" in logged else cells.with_columns(status=pl.lit("200"))
                    self._add(requests_from(full, names).hstack(cells.select(line=line)))
                return True
        return False

    def _read_parquet(self, pieces: Iterable[bytes]) -> None:
        batches = sheets.parquet_batches(self._source, pieces, self._export.wants)
        first = list(islice(batches, 1))
        if first and (missing := self._export.missing(flattened(first[0]).columns)):
            raise lacks_columns(self._source, missing)
        self._read_export("Parquet", chain(first, batches))

    def _read_export(self, kind: str, batches: Iterable[pl.DataFrame]) -> None:
        self._parsed.format = f"page views in {kind}"
        for rows in self._export.rows(batches):
            self._add(rows)
        self._parsed.tally.notes += self._export.notes

    def _read_lines(self, start: bytes, blocks: Iterator[Block]) -> None:
        first = next(blocks, None)
        if first is None:
            return None
        blocks = chain([first], blocks)
        if first.lines.str.starts_with("#Fields:").any():
            # A block needs the directives before it.
            return self._read_requests(blocks, _Way(W3C(), as_text), threads=1)
        entries = first.lines.filter(~first.lines.str.starts_with("#"))
        some = entries.gather_every(len(entries) // _SAMPLE_LINES + 1)
        refuse_if_totals(self._source, some)
        spelling = formats.with_spaces if formats.has_separators(some) else unescaped
        if 2 * spelling(some).str.contains(formats.TRAIL).sum() >= len(some):
            self._refuse_if_a_table(start)
            if not self._source.named and not spelling(entries).str.contains(r"\s").any():
                raise NotALogError(
                    f"{self._source.name} is a list of paths: name it to read it as trails."
                )
            return self._read_trails(blocks, spelling)
        way, rows = self._best_way(some)
        missing = self._export.missing(
            flattened(self._export.from_json(as_json(Block(some)))).columns
        )
        addresses = rows["client"].count() + rows["forwarded"].count()
        if rows["time"].count() and (missing or addresses):
            return self._read_requests(blocks, way, threads=2)
        if missing:
            self._refuse_if_a_table(start)
            raise unknown_format(self._source, unescaped(unwrapped(some))[0], self._settings)
        return self._read_export("JSON", map(self._export.from_json, blocks))

    def _best_way(self, some: pl.Series) -> tuple[_Way, pl.DataFrame]:
        """The one that reads most of the lines, and its rows. The first wins a tie."""
        tried = []
        for way in self._ways(some):
            rows = way.layout.parse(way.prepared(Block(some)))
            if not rows["time"].has_nulls():
                return way, rows
            tried.append((way, rows))
        return max(tried, key=lambda attempt: attempt[1]["time"].count())

    def _ways(self, some: pl.Series) -> Iterator[_Way]:
        """The formats, each with and without a frame."""
        inner = unwrapped(some)
        frames = {False: some} if inner.equals(some) else {True: inner, False: some}
        if log_format := self._settings.log_format:
            given = Pattern("log_format", nginx_pattern(log_format))
            yield from (_Way(given, as_text, framed) for framed in frames)
        for framed, lines in frames.items():
            yield _Way(JournalFormat(), as_json, framed)
            yield _Way(Json(mapped(self._settings.log_fields)), as_json, framed)
            yield _Way(Common(unescaped(lines)), as_text, framed)
            yield _Way(ALB, as_text, framed)

    def _refuse_if_a_table(self, start: bytes) -> None:
        """A header that lacks only one column is surely a table's."""
        headers = sheets.first_rows(self._source, start)
        lacking = min((self._export.missing(row.names) for row in headers), key=len, default=[])
        if len(lacking) == 1:
            raise lacks_columns(self._source, lacking)

    def _read_requests(self, blocks: Iterator[Block], way: _Way, threads: int) -> None:
        layout, blocks = way.layout, map(way.prepared, blocks)
        if isinstance(layout, JournalFormat):
            blocks = filter(None, map(self._in_sample, blocks))
        for block, rows in _parsed_ahead(blocks, layout, threads):
            self._add(rows.with_columns(line=block.lines if rows["time"].has_nulls() else None))
        self._parsed.format = layout.name

    def _in_sample(self, block: Block) -> Block | None:
        if self._sample.share == 1:
            return block
        tally, outside = self._parsed.tally, self._sample.turns_away(visitors_in(block.lines))
        kept = leave_out(block.lines.to_frame(), outside, UNSAMPLED, tally).to_series()
        tally.lines += len(block.lines) - len(kept)
        return block.with_lines(kept) if len(kept) else None

    def _read_trails(
        self, blocks: Iterator[Block], spelling: Callable[[pl.Series], pl.Series]
    ) -> None:
        self._parsed.format = "trails"
        for block in blocks:
            lines = spelling(block.lines).to_frame("line").filter(pl.col("line") != "")
            whole = self._whole(lines, pl.col("line").str.contains(formats.TRAIL))
            self._parsed.trails += whole["line"].to_list()

    def _add(self, rows: pl.DataFrame) -> None:
        rows = self._whole(rows, pl.col("time").is_not_null()).drop("line")
        other = rows["method"].is_null()
        rows = leave_out(rows, other, "events other than page views", self._parsed.tally)
        if self._settings.shared_address:
            rows = rows.with_columns(pl.when(~FROM_SERVER).then(pl.col("client", "forwarded")))
        self._sample.add(self._parsed, rows)

    def _whole(self, rows: pl.DataFrame, whole: pl.Expr) -> pl.DataFrame:
        tally = self._parsed.tally
        tally.lines += len(rows)
        if rows.select(whole.all()).item():
            return rows
        rows = leave_out(rows, ~whole & pl.col("line").str.starts_with("#"), _COMMENTS, tally)
        if BROKEN not in tally.examples:
            for line in rows["line"].filter(~rows.select(whole).to_series()).head(1):
                tally.examples[BROKEN] = fit_to_show(line)[:200]
        return leave_out(rows, ~whole, BROKEN, tally)


def _parsed_ahead(
    blocks: Iterator[Block], layout: Format, threads: int
) -> Iterator[tuple[Block, pl.DataFrame]]:
    """Blocks with their rows, in order. polars lets go of the GIL, so a few are parsed at once."""
    with ThreadPoolExecutor(threads) as pool:
        started = ((block, pool.submit(layout.parse, block)) for block in blocks)
        pending = deque(islice(started, threads))
        while pending:
            pending.extend(islice(started, 1))
            block, rows = pending.popleft()
            yield block, rows.result()
