"""Hidden names in logs: resolving the journal's, and hiding the URLs that may be one person's."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.networks import SEVERAL, people_by_page
from minpath.models.trails.steps import Visit
from minpath.models.trails.traffic import Traffic
from minpath.models.urls import hidden
from minpath.training.logs.columns import TEXT, each
from minpath.training.logs.table import FROM_JOURNAL

_FEWEST_VISITS = 10
_MASK = re.compile(rf"{hidden.MARK}-([0-9a-f]{{8}})\b(\.\w{{2,5}})?")


def keys_beside(paths: Sequence[Path]) -> frozenset[str]:
    """The keys of the data folders that these journals lie in. A copied journal has none."""
    keys: set[str] = set()
    for folder in {one for path in paths for one in (path, *path.absolute().parents[:2])}:
        with suppress(OSError):
            keys.update((folder / hidden.KEY_FILE).read_text(errors="ignore").split())
    return frozenset(keys)


def resolved(rows: pl.DataFrame, keys: Collection[str], catalog: Catalog | None) -> pl.DataFrame:
    """With the URL for each hidden name that another line gives, or that the crawl reached."""
    if not rows.select(FROM_JOURNAL.any()).item():
        return rows
    crawled = (*catalog.entries, *catalog.aliases) if catalog else ()
    pages = {hidden.keyed_digest(key, page): page for key in keys for page in crawled}
    given = rows.select("digest", "target").filter(pl.col("digest") != "").unique()
    pages.update(given.sort(pl.col("target").cast(pl.String)).iter_rows())
    if crawled and rows.select((FROM_JOURNAL & pl.col("digest").is_null()).any()).item():
        rows = _unmasked(rows, crawled)
    urls = rows.select("target", "referer")
    # One page may have stood in several folders, as more of them became known.
    for column in urls:
        for name in sorted(column.unique().drop_nulls(), key=lambda name: (-len(name), name)):
            pages.setdefault(hidden.digest_in(name), name)
    pages.pop("", None)
    return rows.with_columns(
        each(column, lambda name: pages.get(hidden.digest_in(name), name), TEXT) for column in urls
    )


def _unmasked(rows: pl.DataFrame, crawled: Iterable[str]) -> pl.DataFrame:
    """Version 2 put a short, unkeyed digest for a UUID, a segment or a value that looked random."""
    parts = {
        blake2b(unquote(unquote(part)).encode(errors="replace"), digest_size=4).hexdigest(): part
        for page in crawled
        for part in (*re.split("[/?&=;]", page), *hidden.UUID.findall(page))
    }

    def part_for(mask: re.Match[str]) -> str:
        part, extension = parts.get(mask[1]), mask[2] or ""
        return part.removesuffix(extension) + extension if part else mask[0]

    columns = (rows[name] for name in ("target", "referer", "offered", "pinned"))
    return rows.with_columns(each(one, partial(_MASK.sub, part_for), TEXT) for one in columns)


def known_to_proxy(rows: pl.DataFrame) -> frozenset[str]:
    journal = rows.filter(pl.col("digest").is_not_null())
    return frozenset(pl.concat([journal["page"], journal["source"]]).unique().drop_nulls())


def claimed(rows: pl.DataFrame) -> frozenset[str]:
    """The pages for which there is only a client's word."""
    answered = rows.filter(pl.col("claimed").ne_missing(True))["page"].unique()
    named = pl.concat([rows["page"], rows["source"]]).unique().drop_nulls()
    return frozenset(named.filter(~named.is_in(answered.implode())))


def with_hidden_pages(
    traffic: Traffic, catalog: Catalog | None, goals: tuple[str, ...], min_people: int
) -> Traffic:
    """Rename, in place, each page that neither the proxy, the crawl nor several people know."""
    visits = traffic.visits
    # In a few lines that someone tries the report on, no page has had several visitors.
    is_a_trial = catalog is None and len(visits) < _FEWEST_VISITS
    several = 1 if is_a_trial else min(min_people, SEVERAL)
    known = {*(catalog.entries if catalog else linked_pages(visits)), *traffic.known}
    people = people_by_page(visits, lambda step: step.page not in known)
    known.update(
        page for page, count in people.items() if count >= several and not hidden.looks_secret(page)
    )
    places = hidden.known_places([traffic.site.path, *known])
    # Several people may view unknown pages in one folder, as each has their own checkout.
    people = people_by_page(visits, lambda step: step.page not in known, hidden.places_of)
    places.update(at for at in people if people[at] >= SEVERAL and not hidden.looks_secret(at))
    names = hide(visits, lambda page: page not in known, places.__contains__, goals)
    unproven = frozenset(names.get(page, page) for page in traffic.unproven)
    return replace(traffic, unproven=unproven)


def linked_pages(visits: Sequence[Visit]) -> set[str]:
    """With no crawl, a public link is one that several people have followed."""
    people = people_by_page(visits, lambda step: step.parent is not None)
    followed = (page for page, count in people.items() if count >= SEVERAL)
    return {page for page in followed if not hidden.names_a_secret(page)}


def hide(
    visits: Iterable[Visit],
    is_private: Callable[[str], bool],
    is_known_place: Callable[[str], bool],
    goals: tuple[str, ...] = (),
) -> dict[str, str]:
    """Gives each page's new name. Hidden pages are only numbered, so nothing can be guessed."""
    names: dict[str, str] = {}
    for visit in visits:
        for step in visit.steps:
            page = step.page
            if page not in names and is_private(page) and not hidden.digest_in(page):
                names[page] = hidden.hidden_name(page, f"{len(names):016x}", is_known_place, goals)
            step.page = names.get(page, page)
    return names
