import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpath.models.urls.pages import ELSEWHERE, Site, matcher

SITE = Site(("www.example.com", "m.example.com:8443"), ignore_params=("sort*",))


@pytest.mark.parametrize(
    ("target", "page"),
    [
        ("/index.php?id=7", "/index.php?id=7"),
        ("/a?y=2&x=9&x=1", "/a?x=9&x=1&y=2"),
        ("/a?utm_source=x&GCLID=1&sort_by=price#top", "/a"),
        ("/a;jsessionid=F00?PHPSESSID=1&id=2", "/a?id=2"),
        ("/%7euser/caf%c3%a9", "/~user/caf%C3%A9"),
        ("/café menu?q=a%20b", "/caf%C3%A9%20menu?q=a+b"),
        ("/a%2Fb/", "/a%2Fb/"),
    ],
)
def test_spellings_come_down_to_one_page(target, page):
    assert SITE.page(target) == page


@given(st.text("/?&=;#%2041aé \n") | st.text())
def test_a_page_is_one_ascii_word_and_its_own_page(text):
    page = SITE.page(f"/{text}")
    assert page.isascii()
    assert page.split() == [page]
    assert SITE.page(page) == page


@pytest.mark.parametrize(
    ("url", "referer"),
    [
        ("", ""),
        ("http://EXAMPLE.com:80/a?utm_medium=x", "/a"),
        ("https://m.example.com", "/"),
        ("https://example.com.evil.example/a", ELSEWHERE),
        ("https://example.com@evil.example/a", ELSEWHERE),
        ("android-app://com.google.android.gm/", ELSEWHERE),
    ],
)
def test_a_referer_is_a_page_or_elsewhere(url, referer):
    assert SITE.referer(url) == referer


def test_the_request_s_own_host_is_on_the_site():
    assert SITE.referer("http://localhost:8080/a", host="localhost:8080") == "/a"


def test_a_bare_origin_says_nothing_on_a_site_that_sends_no_more():
    site = Site(("example.com",), bare_referers=True)
    assert [site.referer(f"https://example.com{path}") for path in ("/", "/a")] == ["", "/a"]


def test_patterns_work_as_in_robots_txt():
    matches = matcher(("/admin", "*.pdf$", "/find?q=", "/café"))
    assert all(map(matches, ["/admin/users", "/a/b.pdf", "/find?q=x", "/caf%C3%A9"]))
    assert not any(map(matches, ["/x/admin", "/b.pdf.html", "/findxq="]))


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("/login?token=", ["/login?token=X&email=a"], ["/login?a=token=", "/login/x?a&token=X"]),
        ("/a?z=1&b=2", ["/a?b=2&z=1", "/a?z=1&c=3&b=25"], ["/a?z=15&b=2", "/a?z=1"]),
        ("/a?z=1&b=2$", ["/a?z=1&b=2"], ["/a?z=1&b=2&c=3", "/a?z=1&b=25"]),
        ("/*?*z=*b=", ["/x/y?z=1&b=2"], ["/x?z=1"]),
        ("*&id=", ["/a?z=1&id=7"], ["/a?z=1"]),
        ("/find?q=a b", ["/find?page=2&q=a%20b"], ["/find?q=a"]),
        ("/to/jane@example.org/", ["/to/jane@example.org/inbox"], ["/to/jane/"]),
    ],
)
def test_a_patterns_parameters_may_come_in_any_order(pattern, matching, others):
    matches = matcher((pattern,))
    assert all(matches(SITE.page(target)) for target in matching)
    assert not any(matches(SITE.page(target)) for target in others)


def test_a_site_in_a_folder_holds_that_folder_alone():
    site = Site(("example.com",), path="/wiki/")
    assert all(map(site.holds, ["/wiki", "/wiki?a=1", "/wiki/", "/wiki/A"]))
    assert not any(map(site.holds, ["/", "/wikipedia", "/shop/wiki/"]))
    assert site.referer("https://example.com/shop") == ELSEWHERE
