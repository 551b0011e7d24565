"""Which requests come from the same visitor: in an access log, one address with one user agent."""

import re

import polars as pl

from minpath.models.trails.traffic import Tally
from minpath.training.http.clients import Device, device_of, is_bot, network_of
from minpath.training.logs.table import FROM_SERVER, each, leave_out, per_value

PRIVATE = (
    r"^\[?(?:10\.|127\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1(?:\]|$)|f[cd][0-9a-f]{2}:"
    r"|unix:|localhost)"
)
_NO_BROWSER = re.compile(r"Mozilla/[\d.]+ ?\(compatible;? ?\)")  # caching proxies, looking ahead


def without_bots(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    def program(agent: str) -> bool:
        return is_bot(agent) or _NO_BROWSER.fullmatch(agent) is not None

    return leave_out(rows, each(rows["agent"], program, pl.Boolean()), "bots", tally)


def without_nameless(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Browsers always send a user agent, but not every file records it."""
    nameless = pl.col("agent").is_null()
    rare = nameless.mean().over("file") < 0.5
    return leave_out(
        rows, FROM_SERVER & nameless & rare & (pl.col("method") != "other"), "bots", tally
    )


def number_visitors(rows: pl.DataFrame, phones: frozenset[Device]) -> pl.DataFrame:
    """Numbers rise in order of arrival, which later breaks ties between visits."""
    rows = rows.with_columns(client=_true_address(rows)).drop("forwarded")
    addresses = rows.select(pl.when(FROM_SERVER).then("client")).to_series()
    is_phone = each(rows["agent"], lambda agent: device_of(agent) in phones, pl.Boolean())
    return (
        rows.with_row_index("line")
        .with_columns(
            visitor=pl.col("line").first().over("client", "agent"),
            network=pl.col("network").fill_null(per_value(addresses, _networks)),
            phone=pl.col("phone").fill_null(is_phone),
        )
        .drop("line")
    )


def _networks(addresses: pl.Series) -> pl.Series:
    return each(addresses.str.replace(r"\.\d+$", ".0"), network_of, pl.Int32())


def _true_address(rows: pl.DataFrame) -> pl.Expr:
    """Anyone can send X-Forwarded-For, so it counts only where a proxy stands in front."""
    relayed = rows.select("client", "forwarded").filter(pl.col("forwarded").is_not_null())
    # An extra field with hardly any values is some server's address, not the visitor's.
    if relayed["forwarded"].n_unique() <= max(1, relayed["client"].n_unique() / 4):
        return pl.coalesce("client", "forwarded")
    believed = is_private(rows["client"]).fill_null(True) | (2 * len(relayed) > len(rows))
    return pl.coalesce(pl.when(believed).then("forwarded"), "client")


def is_private(addresses: pl.Series) -> pl.Series:
    return per_value(addresses, lambda values: values.str.contains(PRIVATE))
