"""Which requests come from the same visitor: in an access log, one address with one user agent."""

import re

import polars as pl

from minpath.models.errors import MinPathError
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, Site
from minpath.training.http.clients import Device, device_of, is_bot, network_of
from minpath.training.logs.table import FROM_SERVER, TEXT, each, leave_out, per_value

PRIVATE = (
    r"^\[?(?:10\.|127\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|::1(?:\]|$)|f[cd][0-9a-f]{2}:"
    r"|unix:|localhost)"
)
_CROWD_AGENTS = 8  # more browsers than a household has
_NO_BROWSER = re.compile(r"Mozilla/[\d.]+ ?\(compatible;? ?\)")  # caching proxies, looking ahead
_FIX = (
    "log X-Forwarded-For and name it with --log-format or --log-fields, or go by user agents "
    "alone with --shared-address."
)


def without_bots(rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    def program(agent: str) -> bool:
        return is_bot(agent) or _NO_BROWSER.fullmatch(agent) is not None

    return leave_out(rows, each(rows["agent"], program, pl.Boolean()), "bots", tally)


def without_nameless(file: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Browsers always send a user agent, but not every file records it."""
    if 2 * file["agent"].null_count() >= len(file):
        return file
    return leave_out(
        file, FROM_SERVER & pl.col("agent").is_null() & (pl.col("method") != "other"), "bots", tally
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


def refuse_changing_addresses(rows: pl.DataFrame, site: Site, idle_s: float) -> None:
    """Behind a CDN, each request may come from another address, and be a visitor of its own.

    The sign is that Referers name what the same browser has just fetched from another address.
    """
    rows = rows.head(200_000).filter(FROM_SERVER)

    def referring(urls: pl.Series) -> pl.Series:
        host, path = urls.str.extract_groups(r"^https?://([^/]+)/?([^#]*)").struct.unnest()
        own = each(host, site.owns, pl.Boolean())  # any search engine names its own home page
        return pl.select(pl.when((path != "") | own).then("/" + path)).to_series().cast(TEXT)

    clicks = rows.select(
        "time", "agent", "visitor", "target", url=per_value(rows["referer"], referring)
    )
    clicks = clicks.filter(pl.col("url") != pl.col("target"))
    fetches = rows.select("time", "agent", "visitor", url="target", seen=True)
    own, anyones = (
        clicks.join_asof(
            fetches, on="time", by=[who, "url"], tolerance=idle_s, check_sortedness=False
        )["seen"].count()
        for who in ("visitor", "agent")
    )
    if anyones >= max(10, 3 * own) or _from_cloudflare(rows["client"]):
        raise MinPathError(
            f"The log's addresses are a CDN's or a proxy's, and change within a visit: {_FIX}"
        )


def note_single_requests(rows: pl.DataFrame, tally: Tally) -> None:
    """With no Referers, changing addresses cannot be proved. But hardly anybody asks only once."""
    rows = rows.select("visitor", "referer").filter(rows.select(FROM_SERVER).to_series())
    if (
        len(rows) >= 100
        and not rows["referer"].count()
        and rows["visitor"].n_unique() > 0.9 * len(rows)
    ):
        tally.notes.append(
            f"Nearly every request has an address of its own, as behind a CDN. If so, {_FIX}"
        )


def _from_cloudflare(addresses: pl.Series) -> bool:
    """For logs with no Referers: the largest CDN's main ranges."""
    ranges = r"^(?:162\.15[89]|172\.(?:6[4-9]|7[01])|141\.101|108\.162|104\.(?:1[6-9]|2[0-7]))\."
    theirs = per_value(addresses, lambda values: values.str.contains(ranges)).sum()
    return addresses.n_unique() >= 10 and theirs > 0.9 * len(addresses)


def refuse_shared_address(rows: pl.DataFrame, idle_s: float) -> None:
    """Behind a load balancer, strangers with the same browser would be merged into false trails."""
    rows = rows.filter(FROM_SERVER, pl.col("status") < 400)
    addresses = rows.group_by("client").agg(agents=pl.col("visitor").n_unique(), lines=pl.len())
    crowds = addresses.filter(pl.col("agents") >= _CROWD_AGENTS)
    inside = crowds.filter(is_private(crowds["client"]))
    few = len(addresses) == 1 or (len(addresses) <= 4 and is_private(addresses["client"]).all())
    if (
        2 * len(crowds) > len(addresses)
        or inside["lines"].sum() > 0.9 * len(rows)
        or (few and _takes_strangers(rows, idle_s))
    ):
        busiest = addresses.sort("lines")["client"][-1]
        cause = (
            f"The log's visitors are hidden behind {busiest!a}, a load balancer or proxy"
            if busiest
            else "The log has no visitor addresses"
        )
        raise MinPathError(f"{cause}: {_FIX}")


def _takes_strangers(rows: pl.DataFrame, idle_s: float) -> bool:
    """Whether each address keeps arriving at the site while it is there already."""
    if rows.is_empty():
        return False
    clicked = (pl.col("source") != ELSEWHERE).fill_null(False)
    moved = (pl.col("page") != pl.col("page").shift()) & (pl.col("time").diff() <= idle_s)
    arrivals = rows.group_by("client").agg(count=(moved & ~clicked).sum())["count"]
    # With no Referers, every click looks like an arrival.
    return bool((arrivals >= (25 if rows.select(clicked.any()).item() else 100)).all())
