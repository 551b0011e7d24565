"""The block's style sheet. It stands in the block, or is linked where a policy may refuse that."""

import re
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from minpath.templates import environment

# With no .css, since front servers often look for such files on their own disk.
_NAME = re.compile(r"style-([01])([01])([0-9]{1,2})-[0-9a-f]+")


class Sheet(NamedTuple):
    """All that the rules depend on."""

    bar: bool
    responsive: bool
    links: int

    @property
    def text(self) -> str:
        return _text(self)

    @property
    def name(self) -> str:
        """It changes whenever the text does."""
        version = blake2b(self.text.encode(), digest_size=4).hexdigest()
        return f"style-{self.bar:d}{self.responsive:d}{self.links}-{version}"


def sheet_named(name: str) -> Sheet | None:
    """Whatever its version."""
    match = _NAME.fullmatch(name)
    return match and Sheet(match[1] == "1", match[2] == "1", int(match[3]))


@lru_cache(64)
def _text(sheet: Sheet) -> str:
    return environment.get_template("block/style.css").render(sheet._asdict()).replace("\n", "")
