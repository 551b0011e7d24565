"""With no `data_dir`, each site has a folder of its own."""

import pytest

from minpath.proxy.settings import Settings


@pytest.fixture
def start(serve):
    async def folder_of(**settings):
        served = await serve(data_dir=None, **settings)
        return served.proxy.service.rules.settings.data_folder

    return folder_of


@pytest.mark.parametrize(
    "sites", [("a.example", "b.example"), ("a.example/docs", "a.example/shop")]
)
async def test_two_sites_on_one_origin_each_keep_their_own(start, origin, sites):
    first, second = [await start(site=site) for site in sites]
    assert first != second
    assert [await start(site=site) for site in reversed(sites)] == [second, first]
    assert Settings(origin=origin.url, site=f"http://www.{sites[1]}").data_folder == second


async def test_the_folder_of_a_trial_is_kept_when_the_site_is_named(start):
    assert await start() == await start(site="a.example") == await start(site="b.example,a.example")


async def test_an_unclaimed_folder_goes_to_the_site_in_its_journal(start, origin):
    old = Settings(origin=origin.url).data_folder
    (old / "journal").mkdir(parents=True)
    (old / "journal/2999-01-01.jsonl").write_text('{"v":2,"host":"a.example","page":"/"}\n')
    assert await start(site="b.example") != old
    assert await start(site="a.example") == old
