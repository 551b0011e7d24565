"""Checks for what no real site gives. Each stops with the likely cause and its fix."""

import polars as pl

from minpath.models.errors import MinPathError, NoTrailError
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, Site
from minpath.training.logs.clients import PRIVATE
from minpath.training.logs.columns import each, hosts_in, matches, targets_in
from minpath.training.logs.table import FROM_ANALYTICS, FROM_JOURNAL, FROM_SERVER, GAP, IS_SHOWN

_CROWD_AGENTS = 8  # more browsers than a household has
_ENOUGH = 20  # views, before chance is ruled out
# For logs with no Referers: the largest CDN's main ranges.
_CLOUDFLARE = r"^(?:162\.15[89]|172\.(?:6[4-9]|7[01])|141\.101|108\.162|104\.(?:1[6-9]|2[0-7]))\."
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
    fetches = rows.head(50_000).filter(FROM_SERVER).with_columns(seen=True)
    url, is_own = targets_in(fetches["referer"]), each(hosts_in(fetches["referer"]), site.owns)
    # Any search engine names its own home page.
    clicks = fetches.filter((url != "/") | is_own, url != fetches["target"])
    clicks = clicks.select("time", "agent", "visitor", target=targets_in(clicks["referer"]))
    own, anyones = (
        clicks.join_asof(
            fetches, on="time", by=[who, "target"], tolerance=idle_s, check_sortedness=False
        )["seen"].count()
        for who in ("visitor", "agent")
    )
    peers = fetches["client"]
    cloudflare = peers.n_unique() >= 10 and _nearly_all(matches(peers, _CLOUDFLARE))
    if anyones >= max(10, 3 * own) or cloudflare:
        raise MinPathError(
            f"The log's addresses change within a visit, as a CDN's do: {_LOG_THE_VISITOR}"
        )


def refuse_shared_address(rows: pl.DataFrame, idle_s: float) -> None:
    """Behind a load balancer, strangers with the same browser would be merged into false trails."""
    rows = rows.filter(FROM_SERVER, pl.col("status") < 400)
    clicked = (pl.col("source") != ELSEWHERE).fill_null(False)
    moved = (pl.col("page") != pl.col("page").shift()) & (pl.col("time").diff() <= idle_s)
    addresses = rows.group_by("client").agg(
        crowd=pl.col("visitor").n_unique() >= _CROWD_AGENTS, lines=pl.len()
    )
    crowd, inside = addresses["crowd"], matches(addresses["client"], PRIVATE)
    crowded = addresses["lines"].filter(crowd & inside).sum() > 0.9 * len(rows)
    is_shared = crowded or 2 * crowd.sum() > len(crowd)
    if len(addresses) == 1 or (0 < len(addresses) <= 4 and inside.all()):
        # Strangers keep arriving while others are on the site. With no Referers, so do clicks.
        arrivals = rows.group_by("client").agg(count=(moved & ~clicked).sum())["count"]
        is_shared |= (arrivals >= (25 if rows.select(clicked.any()).item() else 100)).all()
    if is_shared:
        busiest = addresses.sort("lines")["client"][-1]
        cause = (
            f"The log's visitors are hidden behind {busiest!a}, a load balancer or proxy"
            if busiest
            else "The log has no visitor addresses"
        )
        raise MinPathError(f"{cause}: {_LOG_THE_VISITOR}")
