"""A bound on memory: beyond it, whole visitors are kept or left out by lot.

A visitor's ticket is a hash of who they are, and those below a bar are kept. The bar sinks as the
logs are read. So every file, day and cohort is sampled alike, in whatever order they come.

Each visitor weighs as many views as they have rows, or more if they bring much text of their own.
Rows with a very long text have tickets above all others, so such junk goes before anybody's visit.
"""

from math import inf

import polars as pl

from minpath.models.trails.networks import FEWEST_NETWORKS, SHARE, quota
from minpath.models.trails.traffic import Tally
from minpath.training.logs.clients import PRIVATE
from minpath.training.logs.columns import TEXT, per_value
from minpath.training.logs.people import BEYOND_SHARE
from minpath.training.logs.table import FROM_SERVER, SCHEMA, TEXTS, leave_out
from minpath.training.logs.values import address, browser
from minpath.training.logs.views import with_kinds

UNSAMPLED = "visitors outside the sample"
OVERLONG = "very long URLs or headers, for lack of room"

_TICKETS = 2**32
_LONG_BYTES = 1000
_SLACK = 1.5  # thinning goes through all rows, so it waits until it is worth it
_BYTES_A_VIEW = 100  # of distinct text, which is copied a few times on the way to a page
_FILE_WEIGHT = 0.2  # an asset's row never becomes a step
_FREE_ROWS = 50  # of one visitor, however small the sample


class Sample:
    """Nothing in it is changed in place, so a shallow copy is a state to go back to."""

    def __init__(self, max_views: int) -> None:
        self.parts: tuple[pl.DataFrame, ...] = ()
        self._limit = max_views or inf
        self._bar = 2 * _TICKETS
        self._text = TEXT
        self._weight = 0.0  # at most; only thinning works it out exactly

    def add(self, rows: pl.DataFrame, tally: Tally) -> None:
        if self._bar < 2 * _TICKETS:
            rows = self._below_bar(_with_tickets(rows), tally)
        part = rows.cast(dict.fromkeys(TEXTS, self._text)).rechunk()
        self.parts += (part,)
        if self._limit < inf:
            texts = part.select(pl.col(TEXTS).unique().cast(pl.String).str.len_bytes().sum())
            self._weight += len(part) + sum(texts.row(0)) / _BYTES_A_VIEW
        if self._weight > _SLACK * self._limit:
            self._thin(tally, pl.Categorical(pl.Categories.random()))

    def finished(self, tally: Tally) -> pl.DataFrame:
        if self._weight > self._limit or self._text is not TEXT:
            self._thin(tally, TEXT)
        tally.sampled = min(1, self._bar / _TICKETS)
        if tally.sampled < 1:
            tally.notes.append(
                f"Sampled {100 * tally.sampled:.3g}% of the visitors, each with all their visits, "
                f"to keep to max_views = {self._limit:,}. Counts of views and visits are those of "
                "the sample."
            )
        return pl.concat(self.parts or [SCHEMA.to_frame().with_columns(file=0)], rechunk=True)

    def _thin(self, tally: Tally, text: pl.Categorical) -> None:
        """Lower the bar until the rows fit, and move their strings to the categories of `text`."""
        rows = _with_tickets(pl.concat(self.parts, rechunk=True))
        if self._weight > self._limit:
            rows = _without_floods(rows, max(_FREE_ROWS, SHARE * self._limit), tally)
        totals = _weights(rows).sort("ticket").with_columns(pl.col("weight").cum_sum())
        fits = totals["weight"] <= self._limit
        self._bar = min(totals["ticket"].filter(~fits).head(1), default=self._bar)
        self._weight = max(totals["weight"].filter(fits).tail(1), default=0)
        rows = self._below_bar(rows, tally)
        # A string is never freed while any other of its categories is in use.
        recoded = (per_value(rows[name], lambda kept: kept.cast(text)) for name in TEXTS)
        self.parts, self._text = (rows.with_columns(recoded),), text

    def _below_bar(self, rows: pl.DataFrame, tally: Tally) -> pl.DataFrame:
        ticket = pl.col("ticket")
        rows = leave_out(rows, ticket >= max(self._bar, _TICKETS), OVERLONG, tally)
        return leave_out(rows, ticket >= self._bar, UNSAMPLED, tally).drop("ticket")


def _without_floods(rows: pl.DataFrame, room: float, tally: Tally) -> pl.DataFrame:
    """Less the rows beyond one visitor's `room`, or one network's quota on top."""
    networks = rows["network"].drop_nulls().value_counts()["count"]
    source, most = pl.col("ticket"), pl.lit(room)
    if len(networks) >= FEWEST_NETWORKS:
        source = pl.coalesce(-1 - pl.col("network"), source)
        most += (source < 0) * quota(networks.to_list())
    flooding = pl.when(pl.len().over(source) > most).then(source)
    place = pl.when(flooding.is_not_null()).then("time").rank("ordinal").over(flooding)
    return leave_out(rows, place > most, BEYOND_SHARE, tally)


def _weights(rows: pl.DataFrame) -> pl.DataFrame:
    """Each ticket's `weight`. A text counts for the lowest ticket that has it: the last to go."""
    is_file = pl.col("kind").is_in(["asset", "data"])
    weight = pl.when(is_file).then(_FILE_WEIGHT).otherwise(1)
    views = with_kinds(rows).select("ticket", views=weight)
    texts = (
        rows.group_by(name)
        .agg(pl.col("ticket").min())
        .select("ticket", text=pl.col(name).cast(pl.String).str.len_bytes() / _BYTES_A_VIEW)
        for name in TEXTS
    )
    both = pl.concat([views, *texts], how="diagonal")
    return both.group_by("ticket").agg(weight=pl.max_horizontal(pl.col("views", "text").sum()))


def _with_tickets(rows: pl.DataFrame) -> pl.DataFrame:
    """A private address in X-Forwarded-For may be a server's, which changes within a visit."""

    def public(chains: pl.Series) -> pl.Series:
        addresses = address(chains)
        return pl.select(
            pl.when(~addresses.str.contains(PRIVATE)).then(addresses.hash())
        ).to_series()

    # The journal's and analytics' names for visitors are no addresses, and have no port to lose.
    peers = rows.select(pl.when(FROM_SERVER).then("client")).to_series()
    who = pl.coalesce(
        per_value(rows["forwarded"], public),
        per_value(peers, lambda clients: address(clients).hash()),
        per_value(rows["client"], pl.Series.hash),
        pl.lit(0, pl.UInt64),
    )
    who ^= per_value(rows["agent"], lambda agents: browser(agents).hash()).fill_null(0)
    sizes = pl.col("target", "referer", "agent").cast(pl.String).str.len_bytes()
    long = pl.any_horizontal(sizes > _LONG_BYTES).fill_null(False).cast(pl.Int64)
    return rows.with_columns(ticket=(who % _TICKETS).cast(pl.Int64) + long * _TICKETS)
