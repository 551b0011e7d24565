import re

import pytest

from minpath.models import fit
from minpath.models.offers.explanations import parse_typed, why_none
from minpath.models.offers.policy import Policy
from minpath.models.offers.selection import select
from minpath.models.offers.site_model import SiteModel
from minpath.models.site.catalog import Catalog, Entry
from minpath.models.site.gate import Gate
from minpath.models.urls.pages import Site
from tests.support.newspaper import LINKS, TRAILS
from tests.support.predictors import withdrawing


@pytest.mark.parametrize(
    ("typed", "host", "target"),
    [
        ("<https://example.com/a>", "example.com", "/a"),
        ('"/a"', "localhost", "/a"),
        ("other.example:8080/a", "other.example:8080", "/a"),
        ("v1.2/docs", "localhost", "/v1.2/docs"),
        ("index.php/Main_Page", "localhost", "/index.php/Main_Page"),
        ("go?to=https://other.example/", "localhost", "/go?to=https://other.example/"),
    ],
)
def test_the_page_that_was_meant(typed, host, target):
    assert parse_typed(typed, Site(("example.com",))) == (host, target)


@pytest.fixture(scope="module")
def model():
    gate = Gate(Catalog({page: Entry(page) for page in LINKS}, LINKS, {}))
    return SiteModel.behind(gate, fit(TRAILS, "boosted", gate=gate))


@pytest.mark.parametrize("withdrawn", [(), ("/news/local/weather",)])
def test_the_line_to_change_brings_the_block(model, withdrawn):
    policy = Policy(min_chance=0.99, checks=withdrawing(withdrawn))
    assert not select(model, ["/"], 1, policy).offers
    line = re.search(r"set min_chance = (0\.\d+)", why_none(model, ["/"], 1, policy))
    assert select(model, ["/"], 1, policy._replace(min_chance=float(line[1]))).offers
