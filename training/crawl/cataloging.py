"""From the crawl's notes to a catalog: one entry for each page, under its one name."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median_low

from minpath.models.site import objections
from minpath.models.site.catalog import ORIGIN, Catalog, Entry
from minpath.training.crawl.aliases import aliases_of, asks_to_log_in, replaced_pages
from minpath.training.crawl.findings import Findings, unproven
from minpath.training.crawl.interest import Interest
from minpath.training.crawl.labels import Names, labels_of
from minpath.training.crawl.sections import parents_of

_MENU_SHARE = 0.8  # of the pages read, that link to a page of the menu


def catalog_of(findings: Findings, interest: Interest, home: str, door: str) -> Catalog:
    replaced = replaced_pages(findings, interest.were_apart, home)
    aliases = aliases_of(findings, replaced, home)
    pages = {page: found for page, found in findings.items() if page not in aliases}
    contents = {page: found.content for page, found in pages.items() if found.content}

    links = {
        page: tuple(aliases.get(link, link) for link in content.links)
        for page, content in contents.items()
    }
    taps = {page: content.taps for page, content in contents.items()}
    menu_taps = _menu_taps(links, taps)

    names, unread = _names(findings, aliases, links, aliases.get(home, home))
    labels, own_labels = labels_of(names, unread), {}
    if door == ORIGIN:
        own = {page: one._replace(link_texts=Counter(), parent="") for page, one in names.items()}
        alone = {page: label or page for page, label in labels_of(own, {}).items()}
        own_labels = {page: label for page, label in alone.items() if label != labels[page]}

    listed = {aliases.get(page, page) for page, found in findings.items() if found.listed}
    seen = {aliases.get(page, page) for page in interest.views}
    doubtful = unproven(findings, pages) - listed

    def objection(page: str) -> str:
        if asks_to_log_in(page, findings):
            return objections.LOG_IN
        if page in replaced:
            return objections.REPLACED
        if barred := findings[page].barred or (objections.UNPROVEN if page in doubtful else ""):
            return barred
        return objections.NAMELESS if labels.get(page) == "" else ""

    entries = {
        page: Entry(
            href=found.address.href,
            label=labels.get(page, ""),
            language=found.content.language if found.content else "",
            barred=objection(page),
            timed=bool(found.content and found.content.timed),
            html=found.html,
            menu_taps=menu_taps.get(page, 0),
            listed=page in listed,
            viewed=page in seen,
            own_label=own_labels.get(page, ""),
            title=found.content.title if found.content else "",
        )
        for page, found in pages.items()
    }
    inline_door = door if all(content.takes_style for content in contents.values()) else ""
    return Catalog(entries, links, aliases, door, inline_door=inline_door, taps=taps)


def _names(
    findings: Findings, aliases: Mapping[str, str], links: Mapping[str, Sequence[str]], home: str
) -> tuple[dict[str, Names], dict[str, Names]]:
    """What the pages that were read are called, and then those that only links name."""
    link_texts: dict[str, Counter[str]] = defaultdict(Counter)
    for page, found in findings.items():
        if found.content or found.link_texts:
            link_texts[aliases.get(page, page)].update(found.link_texts)
    # A page that strangers are refused names no section.
    public = {page for page in link_texts if not objections.bars_a_block(findings[page].barred)}
    languages = {found.content.language[:2] for found in findings.values() if found.content}
    parents = parents_of(public, links, home, languages)
    read, unread = {}, {}
    for page, texts in link_texts.items():
        parent = parents.get(page, "")
        if one := findings[page].content:
            read[page] = Names(texts, one.title, one.heading, one.language, one.crumb, parent)
        else:
            unread[page] = Names(texts, parent=parent)
    return read, unread


def _menu_taps(links: Mapping[str, Sequence[str]], taps: Mapping[str, bytes]) -> dict[str, int]:
    """The usual cost of the link to each page that nearly every page links to."""
    costs = defaultdict(list)
    for page, targets in links.items():
        cheapest = dict(sorted(zip(targets, taps[page], strict=True), reverse=True))
        for target, cost in cheapest.items():
            costs[target].append(cost)
    fewest = _MENU_SHARE * len(links)
    return {page: median_low(found) for page, found in costs.items() if len(found) >= fewest}
