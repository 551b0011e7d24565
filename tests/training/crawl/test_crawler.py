"""What the crawl fetches, and what it concludes."""

import gzip

import pytest

from minpath.models.errors import MinPathError
from minpath.models.site import objections
from minpath.training.crawl.client import MAX_PAGE_BYTES
from tests.support.crawling import (
    Answer,
    catalog_from,
    crawled,
    file,
    offerable,
    page,
    redirect,
    serving,
)


def urlset(*urls, kind="url"):
    items = "".join(f"<{kind}><loc> {url} </loc></{kind}>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</urlset>'


async def test_each_page_that_strangers_should_not_be_sent_to_has_its_reason():
    site = {
        "/robots.txt": file("\ufeffUser-agent: *\nDisallow: /private"),
        "/": page(
            "Home",
            *("/ok", "/private", "/admin/x", "/logout", "/meta", "/header", "/gone", "/feed"),
            *("/a.pdf", "/away"),
            body='<a href="/shy" rel="ugc NOFOLLOW">x</a><a href="/p/1" data-method="delete">x</a>'
            '<a href="/s/x9">Sign out</a>',
        ),
        "/ok": page("Fine", headers={"X-Robots-Tag": "googlebot: noindex"}),
        "/meta": page("M", "/behind-noindex", head='<META NAME="Robots" content="NoIndex">'),
        "/behind-noindex": page("B", head="<meta name=robots content='max-image-preview: none'>"),
        "/header": page("H", "/behind-nofollow", headers={"X-Robots-Tag": "none"}),
        "/feed": file("<rss/>", "application/rss+xml"),
        "/away": redirect("http://other.invalid/"),
    }
    catalog, fetched = await crawled(site, exclude="/admin/")
    unfetched = {
        "/private": objections.ROBOTS,
        "/admin/x": objections.EXCLUDED,
        "/logout": objections.ACTION,
        "/p/1": objections.ACTION,
        "/s/x9": objections.ACTION,
        "/shy": objections.NOFOLLOW,
        "/behind-nofollow": objections.NOFOLLOW,
        "/a.pdf": objections.NOT_HTML,
    }
    assert {name: entry.barred for name, entry in catalog.entries.items()} == {
        **dict.fromkeys(["/", "/ok", "/behind-noindex"], ""),
        **dict.fromkeys(["/meta", "/header"], objections.NOINDEX),
        "/gone": "it answered 404",
        "/feed": objections.NOT_HTML,
        "/away": objections.LEAVES_SITE,
        **unfetched,
    }
    assert unfetched.keys().isdisjoint(fetched)
    assert catalog.links_to("/", "/shy")


async def test_a_missing_robots_txt_or_sitemap_does_not_lead_the_crawl_to_an_action():
    _, fetched = await crawled({"/": page("Home"), "*": redirect("/logout")})
    assert "/logout" not in fetched


async def test_a_redirect_does_not_lead_the_crawl_to_an_action():
    _, fetched = await crawled({"/": page("Home", "/bye"), "/bye": redirect("/logout")})
    assert "/bye" in fetched
    assert "/logout" not in fetched


async def test_a_start_url_is_trusted_even_if_it_looks_like_an_action():
    site = {"/": page("Home", "/sql/delete"), "/sql/delete": page("DELETE")}
    assert offerable((await crawled(site))[0]) == {"/"}
    assert offerable((await crawled(site, start_urls="/sql/delete"))[0]) == site.keys()


async def test_one_ordinary_link_makes_up_for_a_nofollow_one():
    site = {"/": page("Home", "/a", body='<a rel=nofollow href="/b">b</a>'), "/a": page("A", "/b")}
    catalog, _ = await crawled(site | {"/b": page("B")})
    assert "/b" in offerable(catalog)


async def test_links_on_a_guarded_page_are_not_followed():
    site = {"/": page("Home", "/staff"), "/staff": page("Staff", "/pay"), "/pay": page("Pay")}
    _, fetched = await crawled(site, guarded=["/staff"])
    assert "/pay" not in fetched


async def test_sitemaps_and_start_urls_reveal_unlinked_pages():
    index = urlset("/more.xml.gz", "/maps.xml", "http://other.invalid/x.xml", kind="sitemap")
    site = {
        "/robots.txt": file("Sitemap: https://shop.example/maps.xml"),
        "/maps.xml": file(index),
        "/more.xml.gz": file(gzip.compress(urlset("https://shop.example/a?x=1&amp;y=2").encode())),
        "/sitemap.xml": file("\n<?xml version='1.0'?>" + urlset("/b", "http://other.invalid/d")),
        "*": page("Any"),
    }
    catalog, fetched = await crawled(site, hosts=("shop.example",), start_urls="/c")
    assert offerable(catalog) == {"/", "/a?x=1&y=2", "/b", "/c"}
    assert len(fetched) == len(set(fetched)) == 8


async def test_the_budget_goes_to_the_most_viewed_of_the_pages_discovered():
    site = {"/": page("Home", "/a", "/b", "/c"), "*": page("Any")}
    catalog, fetched = await crawled(
        site, crawl_pages=3, views={"/a": 1, "/b": 2, "/c": 5, "/secret": 99}
    )
    assert fetched == ["/robots.txt", "/", "/sitemap.xml", "/c", "/b"]
    assert catalog.entries["/a"].barred == objections.OVER_BUDGET


async def test_calendars_filters_and_actions_that_nobody_viewed_cost_no_request():
    filters = [f"/shop?{name}={value}" for name in "abcdef" for value in range(4)]
    actions = ["/cart?add=1&id_product=8", "/cart.php?a=add&pid=7", "/kosik/pridat?id=7"]
    site = {
        "/": page("Home", "/shop", "/day/1", "/comment/7/segnala", *actions),
        "/shop": page("Shop", *filters, "/shop/tea"),
        "*": page("Any", "/day/2", "loop/"),
    }
    catalog, fetched = await crawled(site, views={"/shop": 5, "/shop/tea": 1})
    assert fetched == ["/robots.txt", "/", "/sitemap.xml", "/shop", "/shop/tea"]
    assert catalog.entries["/day/1"].barred == objections.UNVIEWED


async def test_a_link_is_followed_to_the_spelling_that_people_viewed():
    site = {"/": page("Home", "/Docs"), "/Docs": redirect("/docs/"), "/docs/": page("Docs")}
    catalog, _ = await crawled(site, views={"/docs/": 3})
    assert catalog.aliases == {"/Docs": "/docs/"}


async def test_a_site_under_a_path_is_crawled_there_alone():
    site = {
        "/robots.txt": file("User-agent: *\nDisallow: /wiki/private"),
        "/wiki/": page("Wiki", "/", "/shop/", "a", "private"),
        "/wiki/sitemap.xml": file(urlset("/wiki/b", "/shop/b")),
        "*": page("Any"),
    }
    with serving(site) as origin:
        catalog = await catalog_from(origin, site=f"{origin.url}/wiki/")
    assert offerable(catalog) == {"/wiki/", "/wiki/a", "/wiki/b"}
    outside = {target for target in origin.fetched if not target.startswith("/wiki/")}
    assert outside == {"/robots.txt", "/sitemap.xml"}


async def test_rules_on_another_host_stop_the_crawl():
    with serving({"*": file("User-agent: *\nDisallow: /a")}) as other:
        site = {"/robots.txt": redirect(f"{other.url}/rules.txt", 301), "*": page("Any", "/a")}
        with serving(site) as origin, pytest.raises(MinPathError, match=r"robots\.txt redirects"):
            await catalog_from(origin)
    assert "/a" not in origin.fetched
    assert other.fetched == []


async def test_a_sitemap_may_leave_its_ampersands_bare():
    listed = urlset("/a?x=1&y=2", "<![CDATA[/b?x=1&y=2]]>", "/c")
    catalog, _ = await crawled({"/sitemap.xml": file(listed), "*": page("Any")})
    assert offerable(catalog) == {"/", "/a?x=1&y=2", "/b?x=1&y=2", "/c"}


async def test_only_the_start_of_a_huge_page_is_read():
    body = b'<a href="/early">a</a>' + b" " * (2 * MAX_PAGE_BYTES) + b'<a href="/late">b</a>'
    huge = Answer(gzip.compress(body), headers={"Content-Encoding": "gzip"})
    catalog, _ = await crawled({"/": huge})
    assert catalog.links_from("/") == ["/early"]


async def test_the_block_of_a_running_proxy_is_not_part_of_the_site():
    block = '<nav id="minpath"><a href="/far">Far</a></nav>'
    catalog, _ = await crawled({"/": page("Home", body=f'{block}<a href="/near">Near</a>')})
    assert catalog.links_from("/") == ["/near"]


async def test_links_follow_the_base_element():
    catalog, _ = await crawled({"/": page("Home", "b", head='<base href="/a/">')})
    assert catalog.links_from("/") == ["/a/b"]


@pytest.mark.parametrize(
    ("header", "meta"), [("; charset=Shift_JIS", ""), ("", '<meta charset="shift_jis">')]
)
async def test_titles_and_queries_are_in_the_pages_own_charset(header, meta):
    body = f'{meta}<title>日本</title><a href="/日?q=日">x</a>'.encode("shift_jis")
    catalog, _ = await crawled({"/": file(body, f"text/html{header}")})
    assert catalog.entries["/"].label == "日本"
    assert catalog.links_from("/") == ["/%E6%97%A5?q=%93%FA"]


async def test_pages_that_reload_themselves_are_marked():
    site = {
        "/": page("Home", "/scores", "/queue", "/bank", "/plain"),
        "/scores": page("Scores", head='<meta http-equiv="Refresh" content="30">'),
        "/queue": page("Queue", headers={"Refresh": "5; url=/queue"}),
        "/bank": page("Bank", head='<meta http-equiv=refresh content="900; url=/timeout">'),
        "/plain": page("P", head='<noscript><meta http-equiv=refresh content="0"></noscript>'),
    }
    catalog, _ = await crawled(site)
    assert set(filter(catalog.reloads_itself, catalog.entries)) == {"/scores", "/queue"}
    assert offerable(catalog) == site.keys()


async def test_an_image_without_an_extension_is_known_without_a_fetch():
    site = {"/": page("Home", body='<img src="/image/608/200x200">')}
    catalog, fetched = await crawled(site, views={"/image/608/200x200": 9})
    assert not catalog.entries["/image/608/200x200"].html
    assert "/image/608/200x200" not in fetched


async def test_empty_and_cut_replies_do_not_stop_the_crawl():
    site = {
        "/": page("Home", "/empty", "/cut", "/last"),
        "/empty": Answer(),
        "/cut": Answer(b"<title>Cut", headers={"Content-Length": 500}),
        "/last": page("Last"),
    }
    catalog, _ = await crawled(site)
    assert offerable(catalog) == {"/", "/empty", "/last"}


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ({"/robots.txt": file("User-agent: *\nDisallow: /")}, "User-agent: minpath-bot"),
        ({"/robots.txt": Answer(status=500), "/": page("Home")}, "robots.txt answered 500"),
        ({"*": Answer(status=403)}, "answered 403"),
        ({"*": lambda request: redirect(f"https://moved.invalid{request.target}")}, "redirects"),
    ],
)
async def test_a_site_that_cannot_be_read_is_an_error(site, message):
    with pytest.raises(MinPathError, match=message):
        await crawled(site)


