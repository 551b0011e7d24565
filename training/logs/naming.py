"""Page names for whole columns. `Site` gives them, but most URLs are their own name already."""

from collections.abc import Callable

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, MAX_PAGE_LENGTH, Site
from minpath.training.logs.table import IS_SHOWN, TEXT, among, each, per_value

_CAMPAIGN_VISITORS = 10
_ID_BYTES = 12
_WITH_ID = rf"[?&][[:word:].-]{{1,40}}=[^&#]{{{_ID_BYTES}}}"


def pages(targets: pl.Series, site: Site, catalog: Catalog | None) -> pl.Series:
    return per_value(targets, lambda urls: _named(urls, urls, site.page, catalog))


def sources(referers: pl.Series, site: Site, catalog: Catalog | None) -> pl.Series:
    """A page, ELSEWHERE, or null for a Referer that says nothing."""

    def source(referer: str) -> str:
        if not referer.startswith("/"):  # as the journal's do
            return site.referer(referer)
        name = "" if site.bare_referers and referer == "/" else site.page(referer)
        return name if not name or site.holds(name) else ELSEWHERE

    def named(urls: pl.Series) -> pl.Series:
        starts = urls.str.extract(r"^https?://[^/?#]*", 0).fill_null("")
        own = each(
            starts, lambda start: not start or site.owns(start.partition("//")[2]), pl.Boolean()
        )
        paths = urls.str.strip_prefix(starts)
        inside = own & paths.str.starts_with(site.path) & (paths != "/")
        return _named(urls, paths.set(~inside, None), source, catalog)

    return per_value(referers, named)


def _named(
    urls: pl.Series, paths: pl.Series, name: Callable[[str], str], catalog: Catalog | None
) -> pl.Series:
    """A path with no query or escape is its own name. `name` is called for the other URLs."""
    plain = paths.str.contains("^/[A-Za-z0-9/._~-]*$") & (paths.str.len_bytes() <= MAX_PAGE_LENGTH)
    others = (~plain.fill_null(False)).arg_true()
    worked_out = pl.Series([name(url) or None for url in urls.gather(others)], dtype=pl.String)
    names = paths.clone().scatter(others, worked_out)
    return (names.replace(catalog.aliases) if catalog and catalog.aliases else names).cast(TEXT)


def with_one_spelling(rows: pl.DataFrame) -> pl.DataFrame:
    """A router may show `/a` where its host redirects to `/a/`. With no crawl to say so, a page
    that only the script has reported is its twin, if the origin gave that one or it ends in `/`."""
    reported = set(rows.filter("claimed")["page"].unique())
    if not reported:
        return rows
    given = set(rows.filter(IS_SHOWN, ~pl.col("claimed").fill_null(False))["page"].unique())
    twins = {page: page[:-1] if page.endswith("/") else f"{page}/" for page in reported - given}
    same = {
        page: twin
        for page, twin in twins.items()
        if twin in given or (twin in reported and twin > page)
    }
    return rows.with_columns(
        per_value(names, lambda values: values.replace(same).cast(TEXT))
        for names in rows.select("page", "source")
    )


def without_campaign_parameters(
    rows: pl.DataFrame, site: Site, exclude: tuple[str, ...], tally: Tally
) -> pl.DataFrame:
    """For those that `Site` has never heard of. The journal has hidden theirs already."""
    targets = rows["target"].unique().cast(pl.String)
    with_ids = targets.str.extract_all(_WITH_ID).explode().drop_nulls().str.extract("[^?&=]+", 0)
    suspects = [
        name
        for name, count in with_ids.value_counts().iter_rows()
        if count >= 0.9 * _CAMPAIGN_VISITORS
        and site.page(f"/?{name}=1") != "/"
        and not any(name in pattern for pattern in exclude)
    ]
    names = sorted({*suspects}.intersection(_campaign_parameters(rows, site) if suspects else ()))
    if not names:
        return rows
    tally.notes.append(f"Ignored parameters that differ for each visitor: {', '.join(names)}.")
    pair = rf"([?&])(?:{'|'.join(map(pl.escape_regex, names))})=[^&#]*"
    return rows.with_columns(
        per_value(urls, lambda values: values.str.replace_all(pair, "${1}").cast(TEXT))
        for urls in rows.select("target", "referer")
    )


def _campaign_parameters(rows: pl.DataFrame, site: Site) -> pl.Series:
    """Visitors arrive with them, each with a long value of their own, on pages that need none."""
    has_query = per_value(rows["target"], lambda urls: urls.str.contains("=", literal=True))
    queried = rows.select(
        "visitor", "target", "referer", later=~pl.col("visitor").is_first_distinct()
    ).filter(has_query & rows["returned"].is_null())
    hosts = per_value(queried["referer"], lambda urls: urls.str.extract("^/|//[^/?#]+", 0))
    on_site = each(hosts, lambda host: host == "/" or site.owns(host[2:]), pl.Boolean())
    path, query = (pl.col("target").cast(pl.String).str.splitn("?", 2).struct[n] for n in (0, 1))
    name, value = (pl.col("pair").str.splitn("=", 2).struct[n] for n in (0, 1))
    visitors, targets = pl.col("visitor").n_unique(), rows["target"].unique().cast(pl.String)
    parameters = (
        queried.with_columns(clicked=pl.coalesce(on_site, "later"))
        .unique(["visitor", "target"], keep="first")
        .with_columns(path=path, bare=among(path, targets), pair=query.str.extract_all("[^&#]+"))
        .explode("pair")
        .group_by(name=name)
        .agg(
            common=visitors >= _CAMPAIGN_VISITORS,
            own=value.filter(value.str.len_bytes() >= _ID_BYTES).n_unique() >= 0.9 * visitors,
            arrival=pl.col("clicked").mean() < 0.2,
            optional=(pl.col("bare").mean() > 0.5) | (pl.col("path").n_unique() >= 3),
        )
    )
    return parameters.filter("common", "own", "arrival", "optional")["name"]
