"""Simulated phones. Each wants a page, and taps only links on the page that it was sent."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from http.client import HTTPConnection
from random import Random
from urllib.parse import quote_plus, urlsplit

from lxml import html

from benchmarks.wordpress.council import SEARCHES, Page
from tests.support.browsers import PHONE

AT_GOAL = 0.25  # a search engine sends them straight to the page that they want
NEARBY = 0.25  # or to another deep page of its section. The rest start on the home page
USES_MENU = 0.35
SEES_BLOCK = 0.7
SEARCHES_SITE = 0.2  # of those who want a page that has a common search
SECOND_GOAL = 0.25  # then want a page beside the first
WRONG_TURN = 0.1  # at each step
GIVES_UP = 0.03  # at each step

_BLOCK = re.compile(rb'<nav id="minpath".*?</nav>', re.DOTALL)


@dataclass(frozen=True)
class Screen:
    path: str
    content: frozenset[str]  # the paths of links in sight
    menu: frozenset[str]  # of those that take a tap to open the menu first
    block: dict[str, str]  # of shortcuts, with their labels


def _path(link: html.HtmlElement) -> str:
    return urlsplit(link.get("href")).path or "/"


@lru_cache(1024)
def _links(body: bytes) -> tuple[frozenset[str], frozenset[str]]:
    tree = html.fromstring(body)
    places = "//a[@href][not(ancestor::nav)]", "//header//nav//a[@href]"
    return tuple(frozenset(map(_path, tree.xpath(place))) for place in places)


class Phone:
    """It connects to `address`, and asks for the pages of `site`."""

    def __init__(self, address: str, site: str, number: int) -> None:
        self._site, self._connection = site, HTTPConnection(urlsplit(address).netloc, timeout=60)
        self._headers = PHONE | {
            "Host": urlsplit(site).netloc,
            "X-Forwarded-For": f"100.{64 + number // 256 % 64}.{number % 256}.7",
        }

    def open(self, path: str, came_from: str = "") -> Screen:
        referer = {"Referer": self._site + came_from} if came_from else {}
        self._connection.request("GET", path, headers=self._headers | referer)
        reply = self._connection.getresponse()
        body = reply.read()
        if cookie := reply.getheader("Set-Cookie"):
            self._headers["Cookie"] = cookie.partition(";")[0]
        if location := reply.getheader("Location"):
            return self.open(location.removeprefix(self._site), came_from)
        block = _BLOCK.search(body)
        links = html.fromstring(block[0]).iter("a") if block else ()
        offers = {_path(link): link.text_content() for link in links}
        return Screen(path, *_links(_BLOCK.sub(b"", body)), offers)

    def close(self) -> None:
        self._connection.close()


class Visitor:
    """The same number gives the same wishes and habits, with or without shortcuts."""

    def __init__(self, phone: Phone, home: Page, number: int, counts: Counter[str]) -> None:
        self._phone, self._home, self._counts = phone, home, counts
        self._chance = chance = Random(number)
        self._uses_menu = chance.random() < USES_MENU
        self._sees_block = chance.random() < SEES_BLOCK
        self._searches = chance.random() < SEARCHES_SITE
        goal, arrival = self._wanted(home.tree()), chance.random()
        if arrival < AT_GOAL:
            self._start = goal
        elif arrival < AT_GOAL + NEARBY:
            self._start = chance.choice(goal.route[1].tree())
        else:
            self._start = home
        self._goals = [goal]
        others = [page for page in goal.parent.children if page is not goal]
        if others and chance.random() < SECOND_GOAL:
            self._goals.append(self._wanted(others))

    def visit(self) -> None:
        screen = self._open(self._start.path)
        for goal in self._goals:
            words = next((words for words, title in SEARCHES.items() if title == goal.title), "")
            if words and self._searches and screen.path == "/" and not self._tap(screen, goal)[1]:
                self._counts["taps"] += 2
                screen = self._open(f"/?s={quote_plus(words)}", screen.path)
            while screen.path != goal.path:
                if self._chance.random() < GIVES_UP:
                    return
                screen = self._step(screen, goal)
            self._counts["goals"] += 1

    def _wanted(self, pages: list[Page]) -> Page:
        return self._chance.choices(pages, [page.demand for page in pages])[0]

    def _tap(self, screen: Screen, goal: Page) -> tuple[str, bool]:
        """The link that leads nearest to the goal, and whether it is a shortcut."""
        for page in reversed(goal.route):
            if self._sees_block and page.path in screen.block:
                return page.path, True
            if page.path in screen.content or (self._uses_menu and page.path in screen.menu):
                return page.path, False
        return "/", False

    def _step(self, screen: Screen, goal: Page) -> Screen:
        path, is_shortcut = self._tap(screen, goal)
        in_sight = is_shortcut or path in screen.content
        if not is_shortcut and self._chance.random() < WRONG_TURN:
            beside = self._home.find(path).parent
            for page in self._chance.sample(beside.children, 1) if beside else ():
                if page.path != path and page.path in screen.content:
                    self._open(page.path, screen.path)
                    self._counts["taps"] += 2  # the link, and Back
        self._counts.update(taps=1 if in_sight else 2, shortcuts=is_shortcut)
        return self._open(path, screen.path)

    def _open(self, path: str, came_from: str = "") -> Screen:
        screen = self._phone.open(path, came_from)
        self._counts.update(views=1, blocks=bool(screen.block))
        return screen


def send(address: str, site: str, home: Page, numbers: range) -> Counter[str]:
    """Counts the views, blocks, taps, shortcuts taken and goals reached."""
    counts: Counter[str] = Counter()
    for number in numbers:
        phone = Phone(address, site, number)
        Visitor(phone, home, number, counts).visit()
        phone.close()
    return counts
