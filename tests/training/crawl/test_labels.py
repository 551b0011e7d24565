from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpath.models.site import objections
from minpath.training.crawl.labels import LONGEST, Names, labels_of
from tests.support.crawling import crawled, page


def names(title, *link_texts, **others):
    return Names(Counter(link_texts), title, **others)


def labels(*pages):
    return list(labels_of({f"/{number}": page for number, page in enumerate(pages)}, {}).values())


async def crawled_labels(site, **options):
    catalog, _ = await crawled(site, **options)
    return {name: entry.label for name, entry in catalog.entries.items()}


@pytest.mark.parametrize(
    "template", ["{} | Acme", "Acme: {}", "{} — Help — Acme 3.1", "Acme » {} - Shop", "{} [Acme]"]
)
def test_the_sites_name_is_taken_off_titles(template):
    own = ["Tea", "Coffee - ground", "Milk"]
    assert labels(*(names(template.format(title)) for title in own)) == own


def test_each_language_may_have_its_own_site_name():
    english = [names(f"{title} | Library", language="en") for title in "ABC"]
    german = [names(f"{title} | Bücherei", language="de") for title in "AB"]
    assert labels(*english, *german) == ["A", "B", "C", "A", "B"]


def test_where_titles_are_alike_a_telling_link_text_or_heading_is_used():
    pages = [
        names("Acme", "Read more", "Read more", "Prices"),
        names("Acme", "Read more", "»", heading="Returns¶"),
        names("Acme"),
    ]
    assert labels(*pages) == ["Prices", "Returns", "Acme"]


def test_a_default_title_gives_way_although_few_pages_have_it():
    own = [names(f"{title} | Acme") for title in ("Tea", "Milk", "Jam", "Eggs")]
    default = [names("Acme", "Returns"), names("Acme", "Delivery")]
    template = [names("Details | Acme", heading=name) for name in ("Red mug", "Blue mug")]
    assert labels(*default, *template, *own)[:4] == ["Returns", "Delivery", "Red mug", "Blue mug"]


def test_only_a_very_long_label_is_cut_and_at_the_end_of_a_word_that_says_something():
    whole = "Search and comment on planning applications"
    long = "Apply for permission to hold a street party on the day of the coronation"
    cut = "Apply for permission to hold a street party on the day…"
    assert labels(names(whole), names(long), names("語" * 40)) == [whole, cut, "語" * 29 + "…"]


@pytest.mark.parametrize(
    ("title", "label"),
    [
        ("logging.handlers — Logging handlers", "Logging handlers"),
        ("re — Regular expression operations", "re — Regular expression operations"),
        ("functools — Higher-order functions and operations on callable objects", "functools"),
        ("The Art of Deception (Special Illustrated Edition)", "The Art of Deception"),
    ],
)
def test_a_title_is_shortened_by_whole_parts(title, label):
    assert labels(names(title), names("Tea"))[0] == label


@pytest.mark.parametrize(
    ("language", "titles", "expected"),
    [
        ("en", ["6. Modules", "8.2. Errors"], ["Modules", "Errors"]),
        ("en", ["2.1 Lists", "2.2 Maps"], ["Lists", "Maps"]),
        ("en", ["Part III. Servers", "Henry VIII. A life"], ["Servers", "Henry VIII. A life"]),
        ("de", ["Kapitel 4. Installation", "Kapitel 5. Pakete"], ["Installation", "Pakete"]),
        ("ja", ["第 1 章 概要", "第 2 章 導入"], ["概要", "導入"]),
        ("de", ["1. FC Köln", "3. Mai: Markt", "4. Mai: Fest"], None),
        ("de", ["1. Bundesliga", "2. Bundesliga"], None),
        ("en", ["Python 3.10 released", "Python 3.11 is out", "J. Smith", "K. Jones"], None),
        ("en", ["3.5 mm jacks", "3.6 volt cells", "10 Downing Street"], None),
    ],
)
def test_a_chapters_number_goes_and_other_numbers_stay(language, titles, expected):
    assert labels(*(names(title, language=language) for title in titles)) == (expected or titles)


def test_a_bare_title_gives_way_to_a_heading_that_says_what_it_is():
    assert labels(names("admin", heading="Author: admin")) == ["Author: admin"]


def test_controls_and_direction_overrides_are_dropped_and_the_rest_stays_text():
    assert labels(names("<b>a\x1b\u202e\n b</b>")) == ["<b>a b</b>"]


def test_a_long_title_gives_way_to_a_link_text_made_of_its_words():
    long = names("Find out when your bins are collected", "Click here", "collected", "Your bins")
    assert labels(long, names("Tax")) == ["Your bins", "Tax"]


