"""What the crawl notes of each reply, and which URL it asks for next. No I/O happens here."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count

from minpath.models.site import objections
from minpath.models.urls.actions import Acts, acts
from minpath.models.urls.pages import split_url
from minpath.training.crawl.addresses import Address, Addresses
from minpath.training.crawl.aliases import is_move, without_ending
from minpath.training.crawl.client import Fetched
from minpath.training.crawl.document import Document
from minpath.training.crawl.findings import Content, Finding, Findings, Redirect, may_act, shape_of
from minpath.training.crawl.interest import Interest
from minpath.training.crawl.replies import objection_to, verdict_on
from minpath.training.crawl.sections import crumb_of
from minpath.training.http.documents import kind_of_url

MAX_URLS = 200_000  # past this, only URLs that are worth a request are noted
_MOST_LINK_TEXTS = 8
_FIRST = 1 << 62  # the rank of the pages that the crawl starts from


class Explorer:
    """Asks for the pages that are of interest and that a public link or a sitemap names."""

    def __init__(
        self, addresses: Addresses, interest: Interest, forbidden: Callable[[Address, bool], str]
    ) -> None:
        """`forbidden` gives the reason not to fetch a URL, if any. It is told if it is listed."""
        self.findings: Findings = {}
        self._addresses = addresses
        self._interest = interest
        self._forbidden = forbidden
        self._queue: list[tuple[int, int, str]] = []  # the most viewed first
        self._turns = count()
        self._by_shape: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
        self._vouched: set[str] = set()  # by the operator, a move or rel=canonical
        self._listed: set[str] = set()
        self._home: Document | None = None
        self._entrance = {addresses.home}  # and where it redirects to, as / to /en/ to /en/shop/
        self._read_as: dict[str, Finding] = {}  # the pages that were read, by `without_ending`
        self._unlinked = self._other_urls()

    def start(self, address: Address) -> None:
        """The home page, or one that the operator names. It is read even if nobody viewed it."""
        self.note_listed(address, rank=_FIRST)

    def note_listed(self, address: Address, rank: int = 0) -> None:
        """A sitemap or the operator names it, which outweighs an ambiguous word in its URL."""
        found = self.findings.get(address.page)
        if found and found.barred == objections.ACTION:
            found.followed = False  # so that it is judged again
        self._listed.add(address.page)
        if finding := self.discover(address, rank=rank):
            finding.listed = True

    def discover(self, address: Address, unfollowed: str = "", rank: int = 0) -> Finding | None:
        """Note a URL, and queue it if it is wanted. None if there is no room for it.

        It gets a `rank` from a wanted page that has moved to it, or calls it canonical.
        """
        page, views = address.page, self._interest.views
        finding = self.findings.get(page)
        if finding is None:
            if len(self.findings) >= MAX_URLS and not (rank or self._interest.wants(page)):
                return None
            finding = self.findings[page] = Finding(address, barred=unfollowed)
            self._by_shape[shape_of(page)].append(finding)
        if unfollowed or finding.redirect or (finding.followed and not rank):
            return finding
        if rank:
            self._vouched.add(page)
        if not finding.followed:
            finding.followed = True
            finding.html = page in views or not kind_of_url(page)
            finding.barred = self._forbidden(address, page in self._listed) or (
                objections.UNVIEWED if finding.html else objections.NOT_HTML
            )
        passed_over = finding.barred in (objections.UNVIEWED, objections.UNTRIED)
        if passed_over and (rank or self._interest.wants(page)):
            finding.barred = objections.OVER_BUDGET  # until its turn comes
            finding.rank = max(rank, views.get(page, 1))
            heapq.heappush(self._queue, (-finding.rank, next(self._turns), page))
        return finding

    def next(self) -> Finding | None:
        while self._queue:
            page = heapq.heappop(self._queue)[2]
            finding = self.findings[page]
            if finding.listed or page in self._vouched or not self._may_act(page):
                return finding
            finding.barred = objections.UNTRIED
        for target in self._unlinked:
            address = self._addresses.on_site(target)
            if (
                address
                and address.page not in self.findings
                and not self._forbidden(address, False)
            ):
                finding = self.findings[address.page] = Finding(address, rank=1)
                return finding
        return None

    def _other_urls(self) -> Iterator[str]:
        """URLs that may be other names of a page. With no link to it, such a URL is not offered."""
        yield from self._interest.known.values()
        yield from self._interest.former_pages()
        yield from [page for page in self._interest.views if without_ending(page) in self._read_as]

    def _may_act(self, page: str) -> bool:
        name = self._interest.name_of(page)
        if name in self._interest.claimed or acts(page) is Acts.MAYBE:
            return name in self._interest.rare
        return name in self._interest.rare and may_act(page, self._by_shape[shape_of(page)])

    def record(self, finding: Finding, reply: Fetched) -> None:
        page = finding.address.page
        verdict = verdict_on(page, reply, self._addresses, self._home)
        finding.barred = verdict.objection
        finding.html = verdict.objection != objections.NOT_HTML
        if verdict.leads_to:
            self._redirect(finding, verdict.leads_to, verdict.permanent)
        elif verdict.document and not finding.followed:
            finding.barred = objections.UNDISCOVERED
            twin = self._read_as.get(without_ending(page))
            name = verdict.document.title, verdict.document.heading
            if twin and twin.content and twin.content.name == name:
                finding.redirect = Redirect(twin.address.page, permanent=True)
        elif document := verdict.document:
            if self._home is None:
                self._home = document
                finding.barred = objection_to(document, document)
            self._read(finding, document, verdict.timed, reply.takes_style)

    def _redirect(self, finding: Finding, address: Address, permanent: bool) -> None:
        page = finding.address.page
        if from_home := page in self._entrance:
            self._entrance.add(address.page)
        rank = finding.rank if is_move(page, address.page, permanent, from_home) else 0
        # A redirect from a URL that only the logs name is no public link.
        is_public = finding.followed or page in self._interest.known
        if self.discover(address, rank=rank) if is_public else address.page in self.findings:
            finding.redirect = Redirect(address.page, permanent)

    def _read(self, finding: Finding, document: Document, timed: bool, takes_style: bool) -> None:
        canonical = self._canonical(finding, document)
        taps = self._follow_links(finding.address.page, document)
        links = tuple(sorted(taps))
        self._note_embedded(document)
        self._read_as.setdefault(without_ending(finding.address.page), finding)
        finding.content = Content(
            document.title,
            document.heading,
            crumb_of(finding.address.page, document, self._addresses, self._entrance),
            document.language,
            canonical,
            timed,
            takes_style,
            links,
            bytes(taps[link] for link in links),
        )

    def _canonical(self, finding: Finding, document: Document) -> str:
        parts, home = split_url(document.canonical), self._addresses.home
        if finding.address.page == home and parts and parts[1] == home:
            # A static site writes its public name into its links, whatever Host it is asked by.
            self._addresses.add(parts[0])
        address = self._addresses.of(document.canonical, document.encoding)
        return address.page if address and self.discover(address, rank=finding.rank) else ""

    def _follow_links(self, page: str, document: Document) -> dict[str, int]:
        """Gives the pages that it links to, each with the taps of its cheapest link."""
        # The origin may show the crawl a page that the front door keeps from the public.
        is_guarded = page in self._interest.guarded and page != self._addresses.home
        guarded = objections.NOFOLLOW if is_guarded else ""
        links = list(document.links())
        urls = {link.url for link in links}
        addresses = {url: self._addresses.of(url, document.encoding) for url in urls}
        linked: dict[str, int] = {}
        for url, text, unfollowed, taps in links:
            address = addresses[url]
            if address is None or not (other := self.discover(address, unfollowed or guarded)):
                continue
            target = other.address.page  # the one copy of this string
            linked[target] = min(taps, linked.get(target, taps))
            texts = other.link_texts
            room = text in texts or len(texts) < _MOST_LINK_TEXTS
            if text and room and not (unfollowed or guarded):
                texts[text] += 1
        return linked

    def _note_embedded(self, document: Document) -> None:
        """A log cannot tell /image/608/200x200 from a page, so say what it is."""
        for url in sorted(document.embedded()):
            address = self._addresses.of(url, document.encoding)
            if address and address.page in self._interest.views:
                embedded = Finding(address, objections.EMBEDDED, html=False)
                self.findings.setdefault(address.page, embedded)
