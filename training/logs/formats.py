"""The layouts of access logs. Each turns lines into rows of the table, one for one.

A format only finds the fields in a line. What they mean is left to `fields` and `values`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import polars as pl

from minpath.training.logs import journal
from minpath.training.logs.clients import PRIVATE
from minpath.training.logs.columns import per_value
from minpath.training.logs.fields import KNOWN, Names, mapped, nginx_pattern
from minpath.training.logs.json_lines import flattened, json_columns, schema_for
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.values import requests_from

Parse = Callable[[pl.Series], pl.DataFrame]  # a row for each line; a broken line's has no time

_STAMP = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)"
_COMMON_START = r"[0-9a-f]*[.:][0-9a-f.:]+ - \S+ \["
_PREFIX = "|".join(
    [
        rf"^{_STAMP} std(?:out|err) [FP] ",  # Kubernetes' log files
        r"""^(?:[^\s"{#]+ +){0,6}?[^\s"{#]*[[:word:]\]]: """,  # syslog, journalctl, Heroku
        rf"^(?:[[:word:]][[:word:].@-]* +\| |\[pod/\S+\] )(?:{_STAMP} )?",  # Compose, kubectl
        rf"^{_STAMP} ",  # docker logs --timestamps
        # Any other words before a common line or an object. One word alone may be a virtual host.
        rf"""^(?:[^\s"{{]*[^\s"{{,] +){{2,9}}?({_COMMON_START}|\{{")""",
    ]
)
# Where Docker, Fluentd and Vector, journalctl, Google Cloud and Loki keep the server's own line.
_INNER_KEYS = ("log", "message", "MESSAGE", "textPayload", "line")

_WHO = (
    r"^(?:%[0-9a-f]{2})*"  # stray bytes
    r"(?:(?P<host>[^\s,]+) +(?P<client>[^\s,-][^\s,]*(?:, ?[^\s,]+)*)"
    r"|(?P<ip>[^\s,]+(?:, ?[^\s,]+)*)) +(?:-|[[:word:]]+) +(?P<remote_user>[^:|]+)$"
)
_ADDRESS = r"(?:[0-9]+(?:\.[0-9]+){3}|[0-9a-f:]*::[0-9a-f:.]*|(?:[0-9a-f]+:){7}[0-9a-f]+)"
_FORWARDED = rf'(?:^|[ "=])((?:unknown, ?)*{_ADDRESS})(?:[ ",]|$)'
# Azure's gateways add the visitor's port. A private address with one is an upstream server's.
_WITH_PORT = rf'(?:^|[ "=])((?:[0-9]+(?:\.[0-9]+){{3}}|\[{_ADDRESS}\]):[0-9]+)(?:[ ",]|$)'
_ALB = (
    r"^(?:[a-z0-9]+ )?(?P<time>\d{4}-\S+) \S+ (?P<client>\S+):\d+ (?:\S+ ){4}(?P<status>\d{3}) "
    r'(?:\S+ ){2}(?P<size>\S+) "(?P<request>[^"]*)" "(?P<agent>[^"]*)"'
)

# A trails file has one trail a line, with spaces between its pages, or what people use instead.
_PAGE_START = r"(?:/|https?://)"
TRAIL = rf"^{_PAGE_START}\S*(?:\s+{_PAGE_START}\S*)*\s*$"
_BETWEEN = rf"""["']?\s*(?:[,;|>]|->|→)\s*["']?({_PAGE_START})"""


def has_separators(trails: pl.Series) -> bool:
    """Whether commas or the like part the pages. Where spaces do, a comma belongs to its URL."""
    spaced = trails.str.contains(rf"[^\s,;|>→]\s+{_PAGE_START}")
    return trails.str.contains(_BETWEEN).sum() > spaced.sum()


def with_spaces(trails: pl.Series) -> pl.Series:
    """A spreadsheet fills short rows up with empty cells."""
    return trails.str.replace_all(_BETWEEN, " ${1}").str.replace_all(r"""^["']|["',;\s]+$""", "")


class Layout(NamedTuple):
    name: str
    parse: Parse
    framed: bool  # by a container or syslog, so its lines must be `unwrapped`


def best_layout(some: pl.Series, settings: LogSettings) -> tuple[Layout, pl.DataFrame]:
    """The one that reads most of the lines, and its rows. The first wins a tie."""
    inner, tried = unwrapped(some), []
    frames = {False: some} if inner.equals(some) else {True: inner, False: some}
    for layout in _layouts(frames, settings):
        tried.append((layout, rows := layout.parse(frames[layout.framed])))
        if not rows["time"].has_nulls():
            break
    return max(tried, key=lambda attempt: attempt[1]["time"].count())


def _layouts(frames: dict[bool, pl.Series], settings: LogSettings) -> Iterator[Layout]:
    if settings.log_format:
        given = partial(_by_pattern, nginx_pattern(settings.log_format))
        yield from (Layout("log_format", given, framed) for framed in frames)
    for framed, lines in frames.items():
        if lines.str.starts_with("{").any():
            yield Layout("journal", journal.parse, framed)
            yield Layout("JSON", partial(_from_json, mapped(settings.log_fields)), framed)
        yield Layout("common or combined", partial(_common, _is_combined(unescaped(lines))), framed)
        yield Layout("AWS load balancer", partial(_by_pattern, _ALB), framed)


def unwrapped(lines: pl.Series) -> pl.Series:
    """A server's own layout may start like a frame, so the caller tries the lines both ways."""
    if (lines.str.starts_with("{") & lines.str.contains(f'"(?:{"|".join(_INNER_KEYS)})":')).any():
        keys = json_columns(lines, dict.fromkeys(_INNER_KEYS, pl.String))
        return keys.select(pl.coalesce(*_INNER_KEYS, lines)).to_series().str.strip_chars()
    return lines.str.replace(_PREFIX, "${1}").str.strip_chars()


def unescaped(lines: pl.Series) -> pl.Series:
    """Servers' escapes and stray bytes become percent escapes, so any quote left is real."""
    if not lines.str.contains("\\", literal=True).any():
        return lines
    return lines.str.replace_many(["\\\\", '\\"', "\\x"], ["%5C", "%22", "%"])


def _by_pattern(pattern: str, lines: pl.Series) -> pl.DataFrame:
    return requests_from(unescaped(lines).str.extract_groups(pattern).struct.unnest())


def _from_json(names: Names, lines: pl.Series) -> pl.DataFrame:
    """One object a line: Caddy's, Traefik's, or any whose keys are in `names`."""
    # JSON has its own escape for quotes, and nearly every line of Caddy's uses it.
    lines = unescaped(lines) if lines.str.contains(r"\\[\\x]").any() else lines
    schema = schema_for({name for spellings in names.values() for name in spellings}, lines)
    return requests_from(flattened(json_columns(lines, schema)), names)


def _common(is_combined: bool, lines: pl.Series) -> pl.DataFrame:
    """Common and combined, with or without a virtual host in front and more fields behind."""
    lines = unescaped(lines)
    if lines.str.contains(' "" [', literal=True).any():  # Apache's empty user
        lines = lines.str.replace(' "" [', " - [", literal=True)
    # Splitting at the quotes is several times as fast as one expression for the whole line.
    head, request, reply, *behind = lines.str.splitn('"', 7 if is_combined else 3).struct.unnest()
    who, time = head.str.splitn(" [", 2).struct.unnest()
    fields = per_value(who, lambda heads: heads.str.extract_groups(_WHO)).struct.unnest()
    whole = fields["remote_user"].is_not_null()
    if is_combined:
        referer, _, agent, rest = behind
        fields = fields.with_columns(referer=referer, agent=agent)
        # A cut line has an open quote or, if it is the last, fewer fields than the one before it.
        last = pl.int_range(len(lines), eager=True) == len(lines) - 1
        whole &= rest.is_not_null() | (referer.is_null() & ~(last & rest.shift().is_not_null()))
    extra = rest if is_combined else reply
    ported = extra.str.extract(_WITH_PORT)
    public = pl.when(~ported.str.contains(PRIVATE)).then(ported)
    fields = fields.with_columns(
        time=time.str.strip_chars_end("] "),
        request=request,
        status=pl.when(whole).then(reply.str.extract(r"^ +([0-9]{3}) +[0-9-]")),
        size=reply.str.extract(r"^ +[0-9]{3} +([0-9]{7,})"),
        forwarded=pl.coalesce(public, extra.str.extract(_FORWARDED)),
    )
    return requests_from(fields)


def _is_combined(some: pl.Series) -> bool:
    """Whether what follows the size, if anything does, is a Referer and a user agent."""
    tails = some.str.extract(r'" +[0-9]{3} +[0-9-]+ +(\S.*)').drop_nulls()
    return 10 * tails.str.contains(r'^[^"]*"(?:-?|/[^"]*|[^"]*://[^"]*)" +"').sum() >= len(tails)


class W3C:
    """IIS and CloudFront. Each `#Fields` directive names the columns of the lines after it."""

    def __init__(self) -> None:
        self._fields: list[str] = []

    def parse(self, lines: pl.Series) -> pl.DataFrame:
        lines = unescaped(lines)
        directives = lines.str.starts_with("#Fields:")
        runs = pl.DataFrame({"line": lines, "run": directives.cum_sum()}).partition_by("run")
        return requests_from(pl.concat((self._cells(run["line"]) for run in runs), how="diagonal"))

    def _cells(self, lines: pl.Series) -> pl.DataFrame:
        if lines[0].startswith("#Fields:"):
            self._fields = lines[0].removeprefix("#Fields:").lower().split()
        tabbed = lines.str.contains("\t", literal=True).sum() > len(lines) / 3
        words = lines.str.split("\t") if tabbed else lines.str.extract_all(r'"[^"]*"|\S+')
        cells = pl.when(pl.col("words").list.len() >= len(self._fields)).then("words").list
        fields = {
            name: cells.get(place, null_on_oob=True).str.strip_chars('" ')
            for place, name in enumerate(self._fields)
            if name in KNOWN
        }
        return words.to_frame("words").with_columns(**fields)