async def test_a_broken_section_is_passed_over_but_a_site_that_goes_down_is_an_error():
    home = page("Home", *(f"/broken/{letter}" for letter in "abcdef"), "/fine")
    site = {"/": home, "/fine": page("Fine"), "/robots.txt": file(""), "*": Answer(status=500)}
    catalog, _ = await crawled(site)
    assert offerable(catalog) == {"/", "/fine"}

    answers = iter([home, Answer(status=500)])
    with pytest.raises(MinPathError, match="after 5 pages it answered 500"):
        await crawled(site | {"/": lambda request: next(answers)})


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({}, True),
        ({"Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'"}, True),
        ({"Content-Security-Policy": "style-src 'nonce-a'"}, True),
        ({"Content-Security-Policy": "default-src 'self'"}, False),
        ({"Content-Security-Policy-Report-Only": "style-src 'self'"}, False),
    ],
)
async def test_it_notes_whether_every_page_allows_inline_styles(headers, allowed):
    gone = Answer(status=404, headers={"Content-Security-Policy": "default-src 'none'"})
    site = {"/": page("Home", "/a", "/gone"), "/a": page("A", headers=headers), "/gone": gone}
    with serving(site) as origin:
        catalog = await catalog_from(origin, site=origin.url)
    assert catalog.inline_door == (origin.url if allowed else "")


@pytest.mark.parametrize(
    "fault",
    [b"<image:image><image:loc>/x.png</image:loc></image:image>", b"<a>\x0b</a>", b"<a>\xe9</a>"],
)
async def test_a_fault_in_a_sitemaps_first_entry_costs_no_url(fault):
    pages = [f"/p{number}x" for number in range(100)]
    listed = urlset(*pages).encode().replace(b"</url>", fault + b"</url>", 1)
    catalog, _ = await crawled({"/sitemap.xml": Answer(listed), "*": page("Any")})
    assert all(catalog.entries[name].listed for name in pages)
