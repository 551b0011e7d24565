import random
from dataclasses import replace

import pytest

from minpath.models.errors import MinPathError
from minpath.models.site.catalog import Catalog, Entry
from tests.support.logs import Hit, crowd, trails, walk


def test_each_line_that_is_no_view_is_counted_once(read):
    traffic = read(
        [
            Hit(0, "/?utm_source=mail"),
            Hit(0, "/LOGO.PNG?v=2", "/"),
            Hit(1, "/feed.xml", "/"),
            Hit(2, "/ads/7", "/"),
            Hit(10, "/old", "/", 301),
            Hit(10, "/new", "/"),
            Hit(20, "/manual.pdf", "/new"),
            Hit(30, "/gone", "/new", 404),
            Hit(40, "/new", "/new", 303, method="POST"),
            Hit(41, "/", method="HEAD"),
            Hit(42, "/" + "x" * 3000),
            Hit(43, "*", status=400),
            Hit(50, "/end", "/new", 304),
        ],
        ignore="/ads/",
    )
    assert trails(traffic) == ["/ /new /end"]
    assert traffic.tally.lines == 13
    assert list(traffic.tally.left_out.values()) == [1] * 10


def test_an_ignored_page_does_not_come_back_as_a_referer(read):
    assert trails(read(walk("/ /ads/1 /a"), ignore="/ads/")) == ["/ /a"]


@pytest.mark.parametrize("lines", [walk("/ /cart /a"), ["/ /cart /a", "/cart"]])
def test_an_excluded_page_is_in_no_trail(read, lines):
    assert trails(read(lines, exclude="/cart")) == ["/ /a"]


@pytest.mark.parametrize("lines", [walk("/shop /wiki/ /wiki/a"), ["/shop /wiki/ /wiki/a"]])
def test_pages_outside_the_sites_path_are_left_out(read, lines):
    assert trails(read(lines, site="https://example.com/wiki/")) == ["/wiki/ /wiki/a"]


def test_stalls_and_refreshes_reach_the_step_and_a_post_is_no_refresh(read):
    hits = [Hit(0, "/a", status=503), Hit(4, "/a", status=499), Hit(9, "/a")]
    (visit,) = read([*hits, Hit(30, "/a", "/a", 303, method="POST"), Hit(30, "/a", "/a")]).visits
    assert [(step.page, step.failures, step.refreshes) for step in visit.steps] == [("/a", 2, 2)]


def test_the_crawl_knows_better_than_the_extension(read):
    entries = {
        "/": Entry("/"),
        "/Node.js": Entry("/Node.js"),
        "/get/7": Entry("/get/7", html=False),
    }
    catalog = Catalog(entries, {"/": entries, "/Node.js": ["/get/7"]}, {"/index.html": "/"})
    hits = walk("/index.html /Node.js /get/7")
    assert trails(read(hits)) == ["/index.html /get/7"]
    assert trails(read(hits, catalog=catalog)) == ["/ /Node.js"]


@pytest.mark.parametrize("line", [Hit.combined, Hit.common])
def test_images_without_an_extension_are_known_by_behaviour(read, line):
    hits = crowd(6, "/ /product/1 /product/2 /thanks")
    hits += [
        Hit(hit.second + number % 2, f"/image/{number}/200x200", hit.target, who=hit.who)
        for number, hit in enumerate(hits)
    ]
    assert trails(read(map(line, hits))) == ["/ /product/1 /product/2 /thanks"] * 6


def test_a_frame_is_known_by_behaviour(read):
    frames = [Hit(60 * n + 20, "/map.html", "/a.html", who=100 + n) for n in range(6)]
    assert trails(read(crowd(6, "/ /a.html /b.html") + frames)) == ["/ /a.html /b.html"] * 6


def test_a_redirect_is_quick_but_its_target_is_a_page(read):
    hits = crowd(6, "/ /a")
    for n in range(6):
        hits += [
            Hit(60 * n + 40, "/b", "/a", 301, 100 + n),
            Hit(60 * n + 40, "/b/", "/a", who=100 + n),
        ]
    assert trails(read(hits)) == ["/ /a /b/"] * 6


@pytest.mark.parametrize("line", [Hit.combined, Hit.common])
@pytest.mark.parametrize("pages", ["/ /z /y /end", "/ /end"])
@pytest.mark.parametrize("gap", [0, 1, 2, 5])
def test_hasty_visitors_keep_their_last_page(read, line, pages, gap):
    assert trails(read(map(line, crowd(30, pages, gap=gap)))) == [pages] * 30


