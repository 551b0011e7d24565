"""One line of the journal, as the proxy writes it and the log readers read it."""

from typing import Annotated, Final, Literal, NotRequired

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from minpath.models.trails.steps import Cohort

# Version 1 has no `network` or `pinned`, and no event "back" or "hide". Versions 1 and 2 have no
# `digest`, `reported` or event "undo", and their URLs may be one person's.
VERSION: Final = 3


class Record(TypedDict):
    v: Literal[1, 2, 3]
    time: Annotated[float, Field(ge=0, lt=1e11)]
    event: str
    visitor: str
    returned: bool  # the cookie came back with this request
    cohort: Cohort
    host: str
    page: Annotated[str, Field(pattern="^/")]  # or a hidden name, as `referer` may be
    digest: NotRequired[str]  # the label of `page` in other lines' hidden names
    referer: str
    status: Annotated[int, Field(ge=0, le=999)]
    offered: tuple[str, ...]
    pinned: NotRequired[tuple[str, ...]]  # those of them that the operator pinned, if any
    taken: bool  # reached by a shortcut
    credentials: bool
    reported: NotRequired[bool]  # by the script, so the origin may never have given the page
    network: NotRequired[Annotated[int, Field(ge=0, lt=2**31)] | None]  # a coarse bucket


RECORD = TypeAdapter(Record)
