"""Settings of the model."""

from typing import Literal, get_args

from pydantic import Field

from minpath.models.settings import Group

Kind = Literal[
    "auto",
    "joint",
    "follow-counts",
    "unconditional",
    "naive-bayes-mixture",
    "markov",
    "markov-mixture",
    "positional",
    "markov-positional",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


class FitSettings(Group):
    """The model"""

    kind: Kind = Field(default="auto", description=f"One of {', '.join(KINDS)}.")
    min_savings: float = Field(
        default=0.02, ge=0, description="A shortcut is shown if it saves this many links a view."
    )