def test_random_walks_come_back_as_they_were_walked(read):
    rng = random.Random(1)
    pages = [f"/p/{number}" for number in range(40)]
    walks = [" ".join(rng.sample(pages, rng.randint(1, 9))) for _ in range(300)]
    hits = [
        hit
        for who, walked in enumerate(walks)
        for hit in walk(walked, who, start=who, gap=rng.choice([1, 5, 30]), asset="/site.css")
    ]
    assert trails(read(sorted(hits, key=lambda hit: hit.second))) == walks


def test_visits_come_oldest_first_whoever_was_seen_first(read):
    early_icon = [Hit(0, "/favicon.ico"), *walk("/second", start=50), *walk("/fourth", start=9000)]
    hits = early_icon + walk("/first", 2, start=10) + walk("/third", 3, start=700)
    assert trails(read(hits)) == ["/first", "/second", "/third", "/fourth"]


def test_only_a_lasting_redirect_says_that_a_page_has_moved(read):
    hits = [Hit(0, "/"), Hit(10, "/old", "/", 301), Hit(10, "/new", "/"), Hit(20, "/add", "/", 302)]
    assert read(hits).moved == {"/old"}


@pytest.mark.parametrize("file", ["/files/access.log", "/files/dump.2026", "/download?id=7"])
def test_a_huge_reply_is_no_page(read, file):
    hits = crowd(20, f"/ /files/ {file}") + [
        Hit(60 * n + 45, file, "/files/", who=100 + n) for n in range(20)
    ]
    hits.append(Hit(46, "/favicon.ico", file, who=100))
    lines = [
        hit.combined().replace(" 512 ", " 13000000 " if hit.target == file else " 512 ")
        for hit in hits
    ]
    assert trails(read(lines)) == ["/ /files/"] * 20


@pytest.mark.parametrize(
    "image", ["/image/{}?name=red.jpg", "/GetImageEx.aspx?id={}", "/m?f={}.png"]
)
def test_an_image_that_loads_late_or_rarely_is_known_by_its_name(read, image):
    late = [Hit(30, image.format(7), "/a"), Hit(99, image.format(8), "https://g.example/", who=2)]
    assert trails(read(walk("/ /a /b") + late)) == ["/ /a /b"]


def test_a_gallerys_pages_are_no_images(read):
    assert trails(read(walk("/ /image/1 /image/2"))) == ["/ /image/1 /image/2"]


def test_an_image_that_other_sites_show_too_is_known_by_behaviour(read):
    own = [Hit(60 * n + 20, f"/media/{n}", "/a", who=100 + n) for n in range(6)]
    hotlinked = [replace(hit, who=hit.who + 50, referer="https://forum.example/") for hit in own]
    assert trails(read(crowd(6, "/ /a /b") + own + hotlinked)) == ["/ /a /b"] * 6


def test_a_page_where_trails_end_is_proven_by_several_peoples_clicks(read):
    assert not read(crowd(5, "/ /a /goal")).unproven
    assert read(crowd(4, "/ /a /goal")).unproven == {"/goal"}


def test_a_url_that_a_page_keeps_asking_for_is_not_proven_by_clicks(read):
    asked = [Hit(60 * n + at, "/count", "/a", who=100 + n) for n in range(6) for at in (27, 45)]
    assert read(crowd(6, "/ /a") + asked + walk("/ /a /b.html")).unproven == {"/count"}


def test_a_page_is_proven_by_being_a_referer_or_by_its_type(read):
    traffic = read(
        [*walk("/ /a /b /api"), *walk("/ /end.html", 2), *walk("/ /c", 3, asset="/c.png")]
    )
    assert traffic.unproven == {"/api"}
    assert not read(hit.journal() for hit in walk("/ /a /api")).unproven
    assert read(hit.common() for hit in walk("/ /a /api")).unproven == {"/api"}


@pytest.mark.parametrize(
    ("folder", "settings"),
    [
        ("/_minpath", {}),
        ("/links.v2", {"script_path": "/links.v2"}),
        ("/a/links", {"script_path": "/links/", "site": "https://example.com/a/"}),
    ],
)
def test_our_scripts_reports_hide_no_refresh(read, folder, settings):
    report = Hit(1, f"{folder}/view", "/a", method="POST")
    traffic = read([Hit(0, "/a"), report, Hit(9, "/a")], **settings)
    assert traffic.visits[0].steps[0].refreshes == 1


def test_a_folder_that_is_only_named_like_the_scripts_holds_pages(read):
    traffic = read(walk("/ /help/links/a"), script_path="/links/")
    assert trails(traffic) == ["/ /help/links/a"]


POSTS = [f"/ /post-{n % 4}/" + " /about" * (n % 2) for n in range(24)]
READERS = [hit for n, pages in enumerate(POSTS) for hit in walk(pages, n, 60 * n, gap=40)]


