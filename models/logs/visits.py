"""From the table to visits, by the same trail rule that the proxy applies."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from minpath.models.catalog import Catalog
from minpath.models.logs.people import POLLING
from minpath.models.logs.table import leave_out
from minpath.models.logs.views import IS_GET, IS_SHOWN
from minpath.models.pages import Site, split_url
from minpath.models.traffic import Tally
from minpath.models.trails.events import Event, failed
from minpath.models.trails.rule import Walk
from minpath.models.trails.steps import Cohort, Step, Visit

_BATCH = 65_536


def listed(lines: list[str], site: Site, catalog: Catalog | None) -> list[Visit]:
    """A trails file's visits, as they are written. A line's number stands for its time."""

    @cache
    def page(word: str) -> str:
        url = split_url(word)
        name = site.page(url[1] if url else word)
        return catalog.canonical(name) if catalog else name

    visits = []
    with _no_collection():
        for number, line in enumerate(lines):
            steps: list[Step] = []
            for word in line.split():
                steps.append(Step(page(word), number, steps[-1] if steps else None))
            visits.append(Visit(steps))
    return visits


def walked(rows: pl.DataFrame, idle_s: float, catalog: Catalog | None, tally: Tally) -> list[Visit]:
    """The visits in rows that are sorted by visitor, oldest first."""
    _count_other_events(rows, tally)
    visitors = rows.group_by("visitor", maintain_order=True).agg(
        pl.len(),
        # A visitor who ever had shortcuts, or was held out from them, was not merely observed.
        pl.col("cohort").filter(pl.col("cohort") != Cohort.OBSERVED.value).last(),
    )
    events = _events(rows)
    visits: list[Visit] = []
    with _no_collection():
        for number, (_, count, cohort) in enumerate(visitors.iter_rows()):
            for visit in Walk(islice(events, count), idle_s, catalog).visits:
                visit.visitor = number
                if cohort:
                    visit.cohort = Cohort(cohort)
                visits.append(visit)
    repeated = (step for visit in visits for step in visit.steps if step.repeats)
    if polls := sum(len(step.repeats or ()) - step.refreshes for step in repeated):
        tally.left_out[POLLING] += polls
    return sorted(visits, key=lambda visit: visit.start)


def _events(rows: pl.DataFrame) -> Iterator[Event]:
    pages, sources = _strings(rows["page"]), _strings(rows["source"])
    for start in range(0, len(rows), _BATCH):
        batch = rows.slice(start, _BATCH)
        yield from map(
            Event,
            batch["time"].to_list(),
            pages[start : start + _BATCH],
            sources[start : start + _BATCH],
            batch["status"].to_list(),
            (batch["method"] == "POST").to_list(),
            [tuple(pages.split()) if pages else () for pages in batch["offered"].to_list()],
        )


def _strings(column: pl.Series) -> np.ndarray[Any, np.dtype[np.object_]]:
    """One Python string for each distinct page, however many steps name it."""
    column = column.fill_null("")
    values = column.unique()
    codes = values.to_physical().to_numpy()
    strings = np.empty(codes.max(initial=0) + 1, dtype=object)
    strings[codes] = values.to_list()
    return strings[column.to_physical().to_numpy()]


def _count_other_events(rows: pl.DataFrame, tally: Tally) -> None:
    """The rule reads these, since they tell a refresh from a return, but they are no views."""
    status = pl.col("status")
    stalled = status.is_in([code for code in rows["status"].unique() if failed(code)])
    rows = rows.select("method", "status").filter(~(IS_SHOWN | (IS_GET & stalled)))
    for reason, these in {
        "form posts": ~IS_GET,
        "redirects": status.is_between(300, 399),
        "not found or refused": status >= 400,
        "downloads and empty replies": status < 300,
    }.items():
        rows = leave_out(rows, these, reason, tally)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Steps form no cycles, and searching millions of them for one takes as long as making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
