"""A bound on memory: beyond it, whole visitors are kept or left out by lot.

A visitor's ticket is a hash of who they are, and those below a bar are kept. The bar sinks as the
logs are read. So every file, day and cohort is sampled alike, in whatever order they come.

Each visitor weighs as many views as they have rows, or more if they bring much text of their own.
Rows with a very long text have tickets above all others, so such junk goes before anybody's visit.
"""

from itertools import accumulate
from math import inf

import polars as pl

from minpath.models.trails.networks import FEWEST_NETWORKS, SHARE, quota
from minpath.training.logs.clients import is_private
from minpath.training.logs.people import BEYOND_SHARE
from minpath.training.logs.table import FROM_SERVER, TEXT, TEXTS, Parsed, leave_out, per_value
from minpath.training.logs.values import address, browser
from minpath.training.logs.views import kind_by_extension

UNSAMPLED = "visitors outside the sample"
OVERLONG = "very long URLs or headers, for lack of room"

_TICKETS = 2**32
_LONG_BYTES = 1000
_SLACK = 1.25  # thinning goes through all rows, so it waits until it is worth it
_BYTES_A_VIEW = 100  # of distinct text, which is copied a few times on the way to a page
_FILE_WEIGHT = 0.2  # an asset's row never becomes a step
_FREE_ROWS = 50  # of one visitor, however small the sample


class Sample:
    def __init__(self, max_views: int) -> None:
        self._limit = max_views or inf
        self._bar = 2 * _TICKETS
        self._files: list[Parsed] = []
        self._text = TEXT
        self._weight = 0.0  # at most; only thinning works it out exactly

    @property
    def share(self) -> float:
        return min(1, self._bar / _TICKETS)

    def turns_away(self, visitors: pl.Series) -> pl.Series:
        """For the journal's visitors, whose lines then need not be parsed."""
        return _ticket(visitors.hash()) >= self._bar

    def add(self, file: Parsed, rows: pl.DataFrame) -> None:
        if self._bar < 2 * _TICKETS:
            rows = self._below_bar(rows.with_columns(ticket=_tickets(rows)), file).drop("ticket")
        if not file.parts:
            self._files.append(file)
        part = rows.cast(dict.fromkeys(TEXTS, self._text)).rechunk()
        file.parts.append(part)
        if self._limit < inf:
            self._weight += len(part) + _text_bytes(part) / _BYTES_A_VIEW
        if self._weight > _SLACK * self._limit:
            self._thin()

    def finish(self) -> None:
        """After the last file."""
        self._thin()
        if self._text is not TEXT:
            self._recode(TEXT)

    def keep_only(self, files: list[Parsed]) -> None:
        """Forget those that turned out to be damaged, or copies."""
        kept = set(files)
        self._files = [file for file in self._files if file in kept]

    def _thin(self) -> None:
        """Lower the bar until the rows fit."""
        if self._weight <= self._limit or not self._files:
            return
        before = self._rows()
        tables = [_with_lots(file.parts) for file in self._files]
        tables = _without_floods(self._files, tables, max(_FREE_ROWS, SHARE * self._limit))
        totals = (
            _visitors(pl.concat(tables)).sort("ticket").with_columns(pl.col("weight").cum_sum())
        )
        if len(beyond := totals.filter(pl.col("weight") > self._limit)):
            self._bar = beyond["ticket"][0]
        self._weight = max(totals.filter(pl.col("ticket") < self._bar)["weight"].tail(1), default=0)
        for file, rows in zip(self._files, tables, strict=True):
            file.parts = [self._below_bar(rows, file)]
        if self._rows() < before:
            self._recode(pl.Categorical(pl.Categories.random()))

    def _rows(self) -> int:
        return sum(len(part) for file in self._files for part in file.parts)

    def _below_bar(self, rows: pl.DataFrame, file: Parsed) -> pl.DataFrame:
        ticket = pl.col("ticket")
        rows = leave_out(rows, ticket >= max(self._bar, _TICKETS), OVERLONG, file.tally)
        return leave_out(rows, ticket >= self._bar, UNSAMPLED, file.tally)

    def _recode(self, text: pl.Categorical) -> None:
        """A string is never freed while any other of its categories is in use."""
        self._text = text
        for file in self._files:
            rows = pl.concat(file.parts, how="diagonal")  # the last parts may have no lots
            file.parts = [
                rows.with_columns(
                    per_value(rows[name], lambda kept: kept.cast(text)) for name in TEXTS
                )
            ]


