"""Page names for whole columns. `Site` gives them, but most URLs are their own name already."""

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.urls.pages import ELSEWHERE, MAX_PAGE_LENGTH, Site
from minpath.training.logs.table import TEXT, each, per_value


def pages(targets: pl.Series, site: Site, catalog: Catalog | None) -> pl.Series:
    def named(values: pl.Series) -> pl.Series:
        pairs = zip(_if_plain(values), values, strict=True)
        return _canonical([plain or site.page(target) for plain, target in pairs], catalog)

    return per_value(targets, named)


def sources(referers: pl.Series, site: Site, catalog: Catalog | None) -> pl.Series:
    """A page, ELSEWHERE, or null for a Referer that says nothing."""

    def source(referer: str, own_plain: str | None) -> str:
        if own_plain:
            name = own_plain
        elif referer.startswith("/"):  # the journal's
            name = "" if site.bare_referers and referer == "/" else site.page(referer)
        else:
            return site.referer(referer)
        return name if not name or site.holds(name) else ELSEWHERE

    def named(values: pl.Series) -> pl.Series:
        hosts, paths = values.str.extract_groups(r"^(?:https?://([^/?#]*))?(/.+)").struct.unnest()
        own = each(hosts, site.owns, pl.Boolean()).fill_null(True)
        plain = pl.select(pl.when(own).then(_if_plain(paths))).to_series()
        return _canonical(list(map(source, values, plain)), catalog)

    return per_value(referers, named)


def _if_plain(targets: pl.Series) -> pl.Series:
    """Null for those with a query or an escape."""
    plain = targets.str.contains("^/[A-Za-z0-9/._~-]*$")
    short = targets.str.len_bytes() <= MAX_PAGE_LENGTH
    return pl.select(pl.when(plain & short).then(targets)).to_series()


def _canonical(names: list[str], catalog: Catalog | None) -> pl.Series:
    if catalog:
        names = list(map(catalog.canonical, names))
    return pl.Series([name or None for name in names], dtype=TEXT)
