"""Slow work tells its caller of each stage, in a line for the operator."""

import sys
from collections.abc import Callable

Progress = Callable[[str], None]


def silent(stage: str) -> None:
    """For callers that have nobody to tell."""


def to_stderr(stage: str) -> None:
    print(stage, file=sys.stderr)
