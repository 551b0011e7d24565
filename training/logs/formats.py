"""The layouts of access logs. Each turns lines into rows of the table, one for one.

A format only finds the fields in a line. What they mean is left to `fields` and `values`.
"""

from typing import Protocol

import polars as pl

from minpath.training.logs.clients import PRIVATE
from minpath.training.logs.fields import NAMES, Names
from minpath.training.logs.files import Block
from minpath.training.logs.json_lines import Keys, flattened, json_columns
from minpath.training.logs.table import per_value
from minpath.training.logs.values import requests_from

# A trails file has one trail a line, with spaces between its pages, or what people use instead.
_PAGE_START = r"(?:/|https?://)"
TRAIL = rf"^{_PAGE_START}\S*(?:\s+{_PAGE_START}\S*)*$"
_BETWEEN = rf"""["']?\s*(?:[,;|>]|->|→)\s*["']?({_PAGE_START})"""


def has_separators(trails: pl.Series) -> bool:
    """Whether commas or the like part the pages. Where spaces do, a comma belongs to its URL."""
    spaced = trails.str.contains(rf"[^\s,;|>→]\s+{_PAGE_START}")
    return trails.str.contains(_BETWEEN).sum() > spaced.sum()


def with_spaces(trails: pl.Series) -> pl.Series:
    """A spreadsheet fills short rows up with empty cells."""
    return trails.str.replace_all(_BETWEEN, " ${1}").str.replace_all(r"""^["']|["',;\s]+$""", "")


class Format(Protocol):
    name: str

    def parse(self, block: Block) -> pl.DataFrame:
        """A row for each line. A broken line's has no time."""


class Pattern:
    """A layout that one regular expression describes."""

    def __init__(self, name: str, pattern: str) -> None:
        self.name = name
        self._pattern = pattern

    def parse(self, block: Block) -> pl.DataFrame:
        return requests_from(block.lines.str.extract_groups(self._pattern).struct.unnest())


ALB = Pattern(
    "AWS load balancer",
    r"^(?:[a-z0-9]+ )?(?P<time>\d{4}-\S+) \S+ (?P<client>\S+):\d+ (?:\S+ ){4}(?P<status>\d{3}) "
    r'(?:\S+ ){2}(?P<size>\S+) "(?P<request>[^"]*)" "(?P<agent>[^"]*)"',
)


class Common:
    """Common and combined, with or without a virtual host in front and more fields behind."""

    name = "common or combined"

    _WHO = (
        r"^(?:%[0-9a-f]{2})*"  # stray bytes
        r"(?:(?P<host>[^\s,]+) +(?P<client>[^\s,-][^\s,]*(?:, ?[^\s,]+)*)"
        r"|(?P<ip>[^\s,]+(?:, ?[^\s,]+)*)) +(?:-|[[:word:]]+) +(?P<remote_user>[^:|]+)$"
    )
    _ADDRESS = r"(?:[0-9]+(?:\.[0-9]+){3}|[0-9a-f:]*::[0-9a-f:.]*|(?:[0-9a-f]+:){7}[0-9a-f]+)"
    _FORWARDED = rf'(?:^|[ "=])((?:unknown, ?)*{_ADDRESS})(?:[ ",]|$)'
    # Azure's gateways add the visitor's port. A private address with one is an upstream server's.
    _WITH_PORT = rf'(?:^|[ "=])((?:[0-9]+(?:\.[0-9]+){{3}}|\[{_ADDRESS}\]):[0-9]+)(?:[ ",]|$)'

    def __init__(self, sample: pl.Series) -> None:
        """The sample shows whether what follows the size is a Referer and a user agent."""
        tails = sample.str.extract(r'" +[0-9]{3} +[0-9-]+ +(.+)').drop_nulls()
        combined = tails.str.contains(r'^[^"]*"(?:-?|/[^"]*|[^"]*://[^"]*)" +"')
        self._other_fields = 10 * combined.sum() < len(tails)

    def parse(self, block: Block) -> pl.DataFrame:
        # Splitting at the quotes is several times as fast as one expression for the whole line.
        parts, head = pl.col("line").struct, pl.col("head").struct
        line = pl.col("line").str.replace(' "" [', " - [", literal=True)  # Apache's empty user
        status = parts[2].str.extract(r"^ +([0-9]{3}) +[0-9-]")
        if self._other_fields:
            pieces, behind = 3, {"status": status}
        else:
            # A line that was cut has an open quote, or one quoted field where two belong.
            status = pl.when(parts[3].is_null() | parts[6].is_not_null()).then(status)
            pieces, behind = 7, {"status": status, "referer": parts[3], "agent": parts[5]}
        ported = parts[pieces - 1].str.extract(self._WITH_PORT)
        fields = (
            pl.LazyFrame({"line": block.lines})
            .select(line.str.splitn('"', pieces))
            .with_columns(head=parts[0].str.splitn(" [", 2))
            .select(
                who=head[0],
                time=head[1].str.strip_chars_end("] "),
                request=parts[1],
                size=parts[2].str.extract(r"^ +[0-9]{3} +([0-9]{7,})"),
                forwarded=pl.coalesce(
                    pl.when(~ported.str.contains(PRIVATE)).then(ported),
                    parts[pieces - 1].str.extract(self._FORWARDED),
                ),
                **behind,
            )
            .collect()
        )
        who = per_value(fields["who"], lambda heads: heads.str.extract_groups(self._WHO))
        fields = fields.hstack(who.struct.unnest())
        known = pl.col("remote_user").is_not_null()
        return requests_from(fields.with_columns(status=pl.when(known).then("status")))


class W3C:
    """IIS and CloudFront. Each `#Fields` directive names the columns of the lines after it."""

    name = "W3C"

    def __init__(self) -> None:
        self._fields: list[str] = []

    def parse(self, block: Block) -> pl.DataFrame:
        lines = block.lines
        directives = lines.str.starts_with("#Fields:")
        runs = pl.DataFrame({"line": lines, "run": directives.cum_sum()}).partition_by("run")
        return pl.concat(self._parse_run(run["line"]) for run in runs)

    def _parse_run(self, lines: pl.Series) -> pl.DataFrame:
        if lines[0].startswith("#Fields:"):
            self._fields = lines[0].removeprefix("#Fields:").lower().split()
        tabbed = lines.str.contains("\t", literal=True).sum() > len(lines) / 3
        words = lines.str.split("\t") if tabbed else lines.str.extract_all(r'"[^"]*"|\S+')
        whole = pl.col("words").list.len() >= len(self._fields)
        known = {name for names in NAMES.values() for name in names}
        fields = pl.DataFrame({"words": words}).with_columns(
            **{
                name: pl.when(whole)
                .then(pl.col("words").list.get(place, null_on_oob=True))
                .str.strip_chars('"')
                for place, name in enumerate(self._fields)
                if name in known
            }
        )
        return requests_from(fields)


class Json:
    """One object a line: Caddy's, Traefik's, or any whose keys are in `names`."""

    name = "JSON"

    def __init__(self, names: Names) -> None:
        self._names = names
        self._keys = Keys({name for spellings in names.values() for name in spellings})

    def parse(self, block: Block) -> pl.DataFrame:
        schema = {"status": pl.String, **self._keys.schema(block.lines)}
        return requests_from(flattened(json_columns(block, schema)), self._names)
