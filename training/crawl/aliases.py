"""Which URLs are one page. A wrong merge is worse than a missed one, so claims are checked."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from urllib.parse import parse_qsl

from minpath.models.site import objections
from minpath.models.urls.actions import mentions_log_in
from minpath.training.crawl.findings import Content, Findings

_INDEX = re.compile(r"(?<=/)(?:index\.(?:html?|php)|default\.aspx?)$", re.IGNORECASE)
_TOO_MANY = 3  # this many different pages cannot all be the one that they point to


def aliases_of(findings: Findings, replaced: Set[str], home: str) -> dict[str, str]:
    """From each other name of a page that the crawl read, to its one name."""
    contents = {
        page: found.content
        for page, found in findings.items()
        if found.content and not asks_to_log_in(page, findings)
    }
    steps: dict[str, str] = {}
    moves = (move for move in _moves(findings, home) if move[0] not in replaced)
    for page, other in (*moves, *_canonicals(findings, contents, home), *_spellings(contents)):
        if page not in steps and _end(other, steps) != page:  # which keeps circles out
            steps[page] = other
    ends = {page: _end(page, steps) for page in steps}
    return {page: end for page, end in ends.items() if end in contents}


def replaced_pages(
    findings: Findings, were_apart: Callable[[str, str], bool], home: str
) -> set[str]:
    """Those that are gone, and redirect to a page that was there beside them.

    WordPress sends a deleted /schools/apply/ to whichever other page ends in /apply/.
    """
    entrance = _hops(home, findings)
    ends = {page: landing(page, findings) for page, _ in _moves(findings, home)}
    return {page for page, end in ends.items() if page not in entrance and were_apart(page, end)}


def is_move(page: str, target: str, permanent: bool, from_home: bool) -> bool:
    """A temporary redirect may lead anywhere: to a random article, a notice, or back from an
    action. It names the same page only if it respells the URL, or leads on from the home page."""
    return permanent or from_home or bare(page) == bare(target)


def bare(page: str) -> str:
    """What the usual spellings of a page have in common."""
    path, mark, query = without_ending(page).partition("?")
    return path.lower() + mark + query


def without_ending(page: str) -> str:
    """/docs, for /docs/ and /docs/index.html."""
    path, mark, query = page.partition("?")
    return _INDEX.sub("", path).rstrip("/") + mark + query


def landing(page: str, findings: Findings) -> str:
    """Where a stranger who asks for a page ends up."""
    return _hops(page, findings)[-1]


def _hops(page: str, findings: Findings) -> list[str]:
    hops = [page]
    while (redirect := findings[hops[-1]].redirect) and redirect.page not in hops:
        hops.append(redirect.page)
    return hops


def asks_to_log_in(page: str, findings: Findings) -> bool:
    """Whether a stranger gets a log-in page in place of this one."""
    end = landing(page, findings)
    if findings[end].barred == objections.LOG_IN:
        return True
    path = page.partition("?")[0]
    end_path, _, query = end.partition("?")
    if bare(end_path) == bare(path):
        return False
    way_back = path != "/" and any(value.endswith(page) for _, value in parse_qsl(query))
    # A permanent move to /help/how-to-log-in is only a move.
    redirect = findings[page].redirect
    name = end_path.rstrip("/").rpartition("/")[2]
    article = bool(redirect and redirect.permanent and name.count("-") > 1)
    return way_back or (mentions_log_in(end) and not article)


def _moves(findings: Findings, home: str) -> Iterator[tuple[str, str]]:
    """Sites also send all that is gone to the home page."""
    redirects = {page: found.redirect for page, found in findings.items() if found.redirect}
    entrance, front = set(_hops(home, findings)), landing(home, findings)
    sent_home = {page for page in redirects.keys() - entrance if landing(page, findings) == front}
    sent_home = {page for page in sent_home if bare(page) not in (bare(home), bare(front))}
    for page, (target, permanent) in redirects.items():
        moved = is_move(page, target, permanent, page in entrance)
        gone = page in sent_home and len(sent_home) >= _TOO_MANY
        if moved and not gone and not asks_to_log_in(page, findings):
            yield page, target


def _canonicals(
    findings: Findings, contents: dict[str, Content], home: str
) -> Iterator[tuple[str, str]]:
    """A careless template gives every page the same rel=canonical, most often the home page."""
    copies = defaultdict(list)
    for page, content in contents.items():
        if content.canonical and (end := landing(content.canonical, findings)) != page:
            copies[end].append(page)
    homes = bare(home), bare(landing(home, findings))
    for end, pages in copies.items():
        original = contents.get(end)
        if original is None:
            continue
        names = {contents[page].name for page in pages} - {original.name}
        most_of_site = len(pages) >= _TOO_MANY and 2 * len(pages) > len(contents)
        suspect = bare(end) in homes or len(names) >= _TOO_MANY or most_of_site
        for page in pages:
            copy = contents[page]
            identical = copy.name == original.name and copy.links == original.links
            if identical or not suspect:
                yield page, end


def _spellings(contents: dict[str, Content]) -> Iterator[tuple[str, str]]:
    """/docs, /docs/ and /docs/index.html are one page if they say the same."""
    firsts: dict[object, str] = {}
    for page in sorted(contents, key=lambda page: bool(_INDEX.search(page))):
        first = firsts.setdefault((without_ending(page), contents[page].name), page)
        if first != page:
            yield page, first


def _end(page: str, steps: dict[str, str]) -> str:
    while page in steps:
        page = steps[page]
    return page