def _text_bytes(rows: pl.DataFrame) -> int:
    sizes = rows.select(pl.col(TEXTS).unique().cast(pl.String).str.len_bytes().sum())
    return sum(sizes.row(0))


def _without_floods(
    files: list[Parsed], tables: list[pl.DataFrame], room: float
) -> list[pl.DataFrame]:
    """Each file's rows, less those beyond one visitor's `room`, or one network's quota on top."""
    lots = pl.concat(rows.select("time", "ticket", "network") for rows in tables)
    networks = lots["network"].drop_nulls().value_counts()["count"]
    source, most = pl.col("ticket"), pl.lit(room)
    if len(networks) >= FEWEST_NETWORKS:
        source = pl.coalesce(-1 - pl.col("network"), source)
        most += (source < 0) * quota(networks.to_list())
    flooding = pl.when(pl.len().over(source) > most).then(source)
    lots = lots.with_columns(flooding=flooding, most=most)
    if lots["flooding"].is_null().all():
        return tables
    place = pl.when(pl.col("flooding").is_not_null()).then("time").rank("ordinal").over("flooding")
    surplus = lots.select(place > pl.col("most")).to_series()
    starts = accumulate(map(len, tables), initial=0)
    return [
        leave_out(rows, surplus.slice(start, len(rows)), BEYOND_SHARE, file.tally)
        for file, rows, start in zip(files, tables, starts, strict=False)
    ]


def _visitors(rows: pl.DataFrame) -> pl.DataFrame:
    """Each ticket's weight. A text counts for the lowest ticket that has it: the last to go."""
    texts = pl.concat(
        rows.group_by(name)
        .agg(pl.col("ticket").min())
        .select("ticket", text=pl.col(name).cat.len_bytes().cast(pl.Float64) / _BYTES_A_VIEW)
        for name in TEXTS
    )
    both = pl.concat([rows.select("ticket", "weight"), texts], how="diagonal")
    return both.group_by("ticket").agg(
        weight=pl.max_horizontal(pl.col("weight").sum(), pl.col("text").sum())
    )


def _with_lots(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """With each row's `ticket` and `weight`, which a part keeps once it has been thinned."""
    known = [part for part in parts if "ticket" in part]
    if fresh := parts[len(known) :]:
        rows = pl.concat(fresh)
        known.append(rows.with_columns(ticket=_tickets(rows), weight=_weights(rows)))
    return pl.concat(known, rechunk=True)


def _tickets(rows: pl.DataFrame) -> pl.Series:
    """A private address in X-Forwarded-For may be a server's, which changes within a visit."""

    def public(chains: pl.Series) -> pl.Series:
        addresses = address(chains)
        return pl.select(pl.when(~is_private(addresses)).then(addresses.hash())).to_series()

    # The journal's and analytics' names for visitors are no addresses, and have no port to lose.
    spelled = address if rows.select(FROM_SERVER.all()).item() else lambda names: names
    client = per_value(rows["client"], lambda clients: spelled(clients).hash())
    who = per_value(rows["forwarded"], public).fill_null(client).fill_null(0)
    who ^= per_value(rows["agent"], lambda agents: browser(agents).hash()).fill_null(0)
    sizes = pl.col("target", "referer", "agent").cast(pl.String).str.len_bytes()
    long = rows.select(pl.any_horizontal(sizes > _LONG_BYTES).fill_null(False)).to_series()
    return _ticket(who) + long.cast(pl.Int64) * _TICKETS


def _ticket(hashes: pl.Series) -> pl.Series:
    return (hashes % _TICKETS).cast(pl.Int64)


def _weights(rows: pl.DataFrame) -> pl.Series:
    kind = rows["kind"]
    if kind.has_nulls():
        kind = kind.fill_null(kind_by_extension(rows["target"]))
    return pl.select(
        pl.when(kind.is_in(["asset", "data"])).then(_FILE_WEIGHT).otherwise(1.0)
    ).to_series()
