"""Fields as servers write them become the table's values, in the same way for every format."""

from collections.abc import Iterable

import polars as pl
from multidict import CIMultiDict

from minpath.models.trails.rule import ABANDONED
from minpath.training.http.documents import FileKind, kind_of_reply
from minpath.training.http.purposes import SCRIPT_HEADERS, purpose_of
from minpath.training.logs.clocks import seconds
from minpath.training.logs.columns import HOST, each, per_value
from minpath.training.logs.fields import NAMES, Names
from minpath.training.logs.table import FROM_SERVER, KIND, as_table

# For a visitor who left, CloudFront and Caddy log 0 and AWS's load balancer 460.
_LEFT = (0, 460)
_LARGEST_PAGE = 4_000_000  # bytes as sent
_URL = rf"(?i)^(?:https?://([^/?#]*)/?|({HOST})/)"  # a W3C cs-uri may start with the host
_VERSION = r" HTTP/[\d.]+$"
_NO_QUERY = r"\?-?\s*$|\s+$"  # nginx writes an empty variable as a dash
_NO_TEXT = pl.repeat(None, pl.len(), dtype=pl.String)

# The header that each of these fields stands for.
_REQUEST = {
    "dest": "Sec-Fetch-Dest",
    "mode": "Sec-Fetch-Mode",
    "purpose": "Sec-Purpose",
    "script": "X-Requested-With",
    "framework": SCRIPT_HEADERS[0],
}
_HEADER_FIELDS = {field: pl.col(field) for field in (*_REQUEST, "ahead", "frame")} | {
    "framework": pl.when(pl.col("framework").is_not_null()).then(pl.lit("sent")),
    "type": pl.when(pl.col("status") == 200).then("type"),
}
# As one string, so that each set of values is judged only once.
_HEADERS = pl.concat_str([part.fill_null("") for part in _HEADER_FIELDS.values()], separator="\n")
_ASSET_DESTINATIONS = ("image", "style", "script", "font")

# Some keep the day in a `date` of its own, and only the time of day in `time`.
_TIME_OF_DAY = pl.col("time").str.head(3).str.contains(":", literal=True)
DATED_TIME = pl.coalesce(
    pl.when(_TIME_OF_DAY).then(pl.col("date") + " " + pl.col("time")), "time", "date"
)


def requests_from(columns: pl.DataFrame, names: Names = NAMES) -> pl.DataFrame:
    """The table's rows for text columns that bear the server's names. Null rows are broken."""
    logged = {field: [name for name in names[field] if name in columns] for field in names}
    spelled = {field: first_of(logged[field]) for field in names}
    if logged["cloudfront"]:  # it escapes the % of an escape once more
        for field in ("path", "query", "referer", "agent"):
            spelled[field] = spelled[field].str.replace_all("%25([[:xdigit:]]{2})", "%${1}")
    targets = pl.col(logged["request"] + logged["target"] + logged["path"])
    fields = columns.select(**spelled, has_target=pl.any_horizontal(False, targets.is_not_null()))
    verb, requested = fields["request"].str.splitn(" ", 2).struct.unnest()
    status = as_status(pl.col("status")).replace(_LEFT, ABANDONED)
    in_parts = with_query(pl.col("path"), "query")
    by_visitor = pl.col("cloudflare").fill_null("eyeball").is_in(["eyeball", "1"])
    rows = fields.with_columns(status).with_columns(
        time=pl.when("has_target", pl.col("status").is_not_null()).then(DATED_TIME),
        method=pl.when(by_visitor).then(as_method(pl.coalesce("method", verb))),
        target=pl.coalesce("target", requested.str.replace(_VERSION, ""), in_parts),
        large=pl.col("size").cast(pl.Float64, strict=False) > _LARGEST_PAGE,
        credentials=pl.col("user").is_not_null(),
    )
    if any(logged[field] for field in _HEADER_FIELDS):
        rows = rows.with_columns(kind=each(rows.select(_HEADERS).to_series(), _kind_in, KIND))
    # Times repeat only where they are given to the second, and a count needs no parsing.
    counted = rows["time"].head(1).cast(pl.Float64, strict=False).count()
    times = seconds(rows["time"]) if counted else per_value(rows["time"], seconds)
    return as_table(rows.with_columns(time=times))


