"""The words on a shortcut. They come from the anonymous crawl alone, never from a visitor."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote_plus

from minpath.training.crawl.document import Document
from minpath.training.crawl.findings import PAGING

LABEL_WIDTH = 26  # in Latin letters: two lines in a third of a small phone's width
_NARROWEST = 10  # a label with less room keeps only what sets it apart
_PAGE_NUMBER = re.compile(rf"(?:[?&]{PAGING}=|/page/)(\d{{1,6}})(?=[/?&]|$)", re.IGNORECASE)
_DANGLING = re.compile(r"(?: (?:an?|and|for|in|of|on|the|to|with))+$")  # at the end of a cut

# Between a title and the site's name: a spaced bar, dash, dot or arrow, a colon, a wide bar, or
# DokuWiki's "page [Site]".
_SEPARATOR = re.compile(
    r"( (?:[-|/~<>\u2013\u2014\u00b7\u2022\u00ab\u00bb\u2039\u203a]|::|--) |: | ?\uff5c ?| (?=\[))"
)
# Controls, and the marks that override the direction of text. Joiners are part of some scripts.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


class Names(NamedTuple):
    """All that a page is called."""

    title: str
    heading: str
    language: str
    link_texts: Counter[str]


def labels_of(pages: Mapping[str, Names]) -> dict[str, str]:
    """Short labels, no two alike in one language."""
    names = _names(pages)
    languages: dict[str, dict[str, str]] = defaultdict(dict)
    for page, name in names.items():
        languages[pages[page].language][page] = name
    labels: dict[str, str] = {}
    for group in languages.values():
        labels |= _fitted_apart(_made_distinct(group), LABEL_WIDTH)
    return {page: labels[page] for page in pages}


def label_alone(page: str, document: Document, home: Document | None) -> str:
    """For a page that no crawl has read. What its title shares with the home page's is dropped."""
    parts = _SEPARATOR.split(_clean(document.title))[::2]
    shared = _SEPARATOR.split(_clean(home.title))[::2] if home else []
    names = (*(part for part in parts if part not in shared), _clean(document.heading), *parts)
    return _cut(next(filter(_has_words, names), _spelled(page)), LABEL_WIDTH)


def still_names(label: str, document: Document) -> bool:
    """Whether a label that was made for one URL suits the page at another."""
    called = f"{document.title} {document.heading}".casefold()
    return all(word in called for word in _words(label))


def _names(pages: Mapping[str, Names]) -> dict[str, str]:
    """The first of title, link text and heading that tells each page from all the others."""
    titles = _own_titles(pages)
    numbers = {page: _page_number(page) for page in pages}
    firsts = [(page, names) for page, names in pages.items() if not numbers[page]]
    title_uses = Counter((names.language, titles[page]) for page, names in firsts)
    heading_uses = Counter((names.language, names.heading) for _, names in firsts)
    text_uses = Counter((names.language, text) for _, names in firsts for text in names.link_texts)
    chosen = {}
    for page, (_, heading, language, link_texts) in pages.items():
        title, number = titles[page], numbers[page]
        if number and _has_words(title):  # links to it say only "2" or "next"
            suffix = f" · {number}"
            said = number in _words(title) and _width(title) <= LABEL_WIDTH
            chosen[page] = title if said else _cut(title, LABEL_WIDTH - len(suffix)) + suffix
            continue
        texts = [(text, text_uses) for text, _ in link_texts.most_common() if not text.isdigit()]
        telling = [
            _clean(text)
            for text, uses in ((title, title_uses), *texts, (heading, heading_uses))
            if uses[language, text] == 1 and _has_words(text)
        ]
        # A title that a few pages share still says more than a URL does.
        rare = _has_words(title) and title_uses[language, title] <= max(2, len(pages) / 2)
        chosen[page] = _shortest_way(telling) if telling else title if rare else _spelled(page)
    return chosen


def _page_number(page: str) -> str:
    match = _PAGE_NUMBER.search(page)
    return match[1] if match and int(match[1]) > 1 else ""


def _shortest_way(names: list[str]) -> str:
    """The first name or, if that is too long, another that fits and uses only its words."""
    words = set(_words(names[0]))
    fitting = (name for name in names if _width(name) <= LABEL_WIDTH)
    return next((name for name in fitting if words.issuperset(_words(name))), names[0])


def _made_distinct(names: Mapping[str, str]) -> dict[str, str]:
    """Pages of one name each add the words of their URL that the others do not all share."""
    distinct = dict(names)
    for group in _alike(names):
        shared = set.intersection(*(set(_words(_spelled(page))) for page in group))
        for page in group:
            if own := [word for word in _words(_spelled(page)) if word not in shared]:
                distinct[page] += f" · {' '.join(own)}"
    return distinct


def _fitted_apart(names: Mapping[str, str], width: int) -> dict[str, str]:
    """Names that a cut would make alike lose their middle instead of their end."""
    labels = {page: _cut(name, width) for page, name in names.items()}
    for group in _alike(labels):
        columns = zip(*(names[page] for page in group), strict=False)
        shared = "".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, columns))
        shared = shared[: shared.rfind(" ") + 1] or shared
        rests = {page: rest for page in group if (rest := names[page][len(shared) :].strip())}
        if not shared or len({names[page] for page in group}) == 1:
            continue
        head = _cut(shared, width // 2)
        start = (head.rpartition(" ")[0] or head).rstrip("… ") + "… " if width >= _NARROWEST else ""
        for page, rest in _fitted_apart(rests, width - _width(start)).items():
            labels[page] = start + rest
    return labels


def _alike(labels: Mapping[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for page, label in labels.items():
        groups[label.casefold()].append(page)
    return [group for group in groups.values() if len(group) > 1]


def _own_titles(pages: Mapping[str, Names]) -> dict[str, str]:
    """Titles less the site's name, which may differ by language."""
    languages: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for page, names in pages.items():
        languages[names.language][page] = _SEPARATOR.split(_clean(names.title))
    everything = [parts for titles in languages.values() for parts in titles.values()]
    for group in (everything, *(list(titles.values()) for titles in languages.values())):
        while _drop_shared(group, end=-1):
            pass
        _drop_shared(group, end=0)
    return {page: "".join(parts) for titles in languages.values() for page, parts in titles.items()}


def _drop_shared(titles: list[list[str]], end: int) -> bool:
    """Take from one end a part that most titles have there. Odd places hold separators."""
    ends = Counter(parts[end] for parts in titles if len(parts) > 1)
    shared, count = ends.most_common(1)[0] if ends else ("", 0)
    if count < 2 or 2 * count < len(titles):
        return False
    for parts in titles:
        if len(parts) > 1 and parts[end] == shared:
            parts[:] = parts[:-2] if end else parts[2:]
    return True


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _clean(text: str) -> str:
    """Sphinx and MkDocs end each heading with a pilcrow."""
    return " ".join(_UNPRINTABLE.sub("", " ".join(text.split())).split()).removesuffix("¶")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _spelled(page: str) -> str:
    return _clean(unquote_plus(page))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _cut(text: str, width: int) -> str:
    """At the end of a word, unless that wastes half of the room."""
    if _width(text) <= width:
        return text
    kept = text[: width - 1]
    while _width(kept) >= width:
        kept = kept[:-1]
    words = text[: len(kept) + 1].rpartition(" ")[0]
    words = _DANGLING.sub("", words)
    return (words if 2 * len(words) > len(kept) else kept).rstrip(" ,;:·-|\u2013\u2014") + "…"
