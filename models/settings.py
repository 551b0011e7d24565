"""How a setting is declared.

Each part of the product declares its own group beside its code. A field's name, type, default
and description make its flag, its MINPATH_* variable, its TOML key and its row in the docs.
"""

from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidatorFunctionWrapHandler,
    field_validator,
)


def split_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def as_pattern(pattern: str) -> str:
    pattern = pattern.strip()
    if not pattern.startswith(("/", "*")):
        raise ValueError("a pattern starts with / or *, as in /admin/ or *.pdf")
    return pattern


# A list in TOML, a repeated flag, or one string with commas.
Strings = Annotated[tuple[str, ...], BeforeValidator(split_commas)]
Patterns = Annotated[
    tuple[Annotated[str, AfterValidator(as_pattern)], ...], BeforeValidator(split_commas)
]


class Group(BaseModel):
    """Settings that belong together."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: object, validate: ValidatorFunctionWrapHandler) -> object:
        """pydantic would read `journal_days = true` as 1, and older days would be deleted."""
        value = validate(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError("give a number")
        return value
