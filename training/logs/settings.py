"""Settings: reading logs."""

from pydantic import Field, field_validator

from minpath.models.settings import Strings
from minpath.training.http.settings import SiteSettings
from minpath.training.logs.fields import FIELDS, nginx_pattern


class LogSettings(SiteSettings):
    """Reading logs"""

    log_format: str | None = Field(
        default=None, description="An nginx log_format string, for a layout that is not built in."
    )
    log_fields: Strings = Field(
        default=(),
        description="Where a JSON log or a table keeps its fields, such as time=at,client=peer.ip.",
    )
    shared_address: bool = Field(
        default=False,
        description="Read a log whose visitors share one address, going by user agents alone.",
    )
    max_views: int = Field(
        default=1_000_000,
        ge=0,
        description="Beyond about so many page views, a sample of the visitors is read. 0 reads "
        "all, and so does minpath trails unless this is set.",
    )

    @field_validator("log_format")
    @classmethod
    def _is_a_layout(cls, log_format: str | None) -> str | None:
        if log_format is not None:
            nginx_pattern(log_format)
        return log_format

    @field_validator("log_fields", mode="before")
    @classmethod
    def _from_a_table(cls, fields: object) -> object:
        if isinstance(fields, dict):
            return [f"{field}={key}" for field, key in fields.items()]
        return fields

    @field_validator("log_fields")
    @classmethod
    def _names_fields(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        for pair in pairs:
            field, _, key = pair.partition("=")
            if field.strip() not in FIELDS or not key.strip():
                raise ValueError(f"write FIELD=KEY, where FIELD is one of {', '.join(FIELDS)}")
        return pairs
