"""What a request was for, in the logs that have its headers: as the proxy would judge it."""

import polars as pl
from multidict import CIMultiDict

from minpath.training.http.documents import FileKind, kind_of_reply
from minpath.training.http.purposes import SCRIPT_HEADERS, Purpose, purpose_of

# The header that each of these fields stands for.
_REQUEST = {
    "dest": "Sec-Fetch-Dest",
    "mode": "Sec-Fetch-Mode",
    "purpose": "Sec-Purpose",
    "script": "X-Requested-With",
    "framework": SCRIPT_HEADERS[0],
}
FIELDS = (*_REQUEST, "ahead", "frame", "type")

_ASSET_DESTINATIONS = ("image", "style", "script", "font")


def packed_headers() -> pl.Expr:
    """The fields in one string. Few strings differ, so each is judged once, by `kind_in`."""
    parts = {field: pl.col(field) for field in FIELDS} | {
        "framework": pl.when(pl.col("framework").is_not_null()).then(pl.lit("sent")),
        "type": pl.when(pl.col("status") == 200).then("type"),
    }
    values = (
        part.str.replace_all("\n", " ", literal=True).fill_null("") for part in parts.values()
    )
    return pl.concat_str(values, separator="\n")


def kind_in(packed: str) -> str | None:
    """A value of the table's `kind`; None if the headers do not tell."""
    *values, ahead, frame, media = packed.split("\n")
    sent = CIMultiDict(pair for pair in zip(_REQUEST.values(), values, strict=True) if pair[1])
    purpose, destination = purpose_of("GET", sent), sent.get("Sec-Fetch-Dest")
    if ahead or sent.get("Sec-Purpose", "").startswith("pre"):
        return "prefetch"
    if destination in _ASSET_DESTINATIONS:
        return FileKind.ASSET.value
    if purpose is Purpose.OTHER:
        if frame or destination not in (None, "empty") or (media and kind_of_reply(media)):
            return "fragment"
        return "fetched html" if media else "fetched"
    if not media:
        return None
    if (file := kind_of_reply(media)) is None:
        return "document" if destination else "html"
    return (FileKind.DOWNLOAD if destination else file).value
