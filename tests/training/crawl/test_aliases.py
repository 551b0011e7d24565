from minpath.models.site import objections
from tests.support.crawling import crawled, offerable, page, redirect

FORM = '<input type="password">'


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


async def test_redirects_name_one_page_and_links_to_them_count_as_links_to_it():
    site = {
        "/": page("Home", "/old", "/docs", "/stub", "/round"),
        "/old": redirect("/older", 301),
        "/older": redirect("/new", 308),
        "/new": page("New"),
        "/docs": redirect("/docs/", 301),
        "/docs/": page("Docs"),
        "/stub": page("Moved", head='<meta http-equiv="refresh" content="0; URL=\'/docs/\'">'),
        "/round": redirect("/about"),
        "/about": redirect("/round"),
    }
    catalog, _ = await crawled(site)
    assert catalog.aliases == {
        "/old": "/new",
        "/older": "/new",
        "/docs": "/docs/",
        "/stub": "/docs/",
    }
    assert offerable(catalog) == {"/", "/new", "/docs/"}
    assert catalog.links_to("/", "/new")


async def test_a_link_to_a_random_page_is_no_link_to_the_one_that_came_up():
    site = {"/": page("Home", "/Special:Random", "/a"), "/a": page("A", "/b"), "/b": page("B")}
    catalog, _ = await crawled(site | {"/Special:Random": redirect("/b")})
    assert catalog.aliases == {}
    assert catalog.links_to("/", "/b") is False


async def test_a_home_page_may_redirect_to_its_language():
    catalog, _ = await crawled({"/": redirect("/en/"), "/en/": page("Home")})
    assert catalog.aliases == {"/": "/en/"}


async def test_a_home_page_may_redirect_twice_to_a_page_that_nobody_viewed():
    site = {"/": redirect("/en/"), "/en/": redirect("/en/shop/"), "/en/shop/": page("Shop")}
    catalog, _ = await crawled(site, views={})
    assert catalog.aliases == {"/": "/en/shop/", "/en/": "/en/shop/"}


async def test_private_pages_are_barred_and_not_merged_with_where_they_send_strangers():
    site = {
        "/": page("Home", "/orders", "/profile", "/konto", "/inbox", "/members"),
        "/orders": redirect("/login", 301),
        "/login": page("Log in", body=FORM),
        "/profile": redirect("/door?next=/profile"),
        "/door?next=/profile": page("Welcome"),
        "/konto": redirect("/"),
        "/inbox": page("Please sign in", head=canonical("/login"), body=FORM),
        "/members": page("Our members", body=f"<aside>{FORM}</aside>"),
    }
    catalog, _ = await crawled(site)
    assert catalog.aliases == {}
    for private in ("/orders", "/profile", "/inbox"):
        assert catalog.entries[private].barred == objections.LOG_IN
    assert catalog.entries["/konto"].barred == objections.REDIRECTS
    assert "/members" in offerable(catalog)


async def test_a_canonical_link_merges_variants():
    site = {
        "/": page("Home", "/shirt?colour=red", "/print/shirt", "/orphan"),
        "/shirt?colour=red": page("Red shirt", head=canonical("/shirt")),
        "/print/shirt": page("Shirt", head=canonical("/shirt")),
        "/shirt": page("Shirt", head=canonical("/shirt")),
        "/orphan": page("Orphan", head=canonical("/missing")),
    }
    catalog, _ = await crawled(site)
    assert catalog.aliases == {"/shirt?colour=red": "/shirt", "/print/shirt": "/shirt"}


async def test_pages_that_all_call_the_home_page_canonical_stay_apart():
    home = page("Shop", "/a", "/?from=logo", head=canonical("/"))
    site = {"/": home, "/?from=logo": home, "/a": page("Shop", "/", head=canonical("/"))}
    catalog, _ = await crawled(site)
    assert catalog.aliases == {"/?from=logo": "/"}


async def test_pages_that_all_call_their_script_canonical_stay_apart():
    pages = {f"/view?id={n}": page(f"Item {n}", head=canonical("/view")) for n in range(3)}
    catalog, _ = await crawled({"/": page("Home", *pages), "/view": page("Items"), **pages})
    assert catalog.aliases == {}


async def test_two_pages_that_call_each_other_canonical_keep_one_name():
    site = {"/a": page("Same", head=canonical("/b")), "/b": page("Same", head=canonical("/a"))}
    catalog, _ = await crawled({"/": page("Home", "/a", "/b"), **site})
    assert catalog.aliases == {"/a": "/b"}


async def test_an_index_file_is_its_folder_unless_they_differ():
    home = page("Home", "/index.html", "/docs/index.html", "/app/", "/app/index.html")
    site = {
        "/": home,
        "/index.html": home,
        "/docs/": page("Docs"),
        "/docs/index.html": page("Docs"),
        "/app/": page("App"),
        "/app/index.html": page("It works!"),
    }
    catalog, _ = await crawled(site, views={"/": 1, "/app/": 1, "/docs/": 4})
    assert catalog.aliases == {"/index.html": "/", "/docs/": "/docs/index.html"}
