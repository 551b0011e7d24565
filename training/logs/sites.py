"""Whose log it is. A wrong guess makes every click an arrival from elsewhere, so it takes proof."""

import re
from dataclasses import replace

import polars as pl

from minpath.models.errors import MinPathError
from minpath.models.site.catalog import Catalog
from minpath.models.trails.traffic import Tally
from minpath.models.urls.pages import ELSEWHERE, Site, host_of, is_loopback
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.table import (
    FROM_JOURNAL,
    IS_SHOWN,
    MAY_BE_PAGE,
    TEXT,
    among,
    each,
    leave_out,
    per_value,
)
from minpath.training.logs.views import with_kinds

_SECOND_SITE = 0.05  # of the page views; less is a stray Host header, or a site that hardly counts
_OTHER_SITES = "for other sites"
_SAMPLE_LINES = 200_000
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
    rows = with_kinds(requests.filter(chosen | (pl.int_range(pl.len()) < _SAMPLE_LINES // 10)))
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


def _with_names(rows: pl.DataFrame) -> pl.DataFrame:
    """`host` as a Host header would spell it, and `name` as sites are compared."""
    spelled = per_value(
        rows["host"],
        lambda hosts: hosts.str.to_lowercase().str.replace_all(r"^.*@|:(80|443)$", "").cast(TEXT),
    )
    named = rows.with_columns(spelled, name=each(spelled, host_of, pl.String()))
    return named.filter(pl.col("name") != "")


def _main_hosts(hosts: pl.Series) -> list[str]:
    """The hosts with a real share of the lines, commonest first."""
    if 2 * hosts.count() < len(hosts):
        return []  # the format has no host; these few come from requests for absolute URLs
    counts = _with_names(hosts.to_frame()).group_by("name").agg(_SPELLING, lines=pl.len())
    main = counts.filter(pl.col("lines") >= _SECOND_SITE * len(hosts))
    return main.sort("lines", "name", descending=[True, False])["host"].to_list()


def _links(rows: pl.DataFrame) -> pl.DataFrame:
    """Requests with their Referer's host and page, and whether the visitor fetched that page."""
    url = r"(?i)^https?://([^/?#]+)/?([^#]*)"
    links = rows.select(
        "visitor",
        "target",
        arrival=pl.col("visitor").is_first_distinct(),
        asset=(pl.col("kind") == "asset").fill_null(False),
        host=per_value(rows["referer"], lambda urls: urls.str.extract(url, 1).cast(TEXT)),
        page=per_value(rows["referer"], lambda urls: ("/" + urls.str.extract(url, 2)).cast(TEXT)),
    )
    fetched = rows.select("visitor", page="target", seen=True).unique()
    return _with_names(links).join(fetched, on=["visitor", "page"], how="left")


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
    outside = pl.col("name").str.contains(_PORTALS) | (2 * pl.col("arrivals") > pl.col("visitors"))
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
    hosts = per_value(rows["referer"], lambda urls: urls.str.extract(r"^https?://([^/?#]+)"))
    theirs, ours = (
        among(pl.col("visitor"), rows["visitor"].filter(each(hosts, owner.owns, pl.Boolean())))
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
    foreign = each(
        rows["host"], lambda host: not (site.owns(host) or _is_nameless(host)), pl.Boolean()
    )
    if len(rows) and foreign.fill_null(False).all():
        hosts = _main_hosts(rows["host"])
        if len(hosts) == 1 and rows.select(_ON_SITE.any()).item():
            return rows  # the server knows the site by an internal name
        raise MinPathError(
            f"The log has no request for {site.hosts[0]}, only for {', '.join(hosts) or 'others'}: "
            "check --site."
        )
    return leave_out(rows, foreign, _OTHER_SITES, tally)


def sends_bare_referers(rows: pl.DataFrame, catalog: Catalog | None) -> bool:
    """Whether the site's Referrer-Policy cuts every Referer down to `/`.

    On a small site every click may really be made on the home page, so it is not enough that
    nearly all Referers name it: some must do so where that cannot be true.
    """
    home = catalog.canonical("/") if catalog else "/"
    from_home = pl.col("source") == home
    share = rows.select(from_home.filter(_ON_SITE & MAY_BE_PAGE).mean()).item()
    if share is None or share < 0.9:
        return False
    viewed = pl.when(MAY_BE_PAGE & IS_SHOWN).then("page")
    rows = rows.select(
        "page",
        "kind",
        "source",
        last=viewed.shift().forward_fill().over("visitor"),
        been_home=(pl.col("page") == home).cum_sum().over("visitor") > 0,
    ).filter(pl.col("last").is_not_null(), _ON_SITE)
    assets = rows.filter(pl.col("kind") == "asset", pl.col("last") != home)
    if len(assets) >= 2:
        return bool(assets.select(from_home.mean() > 0.9).item())
    clicks = rows.filter(MAY_BE_PAGE, from_home)
    impossible = ~pl.col("been_home")
    if catalog:
        links = each(clicks["page"], lambda page: catalog.links_to(home, page), pl.Boolean())
        impossible |= ~links.fill_null(True)
    # A page that the home page links to is sometimes the first click after it.
    first_clicks = clicks.filter(pl.col("last") == home)["page"]
    deep = clicks.filter(~among(pl.col("page"), first_clicks)).group_by("page").len()
    return (
        len(clicks.filter(impossible)) >= max(2, len(clicks) / 10)
        or len(deep.filter(pl.col("len") >= 5)) >= 2
    )
