"""Whose log it is. A wrong guess makes every click an arrival from elsewhere, so it takes proof."""

import re
from dataclasses import replace

import polars as pl

from minpath.models.errors import MinPathError
from minpath.models.site.catalog import Catalog
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, Site, host_of, is_loopback
from minpath.training.logs.columns import among, each, hosts_in, matches, per_value, targets_in
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.table import FROM_JOURNAL, IS_SHOWN, MAY_BE_PAGE, leave_out
from minpath.training.logs.views import with_kinds

_SECOND_SITE = 0.05  # of the page views; less is a stray Host header, or a site that hardly counts
_OTHER_SITES = "for other sites"
_SAMPLE_LINES = 100_000
_NAMELESS = re.compile(r"[\d.]*|\[.*\]|localhost|_")
# They send a bare origin, which looks like a click on the home page.
_PORTALS = (
    r"(?:^|\.)(?:google|bing|yahoo|duckduckgo|baidu|yandex|ecosia|facebook|instagram|linkedin"
    r"|reddit|twitter|youtube|chatgpt)\.[a-z.]{2,6}$|^(?:t\.co|x\.com)$"
)
_ON_SITE = pl.col("source") != ELSEWHERE
_SPELLING = pl.col("host").mode().cast(pl.String).min()


def site_of(requests: pl.DataFrame, settings: LogSettings, tally: Tally) -> tuple[Site, list[str]]:
    """The site as configured, or else as the logs' Host fields and Referers show it.

    With it come the other sites that write to the same log. The journal has no say, since any
    client can send any Host.
    """
    # Every n-th visitor's requests say as much as all. The first lines serve if visitors are few.
    chosen = pl.col("visitor").hash() % (len(requests) // _SAMPLE_LINES + 1) == 0
    rows = with_kinds(requests.filter(chosen | (pl.int_range(pl.len()) < _SAMPLE_LINES // 5)))
    pages = rows.filter(MAY_BE_PAGE, IS_SHOWN)
    logged = _main_hosts(pages.filter(~FROM_JOURNAL)["host"])
    viewers = among(pl.col("visitor"), pages["visitor"])  # and not those who saw a hotlinked image
    links = _links(rows.filter(viewers, ~FROM_JOURNAL))
    referring = _referring_hosts(links)
    site = settings.as_site()
    if site.hosts:
        if referring and not any(map(site.owns, (*referring, *logged))):
            tally.notes.append(
                f"The Referers suggest that the site is {referring[0]}: check --site."
            )
        own = [host for host in referring if site.owns(host)]
        strangers = _separate_sites(links, own[:1] + referring) if own else {}
        return site, [host for host in strangers if not site.owns(host)]
    named = [host for host in logged if not _is_nameless(host)]
    strangers = {} if named else _separate_sites(links, referring)
    rivals = [host for host, is_large in strangers.items() if is_large]
    if len(several := named or referring[:1] + rivals) > 1:
        raise MinPathError(
            f"The log holds several sites ({', '.join(several)}): choose one with --site, and give "
            "any aliases of it after commas."
        )
    others = {host_of(host) for host in rows["host"].unique().drop_nulls()}
    referring = [host for host in referring if host not in strangers]
    aliases = [host for host in referring if not named or host_of(host) not in others]
    hosts: dict[str, str] = {}
    for host in sorted((*named, *aliases, *logged), key=_is_nameless):
        hosts.setdefault(host_of(host), host)
    return replace(site, hosts=tuple(hosts.values())), list(strangers)


def _is_nameless(host: str) -> bool:
    return _NAMELESS.fullmatch(host_of(host)) is not None or is_loopback(host)


def _with_host(rows: pl.DataFrame, hosts: pl.Series) -> pl.DataFrame:
    """With `host` as it is spelled, and `name` as sites are compared."""
    names = each(hosts, host_of, pl.String)
    return rows.with_columns(host=hosts, name=names).filter(names != "")


def _main_hosts(hosts: pl.Series) -> list[str]:
    """The hosts with a real share of the lines, commonest first."""
    if 2 * hosts.count() < len(hosts):
        return []  # the format has no host; these few come from requests for absolute URLs
    spelled = hosts_in(per_value(hosts, lambda names: "http://" + names))
    counts = _with_host(hosts.to_frame(), spelled).group_by("name").agg(_SPELLING, lines=pl.len())
    main = counts.filter(pl.col("lines") >= _SECOND_SITE * len(hosts))
    return main.sort("lines", "name", descending=[True, False])["host"].to_list()


def _links(rows: pl.DataFrame) -> pl.DataFrame:
    """Requests with their Referer's host and page, and whether the visitor fetched that page."""
    links = rows.select(
        "visitor",
        "target",
        arrival=pl.col("visitor").is_first_distinct(),
        asset=(pl.col("kind") == "asset").fill_null(False),
        page=targets_in(rows["referer"]),
    )
    fetched = rows.select("visitor", page="target", seen=True).unique()
    links = _with_host(links, hosts_in(rows["referer"]))
    return links.join(fetched, on=["visitor", "page"], how="left")


def _referring_hosts(links: pl.DataFrame) -> list[str]:
    """The site's names by its Referers, the likeliest first.

    A Referer is borne out if the same visitor fetched that very page from this server. That proves
    its host when the page is not merely `/`, or when the request is for one of the page's assets.
    It is a hint when a host refers one visitor to several pages, unless it is where most of its
    visitors arrive from.
    """
    borne_out = pl.col("seen") & (pl.col("page") != pl.col("target"))
    proof = borne_out & (pl.col("asset") | (pl.col("page") != "/"))
    hint = borne_out | pl.col("asset") | (pl.col("target").n_unique().over("visitor", "name") > 1)
    hosts = (
        links.with_columns(hint=hint)
        .group_by("name")
        .agg(
            _SPELLING,
            proved=pl.col("visitor").filter(proof).n_unique(),
            hinted=pl.col("visitor").filter("hint").n_unique(),
            visitors=pl.col("visitor").n_unique(),
            arrivals=pl.col("arrival").sum(),
        )
    )
    outside = matches(hosts["name"], _PORTALS) | (2 * pl.col("arrivals") > pl.col("visitors"))
    hosts = hosts.filter((pl.col("proved") > 0) | ((pl.col("hinted") > 0) & ~outside)).sort(
        pl.col("proved") + pl.col("hinted"), "name", descending=[True, False]
    )
    alias = (pl.col("proved") >= 2) & (2 * pl.col("proved") > pl.col("visitors"))
    return hosts.filter((pl.int_range(pl.len()) == 0) | alias)["host"].to_list()


def _separate_sites(links: pl.DataFrame, referring: list[str]) -> dict[str, bool]:
    """The hosts that lead to other URLs than the first does, and whether each is large.

    nginx's usual log has no host in it, and all of a server's sites write to it.
    """
    links = links.filter(~pl.col("target").is_in(["/", "/favicon.ico"]))
    led = [links.filter(pl.col("name") == host_of(host)) for host in referring]
    return {
        host: own["visitor"].n_unique() >= max(10, _SECOND_SITE * led[0]["visitor"].n_unique())
        for host, own in zip(referring[1:], led[1:], strict=True)
        if len(led[0]) and 3 * len(own.filter(among(pl.col("target"), led[0]["target"]))) < len(own)
    }


def without_strangers(
    rows: pl.DataFrame, site: Site, strangers: list[str], tally: Tally
) -> pl.DataFrame:
    """In a log with no hosts, leave out the visitors whose Referers name only another site."""
    if not strangers:
        return rows
    hosts = hosts_in(rows["referer"])
    theirs, ours = (
        among(pl.col("visitor"), rows["visitor"].filter(each(hosts, owner.owns)))
        for owner in (Site(tuple(strangers)), site)
    )
    tally.notes.append(
        f"Took {', '.join(strangers)} for another site, as it leads to other URLs. If it is an "
        "alias, name it in --site after a comma."
    )
    return leave_out(rows, theirs & ~ours & pl.col("host").is_null(), _OTHER_SITES, tally)


def own_requests(rows: pl.DataFrame, site: Site, tally: Tally) -> pl.DataFrame:
    """Leave out other sites' lines. A bare address names no site, so its lines stay."""
    if not site.hosts:
        return rows
    foreign = each(rows["host"], lambda host: not (site.owns(host) or _is_nameless(host)))
    if len(rows) and foreign.fill_null(False).all():
        hosts = _main_hosts(rows["host"])
        if len(hosts) == 1 and rows.select(_ON_SITE.any()).item():
            return rows  # the server knows the site by an internal name
        raise MinPathError(
            f"The log has no request for {site.hosts[0]}, only for {', '.join(hosts) or 'others'}: "
            "check --site."
        )
    return leave_out(rows, foreign, _OTHER_SITES, tally)


def without_bare_referers(
    site: Site, rows: pl.DataFrame, catalog: Catalog | None
) -> tuple[Site, pl.DataFrame]:
    """A Referrer-Policy may cut every Referer down to `/`, which then says nothing.

    On a small site every click may really be made on the home page, so it is not enough that
    nearly all Referers name it: some must do so where that cannot be true.
    """
    home = catalog.canonical("/") if catalog else "/"
    page, last, from_home = pl.col("page"), pl.col("last"), pl.col("source") == home
    if (rows.select(from_home.filter(_ON_SITE & MAY_BE_PAGE).mean()).item() or 0) < 0.9:
        return site, rows
    viewed = pl.when(MAY_BE_PAGE & IS_SHOWN).then(page)
    onward = rows.with_columns(
        last=viewed.shift().forward_fill().over("visitor"),
        been_home=(page == home).cum_max().over("visitor"),
    ).filter(last.is_not_null(), _ON_SITE)
    assets = onward.filter(pl.col("kind") == "asset", last != home)
    clicks = onward.filter(MAY_BE_PAGE, from_home)
    linked = each(clicks["page"], lambda to: catalog.links_to(home, to) if catalog else None)
    # A page that the home page links to is sometimes the first click after it.
    deep = clicks.filter(((last != home).all() & (pl.len() >= 5)).over(page))["page"].n_unique()
    impossible = (~linked | ~clicks["been_home"]).sum()
    by_clicks = deep >= 2 or impossible >= max(2, len(clicks) / 10)
    if not (assets.select(from_home.mean() > 0.9).item() if len(assets) >= 2 else by_clicks):
        return site, rows
    return replace(site, bare_referers=True), rows.with_columns(pl.when(~from_home).then("source"))