def _kind_in(packed: str) -> str | None:
    """A value of the table's `kind`; None if the headers do not tell."""
    *values, ahead, frame, media = packed.split("\n", len(_HEADER_FIELDS) - 1)
    sent = CIMultiDict(pair for pair in zip(_REQUEST.values(), values, strict=True) if pair[1])
    purpose, destination = purpose_of("GET", sent), sent.get("Sec-Fetch-Dest")
    if ahead or sent.get("Sec-Purpose", "").startswith("pre"):
        return "prefetch"
    if destination in _ASSET_DESTINATIONS:
        return FileKind.ASSET.value
    if purpose == "other":
        if frame or destination not in (None, "empty") or (media and kind_of_reply(media)):
            return "fragment"
        return "fetched html" if media else "fetched"
    if not media:
        return None
    if (file := kind_of_reply(media)) is None:
        return "document" if destination else "html"
    return (FileKind.DOWNLOAD if destination else file).value


def tidied(rows: pl.DataFrame) -> pl.DataFrame:
    """One spelling for each address, agent and target. It is cheapest once, on the whole table."""
    addresses = rows.select(pl.when(FROM_SERVER).then("client")).to_series()
    return rows.with_columns(
        client=pl.coalesce(per_value(addresses, address), "client"),
        forwarded=per_value(rows["forwarded"], address),
        agent=per_value(rows["agent"], browser),
        host=pl.coalesce(per_value(rows["target"], _authority), "host"),
        target=per_value(rows["target"], _origin_form),
    )


def first_of(columns: Iterable[str], blanks: tuple[str, ...] = ()) -> pl.Expr:
    """The first of the columns that says anything."""
    nothing = ["", "-", '""', *blanks]
    values = [pl.when(pl.col(name) != word for word in nothing).then(name) for name in columns]
    return pl.coalesce(values) if values else _NO_TEXT


def as_method(texts: pl.Expr) -> pl.Expr:
    method = texts.str.to_uppercase().fill_null("GET")
    return pl.when(method.is_in(["GET", "POST"])).then(method).otherwise(pl.lit("other"))


def as_status(texts: pl.Expr) -> pl.Expr:
    """A spreadsheet may write 200.0."""
    return texts.cast(pl.Float32, strict=False).cast(pl.Int16, strict=False)


def with_query(path: pl.Expr, query: str) -> pl.Expr:
    added = pl.when(~path.str.contains("?", literal=True)).then(query).str.strip_prefix("?")
    return pl.coalesce(path + "?" + added, path)


def address(chains: pl.Series) -> pl.Series:
    """The first address of a forwarded-for chain, less its port."""
    first = chains.str.to_lowercase().str.extract(r"^(?:(?:unknown|-), *)*([^,\s]+)")
    bare = first.str.replace(r"^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$", "${1}${2}")
    return bare.str.strip_prefix("::ffff:")


def browser(agents: pl.Series) -> pl.Series:
    """IIS writes a space as +, and CloudFront as %20. Bytes beyond ASCII are strays."""
    spaced = agents.str.replace_all(r"\+|%20", " ")
    return spaced.str.replace_all(r"%[89a-fA-F][0-9a-fA-F]|\ufffd", "")


def _authority(targets: pl.Series) -> pl.Series:
    return targets.str.extract(_URL, 1).fill_null(targets.str.extract(_URL, 2))


def _origin_form(targets: pl.Series) -> pl.Series:
    paths = targets.str.replace(_URL, "/").str.replace(_NO_QUERY, "")
    return pl.select(pl.when(paths.str.starts_with("/")).then(paths)).to_series()
