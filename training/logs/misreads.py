"""Checks for what no real site gives. Each stops with the likely cause and its fix."""

import polars as pl

from minpath.models.errors import MinPathError, NoTrailError
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, Site
from minpath.training.logs.clients import is_private
from minpath.training.logs.table import (
    FROM_ANALYTICS,
    FROM_JOURNAL,
    FROM_SERVER,
    GAP,
    IS_SHOWN,
    TEXT,
    each,
    per_value,
)

_CROWD_AGENTS = 8  # more browsers than a household has
_ENOUGH = 20  # views, before chance is ruled out
_NAME_THE_VISITOR = "name the visitor's column with --log-fields visitor=NAME."
_ONLY_VIEWS = "keep only page views, or name the events' column with --log-fields event=NAME."
_LOG_THE_VISITOR = (
    "log X-Forwarded-For and name it with --log-format or --log-fields, or go by user agents "
    "alone with --shared-address."
)


def check_views(rows: pl.DataFrame, idle_s: float, tally: Tally) -> None:
    """The last check, on people's rows, sorted by visitor. The journal cannot be misread."""
    page = pl.col("page")
    again = (idle_s >= GAP) & (page == page.shift()) & IS_SHOWN.shift()
    views = rows.select(
        "visitor",
        "page",
        "source",
        export=FROM_ANALYTICS,
        kept=IS_SHOWN & ~FROM_JOURNAL,
        again=again.fill_null(False),
        gap=pl.when(page != page.shift()).then(GAP),
    ).filter("kept")
    if len(views) < _ENOUGH:
        return
    is_export, visitors = views["export"].any(), views["visitor"].n_unique()
    fix = _NAME_THE_VISITOR if is_export else _LOG_THE_VISITOR
    steps = views.with_columns(refreshed=pl.col("again").shift(-1)).filter(~pl.col("again"))
    moves = views.filter(pl.col("gap").is_not_null())
    if len(steps) >= _ENOUGH and steps["page"].n_unique() > 2 and _nearly_all(steps["refreshed"]):
        raise MinPathError(
            "Nearly every view is followed by a refresh, so the log has more than one line for a "
            f"view: {_ONLY_VIEWS}"
        )
    if is_export and len(steps) >= _ENOUGH and 5 * steps["refreshed"].sum() > len(steps):
        tally.notes.append(f"Many views seem to be refreshed. If they were not, {_ONLY_VIEWS}")
    if visitors == 1 and len(views) >= 5 * _ENOUGH:
        raise MinPathError(f"All the views are one visitor's, so visitors were merged: {fix}")
    if len(moves) >= _ENOUGH and _nearly_all(moves["source"] == ELSEWHERE):
        cause = (
            "No usable trail: visitors view many pages, but nearly every Referer names another "
            "site. Give all the site's names in --site, with commas between."
        )
        raise NoTrailError(" ".join((cause, *tally.notes)))
    if len(moves) >= _ENOUGH and _nearly_all(moves["gap"] > idle_s):
        raise NoTrailError(
            "No usable trail: visitors view many pages, but hardly ever two within idle_minutes. "
            "Give a log with every view, or name its true time with --log-fields time=NAME."
        )
    if is_export and len(moves) >= _ENOUGH and _nearly_all(moves["gap"] == 0):
        tally.notes.append(
            "A visitor's views nearly always have the same time, so they were taken in the order "
            "of their rows. If a column has each view's own, name it with --log-fields time=NAME."
        )
    if visitors > max(5 * _ENOUGH, 0.9 * len(views)) and (is_export or not views["source"].count()):
        kind = "a visitor of its own" if is_export else "an address of its own, as behind a CDN"
        tally.notes.append(f"Nearly every view has {kind}. If that is wrong, {fix}")


def _nearly_all(holds: pl.Series) -> bool:
    return holds.sum() > 0.9 * len(holds)


def refuse_changing_addresses(rows: pl.DataFrame, site: Site, idle_s: float) -> None:
    """Behind a CDN, each request may come from another address, and be a visitor of its own.

    The sign is that Referers name what the same browser has just fetched from another address.
    """
    rows = rows.head(50_000).filter(FROM_SERVER)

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
            f"The log's addresses change within a visit, as a CDN's do: {_LOG_THE_VISITOR}"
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
        raise MinPathError(f"{cause}: {_LOG_THE_VISITOR}")


def _takes_strangers(rows: pl.DataFrame, idle_s: float) -> bool:
    """Whether each address keeps arriving at the site while it is there already."""
    if rows.is_empty():
        return False
    clicked = (pl.col("source") != ELSEWHERE).fill_null(False)
    moved = (pl.col("page") != pl.col("page").shift()) & (pl.col("time").diff() <= idle_s)
    arrivals = rows.group_by("client").agg(count=(moved & ~clicked).sum())["count"]
    # With no Referers, every click looks like an arrival.
    return bool((arrivals >= (25 if rows.select(clicked.any()).item() else 100)).all())
