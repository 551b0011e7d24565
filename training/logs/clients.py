"""Which requests come from the same visitor: in an access log, one address with one user agent."""

import re

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.training.http.clients import Device, device_of, is_bot, network_of
from minpath.training.logs.columns import among, each, matches, per_value
from minpath.training.logs.table import FROM_ANALYTICS, FROM_SERVER, leave_out

PRIVATE = (
    r"^\[?(?:10\.|127\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1(?:\]|$)|f[cd][0-9a-f]{2}:"
    r"|unix:|localhost)"
)
_PLACEHOLDER = r"(?i)^\W*(?:[0.-]*|-1|anon(?:ymous)?|guest|unknown|undefined|none|nil|n/?a)\W*$"
_PLACEHOLDER_VIEWS = 20
_NO_BROWSER = re.compile(r"Mozilla/[\d.]+ ?\(compatible;? ?\)")  # caching proxies, looking ahead


def without_bots(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Browsers always send a user agent, but not every file records it."""
    named = each(rows["agent"], lambda agent: is_bot(agent) or bool(_NO_BROWSER.fullmatch(agent)))
    nameless = FROM_SERVER & (pl.col("agent").is_null().mean().over("file") < 0.5)
    return leave_out(rows, pl.coalesce(named, nameless), "bots", tally)


def without_placeholders(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Analytics may call all unknown visitors `anonymous`, or 0. A real visitor 0 is not busy."""
    names = rows.select(pl.col("client").filter(FROM_ANALYTICS)).group_by("client").len("views")
    busy = pl.col("views") >= pl.max_horizontal(_PLACEHOLDER_VIEWS, 10 * pl.median("views"))
    shared = names.filter(busy, matches(names["client"], _PLACEHOLDER))
    return leave_out(rows, among(pl.col("client"), shared["client"]), "no visitor's id", tally)


def number_visitors(rows: pl.DataFrame, phones: frozenset[Device]) -> pl.DataFrame:
    """Numbers rise in order of arrival, which later breaks ties between visits."""
    rows = rows.with_columns(client=_true_address(rows)).drop("forwarded", "file", "part")
    addresses = rows.select(pl.when(FROM_SERVER).then("client")).to_series()
    is_phone = each(rows["agent"], lambda agent: device_of(agent) in phones)
    return rows.with_row_index("visitor").with_columns(
        visitor=pl.col("visitor").first().over("client", "agent"),
        network=pl.col("network").fill_null(per_value(addresses, _networks)),
        phone=pl.col("phone").fill_null(is_phone),
    )


def _networks(addresses: pl.Series) -> pl.Series:
    return each(addresses.str.replace(r"\.\d+$", ".0"), network_of, pl.Int32())


def _true_address(rows: pl.DataFrame) -> pl.Expr:
    """Anyone can send X-Forwarded-For, so it counts only where a proxy stands in front."""
    relayed = rows.select("client", "forwarded").filter(pl.col("forwarded").is_not_null())
    # An extra field with hardly any values is some server's address, not the visitor's.
    if relayed["forwarded"].n_unique() <= max(1, relayed["client"].n_unique() / 4):
        return pl.coalesce("client", "forwarded")
    believed = matches(rows["client"], PRIVATE).fill_null(True) | (2 * len(relayed) > len(rows))
    return pl.coalesce(pl.when(believed).then("forwarded"), "client")