def test_a_reference_to_a_sections_number_is_no_name():
    assert labels(names("Sums", "Section 2.7"), names("Sums"), names("Tea"))[:2] == ["Sums", "Sums"]


def test_a_link_text_that_leads_to_many_pages_names_no_section():
    sections = {f"/{name}": names(name, "up") for name in ("Tea", "Jam", "Eggs", "Milk")}
    pages = sections | {"/p": names("Prices", crumb="up", parent="/Tea")}
    assert labels_of(pages, {})["/p"] == "Prices · Tea"


async def test_a_page_with_no_words_is_not_offered():
    home = page("Town", body='<a href="/tea">»</a>')
    catalog, _ = await crawled({"/": home, "/tea": page("")})
    assert catalog.entries["/tea"].barred == objections.NAMELESS


def test_labels_that_differ_only_at_their_end_keep_it():
    report = "Annual report of the planning and development control committee for"
    titles = [f"{report} {year}" for year in (2023, 2024)]
    assert labels(*map(names, titles)) == titles


def test_a_later_page_of_a_list_says_which_it_is():
    pages = {"/all": names("All products"), "/all?page=2": names("All products", "next", "2")}
    assert list(labels_of(pages, {}).values()) == ["All products", "All products · 2"]
    german = {"/neu/page/3/": names("Neuheiten", language="de")}
    assert labels_of(german, {}) == {"/neu/page/3/": "Neuheiten · Seite 3"}


async def test_a_short_or_shared_title_gets_the_name_of_the_page_above_it():
    titles = {
        "/gw/": "Garden waste",
        "/gw/p/": "Prices and how to pay",
        "/bw/": "Bulky waste",
        "/bw/p/": "Prices and how to pay",
        "/bw/b/": "Book a slot",
        "/bw/w/": "What we can take away",
    }
    site = {name: page(f"{title} | Town", *titles) for name, title in titles.items()}
    assert await crawled_labels(site | {"/": page("Town", *titles)}) == titles | {
        "/": "Town",
        "/gw/p/": "Prices and how to pay · Garden waste",
        "/bw/p/": "Prices and how to pay · Bulky waste",
        "/bw/b/": "Book a slot · Bulky waste",
    }


@pytest.mark.parametrize(
    "markup",
    [
        '<ol class="c-breadcrumbs"><li><a href="/">Home</a><li><a href="/1">Permits</a>'
        '<li><a href="/2">Apply</a></ol><a href="/3">Help</a>',
        '<link rel="up" href="/1" title="4. Permits">',
        '<a accesskey="u" href="/1" title="Chapter 4. Permits">Up</a>',
    ],
)
async def test_a_breadcrumb_names_the_section_where_urls_are_flat(markup):
    site = {"/": page("Town", "/1", "/2"), "/2": page("Apply", body=markup)}
    assert (await crawled_labels(site))["/2"] == "Apply · Permits"


async def test_with_no_breadcrumb_the_page_that_links_to_it_names_the_section():
    site = {"/": page("Town", "/1"), "/1": page("Permits", "/2"), "/2": page("Apply", "/1")}
    assert (await crawled_labels(site))["/2"] == "Apply · Permits"


async def test_a_section_that_nobody_viewed_goes_by_its_links_text():
    home = page("Town", "/pp/apply", body='<a href="/pp/">Permits</a>')
    found = await crawled_labels({"/": home, "/pp/apply": page("Apply")}, views={"/pp/apply": 5})
    assert found["/pp/apply"] == "Apply · Permits"


async def test_where_the_sections_are_alike_too_the_one_above_tells():
    titles = {"/n/": "North", "/s/": "South", "/n/p/": "Pool", "/s/p/": "Pool"}
    titles |= {"/n/p/h": "Hours", "/s/p/h": "Hours"}
    site = {name: page(title) for name, title in titles.items()} | {"/": page("Town", *titles)}
    found = await crawled_labels(site)
    assert (found["/n/p/h"], found["/s/p/h"]) == ("Hours · North", "Hours · South")


WORDS = st.sampled_from(["a", "b", "report", "Report", "committee", "internationalise", "日本語"])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=9).map(" ".join), max_size=8))
def test_a_label_is_the_start_of_its_title_and_whole_if_there_is_room(titles):
    for title, label in zip(titles, labels(*map(names, titles)), strict=True):
        assert label
        assert title.startswith(label.removesuffix("…"))
        assert label == title or 2 * len(title) > LONGEST
