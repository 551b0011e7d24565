"""Figures as the dicts and lists that JSON can hold."""

from dataclasses import fields, is_dataclass
from typing import Any


def plain(value: Any) -> Any:
    """As `dataclasses.asdict`, but named tuples keep their names and counters their counts."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
