import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpath.models.urls.pages import Site
from minpath.training.logs import naming

PARTS = (
    *("/", "/wiki/", "-", "?", "#", "=", "%41", "@", ";", "a", "news", ".html", "481516", "é"),
    *("reset", "preset", "key", "sid", "Login", "9f86d081884c7d659a2feaa0c55ad015", "x" * 2048),
    *("0c79b832-75de-4854-8154-d62774a8dfb8", "xjAJXh38I-15wypJXx_uGMBp0E"),
)
TARGETS = st.lists(st.sampled_from(PARTS), max_size=5).map(lambda parts: "/" + "".join(parts))


@pytest.mark.parametrize(
    "site", [Site(("example.com",), bare_referers=True), Site(("example.com",), path="/wiki/")]
)
@settings(max_examples=20, deadline=None)
@given(targets=st.lists(TARGETS, min_size=50, max_size=50))
def test_a_column_gets_the_names_that_the_proxy_would_give(site, targets):
    assert naming.pages(pl.Series(targets), site, None).to_list() == list(map(site.page, targets))
    urls = [f"https://{host}{end}" for host in ("www.example.com", "other.test") for end in targets]
    expected = [site.referer(url) or None for url in urls]
    assert naming.sources(pl.Series(urls), site, None).to_list() == expected
