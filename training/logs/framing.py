"""What a container or syslog puts around a server's lines, taken off before any format is read."""

import polars as pl

from minpath.training.logs.files import Block
from minpath.training.logs.json_lines import json_columns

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


def unwrapped(lines: pl.Series) -> pl.Series:
    """A server's own layout may start like a frame, so the caller tries the lines both ways."""
    if (lines.str.starts_with("{") & lines.str.contains(f'"(?:{"|".join(_INNER_KEYS)})":')).any():
        keys = json_columns(Block(lines), dict.fromkeys(_INNER_KEYS, pl.String))
        return keys.select(pl.coalesce(*_INNER_KEYS, lines)).to_series().str.strip_chars()
    return lines.str.replace(_PREFIX, "${1}").str.strip_chars()


def unescaped(lines: pl.Series) -> pl.Series:
    """Servers' escapes and stray bytes become percent escapes, so any quote left is real."""
    # Looking is quicker than copying.
    if lines.str.ends_with(" ").any() or lines.str.ends_with("\t").any():
        lines = lines.str.strip_chars_end()
    if not lines.str.contains("\\", literal=True).any():
        return lines
    return lines.str.replace_many(["\\\\", '\\"', "\\x"], ["%5C", "%22", "%"])


def as_text(block: Block) -> Block:
    return block.with_lines(unescaped(block.lines))


def as_json(block: Block) -> Block:
    """JSON has its own escape for quotes, and nearly every line of Caddy's uses it."""
    if isinstance(block.content, bytes) and b"\\" not in block.content:
        return block
    return as_text(block) if block.lines.str.contains(r"\\[\\x]").any() else block
