from dataclasses import replace

import pytest

from minpath.models.errors import MinPathError
from minpath.models.site.catalog import Catalog, Entry
from tests.support.logs import Hit, crowd, trails, walk


def hosted(host, hits):
    return [f"{host} {hit.combined()}" for hit in hits]


def bare(hits):
    return [replace(hit, referer="-" if hit.referer == "-" else "/") for hit in hits]


def test_the_commonest_referer_is_not_taken_for_the_site(read):
    arrivals = [Hit(n, "/a", "https://news.example.org/item", who=n + 2) for n in range(20)]
    hotlinks = [Hit(n, "/cat.png", "https://forum.example.net/t/1", who=n + 50) for n in range(20)]
    assert read(arrivals + hotlinks + walk("/ /a /b")).site.hosts == ("example.com",)


def test_a_search_engine_is_not_the_site_even_if_no_other_is_named(read):
    traffic = read([Hit(0, "/"), Hit(20, "/a", "https://www.google.com/")])
    assert traffic.site.hosts == ()
    assert trails(traffic) == ["/", "/a"]


def test_assets_show_the_site_and_its_aliases(read):
    mobile = [hit.combined().replace("//example", "//m.example") for hit in crowd(2, "/a /b /c")]
    views = [hit for who in (1, 2, 3) for hit in walk("/", who, asset="/favicon.ico")]
    traffic = read(views + mobile)
    assert traffic.site.hosts == ("example.com", "m.example.com")
    assert trails(traffic).count("/a /b /c") == 2


def test_a_configured_site_is_believed_but_questioned(read):
    traffic = read(walk("/ /a /b"), site="example.org")
    assert trails(traffic) == ["/", "/a", "/b"]
    assert traffic.tally.notes == [
        "The Referers suggest that the site is example.com: check --site."
    ]


def test_several_sites_in_one_log_need_a_choice(read):
    lines = hosted("www.example.com", walk("/ /a /b")) + hosted("blog.example.org", walk("/post"))
    with pytest.raises(MinPathError, match=r"www.example.com, blog.example.org.*--site"):
        read(lines)
    traffic = read(lines, site="http://example.com")
    assert trails(traffic) == ["/ /a /b"]
    assert traffic.tally.left_out == {"for other sites": 1}
    with pytest.raises(MinPathError, match=r"no request for example\.net.*check --site"):
        read(lines, site="example.net")


def test_a_log_without_hosts_shows_several_sites_by_its_referers(read):
    def second_host(pages):
        hits = [replace(hit, who=hit.who + 100) for hit in crowd(10, pages)]
        return [hit.combined().replace("example.com", "other.example") for hit in hits]

    with pytest.raises(MinPathError, match=r"several sites \(example.com, other.example\).*--site"):
        read(crowd(20, "/ /a /b") + second_host("/ /x /y"))
    traffic = read(crowd(20, "/ /a /b") + second_host("/ /a /b"))
    assert traffic.site.hosts == ("example.com", "other.example")


def test_a_site_that_sends_no_referers_is_not_named_after_a_forum_that_links_to_it(read):
    forum = "https://forum.example.net/"
    traffic = read([Hit(0, "/a", forum), Hit(50, "/b", forum)])
    assert traffic.site.hosts == ()
    assert trails(traffic) == ["/a", "/b"]


def test_stray_hosts_are_no_second_site(read):
    lines = hosted("example.com", crowd(10, "/ /a")) + hosted("www.example.com", walk("/ /a"))
    lines += hosted("spam.example", walk("/", 2)) + hosted("198.51.100.7", walk("/ /a", 3))
    traffic = read(lines)
    assert traffic.site.hosts[0] == "example.com"
    assert trails(traffic) == ["/ /a"] * 12


@pytest.mark.parametrize("site", [(), "example.com"])
def test_a_server_may_know_the_site_by_an_internal_name(read, site):
    assert trails(read(hosted("backend", walk("/ /a /b")), site=site)) == ["/ /a /b"]


def test_a_probe_for_an_open_proxy_does_not_name_the_site(read):
    traffic = read([*walk("/ /a /b"), Hit(5, "http://probe.example/", who=2)])
    assert traffic.site.hosts == ("example.com",)
    assert trails(traffic) == ["/ /a /b"]


@pytest.mark.parametrize(
    ("pages", "count", "asset"),
    [("/ /a /b", 1, "/site.css"), ("/a /b /c", 1, None), ("/ /a /b /c", 5, None)],
    ids=["assets name the home page", "never been home", "never a first click"],
)
def test_bare_referers_count_as_absent(read, pages, count, asset):
    traffic = read(bare(crowd(count, pages, asset=asset)))
    assert traffic.site.bare_referers
    assert trails(traffic) == [pages] * count


def test_the_crawl_shows_that_a_referer_cannot_be_true(read):
    pages = ("/", "/a", "/b", "/c")
    catalog = Catalog({page: Entry(page) for page in pages}, {"/": ["/a"]}, {})
    assert trails(read(bare(walk("/ /a /b /c")), catalog=catalog)) == ["/ /a /b /c"]


def test_on_a_small_site_every_click_may_be_made_on_the_home_page(read):
    orders = ["/ /a /b /c", "/ /b /c /a", "/ /c /a /b"] * 5
    traffic = read(bare(hit for who, pages in enumerate(orders) for hit in walk(pages, who)))
    assert not traffic.site.bare_referers
    assert set(trails(traffic)) == {"/ /a", "/ /b", "/ /c"}


@pytest.mark.parametrize("site", [(), "example.com"])
def test_a_small_second_site_is_no_alias(read, site):
    hits = [replace(hit, who=hit.who + 200) for hit in crowd(4, "/ /x /y")]
    other = [hit.combined().replace("example.com", "other.example") for hit in hits]
    traffic = read(crowd(100, "/ /a /b") + other, site=site)
    assert traffic.site.hosts == ("example.com",)
    assert trails(traffic) == ["/ /a /b"] * 100
    assert "other.example for another site" in traffic.tally.notes[0]


def test_the_journals_hosts_never_name_the_site(read):
    ours = [hit.journal(host="localhost:8080") for hit in crowd(3, "/ /a")]
    theirs = [hit.journal(host="other.test") for who in range(9) for hit in walk("/ /x", who)]
    assert read(ours + theirs).site.hosts == ()
    assert trails(read(ours + theirs, site="example.com")) == ["/ /a"] * 3
