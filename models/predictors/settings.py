"""Settings of the model."""

from typing import Literal, get_args

from pydantic import Field

from minpath.models.settings import Group

Kind = Literal[
    "auto",
    "joint",
    "boosted",
    "follow-counts",
    "unconditional",
    "naive-bayes-mixture",
    "markov",
    "markov-mixture",
    "positional",
    "markov-positional",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
ConditionOn = Literal["nothing", "past", "current", "both"]

# Shortcuts on a page. Training assumes this many, since the `shortcuts` setting may change later.
USUAL_COUNT = 3


class FitSettings(Group):
    """The model"""

    kind: Kind = Field(default="auto", description=f"One of {', '.join(KINDS)}.")
    min_chance: float = Field(
        default=0.04,
        ge=0,
        le=1,
        description="Show a block only if it has this chance of being used. Higher shows fewer.",
    )
    min_savings: float = Field(
        default=0.05, ge=0, description="Show a shortcut only if it saves this many taps a view."
    )
    stem_usage: float = Field(
        default=0.00025,
        ge=0,
        le=1,
        description="Pages under this share of the views are pooled by URL stem; 0 for no stems.",
    )
    damping: bool = Field(
        default=True, description="joint: favour likely jumps over long ones. auto chooses it."
    )
    context: bool = Field(
        default=True, description="joint: take the previous page into account. auto chooses it."
    )
    look_ahead: bool = Field(
        default=True, description="joint: allow for later pages' shortcuts. auto chooses it."
    )
    depth_bound: int = Field(
        default=8, ge=3, le=50, description="The paper's kinds: search paths shorter than this."
    )
    probability_threshold: float = Field(
        default=1e-4, ge=0, lt=1, description="The paper's kinds: search only likelier pages."
    )
    clusters: int = Field(
        default=10, ge=0, le=50, description="Mixtures: how many; 0 chooses by holdout likelihood."
    )
    assignment: Literal["soft", "hard"] = Field(
        default="soft", description="Mixtures: soft blends the clusters, hard takes the likeliest."
    )
    condition_on: ConditionOn = Field(
        default="both",
        description="Mixtures: which trails tell the cluster: nothing, past, current or both.",
    )
    positions: int = Field(
        default=5, ge=1, le=50, description="Positional kinds: positions that are told apart."
    )
