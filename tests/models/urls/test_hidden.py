import pytest

from minpath.models.urls.hidden import digest_in, hidden_name, known_places, looks_secret
from minpath.models.urls.pages import Site, matcher

LABEL = "0123456789abcdef"
IS_KNOWN = known_places(["/news/local/weather", "/search"]).__contains__
SECRETS = """
/login?token=abc /in?user%5Bpassword%5D=hunter /wp-login.php?key=k7Yq2mXw /verify?code=4821
/d/0c79b832-75de-4854-8154-d62774a8dfb8 /neu/9f86d081884c7d659a2feaa0c55ad015
/s/xjAJXh38I-15wypJXx_uGMBp0E /go?to=%2Freset%3Ftoken%3Dabc /thanks?to=jane%2540example.org
"""
ORDINARY = """
/index.php?id=7 /conference/sessions/202401 /law/possession/202401 /find?keyword=passport
/@jane/why-i-run-1a2b3c4d5e6f /api/AbstractHttp2ConnectionHandlerBuilder.html /img/logo@2x.png
/wiki/List_of_iPhone_15_Pro_models /package/left-pad@1.3.0 /%E6%97%A5%E6%9C%AC%E8%AA%9E/
/find?postcode=N1
"""


@pytest.mark.parametrize("page", SECRETS.split() + ORDINARY.split())
def test_the_shape_of_a_secret(page):
    assert looks_secret(page) == (page in SECRETS.split())


@pytest.mark.parametrize(
    ("page", "place"),
    [
        ("/news/local/jane/7", "/news/local/"),
        ("/search?q=jane", "/search?"),
        ("/news/jane?id=7", "/news/"),
        ("/jane/7", "/"),
    ],
)
def test_a_hidden_name_stands_in_the_nearest_known_place(page, place):
    name = hidden_name(page, LABEL, IS_KNOWN)
    assert name == f"{place}~hidden-{LABEL}" == Site().page(name)
    assert digest_in(name) == LABEL


@pytest.mark.parametrize(
    ("page", "goals"),
    [
        ("/thanks?order=jane", ("/thanks",)),
        ("/thanks/jane", ("/other", "/thanks/")),
        ("/order/jane/done", ("/order/", "/order/*/done$")),
        ("/order/jane/done", ("*/done",)),
        ("/shop?id=jane&step=done", ("/shop?step=done",)),
        ("/%E5%A4%A9/jane", ("/天",)),
    ],
)
def test_a_hidden_name_reaches_the_goals_that_its_page_does(page, goals):
    name = Site().page(hidden_name(page, LABEL, IS_KNOWN, goals))
    assert "jane" not in name
    assert all(matcher((goal,))(name) == matcher((goal,))(page) for goal in goals)