@pytest.mark.parametrize("line", [Hit.combined, Hit.common])
def test_what_each_page_asks_for_by_a_timer_is_no_view(read, line):
    synced = [
        Hit(
            hit.second + 4 + n % 9,
            f"{hit.target}?cf_action=sync&id={hit.target[6]}",
            hit.target,
            who=hit.who,
        )
        for n, hit in enumerate(READERS)
        if "post" in hit.target
    ]
    assert trails(read(map(line, READERS + synced))) == POSTS


@pytest.mark.parametrize("url", ["/api/views/{post}", "{page}comments", "/ping?t={time}"])
def test_a_timers_request_is_known_however_its_url_is_made(read, url):
    timed = [
        replace(
            hit,
            second=hit.second + 6,
            target=url.format(post=hit.target[6], page=hit.target, time=hit.second),
            referer=hit.target,
        )
        for hit in READERS
        if "post" in hit.target
    ]
    assert trails(read(READERS + timed)) == POSTS


@pytest.mark.parametrize("url", ["/api/views/{post}", "{page}comments", "/ping?t={time}"])
def test_with_no_referers_a_timer_is_known_by_its_punctuality(read, url):
    def asked(hit, delay, url):
        target = url.format(post=hit.target[6], page=hit.target, time=hit.second)
        return replace(hit, second=hit.second + delay, target=target)

    posts = [hit for hit in READERS if "post" in hit.target]
    timed = [asked(hit, 6 + n % 3, url) for n, hit in enumerate(posts)]
    earlier = [asked(hit, 4, "{page}?sync={post}") for hit in posts]
    assert trails(read(hit.common() for hit in READERS + timed + earlier)) == POSTS
    clicked = [asked(hit, 3 + n, url) for n, hit in enumerate(posts)]
    assert not read(hit.common() for hit in READERS + clicked).tally.left_out


@pytest.mark.parametrize(("line", "people"), [(Hit.common, 9), (Hit.combined, 60)])
def test_quick_readers_who_end_on_one_page_are_no_timer(read, line, people):
    hits = []
    for who in range(people):
        page, start = f"/shop/{who % 3}", 200 * who
        hits += walk(f"/ {page}", who, start, gap=30 + who)
        hits.append(Hit(hits[-1].second + 4 + who % 4, "/basket", page, who=who))
    assert trails(read(map(line, hits))) == [f"/ /shop/{n % 3} /basket" for n in range(people)]


def test_one_search_after_another_is_no_timer(read):
    searches = [" ".join(f"/find?q={who}{word}" for word in "abc") for who in range(9)]
    hits = [hit for who, pages in enumerate(searches) for hit in walk(pages, who, 99 * who)]
    assert trails(read(hit.common() for hit in hits)) == searches


def test_a_lists_items_are_views_though_visitors_only_go_back_from_them(read):
    hits = crowd(9, "/ /list")
    for n in range(9):
        hits += [
            Hit(60 * n + 30 + 9 * k, f"/list?id={n + k}", "/list", who=100 + n) for k in (0, 1)
        ]
    assert len(trails(read(hits))) == 18


@pytest.mark.parametrize("name", ["_kx", "epik", "__hstc", "unheard_of"])
def test_a_parameter_that_each_visitor_arrives_with_only_tracks(read, name):
    def landing(hit, url):
        return f"/?{name}={hit.who**9 + 16**15:x}" if url == "/" else url

    hits = [replace(h, target=landing(h, h.target), referer=landing(h, h.referer)) for h in READERS]
    assert trails(read(hits + crowd(30, "/"))).count("/ /post-0/") == 6


def test_a_parameter_that_names_a_page_is_kept(read):
    shared = [Hit(n, f"/watch?v={n + 16**15:x}", who=200 + n) for n in range(20)]
    searches = [hit for n in range(20) for hit in walk(f"/ /?s={n + 16**15:x}", 300 + n)]
    assert len({trail.split()[-1] for trail in trails(read(shared + searches))}) == 40


@pytest.mark.parametrize(
    ("hits", "settings", "cause"),
    [
        (READERS + [replace(h, second=h.second + 1) for h in READERS], {}, "more than one line"),
        (crowd(40, "/ /a /b"), {"shared_address": True}, "one visitor's"),
        (crowd(40, "/ /a /b"), {"site": "https://other.example"}, "names in --site"),
        (crowd(40, "/ /a /b", gap=7000), {}, "time=NAME"),
    ],
)
def test_what_no_real_site_gives_is_refused_with_its_likely_cause(read, hits, settings, cause):
    with pytest.raises(MinPathError, match=cause):
        read(hits, **settings)
