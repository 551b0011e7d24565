import pytest

from minpath.models.urls.pages import Site
from minpath.training.crawl.addresses import Addresses, absolute

ADDRESSES = Addresses(Site(("shop.example",)), ["127.0.0.1:8000"])


def address(link):
    return ADDRESSES.of(absolute(link, "https://shop.example/a/b"))


@pytest.mark.parametrize(
    ("link", "href"),
    [
        (" c#top\n", "/a/c"),
        ("..\\c", "/c"),
        ("http://WWW.shop.example", "/"),
        ("http://localhost:8000/c", "/c"),
        ("https://shop.example/x/%2e%2e/admin/.", "/admin/"),
        ("/café menu?q=é", "/caf%C3%A9%20menu?q=%C3%A9"),
        ('/"><script>', "/%22%3E%3Cscript%3E"),
        ("https://shop.example//other.example/", "/.//other.example/"),
        ("/p?z=1&utm_source=home&a=2", "/p?z=1&a=2"),
        ("/p;jsessionid=AB12?PHPSESSID=1&sid=" + "0f" * 16, "/p"),
        ("/p?sid=7", "/p?sid=7"),
    ],
)
def test_an_href_keeps_the_sites_spelling_less_what_is_unsafe(link, href):
    assert address(link).href == href


@pytest.mark.parametrize(
    "link",
    [
        "//other.example/",
        "/\\other.example/",
        "https://shop.example.other.example/",
        "https://shop.example@other.example/",
        "http://127.0.0.1:9000/",
        "javascript:alert(1)",
        "mailto:a@shop.example",
        "http://[broken/",
        "/" + "x" * 3000,
    ],
)
def test_other_links_are_not_on_the_site(link):
    assert address(link) is None
