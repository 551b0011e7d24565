"""Sites whose links are folded away or screens down: logs and a real origin in, offers out."""

import pytest

from minpath.models.offers.model_file import load_model
from minpath.training.settings import TrainingSettings
from minpath.training.train import train_model
from tests.support.crawling import page, serving, write_log
from tests.support.predictors import offers_of

LINKS = {"/": ["/tax"], "/tax": ["/bills"], "/bills": ["/pay"], "/pay": [], "/bins": []}
ITEMS = "".join(f'<li><a href="{target}">Go to {target}</a></li>' for target in LINKS)
MENU = f"<nav><button aria-expanded=false>Menu</button><ul>{ITEMS}</ul></nav>"
FOOTER = f"{'<p>A long page.</p>' * 30}<footer><ul>{ITEMS}</ul></footer>"
LONG_WAY = ["/", "/tax", "/bills", "/pay"]


@pytest.fixture
def savings(tmp_path):
    """Of each shortcut on the page `on`, by the saved model."""

    def run(frame, trails, on="/", **options):
        site = {here: page(here, *links, body=frame) for here, links in LINKS.items()}
        with serving(site) as origin:
            settings = TrainingSettings(origin=origin.url, **options)
            log = write_log(tmp_path / "access.log", trails)
            train_model([log], settings, tmp_path / "model.npz", print)
        offers = offers_of(load_model(tmp_path / "model.npz"), [on], 3, settings.min_savings)
        return {offer.page: offer.savings for offer in offers}

    return run


@pytest.mark.parametrize("frame", ["", MENU, FOOTER], ids=["no menu", "folded", "footer"])
def test_a_menu_that_lists_every_page_costs_no_shortcut(savings, frame):
    assert savings(frame, [LONG_WAY] * 100) == pytest.approx({"/pay": 2}, abs=0.2)


@pytest.mark.parametrize("frame", [MENU, FOOTER], ids=["folded", "footer"])
def test_the_very_next_page_is_offered_only_if_its_link_is_buried(savings, frame):
    trails = [["/", "/bins"], ["/", "/tax"]] * 100
    assert savings(frame, trails) == pytest.approx({"/bins": 0.5}, abs=0.1)


def test_those_who_miss_a_buried_link_save_their_whole_way(savings):
    trails = [["/", "/pay"], LONG_WAY] * 100
    assert savings(MENU, trails)["/pay"] == pytest.approx(1.5, abs=0.2)


def test_a_page_that_is_new_since_the_crawl_has_the_folded_menu_too(savings):
    assert "/pay" in savings(MENU, [LONG_WAY] * 100, on="/new")


def test_the_papers_kinds_count_links(savings):
    found = savings(MENU, [["/", "/bins", "/pay"]] * 100, kind="markov")
    assert found == pytest.approx({"/pay": 1}, abs=0.1)
