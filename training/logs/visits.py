"""From the table to visits, by the same trail rule that the proxy applies."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice, repeat
from sys import intern
from typing import Any

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.rule import Event, Journey, failed
from minpath.models.trails.steps import Cohort, Step, Visit
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import Site, matcher, split_url
from minpath.training.logs.columns import distinct
from minpath.training.logs.people import POLLING
from minpath.training.logs.table import GAP, IS_GET, IS_SHOWN, leave_out


def listed(
    lines: list[str], site: Site, exclude: tuple[str, ...], catalog: Catalog | None
) -> Iterator[Visit]:
    """A trails file's visits, as they are written. A line's number stands for its time."""
    excluded = matcher(exclude)

    @cache
    def page(word: str) -> str:
        url = split_url(word)
        name = site.page(url[1] if url else word)
        if excluded(name) or not site.holds(name):
            return ""
        return catalog.canonical(name) if catalog else name

    for number, line in enumerate(lines):
        steps: list[Step] = []
        for name in filter(None, map(page, line.split())):
            steps.append(Step(name, number, steps[-1] if steps else None))
        if steps:
            yield Visit(steps)


def phone_share(rows: pl.DataFrame, idle_s: float) -> float | None:
    """Among the visits whose device is known, counted as they begin after a pause."""
    phones = rows.select(pl.col("phone").filter((idle_s < GAP).fill_null(True))).to_series()
    return int(phones.sum()) / phones.count() if phones.count() else None


def walked(rows: pl.DataFrame, idle_s: float, catalog: Catalog | None, tally: Tally) -> list[Visit]:
    """The visits in rows that are sorted by visitor, oldest first."""
    _count_other_events(rows, tally)
    # A change of settings can move one of the journal's visitors to another cohort.
    joined = rows.select("visitor", "time", "cohort").filter(
        pl.col("cohort").is_not_null(),
        GAP.is_null() | (pl.col("cohort") != pl.col("cohort").shift()),
    )
    events, cohorts = _events(rows, catalog), joined.rows_by_key("visitor")
    visitors = rows.group_by("visitor", maintain_order=True).agg(
        pl.len(), pl.col("network").drop_nulls().first()
    )
    found = []
    for visitor, count, network in visitors.iter_rows():
        for visit in Journey(islice(events, count), idle_s, catalog).visits:
            visit.visitor, visit.network = visitor, network
            for since, cohort in cohorts.get(visitor, ()):
                if since <= visit.start:
                    visit.cohort = Cohort(cohort)
            for step in visit.steps:
                if step.repeats and not step.refreshes:
                    tally.left_out[POLLING] += len(step.repeats)
            found.append(visit)
    return sorted(found, key=lambda visit: visit.start)


def _events(rows: pl.DataFrame, catalog: Catalog | None) -> Iterator[Event]:
    def pages_in(listed: str) -> tuple[str, ...]:
        """No page has a quote in it. Many lists have the same pages, so each is kept once."""
        pages = map(intern, listed.split('"')[1::2])
        return tuple(map(catalog.canonical, pages) if catalog else pages)  # some have moved since

    columns = (
        rows["time"].to_list(),
        _shared(rows["page"], str),
        _shared(rows["source"], str),
        rows["status"].to_list(),
        _shared(rows["method"], str.lower),
        _shared(rows["offered"], pages_in),
        _shared(rows["pinned"], pages_in),
    )
    # As Event._make does it, without a Python call for each event.
    return map(tuple.__new__, repeat(Event), zip(*columns, strict=True))


def _shared(column: pl.Series, make: Callable[[str], object]) -> Iterator[Any]:
    """One object for each distinct string, however many steps hold it."""
    strings, places = distinct(column.fill_null(""))
    return map([make(string) for string in strings.to_list()].__getitem__, places.to_list())


def _count_other_events(rows: pl.DataFrame, tally: Tally) -> None:
    """The rule reads these, since they tell a refresh from a return, but they are no views."""
    status = pl.col("status")
    stalled = status.is_in([code for code in rows["status"].unique() if failed(code)])
    rows = rows.select("method", "status").filter(~(IS_SHOWN | (IS_GET & stalled)))
    for reason, these in {
        "form posts": pl.col("method") == "POST",
        "going Back, or hiding the block": ~IS_GET,
        "redirects": status.is_between(300, 399),
        "not found or refused": status >= 400,
        "downloads and empty replies": status < 300,
    }.items():
        rows = leave_out(rows, these, reason, tally)
