"""Logs in, traffic out. The order in which files are given never changes the result."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from minpath.models.errors import NoTrailError
from minpath.models.site.catalog import Catalog
from minpath.models.trails.networks import within_shares
from minpath.models.trails.traffic import Tally, Traffic
from minpath.models.urls.pages import Site
from minpath.training.logs import (
    behaviour,
    clients,
    copies,
    hiding,
    misreads,
    naming,
    people,
    routers,
    sites,
    views,
    visits,
)
from minpath.training.logs.folders import parse_all
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.summary import why_no_trail
from minpath.training.logs.table import leave_out
from minpath.training.logs.values import tidied

# On tables that are in memory already, polars' streaming engine takes 40% more CPU time.
_IN_MEMORY = pl.Config(engine_affinity="in-memory", apply_on_context_enter=True)


@contextmanager
def no_collection() -> Iterator[None]:
    """Steps form no cycles, and searching millions of them for one takes as long as making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@dataclass(frozen=True)
class Log:
    """Logs that have been parsed, and can be judged with or without a crawl."""

    settings: LogSettings
    site: Site
    requests: pl.DataFrame  # the table in order of time, with a `visitor` number for each client
    listed: list[str]  # the lines of trails files
    tally: Tally
    keys: frozenset[str] = frozenset()  # of the hidden names in journals

    @no_collection()
    def traffic(self, catalog: Catalog | None = None) -> Traffic:
        """People's visits. A catalog adds the crawl's aliases, types and links."""
        traffic = self.unbounded(catalog)
        everyone, traffic.visits = traffic.visits, within_shares(traffic.visits)
        if excess := len(everyone) - len(traffic.visits):
            traffic.tally.notes.append(
                f"Left out {excess:,} of {len(everyone):,} visits, so that no one network "
                "outweighs the others."
            )
        return traffic

    @_IN_MEMORY
    def unbounded(self, catalog: Catalog | None = None) -> Traffic:
        """With all of each network's visits."""
        settings, tally = self.settings, deepcopy(self.tally)
        idle_s = settings.idle_minutes * 60
        requests = hiding.resolved(self.requests, self.keys, catalog)
        rows = views.name_pages(requests, self.site, catalog, settings.script_path)
        site, rows = sites.without_bare_referers(self.site, rows, catalog)
        rows = behaviour.with_guessed_kinds(rows)
        fetched = people.files_fetched(rows)
        rows = sites.own_requests(rows, site, tally)
        rows = routers.followed(rows, idle_s, tally)
        known = behaviour.proven_pages(rows)
        rows = views.documents(rows, site, settings.ignore + settings.exclude, tally)
        rows = copies.without_journal_copies(rows, tally)
        if not settings.shared_address:
            misreads.refuse_shared_address(rows, idle_s)
        rows = rows.drop("client", "agent", "host").sort("visitor", maintain_order=True)
        rows = copies.without_stale_referers(copies.without_echoes(rows, tally))
        rows, loaded = behaviour.without_embedded(rows, known, idle_s, tally)
        rows = people.only_people(rows, pl.concat([fetched, loaded]), known, tally)
        guarded = people.guarded(rows)
        rows = people.without_polling(rows, idle_s, tally)
        misreads.check_views(rows, idle_s, tally)
        rows = people.capped(rows, tally)
        found = [*visits.listed(self.listed, site, settings.exclude, catalog)]
        found += visits.walked(rows, idle_s, catalog, tally)
        if not found:
            raise NoTrailError(why_no_trail(tally))
        return Traffic(
            site,
            found,
            guarded,
            tally,
            moved=people.moved(rows),
            phone_share=visits.phone_share(rows, idle_s),
            unproven=behaviour.unproven(rows, known),
            claimed=hiding.claimed(rows),
            known=hiding.known_to_proxy(rows),
        )


@_IN_MEMORY
def read_logs(paths: Sequence[Path], settings: LogSettings) -> Log:
    """Parse logs, journals, exports and trails files, or folders of them. `-` is standard input."""
    tally = Tally()
    requests, listed = parse_all(paths, settings, tally)
    requests = tidied(copies.merged(requests, tally))
    requests = leave_out(requests, pl.col("target").is_null(), "malformed requests", tally)
    requests = leave_out(requests, pl.col("method") == "other", "neither GET nor POST", tally)
    requests = clients.without_placeholders(clients.without_bots(requests, tally), tally)
    requests = clients.number_visitors(requests, settings.phones)
    site, strangers = sites.site_of(requests, settings, tally)
    if not settings.shared_address:
        misreads.refuse_changing_addresses(requests, site, settings.idle_minutes * 60)
    requests = sites.without_strangers(requests, site, strangers, tally)
    requests = naming.without_campaign_parameters(requests, site, settings.exclude, tally)
    return Log(settings, site, requests, listed, tally, hiding.keys_beside(paths))
