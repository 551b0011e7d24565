"""Which page a URL or a Referer names. `Site` says so, and the log as a whole adds to it."""

import polars as pl

from minpath.models.site.catalog import Catalog
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, Site
from minpath.training.logs.columns import TEXT, among, each, hosts_in, per_value
from minpath.training.logs.table import FROM_JOURNAL, IS_SHOWN

_CAMPAIGN_VISITORS = 10
_ID_BYTES = 12


def named(rows: pl.DataFrame, site: Site, catalog: Catalog | None) -> pl.DataFrame:
    """With `page` for `target` and `source` for `referer`, as the trail rule wants them."""

    def source(referer: str) -> str | None:
        if not referer.startswith("/"):  # as the journal's do
            return site.referer(referer) or None
        return page if site.holds(page := site.page(referer)) else ELSEWHERE

    rows = rows.with_columns(
        page=each(rows["target"], site.page, TEXT), source=each(rows["referer"], source, TEXT)
    ).drop("target", "referer")
    same = catalog.aliases if catalog else _twins(rows)
    names = rows.select("page", "source") if same else ()
    return rows.with_columns(per_value(one, lambda pages: pages.replace(same)) for one in names)


def _twins(rows: pl.DataFrame) -> dict[str, str]:
    """A router may show `/a` where its host redirects to `/a/`. With no crawl to say so, a page
    that only the script has reported is its twin, if the origin gave that one or it ends in `/`."""
    reported = set(rows.filter("claimed")["page"].unique())
    if not reported:
        return {}
    given = set(rows.filter(IS_SHOWN, ~pl.col("claimed").fill_null(False))["page"].unique())
    twins = {page: page[:-1] if page.endswith("/") else f"{page}/" for page in reported - given}
    return {
        page: twin
        for page, twin in twins.items()
        if twin in given or (twin in reported and twin > page)
    }


def without_campaign_parameters(
    rows: pl.DataFrame, site: Site, exclude: tuple[str, ...], tally: Tally
) -> pl.DataFrame:
    """For those that `Site` has never heard of. The journal has hidden theirs already."""
    names = sorted(
        name
        for name in _campaign_parameters(rows, site)
        if site.page(f"/?{name}=1") != "/" and not any(name in pattern for pattern in exclude)
    )
    if not names:
        return rows
    tally.notes.append(f"Ignored parameters that differ for each visitor: {', '.join(names)}.")
    pair = rf"([?&])(?:{'|'.join(map(pl.escape_regex, names))})=[^&#]*"
    return rows.with_columns(
        per_value(column, lambda urls: urls.str.replace_all(pair, "${1}"))
        for column in rows.select("target", "referer")
    )


def _campaign_parameters(rows: pl.DataFrame, site: Site) -> pl.Series:
    """Visitors arrive with them, each with a long value of their own, on pages that need none."""
    targets = rows["target"].unique()
    path, query = (pl.col("target").cast(pl.String).str.splitn("?", 2).struct[n] for n in (0, 1))
    name, value = (pl.col("pair").str.splitn("=", 2).struct[n] for n in (0, 1))
    ids = value.filter(value.str.len_bytes() >= _ID_BYTES).n_unique()
    pairs = targets.to_frame().with_columns(path=path, pair=query.str.extract_all("[^&#]+"))
    pairs = pairs.explode("pair").drop_nulls().filter(ids.over(name) >= 0.9 * _CAMPAIGN_VISITORS)
    uses = rows.with_columns(later=~pl.col("visitor").is_first_distinct())
    uses = uses.filter(~FROM_JOURNAL, among(pl.col("target"), pairs["target"]))
    clicked = pl.coalesce(each(hosts_in(uses["referer"]), site.owns), "later")
    uses = uses.with_columns(clicked=clicked)
    visitors, bare = pl.col("visitor").n_unique(), among(pl.col("path"), targets.cast(pl.String))
    parameters = (
        uses.unique(["visitor", "target"], keep="first")
        .join(pairs.with_columns(bare=bare), on="target")
        .group_by(name=name)
        .agg(
            own=(visitors >= _CAMPAIGN_VISITORS) & (ids >= 0.9 * visitors),
            arrival=pl.col("clicked").mean() < 0.2,
            optional=(pl.col("bare").mean() > 0.5) | (pl.col("path").n_unique() >= 3),
        )
    )
    return parameters.filter("own", "arrival", "optional")["name"]
