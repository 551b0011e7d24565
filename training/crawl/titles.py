"""A page's own name in its title: without the site's name, or a chapter's number."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

# Between a title and the site's name: a spaced bar, dash, dot or arrow, a colon, a wide bar, or
# DokuWiki's "page [Site]".
_SEPARATOR = re.compile(
    r"( (?:[-|/~<>\u2013\u2014\u00b7\u2022\u00ab\u00bb\u2039\u203a]|::|--) |: | ?\uff5c ?| (?=\[))"
)
# Controls, and the marks that override the direction of text. Joiners are part of some scripts.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
# "6. ", "6.1 ", "B.2. ", "Chapter 6. ", "Chapter 6: " or "第 6 章 ".
_NUMBER = re.compile(
    r"(?P<stem>(?:[^\W\d]+ ?)?(?:(?:\d{1,2}|[A-Z])\.)*)(?P<count>\d{1,2}|(?<!\w)[A-Z])"
    r"(?:[.:] |(?<=\.\d) |(?<=\.\d\d) | ?[章장]\.? ?|(?<=[録录錄] [A-Z]) )(?=\S)"
)
_ROMAN_NUMBER = re.compile(r"(?:Chapter|Part|Parte|Partie|Teil) [IVX]+\. (?=\S)")
_PLAIN_NUMBER = re.compile(r"(?:Chapter )?(?:\d{1,2}\.)+ ")


def clean(text: str) -> str:
    """Sphinx and MkDocs end each heading with a pilcrow."""
    return " ".join(_UNPRINTABLE.sub("", " ".join(text.split())).split()).removesuffix("¶")


def parts_of(title: str) -> list[str]:
    return _SEPARATOR.split(clean(title))[::2]


def own_part(title: str, home_title: str) -> str:
    """A title less the ends that the home page's has too. With none, its first part."""
    parts, shared = _SEPARATOR.split(clean(title)), parts_of(home_title)
    own = [place for place in range(0, len(parts), 2) if parts[place] not in shared]
    if not own or len(own) == len(parts[::2]):
        return parts[0] if own else ""
    return "".join(parts[own[0] : own[-1] + 1])


def without_site_name(titles: Mapping[str, str], languages: Mapping[str, str]) -> dict[str, str]:
    """The site's name may differ by language."""
    groups: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for page, title in titles.items():
        groups[languages[page]][page] = _SEPARATOR.split(clean(title))
    everything = [parts for group in groups.values() for parts in group.values()]
    for split in (everything, *(list(group.values()) for group in groups.values())):
        while _drop_shared(split, end=-1):
            pass
        _drop_shared(split, end=0)
    return {page: "".join(parts) for group in groups.values() for page, parts in group.items()}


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


class Numbering:
    """Tells a chapter's number from one that is part of a name, as in "1. FC Köln"."""

    def __init__(self, texts: Iterable[str]) -> None:
        """`texts` are what the site calls its pages."""
        # For each number, the titles that have it, and their first words.
        self._titles: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._starts: dict[tuple[str, int], set[str]] = defaultdict(set)
        for match in filter(None, map(_NUMBER.match, texts)):
            self._titles[_place(match)].add(rest := match.string[match.end() :])
            self._starts[_place(match)].add(_start(rest))

    def strip(self, text: str, language: str) -> str:
        if match := _ROMAN_NUMBER.match(text):
            return text[match.end() :]
        match = _NUMBER.match(text)
        if match is None:
            return text
        (stem, count), rest = _place(match), text[match.end() :]
        beside = [one for one in ((stem, count - 1), (stem, count + 1)) if one in self._titles]
        if any(rest in self._titles[one] for one in beside):  # only the number tells them apart
            return text
        # English writes no ordinal with a dot, so it needs no series to show that this is none.
        if language in ("en", "") and _PLAIN_NUMBER.match(text):
            return rest
        # "3. Mai: Markt" beside "4. Mai: Fest".
        is_ordinal = not stem and any(_start(rest) in self._starts[one] for one in beside)
        return rest if beside and not is_ordinal and _is_chapter_style(match) else text


def _start(text: str) -> str:
    return re.split(r"\W", text)[0]


def _place(match: re.Match[str]) -> tuple[str, int]:
    count = match["count"]
    return match["stem"], int(count) if count.isdigit() else ord(count)


def _is_chapter_style(match: re.Match[str]) -> bool:
    """Not "Python 3.10 released", "3.5 mm jack", "J. Smith" or "Route 6: timetable"."""
    number, first = match[0].rstrip(), match.string[match.end()]
    if number[-1].isdigit():
        return number[0].isdigit() and not first.islower()
    if match["count"].isalpha() and not match["stem"]:
        return False
    return not number.endswith(":") or number.startswith("Chapter ")
