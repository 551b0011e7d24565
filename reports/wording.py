"""How reports write numbers, times and text from logs, in words and in JSON."""

import re
from dataclasses import dataclass, fields, is_dataclass
from datetime import UTC, datetime
from typing import Any
from unicodedata import category
from urllib.parse import unquote

# The report's templates get these.
__all__ = ["counted", "interval", "legible", "percent", "period", "readable"]

LONGEST_TEXT = 160

_BEYOND_ASCII = re.compile(r"(?:%[89A-F][0-9A-F])+")
_JOINERS = "\u200c\u200d"  # Persian and Indic words need them


@dataclass(frozen=True)
class Conclusion:
    headline: str
    detail: str
    warns: bool = False  # that shortcuts seem to do harm. The detail then says what to do


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("sh") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def percent(share: float) -> str:
    """A small share keeps a decimal, and never reads as none; nor does a large one as all."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def interval(estimate: tuple[float, float | None, float | None], spec: str) -> str:
    _, low, high = estimate
    if low is None or high is None:
        return "too few for an interval"
    return f"95% interval {low:{spec}} to {high:{spec}}"


def period(start: float, end: float) -> str:
    try:
        first, last = (datetime.fromtimestamp(time, UTC) for time in (start, end))
    except (OSError, OverflowError, ValueError):
        return "times that are no dates"
    if first.date() == last.date():
        return f"{first.day} {first:%b %Y, %H:%M} to {last:%H:%M} UTC"
    return f"{first.day} {first:%b %Y} to {last.day} {last:%b %Y}"


def legible(text: str) -> str:
    """Cut to a length that can be read, with control and direction characters as escapes."""
    if len(text) > LONGEST_TEXT:
        text = f"{text[: LONGEST_TEXT - 40]}…{text[-39:]}"
    return "".join(one if _is_harmless(one) else ascii(one)[1:-1] for one in text)


def readable(page: str) -> str:
    """A page in its own script, as an address bar shows it. `%2F` and the like keep their form."""
    return legible(_BEYOND_ASCII.sub(_letters, page))


def about(number: float) -> int:
    """To two figures, as an estimate deserves, and at least 1."""
    return max(round(float(f"{number:.2g}")), 1)


def _letters(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0], errors="surrogateescape")
    return text if all(map(_is_harmless, text)) else escapes[0]


def _is_harmless(character: str) -> bool:
    return character.isprintable() or category(character) == "Zs" or character in _JOINERS


def plain(value: Any) -> Any:
    """As `dataclasses.asdict`, but named tuples keep their names and counters their counts."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
